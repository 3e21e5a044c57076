/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A camera's sensors, as Home Assistant's MQTT discovery describes them. */
#pragma once

#include "gstclpublisher.h"
#include "site.h"

/* The MQTT filter that takes in all that is announced for @camera. NULL without discovery. */
gchar *discovery_make_filter (const Site *site, const SiteCamera *camera);

/* Announces a sensor for motion, for the connection, and for each zone and each of the @labels; and
 * the snapshot. With @withdraws, it removes them. Without discovery, it does nothing. */
void discovery_announce (GstClPublisher *publisher, const Site *site, const SiteCamera *camera,
    GStrv labels, gboolean withdraws);
