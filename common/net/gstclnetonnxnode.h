/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One node of a file while it is lowered: its inputs and attributes. Whatever is wrong with them
 * fails the network, and gives a harmless result. */
#pragma once

#include "gstclnet.h"

/* A Pad around a picture, which a window after it can take over. */
typedef struct {
  gboolean exists;
  gint picture; /* before the Pad */
  gint before[2], after[2];
  gfloat fill;
} GstClPadding;

typedef struct {
  GstClNet *net;
  gint opset;
  const GstClOnnxNode *node;
  gint *values; /* ours, for each of the file's */
  GstClPadding *paddings; /* for each of the file's values */
  const GstClNet *declared; /* the network for the size in the file, if this is another; or NULL */
} GstClLowering;

/* Returns the node's first output. @variant is from its row of the table. */
typedef gint GstClLowerFunc (const GstClLowering *self, gint variant);

typedef struct {
  const gfloat *at;
  gint count;
} GstClFloats;

/* GST_CL_NO_VALUE if it is left out. */
gint gst_cl_lowering_input (const GstClLowering *self, guint index);
GstClDims gst_cl_lowering_shape (const GstClLowering *self, guint index);

/* The attribute @name, or else the input @index unless that is negative: later sets of operators
 * made inputs of many attributes. */
GstClFloats gst_cl_lowering_list (const GstClLowering *self, const gchar *name, gint index);
gfloat gst_cl_lowering_real (
    const GstClLowering *self, const gchar *name, gint index, gfloat usual);
gint gst_cl_lowering_int (const GstClLowering *self, const gchar *name, gint usual);
const gchar *gst_cl_lowering_word (
    const GstClLowering *self, const gchar *name, const gchar *usual);

/* From 0, for an @axis that may count from the end. */
gint gst_cl_lowering_axis (const GstClLowering *self, gint axis, gint rank);

/* A bit for each of @axes. */
guint gst_cl_lowering_axes (const GstClLowering *self, GstClFloats axes, gint rank);

GstClDims gst_cl_lowering_to_shape (const GstClLowering *self, GstClFloats list);
gint gst_cl_lowering_scalar (const GstClLowering *self, gfloat number, gboolean integer);

/* A whole number that is far enough for any index, and near enough that a few add up. */
gint gst_cl_floats_get (GstClFloats list, gint index, gint usual);
