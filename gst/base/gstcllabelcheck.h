/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rule for a property that names labels of upstream objects: none that can never match is
 * passed over in silence.
 *
 * Where every detector upstream says what it looks for, any other label is a warning at once; if
 * the list has no other kind, the stream does not start. Where they do not all say, a label that
 * never came is a warning at the end of the stream. */
#pragma once

#include <gst/gst.h>

/* A member of the element's base class. It starts as { 0 }, and belongs to the streaming thread. */
typedef struct {
  const gchar *const *const *field; /* the setting to check, or NULL: set this in instance_init */
  gboolean has_silent_detector; /* one that does not say what it looks for; may be set too */

  /*< private >*/
  GPtrArray *unmatched; /* of the setting's labels; NULL if they are to be checked anew */
  gsize detectors; /* a hash of what they looked for in the last frame */
  gboolean started;
} GstClLabelCheck;

/* After each gst_cl_settings_apply(). */
void gst_cl_label_check_configure (GstClLabelCheck *check, gpointer element);

gboolean gst_cl_label_check_frame (
    GstClLabelCheck *check, gpointer element, GstBuffer *frame, GError **error);

void gst_cl_label_check_end_of_stream (GstClLabelCheck *check, gpointer element);

void gst_cl_label_check_stop (GstClLabelCheck *check);

/* What the detectors of @frame look for, as a short text for a message. */
gchar *gst_cl_describe_searches (GstBuffer *frame);
