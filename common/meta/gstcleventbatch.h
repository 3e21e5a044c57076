/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The events that one element has given to one frame. Only for the library's own files. */
#pragma once

#include "gstclapi.h"

/* What a log is about; see gst_cl_event_log_set_scope(). It never changes. */
typedef struct {
  GStrv labels, names;
} GstClEventScope;

/* It never changes, and is a GArcBox. */
typedef struct {
  GPtrArray *events; /* GstStructure */
  GstClEventScope *scope; /* or NULL */
  gpointer log;
  guint64 first; /* the number of the first of them in the log */
  GDestroyNotify clear;
} GstClEventBatch;

void gst_cl_event_batch_release (gpointer batch);

/* Gives a writable frame one more, and takes the reference. */
void gst_cl_buffer_add_event_batch (GstBuffer *buffer, GstClEventBatch *batch);

/* From upstream to downstream. They belong to the frame. */
GstClEventBatch *const *gst_cl_buffer_get_event_batches (GstBuffer *buffer, guint *count);

/* Appends a copy of @event, unless one of the @count @later batches' scopes takes it in. */
void gst_cl_events_add_copy (
    GPtrArray *events, const GstStructure *event, GstClEventBatch *const *later, guint count);
