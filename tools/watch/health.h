/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a camera is doing: its lines in the log, its troubles and its counts. For any thread. */
#pragma once

#include <glib.h>

typedef struct Health Health;

typedef enum {
  TROUBLE_SOURCE,
  TROUBLE_VISION,
  TROUBLE_DISK,
  N_TROUBLES,
} Trouble;

typedef enum {
  /* 0 or 1 */
  GAUGE_UP,
  GAUGE_MOTION,
  GAUGE_RECORDING,

  COUNT_CONNECTIONS,
  COUNT_FRAMES,
  COUNT_ANALYSED,
  COUNT_MISSED, /* frames that were due, but the machine was too slow */
  COUNT_EVENTS,
  COUNT_CLIPS,
  COUNT_PICTURES, /* for the web page */
  N_FIGURES,
} Figure;

Health *health_new (const gchar *camera);
Health *health_ref (Health *health);
void health_unref (Health *health);

/* A line that starts with the camera's name, on standard output and on standard error. */
void health_say (Health *health, const gchar *format, ...) G_GNUC_PRINTF (2, 3);
void health_warn (const gchar *text, gpointer health);

/* @text is NULL once the trouble is over. It is printed unless it is the same as before. */
void health_set_trouble (Health *health, Trouble trouble, const gchar *text);
gchar *health_dup_trouble (Health *health, Trouble trouble);

void health_set (Health *health, Figure figure, guint64 value);
void health_add (Health *health, Figure figure, guint64 amount);
guint64 health_get (Health *health, Figure figure);
