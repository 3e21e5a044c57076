/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds what a report's columns, or the keys of its objects, hold. Only their names decide.
 *
 * Names match in any letter case, and whatever their punctuation. */
#pragma once

#include <glib.h>

typedef enum {
  GST_CL_BOX_NONE,
  GST_CL_BOX_XY_SIZE, /* clreport's; in fractions of the picture, YOLO means the centre by it */
  GST_CL_BOX_CORNER_SIZE,
  GST_CL_BOX_CENTRE_SIZE,
  GST_CL_BOX_CORNERS,
  GST_CL_BOX_NESTED, /* the first name holds an object that has the box, as from Ultralytics */
  GST_CL_BOX_ROTATED, /* four corners, which cannot be read */
} GstClBoxForm;

/* Each is one of the names that were given; or clreport's name, if there is no such column. */
typedef struct {
  GstClBoxForm form;
  const gchar *box[4];
  const gchar *label, *confidence, *track;
  gboolean label_is_class; /* so it may be a number */
  gboolean has_mot_names; /* the box starts at bb_left */
  const gchar *repeated; /* the name of one of these that two columns have, or NULL */
} GstClObjectColumns;

/* @names ends with NULL, here and below. */
GstClObjectColumns gst_cl_object_columns_find (const gchar *const *names);

/* The column of frame numbers, or NULL. Sets @from_zero if its name says that they count from 0. */
const gchar *gst_cl_frame_column_find (const gchar *const *names, gboolean *from_zero);

#define GST_CL_BOX_COLUMNS_ADVICE \
  "x, y, width, height; x1, y1, x2, y2; xmin, ymin, xmax, ymax; or x_center, y_center, width, " \
  "height"
