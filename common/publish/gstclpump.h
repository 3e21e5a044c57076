/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small pipeline that works in the thread that feeds it, and whose errors are those of a call. */
#pragma once

#include <gst/gst.h>

typedef struct GstClPump GstClPump;

/* @line is a launch line without a source. Its sink must have async=false and sync=false. */
GstClPump *gst_cl_pump_new (const gchar *line, GError **error);
void gst_cl_pump_free (GstClPump *pump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClPump, gst_cl_pump_free)

/* The element with @name, which belongs to @pump. NULL names the whole pipeline. */
GstElement *gst_cl_pump_find (GstClPump *pump, const gchar *name);

gboolean gst_cl_pump_start (GstClPump *pump, GError **error);

/* Takes @buffer. */
gboolean gst_cl_pump_push (GstClPump *pump, GstCaps *caps, GstBuffer *buffer, GError **error);

/* Ends the stream, and waits until the sink has it all. */
gboolean gst_cl_pump_finish (GstClPump *pump, GError **error);

/* Flushes it, and starts a new segment. */
void gst_cl_pump_flush (GstClPump *pump);
