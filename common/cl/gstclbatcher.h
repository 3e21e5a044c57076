/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Joins the jobs of many streams into batches, with no thread, muxer or timeout of its own.
 *
 * A job that finds the device free runs at once, alone. Jobs that come while it is busy wait, and
 * the first of them then does the work of all. So streams meet only where they would have waited
 * anyway.
 */
#pragma once

#include <glib.h>

typedef struct GstClBatcher GstClBatcher;

/* Does @count @jobs, on the thread of the first, and returns when the device has finished them. Two
 * calls may be under way at a time. FALSE if it could not do them together. */
typedef gboolean (*GstClBatchFunc) (gpointer const *jobs, guint count, gpointer data);

/* A batch starts beside another only if it has at least @least_second jobs. */
GstClBatcher *gst_cl_batcher_new (GstClBatchFunc run, gpointer data, guint least_second);
void gst_cl_batcher_free (GstClBatcher *batcher);

/* Returns when @job can be done with no wait for its input. */
typedef void (*GstClReadyFunc) (gpointer job);

/* Waits until @job has been in a batch, and returns what that returned. Unless the job starts at
 * once and alone, @wait_until_ready is called first, so that a job that stalls is in no other's
 * batch. It is NULL for a job that is ready. */
gboolean gst_cl_batcher_run (GstClBatcher *batcher, gpointer job, GstClReadyFunc wait_until_ready);
