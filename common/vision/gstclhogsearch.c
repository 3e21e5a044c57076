/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Histograms of oriented gradients: the search with a linear detector, and plain descriptors.
 *
 * Kernels only know windows that lie on the grid of blocks. Any other stride is served by several
 * such grids, each shifted, of which only every so-manieth window counts. */
#include "gstclhogsearch.h"

#include <math.h>

#define MAX_CELLS 256 /* in a block: a GPU's group has a thread for each */
#define CPU_WORKSPACE_LIMIT (4 << 20) /* bytes of a worker's stack */
#define CPU_SCORE_SIDE 64
#define GPU_LOCAL_BYTES 28000 /* for pixels and votes, of the 32 KiB that every GPU has */
#define GPU_SCORE_WIDTH 32
#define GPU_SCORE_HEIGHT 4

typedef struct {
  GstClSweep sweep;
  GstClTiles block_tiles, score_tiles;
} Plan;

struct GstClHogSearch {
  GstClQueue *queue;
  GstClProgram *program;
  GstClHogGeometry geometry;
  GstClHogOptions options;
  gfloat bias;
  gint blocks_x, blocks_y, cells, values; /* blocks in a window; cells and values in a block */
  gint tile_width, tile_height; /* blocks */
  GstClArray shares, weights, blocks, partials;
  Plan search, description;
  const gchar *shortfall;
};

static void
refuse (GstClHogSearch *self, const gchar *reason)
{
  gst_cl_queue_fail (
      self->queue, g_error_new_literal (GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, reason));
}

/* The size of hog-cpu.cl's private arrays. */
static gint64
cpu_workspace (const GstClHogSearch *self, gint channels)
{
  const GstClHogGeometry *g = &self->geometry;
  const gint64 span_x = gst_cl_divide_up (g->block_width, g->block_stride_x);
  const gint64 span_y = gst_cl_divide_up (g->block_height, g->block_stride_y);
  const gint64 stride_area = (gint64) g->block_stride_x * (g->block_stride_y + 4);

  return 4 * (self->tile_width + span_x + 16) *
      (stride_area * channels + span_x * span_y * self->values) +
      128 * stride_area + 32 * span_x * g->block_stride_y * self->values;
}

/* These return the options that only their shape has. */
static gchar *
shape_for_cpu (GstClHogSearch *self, gint channels, gint *weight_rows)
{
  const gint overhang = (self->geometry.block_width - 1) / self->geometry.block_stride_x;
  /* Sixteen registers hold the sums of at most six rows. */
  const gint passes = gst_cl_divide_up (self->blocks_y, 6);
  const gint rows_at_once = gst_cl_divide_up (self->blocks_y, passes);

  self->tile_height = 32;
  self->tile_width = GST_ROUND_UP_8 (overhang + 57) - overhang;
  if (cpu_workspace (self, channels) > CPU_WORKSPACE_LIMIT)
    self->tile_width = 8;
  *weight_rows = passes * rows_at_once;
  return g_strdup_printf ("-DSCORE_SIDE=%d -DROWS_AT_ONCE=%d", CPU_SCORE_SIDE, rows_at_once);
}

static gchar *
shape_for_gpu (GstClHogSearch *self, gint channels, gint *weight_rows)
{
  const GstClHogGeometry *g = &self->geometry;

  self->tile_width = CLAMP (MIN (MAX_CELLS / self->cells, 128 / g->block_stride_x), 1, 8);
  self->tile_height = CLAMP (MAX_CELLS / self->cells / self->tile_width, 1, 4);

  const gint width = (self->tile_width - 1) * g->block_stride_x + g->block_width + 2;
  const gint height = (self->tile_height - 1) * g->block_stride_y + g->block_height;
  const gint row_bytes = width * channels + 8 * (width + width / g->block_stride_x);
  const gint fitting = MAX ((GPU_LOCAL_BYTES + 2048 - 2 * width * channels -
                                8 * self->cells * self->tile_width * self->tile_height) /
          row_bytes,
      1);

  *weight_rows = GST_ROUND_UP_4 (self->blocks_y);
  return g_strdup_printf (
      "-DSLAB_ROWS=%d", gst_cl_divide_up (height, gst_cl_divide_up (height, fitting)));
}

/* The Gaussian is centred half a pixel past the block's middle, as the models were trained. */
static void
append_shares (GArray *shares, gint block, gint cell, gdouble sigma)
{
  for (gint pixel = 0; pixel < block; pixel++) {
    const gdouble gaussian = exp (-pow (pixel - block * 0.5, 2) / (2 * sigma * sigma));

    for (gint index = 0; index < block / cell; index++) {
      const gfloat share =
          (gfloat) (gaussian * MAX (0, 1 - fabs ((pixel + 0.5) / cell - 0.5 - index)));

      g_array_append_val (shares, share);
    }
  }
}

static void
upload_model (GstClHogSearch *self, const GstClHogModel *model, gint weight_rows)
{
  const GstClHogGeometry *g = &self->geometry;
  const gsize count = (gsize) self->blocks_x * self->values * weight_rows;
  g_autoptr (GArray) shares = g_array_new (FALSE, FALSE, sizeof (gfloat));
  g_autofree gfloat *weights = g_new0 (gfloat, count);

  append_shares (shares, g->block_width, g->cell_width, gst_cl_hog_geometry_get_sigma (g));
  append_shares (shares, g->block_height, g->cell_height, gst_cl_hog_geometry_get_sigma (g));
  gst_cl_array_write (&self->shares, self->queue, shares->data, shares->len * sizeof (gfloat));

  for (gint i = 0; i < (gint) model->n_weights; i++) {
    const gint value = i % self->values, block = i / self->values;

    weights[(block / self->blocks_y * self->values + value) * weight_rows +
        block % self->blocks_y] = model->weights[i];
  }
  gst_cl_array_write (&self->weights, self->queue, weights, count * sizeof (gfloat));
}

GstClHogSearch *
gst_cl_hog_search_new (GstClQueue *queue, const GstClHogModel *model,
    const GstClHogOptions *options, const GstVideoInfo *info)
{
  GstClHogSearch *self = g_new0 (GstClHogSearch, 1);
  const GstClHogGeometry *g = &model->geometry;
  const gboolean color = GST_VIDEO_INFO_IS_RGB (info), gpu = gst_cl_queue_is_gpu (queue);
  const guint *offsets = color ? info->finfo->poffset : (const guint[]){ 0, 0, 0 };
  gint weight_rows;

  self->queue = queue;
  self->geometry = *g;
  self->options = *options;
  self->bias = model->bias;
  self->blocks_x = (g->window_width - g->block_width) / g->block_stride_x + 1;
  self->blocks_y = (g->window_height - g->block_height) / g->block_stride_y + 1;
  self->cells = (g->block_width / g->cell_width) * (g->block_height / g->cell_height);
  self->values = self->cells * g->bins;

  /* Both devices refuse the same models. */
  self->tile_width = 8;
  if (self->cells > MAX_CELLS || cpu_workspace (self, 3) > CPU_WORKSPACE_LIMIT)
    refuse (self,
        "The HOG blocks are too elaborate: the limit is 256 cells in a block, and about "
        "20,000 values in the blocks that overlap one pixel. Use larger cells, fewer bins or a "
        "larger block-stride");

  g_autofree gchar *shape =
      (gpu ? shape_for_gpu : shape_for_cpu) (self, color ? 3 : 1, &weight_rows);

  self->program = gst_cl_queue_load (queue, gpu ? "hog-gpu.cl" : "hog-cpu.cl",
      "-DPIXEL_SIZE=%d -DRED=%u -DGREEN=%u -DBLUE=%u -DBLOCK_W=%d -DBLOCK_H=%d -DCELL_W=%d "
      "-DCELL_H=%d -DSTEP_X=%d -DSTEP_Y=%d -DBLOCKS_X=%d -DBLOCKS_Y=%d -DBINS=%d -DSIGNED=%d "
      "-DGAMMA=%d -DTILE_W=%d -DTILE_H=%d -DWEIGHT_ROWS=%d %s",
      GST_VIDEO_INFO_COMP_PSTRIDE (info, 0), offsets[0], offsets[1], offsets[2], g->block_width,
      g->block_height, g->cell_width, g->cell_height, g->block_stride_x, g->block_stride_y,
      self->blocks_x, self->blocks_y, g->bins, !!g->signed_gradient, !!g->gamma, self->tile_width,
      self->tile_height, weight_rows, shape);
  upload_model (self, model, weight_rows);
  return self;
}

static void
plan_clear (Plan *plan)
{
  gst_cl_sweep_clear (&plan->sweep);
  gst_cl_array_clear (&plan->block_tiles.array);
  gst_cl_array_clear (&plan->score_tiles.array);
}

void
gst_cl_hog_search_free (GstClHogSearch *self)
{
  plan_clear (&self->search);
  plan_clear (&self->description);
  gst_cl_array_clear (&self->shares);
  gst_cl_array_clear (&self->weights);
  gst_cl_array_clear (&self->blocks);
  gst_cl_array_clear (&self->partials);
  g_free (self);
}

/* The user's windows along one axis of a level. */
typedef struct {
  gint length, window, block_stride;
  gint stride, padding, count;
  gint grids; /* window i lies on grid i % grids */
} Windows;

static Windows
windows_along (const GstClHogSearch *self, gint length, gint window, gint block_stride)
{
  const gint stride = self->options.stride ? (gint) self->options.stride : block_stride;
  const gint unit = gst_util_greatest_common_divisor (stride, block_stride);
  const gint padding = gst_cl_divide_up ((gint) self->options.padding, unit) * unit;

  return (Windows){ length, window, block_stride, stride, padding,
    length < window ? 0 : (length + 2 * padding - window) / stride + 1, block_stride / unit };
}

static GstClRungAxis
grid_axis (const Windows *all, gint grid)
{
  const gint every = all->grids * all->stride / all->block_stride;

  return (GstClRungAxis){ all->length, all->window, grid * all->stride - all->padding,
    all->block_stride, every, (all->count - 1 - grid) / all->grids * every + 1 };
}

static void
windows_of (const GstClHogSearch *self, gint width, gint height, Windows *across, Windows *down)
{
  *across = windows_along (self, width, self->geometry.window_width, self->geometry.block_stride_x);
  *down = windows_along (self, height, self->geometry.window_height, self->geometry.block_stride_y);
}

static void
add_rungs (
    const GstClHogSearch *self, GArray *rungs, guint region, gdouble scale, gint width, gint height)
{
  GstClRung rung = { .region = region, .scale = scale, .margin = 1 };
  Windows across, down;

  windows_of (self, width, height, &across, &down);
  for (gint y = 0; y < MIN (down.grids, down.count); y++) {
    for (gint x = 0; x < MIN (across.grids, across.count); x++) {
      rung.x = grid_axis (&across, x);
      rung.y = grid_axis (&down, y);
      if (rungs->len <= GST_CL_SWEEP_MAX_LEVELS)
        g_array_append_val (rungs, rung);
    }
  }
}

static void
finish_plan (
    GstClHogSearch *self, Plan *plan, const GstClSweepRequest *request, const GstClFrame *frame)
{
  const gboolean gpu = gst_cl_queue_is_gpu (self->queue);
  GArray *rungs = plan->sweep.rungs;
  gint64 blocks = 0;

  for (guint i = 0; i < rungs->len; i++) {
    GstClRung *rung = &g_array_index (rungs, GstClRung, i);
    const gint columns = rung->x.windows + self->blocks_x - 1;

    /* A CPU's vectors run on past a row's end; an odd count of cache lines spreads the rows over
     * the cache's sets. */
    rung->pitch = gpu ? GST_ROUND_UP_8 (columns) : GST_ROUND_UP_16 (columns + 15) | 16;
    rung->first_value = (gint) (blocks * self->values);
    blocks += (gint64) rung->pitch * (rung->y.windows + self->blocks_y - 1);
  }
  if (blocks * MAX (self->values, self->blocks_y) > G_MAXINT) {
    refuse (self,
        "The search needs more than the limit of 8 GiB for its blocks. Raise min-height, "
        "scale-factor or stride, or use smaller frames");
    g_array_set_size (rungs, 0);
  }

  gst_cl_sweep_plan (&plan->sweep, self->queue, request, &frame->planes[0].layout);
  gst_cl_sweep_tile (&plan->sweep, self->queue, &plan->block_tiles, self->tile_width,
      self->tile_height, self->blocks_x - 1, self->blocks_y - 1);
  gst_cl_array_reserve (&self->blocks, self->queue, blocks * self->values * sizeof (gfloat));
  if (gpu) {
    gst_cl_sweep_tile (&plan->sweep, self->queue, &plan->score_tiles, GPU_SCORE_WIDTH,
        GPU_SCORE_HEIGHT, 0, self->blocks_y - 1);
    gst_cl_array_reserve (&self->partials, self->queue, blocks * self->blocks_y * sizeof (gfloat));
  } else {
    gst_cl_sweep_tile (
        &plan->sweep, self->queue, &plan->score_tiles, CPU_SCORE_SIDE, CPU_SCORE_SIDE, 0, 0);
  }
}

static gboolean
window_fits (GstClSize window, GstClSize region, gdouble scale)
{
  return rint (region.width / scale) >= window.width &&
      rint (region.height / scale) >= window.height;
}

static void
plan_region (GstClHogSearch *self, const GstClSweepRequest *request, guint region)
{
  const GstVideoRectangle area = g_array_index (request->regions, GstVideoRectangle, region);
  const GstClSize window = { self->geometry.window_width, self->geometry.window_height };
  const GstClSize size = { area.w, area.h };
  g_autoptr (GArray) scales =
      gst_cl_sweep_scales (self->queue, request, window, size, self->geometry.levels, window_fits);
  gdouble scale = 0;
  guint allowed = 0;

  for (guint i = 0; scales && i < scales->len; i++) {
    scale = g_array_index (scales, gdouble, i);
    if (!gst_cl_sweep_allows_height (request, (gint) rint (window.height * scale)))
      continue;
    allowed++;
    add_rungs (self, self->search.sweep.rungs, region, scale, (gint) rint (area.w / scale),
        (gint) rint (area.h / scale));
  }

  const gdouble next = scale * request->scale_factor;

  if (next > scale && window_fits (window, size, next) &&
      gst_cl_sweep_allows_height (request, (gint) rint (window.height * next)))
    self->shortfall =
        "The model's levels (nlevels, 64 by default) end before the largest objects, "
        "which are not searched for. Raise scale-factor or min-height, or set max-height";
  else if (allowed == 0 && request->max_height &&
      gst_cl_sweep_box_height (request, (gint) rint (window.height * scale)) > request->max_height)
    self->shortfall = "No size of window lies between min-height and max-height, so nothing is "
                      "searched for. Lower min-height, or raise max-height";
}

static void
compute_blocks (
    GstClHogSearch *self, Plan *plan, const GstClFrame *frame, const GstClSweepRequest *request)
{
  const gsize threads = (gsize) self->tile_width * self->tile_height * self->cells;
  const GstClGrid grid = gst_cl_queue_is_gpu (self->queue)
      ? gst_cl_grid (plan->block_tiles.count * threads, 1, threads, 1)
      : gst_cl_sweep_workers (self->queue, &plan->block_tiles);

  gst_cl_sweep_begin (&plan->sweep, self->queue, request);
  gst_cl_queue_run (self->queue, self->program, "compute_blocks", grid,
      GST_CL_SWEEP_ARGUMENTS (&plan->sweep, &plan->block_tiles), GST_CL_PLANE (&frame->planes[0]),
      GST_CL_ARRAY (&self->shares), GST_CL_FLOAT (self->geometry.clip),
      GST_CL_ARRAY (&self->blocks));
}

static void
score_windows (GstClHogSearch *self)
{
  const GstClSweep *sweep = &self->search.sweep;
  const GstClTiles *tiles = &self->search.score_tiles;

  if (!gst_cl_queue_is_gpu (self->queue)) {
    gst_cl_queue_run (self->queue, self->program, "score_windows",
        gst_cl_sweep_workers (self->queue, tiles), GST_CL_SWEEP_ARGUMENTS (sweep, tiles),
        GST_CL_ARRAY (&self->blocks), GST_CL_ARRAY (&self->weights), GST_CL_FLOAT (self->bias),
        GST_CL_FLOAT (self->options.threshold));
    return;
  }

  const GstClGrid grid = gst_cl_grid (
      (gsize) tiles->count * GPU_SCORE_WIDTH, GPU_SCORE_HEIGHT, GPU_SCORE_WIDTH, GPU_SCORE_HEIGHT);

  gst_cl_queue_run (self->queue, self->program, "weigh_blocks", grid,
      GST_CL_SWEEP_ARGUMENTS (sweep, tiles), GST_CL_ARRAY (&self->blocks),
      GST_CL_ARRAY (&self->weights), GST_CL_ARRAY (&self->partials));
  gst_cl_queue_run (self->queue, self->program, "score_windows", grid,
      GST_CL_SWEEP_ARGUMENTS (sweep, tiles), GST_CL_ARRAY (&self->partials),
      GST_CL_FLOAT (self->bias), GST_CL_FLOAT (self->options.threshold));
}

void
gst_cl_hog_search_run (
    GstClHogSearch *self, const GstClFrame *frame, const GstClSweepRequest *request, GArray *hits)
{
  if (gst_cl_sweep_needs_plan (&self->search.sweep, request)) {
    for (guint region = 0; region < request->regions->len; region++)
      plan_region (self, request, region);
    finish_plan (self, &self->search, request, frame);
  }

  do {
    compute_blocks (self, &self->search, frame, request);
    score_windows (self);
  } while (!gst_cl_sweep_collect (&self->search.sweep, self->queue, hits));
}

const gchar *
gst_cl_hog_search_get_shortfall (const GstClHogSearch *self)
{
  return self->shortfall;
}

GstBuffer *
gst_cl_hog_search_describe (
    GstClHogSearch *self, const GstClFrame *frame, gboolean by_rows, GstClDescriptorGrid *grid)
{
  const GstVideoRectangle whole = { 0, 0, frame->info.width, frame->info.height };
  g_autoptr (GArray) regions = g_array_new (FALSE, FALSE, sizeof whole);
  const GstClSweepRequest request = { .regions = g_array_append_val (regions, whole) };
  const gsize group = gst_cl_queue_is_gpu (self->queue) ? 256 : 1;
  Plan *plan = &self->description;
  Windows across, down;
  cl_mem memory;

  windows_of (self, whole.w, whole.h, &across, &down);
  *grid = (GstClDescriptorGrid){ across.count, down.count,
    gst_cl_hog_geometry_get_length (&self->geometry), -across.padding, -down.padding, across.stride,
    down.stride, across.window, down.window };
  if (across.count == 0 || down.count == 0 || MIN (whole.w, whole.h) < 2) {
    grid->columns = grid->rows = 0;
    return gst_buffer_new ();
  }

  GstBuffer *descriptors = gst_cl_queue_new_buffer (
      self->queue, (gsize) grid->columns * grid->rows * grid->length * sizeof (gfloat), &memory);

  if (gst_cl_sweep_needs_plan (&plan->sweep, &request)) {
    add_rungs (self, plan->sweep.rungs, 0, 1, whole.w, whole.h);
    finish_plan (self, plan, &request, frame);
  }
  compute_blocks (self, plan, frame, &request);

  for (guint i = 0; i < plan->sweep.rungs->len; i++) {
    const GstClRung *rung = &g_array_index (plan->sweep.rungs, GstClRung, i);
    const cl_int4 places = { { (rung->x.origin + across.padding) / across.stride,
        (rung->y.origin + down.padding) / down.stride, across.grids, down.grids } };

    gst_cl_queue_run (self->queue, self->program, "gather_descriptors",
        gst_cl_grid (gst_cl_divide_up (rung->x.windows, rung->x.every) * group,
            gst_cl_divide_up (rung->y.windows, rung->y.every), group, 1),
        GST_CL_ARRAY (&plan->sweep.levels), GST_CL_INT (i), GST_CL_ARRAY (&self->blocks),
        GST_CL_INT (by_rows), GST_CL_VALUE (places), GST_CL_INT (across.count),
        GST_CL_VALUE (memory));
  }
  return descriptors;
}
