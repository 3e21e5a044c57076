/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The background model of Godbehere, Matsukawa and Goldberg (GMG). */
#pragma once

#include "gstclframe.h"

#define GST_CL_BACKGROUND_MAX_FEATURES 64

typedef struct {
  /* A change to one of these, or to the frames' format or size, restarts learning. */
  guint max_features, levels;
  gdouble min_value, max_value;
  gboolean fits_range; /* to the initial frames, if that range does not suit them */

  guint init_frames;
  gdouble learning_rate, prior, threshold;
  gboolean update;
} GstClBackgroundParams;

/* Starts as { 0 }. */
typedef struct {
  guint64 frames; /* since learning started */
  gboolean learned;

  /*< private >*/
  GstClBackgroundParams params;
  GstVideoInfo info;
  gboolean empty;
  gdouble decay; /* a stored weight times this is the true one */
  gdouble earned;
  gdouble spread; /* the widest of the initial frames' values; 0 until one shows anything */
  gdouble level_width, lowest; /* of the fitted levels; both 0 if @params hold */
  GstClArray front_colors, front_weights, colors, weights, votes, samples;
} GstClBackground;

/* Restarts learning if the model does not suit @params and @info. */
void gst_cl_background_prepare (
    GstClBackground *model, const GstClBackgroundParams *params, const GstVideoInfo *info);

void gst_cl_background_restart (GstClBackground *model);

/* Returns a plane, in GRAY8's layout, of 1 for foreground and 0 for background. While @learning
 * it is all 0. Samples are of 8 or 16 bits, or floats if their depth is 32; alpha is ignored. */
GstClPlane gst_cl_background_observe (
    GstClBackground *model, GstClQueue *queue, const GstClFrame *frame, gboolean *learning);

void gst_cl_background_clear (GstClBackground *model);
