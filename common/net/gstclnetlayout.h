/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides how each value lies in memory, and so which operations need a kernel at all. */
#pragma once

#include "gstclnet.h"
#include "gstclnetmethod.h"
#include "gstclnettarget.h"

#define GST_CL_NO_STORAGE (-1)

typedef struct {
  gint size; /* elements */
  GBytes *constant; /* or NULL */
  gboolean is_half; /* else it has 32-bit floats */
} GstClStorage;

/* One layer's work. A storage is never overwritten, though several steps may fill it. */
typedef struct {
  GstClOp op; /* but for its values */
  GstClNetView result, inputs[2];
  GstClLaunchKind launch;
  GstClMethod method; /* on a CPU */
} GstClStep;

static inline GstClCells
gst_cl_step_get_cells (const GstClStep *step)
{
  return gst_cl_method_get_cells (step->method, &step->op.window, step->result.shape.dims[3]);
}

typedef struct {
  GArray *storages; /* GstClStorage */
  GArray *steps; /* GstClStep */
  GstClNetView input;
  GArray *outputs; /* GstClNetView; none is a constant, or of halves */
} GstClNetLayout;

/* NULL if a picture is too large once its channels are padded. */
GstClNetLayout *gst_cl_net_lay_out (const GstClNet *net, GstClNetTarget target);
void gst_cl_net_layout_free (GstClNetLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClNetLayout, gst_cl_net_layout_free)

static inline GstClStorage *
gst_cl_net_storage (const GstClNetLayout *layout, gint index)
{
  return &g_array_index (layout->storages, GstClStorage, index);
}

static inline GstClStep *
gst_cl_net_step (const GstClNetLayout *layout, guint index)
{
  return &g_array_index (layout->steps, GstClStep, index);
}

static inline gboolean
gst_cl_step_is_on_pictures (const GstClStep *step)
{
  return GST_CL_LAYER_IS_ON_PICTURES (step->op.layer);
}
