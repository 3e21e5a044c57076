/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a network on crops of frames, and reads back the cells that pass.
 *
 * A frame's crops of one size are one batch. On a GPU, so are those of all streams that wait for
 * the same model. A job's results never depend on what else is in its batch. */
#pragma once

#include "gstclconvert.h"
#include "gstclnetplan.h"
#include "readout.h"

#define GST_CL_MAX_CELLS (1 << 16) /* that pass, in one job */

/* A network for one size of input, with what is read of it. It starts as { 0 }, and is constant
 * once it is made. */
typedef struct {
  GstClNetPlan net;
  GstClReadout readout;

  /*< private >*/
  GstClArray on_device;
} GstClInferencePlan;

/* After the plan of its network has been made. */
void gst_cl_inference_plan_set_readout (
    GstClInferencePlan *plan, GstClQueue *queue, const GstClReadout *readout);
void gst_cl_inference_plan_clear (GstClInferencePlan *plan);

typedef struct {
  const GstClInferencePlan *plan;
  GstClView view;
  GstVideoRectangle region; /* in the view's upright picture */
  GstClSize used; /* of the network's input, at its top left; the rest is padding */
} GstClInferenceCrop;

typedef enum {
  GST_CL_INFERENCE_DONE, /* also if the queue has failed */
  GST_CL_INFERENCE_OVERFLOW, /* run it again with weights and plans of GST_CL_PRECISION_FLOAT32 */
  GST_CL_INFERENCE_TOO_MANY_CELLS,
} GstClInferenceOutcome;

typedef struct {
  const GstClFrame *frame;
  const GstClInferenceCrop *crops; /* their readouts have the same count of numbers */
  guint n_crops;
  GstClTensorColors colors;
  gfloat least_score;
} GstClInferenceJob;

/* The memory and the batches of one model's plans. Any thread may use it. */
typedef struct GstClInference GstClInference;

GstClInference *gst_cl_inference_new (void);
void gst_cl_inference_free (GstClInference *inference);

/* Waits for the device, and returns an array of GstClCell, each with its numbers, in the order of
 * their crops, levels and cells. It submits @queue, so the frame is no longer open there; but it
 * may be given to this function again. */
GArray *gst_cl_inference_run (GstClInference *inference, GstClQueue *queue,
    const GstClInferenceJob *job, GstClInferenceOutcome *outcome);

static inline const GstClCell *
gst_cl_cell_at (GArray *cells, guint index)
{
  return (const GstClCell *) (cells->data + (gsize) index * g_array_get_element_size (cells));
}

static inline const gfloat *
gst_cl_cell_get_numbers (const GstClCell *cell)
{
  return (const gfloat *) (cell + 1);
}
