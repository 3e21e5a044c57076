/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One element's use of a model, on one thread. It keeps the plans for the sizes that it has met,
 * and goes over to 32 bits when the model overflows 16. */
#pragma once

#include "gstclmodel.h"

typedef enum {
  GST_CL_FIT_AUTO,
  GST_CL_FIT_PAD, /* the picture keeps its proportions, and lies at the top left */
  GST_CL_FIT_STRETCH,
} GstClFit;

/* How pixels become a model's input. */
typedef struct {
  GstClTensorColors colors;
  GstClFit fit;
} GstClConvention;

typedef struct GstClRunner GstClRunner;

GstClRunner *gst_cl_runner_new (GstClQueue *queue, const GstClModelRecipe *recipe, GError **error);
void gst_cl_runner_free (GstClRunner *runner);

/* It lasts as long as the runner. */
const GstClModel *gst_cl_runner_get_model (const GstClRunner *runner);

/* As gst_cl_inference_run(), but it fills in the plan of each of @crops, which lasts until the next
 * run. That is for at least its entry in @sizes, which is at least its `used` and at most the
 * model's largest. Failures go to the queue, and give no cells. */
GArray *gst_cl_runner_run (GstClRunner *runner, const GstClFrame *frame, GstClInferenceCrop *crops,
    const GstClSize *sizes, guint count, const GstClTensorColors *colors, gfloat least_score);
