/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a camera's findings go: to the receivers, its report, its snapshots and the history. For
 * one thread, unless a call says otherwise. None but the last waits for a disk or a receiver. */
#pragma once

#include "analysis.h"
#include "disk.h"
#include "gstcloutbox.h"
#include "history.h"

typedef struct Outputs Outputs;

typedef enum {
  RECEIVER_MQTT,
  RECEIVER_WEBHOOK,
  N_RECEIVERS,
} Receiver;

#define RECEIVER_NAMES ((const gchar *const[]){ "mqtt", "webhook" })

/* All must outlive it. @labels are those that the camera looks for. It starts offline. */
Outputs *outputs_new (const Site *site, const SiteCamera *camera, GStrv labels, Health *health,
    Disk *disk, History *history);

/* Findings with a picture also put the camera online, and those without one put it offline. */
void outputs_send (Outputs *outputs, const Findings *findings);

/* For any thread. FALSE if the site has no such receiver. */
gboolean outputs_get_stats (Outputs *outputs, Receiver receiver, GstClOutboxStats *stats);

/* @withdraws also removes the camera's sensors from Home Assistant. */
void outputs_close (Outputs *outputs, gboolean withdraws);
