/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties of every element that runs a network: precision, order, mean, deviation and fit.
 */
#pragma once

#include "gstclrunner.h"

typedef struct {
  GstClPrecision precision;

  /*< private >*/
  gint order; /* a GstClColorOrder, or negative */
  const gchar *mean, *deviation;
  GstClFit fit;
} GstClNetSettings;

/* @offset is that of the settings in the element's struct. */
void gst_cl_net_settings_install (gpointer element_class, glong offset);

/* @convention starts as what is usual for the model's head. What the model's file shows replaces
 * that, and what the user has set replaces both. */
gboolean gst_cl_net_settings_apply (const GstClNetSettings *settings, const GstClModel *model,
    GstClConvention *convention, GError **error);
