/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds up the device time of each kernel. */
#pragma once

#include "gstclapi.h"

typedef struct GstClProfile GstClProfile;

GstClProfile *gst_cl_profile_new (void);
void gst_cl_profile_free (GstClProfile *profile);

/* Retains @event, a launch of @kernel on a profiling queue. */
void gst_cl_profile_add (GstClProfile *profile, const gchar *kernel, cl_event event);

/* Counts the launches that have finished. */
void gst_cl_profile_collect (GstClProfile *profile);

/* Seconds under each kernel's name, for the launches that have finished. */
GstStructure *gst_cl_profile_get_totals (GstClProfile *profile);
