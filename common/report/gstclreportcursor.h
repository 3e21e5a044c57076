/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows a video through its report: finds the report's frame for each frame of the video. */
#pragma once

#include "gstclreportreader.h"

typedef enum {
  GST_CL_MATCH_FRAME, /* counts frames, and checks the count against the timestamps */
  GST_CL_MATCH_TIME,
  GST_CL_MATCH_COUNT, /* counts frames, whatever the timestamps say */
} GstClReportMatch;

typedef struct {
  GstClockTime pts, stream_time, duration;
  gint fps_n, fps_d; /* 0 / 1 if the caps state no rate */
} GstClFrameTimes;

typedef struct GstClReportCursor GstClReportCursor;

GstClReportCursor *gst_cl_report_cursor_new (void);
void gst_cl_report_cursor_free (GstClReportCursor *cursor);

/* Borrows @reader, which is at its start. The position in the video is kept. */
void gst_cl_report_cursor_set_reader (
    GstClReportCursor *cursor, GstClReportReader *reader, GstClReportMatch match);

/* A new segment starts at the stream time @time. */
void gst_cl_report_cursor_start_segment (GstClReportCursor *cursor, GstClockTime time);
void gst_cl_report_cursor_seek (GstClReportCursor *cursor);

/* Call it once for each frame of the video. The result lives until the next call. NULL without an
 * error if the report leaves this frame out. @error is not NULL, nor below; it names the file. */
const GstClReportFrame *gst_cl_report_cursor_find (
    GstClReportCursor *cursor, const GstClFrameTimes *times, GError **error);

/* The frame that was found last, or else the next that the video will come to. NULL past the end.
 */
const GstClReportFrame *gst_cl_report_cursor_peek (const GstClReportCursor *cursor);

/* Rises whenever frames of the report are passed over. */
guint gst_cl_report_cursor_count_skips (const GstClReportCursor *cursor);

/* The video has ended. Fails if it is not as long as the runs that were replayed as one. Sets
 * @runs_left if it has ended together with the first run of several. */
gboolean gst_cl_report_cursor_finish (
    GstClReportCursor *cursor, gboolean *runs_left, GError **error);
