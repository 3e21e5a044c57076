/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of ONNX's operators. Adding one is a row, and a function that lowers it. */
#pragma once

#include "gstclnetonnxnode.h"

/* What an operator's inputs may be, beside constants of any type. */
typedef enum {
  GST_CL_TAKES_FLOATS,
  GST_CL_TAKES_ANY, /* also a picture of uint8 */
  GST_CL_TAKES_CONSTANTS, /* nothing that depends on the pixels */
} GstClOperatorTypes;

typedef struct {
  const gchar *type;
  GstClLowerFunc *lower;
  gint variant;
  guint least_inputs, most_inputs;
  GstClOperatorTypes takes;

  /* All that it honours, with spaces between them. "name=a|b" honours only those values. */
  const gchar *attributes;
} GstClOperator;

/* NULL if there is no such row. */
const GstClOperator *gst_cl_operator_find (const gchar *type);

/* Adds a text to @missing for all that @node asks and its row does not honour, unless it is there.
 * @varies is whether it depends on the pixels. @needed is for each of the file's values. */
void gst_cl_operator_check (
    const GstClOnnxNode *node, gboolean varies, const gboolean *needed, GPtrArray *missing);
