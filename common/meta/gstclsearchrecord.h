/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one detector says of its search for one label in a frame. Not installed. */
#pragma once

#include "gstclobjectmeta.h"
#include "gstclpicturehistory.h"

typedef struct {
  gconstpointer detector; /* only ever compared */
  const gchar *label; /* interned */
  const gchar *within; /* the list of labels inside which it searches, as interned text; or NULL */
  gboolean finds_others; /* it cannot name all of its labels in advance */
  gboolean searched;
  gboolean partial; /* it left out what does not move */
  guint serial; /* as in GstClSearch */
  GstClObjectKind kind; /* of what it finds */
  GstClPictureHistory history; /* follows the frame through the elements after the detector */
} GstClSearchRecord;

/* Of the history, only the size is read. */
GST_CL_API void gst_cl_buffer_add_search_record (
    GstBuffer *buffer, const GstClSearchRecord *record);

/* The frame's own records, in the order of their detectors. If it is writable, so are they. */
GST_CL_API GstClSearchRecord *gst_cl_buffer_get_search_records (GstBuffer *buffer, guint *count);
