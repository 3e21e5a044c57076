/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Delivers each event once, whatever drops or repeats the frames that carry them. Not installed.
 *
 * An element that makes events writes them to a log. Each frame holds its own events, and points to
 * their place in the log. A reader remembers how far it has come: it fetches from the log what
 * dropped frames held, and passes over what a repeated frame holds. The log also has the events for
 * which there is no frame, at the end of the stream and when the pipeline stops. */
#pragma once

#include "gstclapi.h"

/* For one writer. Its readers may be on other threads. */
typedef struct GstClEventLog GstClEventLog;

GST_CL_API GstClEventLog *gst_cl_event_log_new (void);

/* For the writer's stop: no more events will come. This gives up its reference. */
GST_CL_API void gst_cl_event_log_close (GstClEventLog *log);

/* Says what this log is about: the starts and ends of tracks that @labels selects, and what they do
 * at the shapes with these @names. Logs further upstream are not heard on those matters. */
GST_CL_API void gst_cl_event_log_set_scope (
    GstClEventLog *log, const gchar *const *labels, const gchar *const *names);

/* Takes @event. */
GST_CL_API void gst_cl_event_log_append (GstClEventLog *log, GstStructure *event);

/* Gives a writable frame the events since the last. Call it for every frame. */
GST_CL_API void gst_cl_event_log_attach (GstClEventLog *log, GstBuffer *buffer);

/* For one thread at a time. It returns arrays of GstStructures. */
typedef struct GstClEventReader GstClEventReader;

/* Logs that are made after it are read from their start, and others from their next frame. */
GST_CL_API GstClEventReader *gst_cl_event_reader_new (void);
GST_CL_API void gst_cl_event_reader_free (GstClEventReader *reader);

/* The unread events up to those of this frame. Sets @lost to how many the logs no longer had. */
GST_CL_API GPtrArray *gst_cl_event_reader_read (
    GstClEventReader *reader, GstBuffer *buffer, guint64 *lost);

/* All unread events. */
GST_CL_API GPtrArray *gst_cl_event_reader_drain (GstClEventReader *reader, guint64 *lost);

/* Elements stop from the sink to the source, so a reader stops before the last events are written.
 * Returns FALSE if its logs are closed already. Else the thread that closes the last of them calls
 * @func with @owner, unless the reader has been freed. */
GST_CL_API gboolean gst_cl_event_reader_wait (
    GstClEventReader *reader, void (*func) (GstObject *owner), GstObject *owner);
