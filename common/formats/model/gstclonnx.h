/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An ONNX file as plain structs: numbered values, and nodes in an order in which they can run. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define GST_CL_ONNX_MAX_NODES 8192
#define GST_CL_MAX_RANK 6

/* Every index into a tensor fits a float, which holds whole numbers too. */
#define GST_CL_MAX_DIM (1 << 24)
#define GST_CL_MAX_ELEMENTS (1 << 28)

/* An optional input that is left out. */
#define GST_CL_NO_VALUE (-1)

typedef struct {
  gint rank;
  gint dims[GST_CL_MAX_RANK];
} GstClDims;

/* The count of elements; above GST_CL_MAX_ELEMENTS if that or a dimension is past its limit. */
gint64 gst_cl_dims_count (const GstClDims *shape);

typedef struct {
  GstClDims shape;
  GBytes *data; /* floats, by rows, whatever the file's type; NULL unless it is a constant */
  gboolean integer; /* or boolean */
} GstClTensor;

typedef struct {
  const gchar *name;
  const gchar *text; /* or NULL */
  GstClTensor numbers;
} GstClOnnxAttribute;

typedef struct {
  const gchar *type, *name;
  GArray *inputs, *outputs; /* gint: values. Each input is made before the node, or left out */
  GArray *attributes; /* GstClOnnxAttribute */
} GstClOnnxNode;

typedef struct {
  const gchar *name;
  GstClTensor constant;
} GstClOnnxValue;

/* One picture, of the shape 1 x channels x height x width unless its channels are last. */
typedef struct {
  gint batch, width, height; /* as declared; 0 if left open */
  gint channels; /* 1 or 3 */
  gboolean channels_last;
  gboolean has_bytes; /* its type is uint8, and not a float */
} GstClOnnxInput;

/* All text is UTF-8. */
typedef struct {
  gint opset;
  GArray *values; /* GstClOnnxValue; the first is the graph's one input */
  GstClOnnxInput input;
  GArray *nodes; /* GstClOnnxNode */
  GArray *outputs; /* gint: values */

  /*< private >*/
  GStringChunk *texts;
  GHashTable *metadata;
} GstClOnnx;

/* Errors are GST_RESOURCE_ERROR, and start with the file's name. */
GstClOnnx *gst_cl_onnx_load (const gchar *path, GError **error);
GstClOnnx *gst_cl_onnx_parse (GBytes *bytes, const gchar *name, GError **error);
void gst_cl_onnx_free (GstClOnnx *onnx);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClOnnx, gst_cl_onnx_free)

/* The first MiB of an entry of the metadata, or NULL. */
const gchar *gst_cl_onnx_find_metadata (const GstClOnnx *onnx, const gchar *key);

/* NULL if the node has none of that name. */
const GstClOnnxAttribute *gst_cl_onnx_find_attribute (const GstClOnnxNode *node, const gchar *name);

/* Whether @node depends on the pixels, which a Shape does not. @varies says that of each value so
 * far, and gains the node's outputs. */
gboolean gst_cl_onnx_follow_pixels (const GstClOnnxNode *node, gboolean *varies);

G_END_DECLS
