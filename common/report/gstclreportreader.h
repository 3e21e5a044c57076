/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a report frame by frame, in the order of the video, with one frame in memory. */
#pragma once

#include "gstcllinereader.h"
#include "gstclreportframe.h"

typedef struct GstClReportReader GstClReportReader;

typedef struct {
  const gchar *label; /* for objects that have none */
  gint first_frame; /* the report's number for the video's first frame; -1: the format says */
  guint run; /* the one to read, from 1; 0: all of them, as if they were one */
} GstClReportOptions;

/* Errors, here and below, name the file. */
GstClReportReader *gst_cl_report_reader_open (
    const gchar *path, const GstClReportOptions *options, GError **error);

/* The same for text that is open already. Takes @lines. */
GstClReportReader *gst_cl_report_reader_new (
    GstClLineReader *lines, const gchar *path, const GstClReportOptions *options, GError **error);
void gst_cl_report_reader_free (GstClReportReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClReportReader, gst_cl_report_reader_free)

/* The next frame that the report mentions, numbered from 0. NULL at its end too, without an error.
 *
 * Where runs are read as one, the frames and tracks of each are numbered after those of the run
 * before it. Only the first keeps its times. */
GstClReportFrame *gst_cl_report_reader_read (GstClReportReader *reader, GError **error);

void gst_cl_report_reader_rewind (GstClReportReader *reader);

const gchar *gst_cl_report_reader_get_path (const GstClReportReader *reader);
gboolean gst_cl_report_reader_is_pipe (const GstClReportReader *reader);

/* Whether the format has no row for a frame in which nothing was found, as in MOT. */
gboolean gst_cl_report_reader_omits_empty_frames (const GstClReportReader *reader);

/* The interned labels that a MOT file's labels.txt has. */
const GPtrArray *gst_cl_report_reader_get_classes (const GstClReportReader *reader);

/* At the end: why that came before the end of the file or before any row; or NULL. */
const gchar *gst_cl_report_reader_get_warning (const GstClReportReader *reader);

/* At the end: whether frames are missing because a line is cut short. */
gboolean gst_cl_report_reader_is_cut_short (const GstClReportReader *reader);
