/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Histograms of oriented gradients: the search with a linear detector, and plain descriptors.
 *
 * Kernels only know windows that lie on the grid of blocks. Any other stride is served by several
 * such grids, each shifted, of which only every so-manieth window counts. */
#include "gstclhogsearch.h"

#include "gstcldevice.h"

#include <math.h>

#define MAX_CELLS 256 /* in a block: a GPU's group has a thread for each */
#define CPU_WORKSPACE_LIMIT (4 << 20) /* bytes of a worker's stack */
#define CPU_SCORE_SIDE 64
#define CPU_OTHER_STACK (512 << 10)
#define GPU_LOCAL_BYTES 40960 /* more would leave room for fewer groups */
#define GPU_OTHER_LOCAL 3104 /* bytes beside those of a slab */
#define GPU_SLAB_ROWS 16
#define GPU_TILE_WIDTH 8
#define GPU_TILE_HEIGHT 7 /* the usual blocks then fill four slabs */
#define GPU_SCORE_SIDE 16

typedef struct {
  GstClWindowSearch windows;
  GstClTiles block_tiles, score_tiles;
} Plan;

struct GstClHogSearch {
  GstClQueue *queue;
  GstClProgram *program;
  GstClHogGeometry geometry;
  const GstClHogWeights *weights;
  gint tile_width, tile_height; /* blocks */
  GstClArray blocks;
  Plan search, description;
  const gchar *shortfall;
};

static void
refuse (GstClHogSearch *self, const gchar *reason)
{
  gst_cl_queue_fail (
      self->queue, g_error_new_literal (GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, reason));
}

/* The size of hog-cpu.cl's private arrays with 8 lanes. With 16 it is at most double. */
static gint64
cpu_workspace (const GstClHogSearch *self, gint channels)
{
  const GstClHogGeometry *g = &self->geometry;
  const gint64 span_x = gst_cl_divide_up (g->block_width, g->block_stride_x);
  const gint64 span_y = gst_cl_divide_up (g->block_height, g->block_stride_y);
  const gint64 stride_area = (gint64) g->block_stride_x * (g->block_stride_y + 4);

  return 4 * (self->tile_width + span_x + 16) *
      (stride_area * channels + span_x * span_y * self->weights->values) +
      128 * stride_area + 32 * span_x * g->block_stride_y * self->weights->values;
}

/* These return the options that only their shape has. */
static gchar *
shape_for_cpu (GstClHogSearch *self, gint channels)
{
  const gint overhang = (self->geometry.block_width - 1) / self->geometry.block_stride_x;
  const gint64 room =
      MIN ((gint64) gst_cl_queue_get_stack (self->queue) - CPU_OTHER_STACK, CPU_WORKSPACE_LIMIT);

  self->tile_height = 32;
  self->tile_width = GST_ROUND_UP_16 (overhang + 57) - overhang;

  const gboolean narrow = 2 * cpu_workspace (self, channels) > room;

  if (narrow)
    self->tile_width = 8;
  if (cpu_workspace (self, channels) > room)
    refuse (self,
        "These HOG blocks need more stack than the device's threads have. Set `ulimit -s 8192`, "
        "or use larger cells, fewer bins or a larger block-stride");
  return g_strdup_printf ("-DSCORE_SIDE=%d -DROWS_AT_ONCE=%d%s", CPU_SCORE_SIDE,
      self->weights->rows_at_once, narrow ? " -DLANES=8" : "");
}

/* The size of Shared in hog-gpu.cl. */
static gsize
gpu_workspace (const GstClHogSearch *self, gint channels, gsize slab_rows)
{
  const GstClHogGeometry *g = &self->geometry;
  const gsize width = (self->tile_width - 1) * g->block_stride_x + g->block_width + 2;
  const gsize cells_across = self->tile_width * g->block_width / g->cell_width;

  return GPU_OTHER_LOCAL +
      sizeof (gfloat) *
      ((slab_rows + 2) * width * channels + slab_rows * (2 * width + g->bins * (cells_across + 4)));
}

static gchar *
shape_for_gpu (GstClHogSearch *self, gint channels)
{
  const gsize room = MIN (gst_cl_queue_get_local_memory (self->queue), GPU_LOCAL_BYTES);
  const gint most_blocks = MAX_CELLS / self->weights->cells;
  gint slab_rows = GPU_SLAB_ROWS;

  self->tile_width =
      CLAMP (MIN (most_blocks, 128 / self->geometry.block_stride_x), 1, GPU_TILE_WIDTH);
  while (self->tile_width > 1 && gpu_workspace (self, channels, 1) > room)
    self->tile_width--;
  self->tile_height = CLAMP (most_blocks / self->tile_width, 1, GPU_TILE_HEIGHT);
  while (slab_rows > 1 && gpu_workspace (self, channels, slab_rows) > room)
    slab_rows--;
  /* Without denormals, a reciprocal root is one instruction. */
  return g_strdup_printf (
      "-DSLAB_ROWS=%d -DSCORE_SIDE=%d -cl-denorms-are-zero", slab_rows, GPU_SCORE_SIDE);
}

GstClHogSearch *
gst_cl_hog_search_new (
    GstClQueue *queue, const GstClHogWeights *weights, const GstVideoFormatInfo *format)
{
  GstClHogSearch *self = g_new0 (GstClHogSearch, 1);
  const GstClHogGeometry *g = &weights->model->geometry;
  const gboolean color = GST_VIDEO_FORMAT_INFO_IS_RGB (format), gpu = gst_cl_queue_is_gpu (queue);
  const guint *offsets = color ? format->poffset : (const guint[]){ 0, 0, 0 };

  self->queue = queue;
  self->geometry = *g;
  self->weights = weights;

  /* Both devices refuse the same models. */
  self->tile_width = 8;
  if (self->weights->cells > MAX_CELLS || cpu_workspace (self, 3) > CPU_WORKSPACE_LIMIT)
    refuse (self,
        "The HOG blocks are too elaborate: the limit is 256 cells in a block, and about "
        "20,000 values in the blocks that overlap one pixel. Use larger cells, fewer bins or a "
        "larger block-stride");

  g_autofree gchar *shape = (gpu ? shape_for_gpu : shape_for_cpu) (self, color ? 3 : 1);

  self->program = gst_cl_queue_load (queue, gpu ? "hog-gpu.cl" : "hog-cpu.cl",
      "-DPIXEL_SIZE=%d -DRED=%u -DGREEN=%u -DBLUE=%u -DBLOCK_W=%d -DBLOCK_H=%d -DCELL_W=%d "
      "-DCELL_H=%d -DSTEP_X=%d -DSTEP_Y=%d -DBLOCKS_X=%d -DBLOCKS_Y=%d -DBINS=%d -DSIGNED=%d "
      "-DGAMMA=%d -DTILE_W=%d -DTILE_H=%d -DWEIGHT_ROWS=%d %s",
      format->pixel_stride[0], offsets[0], offsets[1], offsets[2], g->block_width, g->block_height,
      g->cell_width, g->cell_height, g->block_stride_x, g->block_stride_y, self->weights->blocks_x,
      self->weights->blocks_y, g->bins, !!g->signed_gradient, !!g->gamma, self->tile_width,
      self->tile_height, weights->weight_rows, shape);
  if (gpu) {
    const gint group = gst_cl_program_get_group (self->program);

    self->tile_width = GST_CL_FITTING (self->tile_width, weights->cells, group);
    self->tile_height =
        GST_CL_FITTING (self->tile_height, self->tile_width * weights->cells, group);
  }
  return self;
}

static void
plan_clear (Plan *plan)
{
  gst_cl_window_search_clear (&plan->windows);
  gst_cl_array_clear (&plan->block_tiles.array);
  gst_cl_array_clear (&plan->score_tiles.array);
}

void
gst_cl_hog_search_free (GstClHogSearch *self)
{
  plan_clear (&self->search);
  plan_clear (&self->description);
  gst_cl_array_clear (&self->blocks);
  g_free (self);
}

/* The user's windows along one axis of a level. */
typedef struct {
  gint length, window, block_stride;
  gint stride, padding, count;
  gint grids; /* window i lies on grid i % grids */
} Windows;

static Windows
windows_along (const GstClWindowGrid *grid, gint length, gint window, gint block_stride)
{
  const gint stride = grid->stride ? (gint) grid->stride : block_stride;
  const gint unit = gst_util_greatest_common_divisor (stride, block_stride);
  const gint padding = gst_cl_divide_up ((gint) grid->padding, unit) * unit;

  return (Windows){ length, window, block_stride, stride, padding,
    length < window ? 0 : (length + 2 * padding - window) / stride + 1, block_stride / unit };
}

static GstClLevelAxis
grid_axis (const Windows *all, gint grid)
{
  const gint every = all->grids * all->stride / all->block_stride;

  return (GstClLevelAxis){ all->length, all->window, grid * all->stride - all->padding,
    all->block_stride, every, (all->count - 1 - grid) / all->grids * every + 1 };
}

static void
windows_of (const GstClHogSearch *self, const GstClWindowGrid *grid, gint width, gint height,
    Windows *across, Windows *down)
{
  *across = windows_along (grid, width, self->geometry.window_width, self->geometry.block_stride_x);
  *down = windows_along (grid, height, self->geometry.window_height, self->geometry.block_stride_y);
}

static void
add_levels (const GstClHogSearch *self, GstClWindowSearch *windows, guint region, gdouble scale,
    gint width, gint height)
{
  GstClLevelPlan planned = { .region = region, .scale = scale, .margin = 1 };
  Windows across, down;

  windows_of (self, &windows->grid, width, height, &across, &down);
  for (gint y = 0; y < MIN (down.grids, down.count); y++) {
    for (gint x = 0; x < MIN (across.grids, across.count); x++) {
      planned.x = grid_axis (&across, x);
      planned.y = grid_axis (&down, y);
      if (windows->plans->len <= GST_CL_SEARCH_MAX_LEVELS)
        g_array_append_val (windows->plans, planned);
    }
  }
}

static void
finish_plan (GstClHogSearch *self, Plan *plan, const GstClWindowRequest *request)
{
  const gboolean gpu = gst_cl_queue_is_gpu (self->queue);
  const gint score_side = gpu ? GPU_SCORE_SIDE : CPU_SCORE_SIDE;
  GArray *plans = plan->windows.plans;
  gint64 blocks = 0;

  for (guint i = 0; i < plans->len; i++) {
    GstClLevelPlan *planned = &g_array_index (plans, GstClLevelPlan, i);
    const gint columns = planned->x.windows + self->weights->blocks_x - 1;

    /* Vectors run on past a row's end. An odd count of cache lines spreads the rows over the sets
     * of a CPU's cache. */
    planned->pitch = gpu ? GST_ROUND_UP_8 (columns + 6) : GST_ROUND_UP_16 (columns + 15) | 16;
    planned->first_value = (gint) (blocks * self->weights->values);
    blocks += (gint64) planned->pitch * (planned->y.windows + self->weights->blocks_y - 1);
  }
  if (blocks * self->weights->values > G_MAXINT) {
    refuse (self,
        "The search needs more than the limit of 8 GiB for its blocks. Raise min-height, "
        "scale-factor or stride, or use smaller frames");
    g_array_set_size (plans, 0);
  }

  gst_cl_window_search_plan (&plan->windows, self->queue, request);
  gst_cl_window_search_tile (&plan->windows, self->queue, &plan->block_tiles, self->tile_width,
      self->tile_height, self->weights->blocks_x - 1, self->weights->blocks_y - 1);
  gst_cl_array_reserve (
      &self->blocks, self->queue, blocks * self->weights->values * sizeof (gfloat));
  gst_cl_window_search_tile (
      &plan->windows, self->queue, &plan->score_tiles, score_side, score_side, 0, 0);
}

static gboolean
window_fits (GstClSize window, GstClSize region, gdouble scale)
{
  return rint (region.width / scale) >= window.width &&
      rint (region.height / scale) >= window.height;
}

static void
plan_region (GstClHogSearch *self, const GstClWindowRequest *request, guint region)
{
  const GstVideoRectangle area = g_array_index (request->regions, GstVideoRectangle, region);
  const GstClSize window = { self->geometry.window_width, self->geometry.window_height };
  const GstClSize size = { area.w, area.h };
  g_autoptr (GArray) scales = gst_cl_window_search_scales (
      self->queue, request, window, size, self->geometry.levels, window_fits);
  gdouble scale = 0;
  guint allowed = 0;

  for (guint i = 0; scales && i < scales->len; i++) {
    scale = g_array_index (scales, gdouble, i);
    if (!gst_cl_window_search_allows_height (request, (gint) rint (window.height * scale)))
      continue;
    allowed++;
    add_levels (self, &self->search.windows, region, scale, (gint) rint (area.w / scale),
        (gint) rint (area.h / scale));
  }

  const gdouble next = scale * request->grid.scale_factor;

  if (next > scale && window_fits (window, size, next) &&
      gst_cl_window_search_allows_height (request, (gint) rint (window.height * next)))
    self->shortfall =
        "The model's levels (nlevels, 64 by default) end before the largest objects, "
        "which are not searched for. Raise scale-factor or min-height, or set max-height";
  else if (allowed == 0 && request->grid.max_height &&
      gst_cl_window_search_box_height (request, (gint) rint (window.height * scale)) >
          request->grid.max_height)
    self->shortfall = "No size of window lies between min-height and max-height, so nothing is "
                      "searched for. Lower min-height, or raise max-height";
}

static void
compute_blocks (GstClHogSearch *self, Plan *plan, const GstClWindowRequest *request)
{
  const gsize threads = MAX (self->weights->cells, gst_cl_program_get_group (self->program));
  const GstClGrid grid = gst_cl_queue_is_gpu (self->queue)
      ? gst_cl_grid (plan->block_tiles.count * threads, 1, threads, 1)
      : gst_cl_window_search_workers (self->queue, &plan->block_tiles);

  gst_cl_window_search_begin (&plan->windows, self->queue, request);
  gst_cl_queue_run (self->queue, self->program, "compute_blocks", grid,
      GST_CL_SEARCH_ARGUMENTS (&plan->windows, &plan->block_tiles),
      GST_CL_PLANE (&request->frame->planes[0]), GST_CL_ARRAY (&self->weights->shares),
      GST_CL_FLOAT (self->geometry.clip), GST_CL_ARRAY (&self->blocks));
}

static void
score_windows (GstClHogSearch *self, gdouble threshold)
{
  const GstClWindowSearch *windows = &self->search.windows;
  const GstClTiles *tiles = &self->search.score_tiles;

  gst_cl_queue_run (self->queue, self->program, "score_windows",
      gst_cl_queue_is_gpu (self->queue) ? gst_cl_groups (self->program, tiles->count, 1)
                                        : gst_cl_window_search_workers (self->queue, tiles),
      GST_CL_SEARCH_ARGUMENTS (windows, tiles), GST_CL_ARRAY (&self->blocks),
      GST_CL_ARRAY (&self->weights->weights), GST_CL_FLOAT (self->weights->model->bias),
      GST_CL_FLOAT (threshold));
}

void
gst_cl_hog_search_enqueue (
    GstClHogSearch *self, const GstClWindowRequest *request, gdouble threshold)
{
  if (gst_cl_window_search_needs_plan (&self->search.windows, request)) {
    self->shortfall = NULL;
    for (guint region = 0; region < request->regions->len; region++)
      plan_region (self, request, region);
    finish_plan (self, &self->search, request);
  }
  compute_blocks (self, &self->search, request);
  score_windows (self, threshold);
  gst_cl_window_search_end (&self->search.windows, self->queue);
}

gboolean
gst_cl_hog_search_collect (GstClHogSearch *self, GArray *hits)
{
  return gst_cl_window_search_collect (&self->search.windows, self->queue, hits);
}

const gchar *
gst_cl_hog_search_get_shortfall (const GstClHogSearch *self)
{
  return self->shortfall;
}

GstBuffer *
gst_cl_hog_search_describe (GstClHogSearch *self, const GstClFrame *frame,
    const GstClWindowGrid *windows, gboolean by_rows, GstClDescriptorGrid *grid)
{
  const GstVideoRectangle whole = { 0, 0, frame->info.width, frame->info.height };
  g_autoptr (GArray) regions = g_array_new (FALSE, FALSE, sizeof whole);
  const GstClWindowRequest request = { { .stride = windows->stride, .padding = windows->padding },
    frame, g_array_append_val (regions, whole) };
  const gsize group = gst_cl_queue_is_gpu (self->queue) ? GST_CL_LEAST_GROUP : 1;
  Plan *plan = &self->description;
  Windows across, down;
  GstClAllocation *memory;

  windows_of (self, windows, whole.w, whole.h, &across, &down);
  *grid = (GstClDescriptorGrid){ across.count, down.count,
    gst_cl_hog_geometry_get_length (&self->geometry), -across.padding, -down.padding, across.stride,
    down.stride, across.window, down.window };
  if (across.count == 0 || down.count == 0 || MIN (whole.w, whole.h) < 2) {
    grid->columns = grid->rows = 0;
    return gst_buffer_new ();
  }

  GstBuffer *descriptors = gst_cl_queue_new_buffer (
      self->queue, (gsize) grid->columns * grid->rows * grid->length * sizeof (gfloat), &memory);

  if (gst_cl_window_search_needs_plan (&plan->windows, &request)) {
    add_levels (self, &plan->windows, 0, 1, whole.w, whole.h);
    finish_plan (self, plan, &request);
  }
  compute_blocks (self, plan, &request);

  for (guint i = 0; i < plan->windows.plans->len; i++) {
    const GstClLevelPlan *planned = &g_array_index (plan->windows.plans, GstClLevelPlan, i);
    const cl_int4 places = { { (planned->x.origin + across.padding) / across.stride,
        (planned->y.origin + down.padding) / down.stride, across.grids, down.grids } };

    gst_cl_queue_run (self->queue, self->program, "gather_descriptors",
        gst_cl_grid (gst_cl_divide_up (planned->x.windows, planned->x.every) * group,
            gst_cl_divide_up (planned->y.windows, planned->y.every), group, 1),
        GST_CL_ARRAY (&plan->windows.levels), GST_CL_INT (i), GST_CL_ARRAY (&self->blocks),
        GST_CL_INT (by_rows), GST_CL_VALUE (places), GST_CL_INT (across.count),
        GST_CL_VALUE (memory));
  }
  return descriptors;
}
