/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An ONNX file with a head, and its plans for each size of picture. The context shares both.
 *
 * A head says what the graph's outputs mean: which of its values are read, and as which cells.
 * Nothing else here knows whether they are boxes, classes, text or vectors. */
#pragma once

#include "gstclinference.h"
#include "gstclshared.h"

typedef struct GstClModel GstClModel;

typedef struct {
  const gchar *name;
  gsize size; /* of a head, which starts as zeros */

  /* For the sides that a file leaves open. */
  GstClSize (*get_usual_size) (const GstClOnnx *onnx, gint choice);

  /* Fills @head from the model's file and size, and from what the user has chosen. Appends the gint
   * values of the file that it reads to @wanted. Only what they need is ever computed. */
  gboolean (*examine) (
      gpointer head, const GstClModel *model, gint choice, GArray *wanted, GError **error);

  /* Optional. Adds operations after the wanted values of @net, and makes their results its outputs.
   */
  void (*extend) (gconstpointer head, GstClNet *net);

  /* Finds its cells for one size of picture. @outputs has a GstClNetView for each wanted value. */
  gboolean (*locate) (
      gconstpointer head, const GArray *outputs, GstClReadout *readout, GError **error);

  /* Optional. Also called after an examine that failed. */
  void (*clear) (gpointer head);
} GstClHeadType;

typedef struct {
  const gchar *name; /* a path, or a stock name */
  const GstClHeadType *head_type;
  gint choice; /* for the head */
  GstClPrecision precision;
} GstClModelRecipe;

struct GstClModel {
  gchar *path;
  GstClOnnx *onnx;
  GstClSize size; /* that it declares, or the usual one */
  GstClSize largest; /* that size, where the graph has it built in */
  gboolean scales_input; /* the graph starts from values of 0 to 255 */
  gpointer head;

  /*< private >*/
  GstClModelRecipe recipe;
  gchar *key;
  GArray *wanted;
  GstClNet *net; /* for its size, and not fused */
  GstClNetWeights weights;
  GstClInference *inference;
};

/* Release both results with gst_cl_shared_release(). Errors start with the file's name. */
const GstClModel *gst_cl_model_get (
    GstClQueue *queue, const GstClModelRecipe *recipe, GError **error);

/* For a picture of @size or, if the graph does not work at that, a larger one; but never larger
 * than the model's largest. @model must outlive it. */
const GstClInferencePlan *gst_cl_model_get_plan (
    const GstClModel *model, GstClQueue *queue, GstClSize size, GError **error);
