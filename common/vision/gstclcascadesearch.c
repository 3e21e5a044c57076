/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The search with a Haar or LBP cascade. */
#include "gstclcascadesearch.h"

#include "gstclcascadenodes.h"
#include "gstclgray.h"

#include <math.h>

#define GPU_THREADS 256
#define GPU_LIST_BYTES 6400 /* Shared in cascade-gpu.cl */
#define GPU_GROUPS_PER_UNIT 4 /* when each needs scratch memory */

struct GstClCascadeSearch {
  GstClQueue *queue;
  GstClProgram *program;
  gint width, height; /* of the window */
  gint tile_width, tile_height; /* windows */
  gint scratch_groups; /* 0 if no scratch is needed */
  GstClCascadeNodes nodes;
  GstClSweep sweep;
  GstClTiles tiles;
  GstClArray gray, scratch;
};

GstClCascadeSearch *
gst_cl_cascade_search_new (GstClQueue *queue, const GstClCascadeModel *model)
{
  GstClCascadeSearch *self = g_new0 (GstClCascadeSearch, 1);
  const gboolean gpu = gst_cl_queue_is_gpu (queue);

  self->queue = queue;
  self->width = model->width;
  self->height = model->height;
  self->tile_width = gpu ? 32 : 64;
  self->tile_height = gpu ? 16 : 64;

  const gint columns = 2 * (self->tile_width - 1) + model->width + 1;
  const gint pitch = gpu ? GST_ROUND_UP_2 (columns) + 1 : GST_ROUND_UP_16 (columns);
  const gint plane = pitch * (2 * (self->tile_height - 1) + model->height + 1);
  const gsize tile_bytes = 4 * (gsize) plane * (1 + !!model->has_tilted) + GST_ROUND_UP_4 (plane);

  if (gpu && tile_bytes + GPU_LIST_BYTES > gst_cl_queue_get_local_memory (queue))
    self->scratch_groups = GPU_GROUPS_PER_UNIT * (gint) gst_cl_queue_get_compute_units (queue);
  gst_cl_array_reserve (&self->scratch, queue, self->scratch_groups * tile_bytes);

  self->program = gst_cl_queue_load (queue, gpu ? "cascade-gpu.cl" : "cascade-cpu.cl",
      "-DPIXEL_SIZE=1 -DWINDOW_W=%d -DWINDOW_H=%d -DLBP=%d -DTREES=%d -DTILTED=%d -DTILE_W=%d "
      "-DTILE_H=%d -DPITCH=%d -DPLANE=%d -DIN_LOCAL=%d",
      model->width, model->height, model->kind == GST_CL_CASCADE_LBP,
      model->n_nodes > model->n_trees, !!model->has_tilted, self->tile_width, self->tile_height,
      pitch, plane, !self->scratch_groups);
  gst_cl_cascade_nodes_init (&self->nodes, queue, model, pitch, plane);
  return self;
}

void
gst_cl_cascade_search_free (GstClCascadeSearch *self)
{
  gst_cl_cascade_nodes_clear (&self->nodes);
  gst_cl_sweep_clear (&self->sweep);
  gst_cl_array_clear (&self->tiles.array);
  gst_cl_array_clear (&self->gray);
  gst_cl_array_clear (&self->scratch);
  g_free (self);
}

static gboolean
window_fits (GstClSize window, GstClSize region, gdouble scale)
{
  return rint (window.width * scale) <= region.width &&
      rint (window.height * scale) <= region.height;
}

/* Those of @scales that are within the heights, or else the one nearest to min-height. */
static GArray *
choose_scales (
    const GstClCascadeSearch *self, const GstClSweepRequest *request, const GArray *scales)
{
  GArray *chosen = g_array_new (FALSE, FALSE, sizeof (gfloat));
  gfloat nearest = 0, least_distance = INFINITY;

  for (guint i = 0; scales && i < scales->len; i++) {
    const gfloat scale = (gfloat) g_array_index (scales, gdouble, i);
    const gfloat height = rintf ((gfloat) self->height * scale);

    if (gst_cl_sweep_allows_height (request, (gint) height))
      g_array_append_val (chosen, scale);
    if (fabsf (height - (gfloat) request->min_height) < least_distance) {
      least_distance = fabsf (height - (gfloat) request->min_height);
      nearest = scale;
    }
  }
  if (chosen->len == 0 && nearest > 0)
    g_array_append_val (chosen, nearest);
  return chosen;
}

static GstClRungAxis
axis_at (gfloat scale, gint region_length, gint window)
{
  const gint length = (gint) rintf ((gfloat) region_length / scale), step = scale < 2 ? 2 : 1;

  return (GstClRungAxis){ length, window, 0, step, 1,
    length < window ? 0 : (length - window) / step + 1 };
}

static void
plan_region (GstClCascadeSearch *self, const GstClSweepRequest *request, guint region)
{
  const GstVideoRectangle area = g_array_index (request->regions, GstVideoRectangle, region);
  g_autoptr (GArray) all =
      gst_cl_sweep_scales (self->queue, request, (GstClSize){ self->width, self->height },
          (GstClSize){ area.w, area.h }, G_MAXINT, window_fits);
  g_autoptr (GArray) scales = choose_scales (self, request, all);
  gint stripes = 1;

  for (guint i = 0; i < scales->len; i++) {
    const gfloat scale = g_array_index (scales, gfloat, i);
    GstClRung rung = { region, scale, TRUE, 0, axis_at (scale, area.w, self->width),
      axis_at (scale, area.h, self->height) };

    /* OpenCV shares each level's rows among stripes, rounding down, and so may lose the last. */
    if (i == 0)
      stripes = MAX (gst_cl_divide_up (rung.x.length - self->width + 1, 32), 1);

    const gint rows = (rung.y.length - self->height + 1) / rung.y.step;

    rung.y.windows = MIN (rung.y.windows, stripes * MAX (gst_cl_divide_up (rows, stripes), 1));
    if (rung.x.windows > 0 && rung.y.windows > 0)
      g_array_append_val (self->sweep.rungs, rung);
  }
}

static GstClGrid
search_grid (const GstClCascadeSearch *self)
{
  const gsize groups =
      self->scratch_groups ? MIN (self->tiles.count, self->scratch_groups) : self->tiles.count;

  return gst_cl_queue_is_gpu (self->queue) ? gst_cl_grid (groups * GPU_THREADS, 1, GPU_THREADS, 1)
                                           : gst_cl_sweep_workers (self->queue, &self->tiles);
}

void
gst_cl_cascade_search_run (GstClCascadeSearch *self, const GstClFrame *frame,
    const GstClSweepRequest *request, GArray *hits)
{
  const GstClCascadeNodes *nodes = &self->nodes;

  if (gst_cl_sweep_needs_plan (&self->sweep, request)) {
    for (guint region = 0; region < request->regions->len; region++)
      plan_region (self, request, region);
    gst_cl_sweep_plan (&self->sweep, self->queue, request, &frame->planes[0].layout);
    gst_cl_sweep_tile (
        &self->sweep, self->queue, &self->tiles, self->tile_width, self->tile_height, 0, 0);
  }

  const GstClPlane gray = gst_cl_gray_plane (self->queue, frame, &self->gray);

  do {
    gst_cl_sweep_begin (&self->sweep, self->queue, request);
    gst_cl_queue_run (self->queue, self->program, "search_tiles", search_grid (self),
        GST_CL_SWEEP_ARGUMENTS (&self->sweep, &self->tiles), GST_CL_PLANE (&gray),
        GST_CL_ARRAY (&nodes->stages), GST_CL_INT (nodes->n_stages), GST_CL_ARRAY (&nodes->roots),
        GST_CL_ARRAY (&nodes->nodes), GST_CL_INT (nodes->n_nodes), GST_CL_FLOAT (nodes->leaf_unit),
        GST_CL_ARRAY (&self->scratch));
  } while (!gst_cl_sweep_collect (&self->sweep, self->queue, hits));
}
