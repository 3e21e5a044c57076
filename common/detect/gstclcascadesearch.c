/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The search with a Haar or LBP cascade. */
#include "gstclcascadesearch.h"

#include "gstclcascadenodes.h"
#include "gstclgray.h"
#include "gstclshared.h"

#include <math.h>

#define GPU_LIST_BYTES 6400 /* Shared in cascade-gpu.cl */
#define GPU_GROUPS_PER_UNIT 4 /* when each needs scratch memory */

/* A model, laid out for the device. */
typedef struct {
  GstClCascadeModel *model;
  gint tile_width, tile_height; /* windows */
  gint pitch, plane; /* entries of a tile's integral */
  gsize tile_bytes; /* on a GPU */
  gboolean in_local; /* they fit its local memory */
  GstClCascadeNodes nodes;
} Cascade;

struct GstClCascadeSearch {
  GstClQueue *queue;
  const Cascade *cascade;
  gint width, height; /* of the window */

  GstClProgram *program; /* NULL until the first frame */
  gint scratch_groups; /* 0 if no scratch is needed */
  GstClWindowSearch windows;
  GstClTiles tiles;
  GstClArray gray, scratch;
};

static gboolean
cascade_load (gpointer value, GstClQueue *queue, gconstpointer name, GError **error)
{
  Cascade *self = value;
  const gboolean gpu = gst_cl_queue_is_gpu (queue);

  self->model = gst_cl_cascade_model_load (name, error);
  if (!self->model)
    return FALSE;
  self->tile_width = gpu ? 32 : 64;
  /* The integrals under the tallest windows must still fit on a CPU worker's stack. */
  self->tile_height = gpu || self->model->height > GST_CL_CASCADE_MAX_WINDOW / 2 ? 16 : 64;

  const gint columns = 2 * (self->tile_width - 1) + self->model->width + 1;

  self->pitch = gpu ? GST_ROUND_UP_2 (columns) + 1 : GST_ROUND_UP_32 (columns);
  self->plane = self->pitch * (2 * (self->tile_height - 1) + self->model->height + 1);
  self->tile_bytes =
      4 * (gsize) self->plane * (1 + !!self->model->has_tilted) + GST_ROUND_UP_4 (self->plane);
  self->in_local =
      gpu && self->tile_bytes + GPU_LIST_BYTES <= gst_cl_queue_get_local_memory (queue);
  gst_cl_cascade_nodes_init (
      &self->nodes, queue, self->model, self->pitch, self->plane, self->in_local);
  return TRUE;
}

static void
cascade_clear (gpointer value)
{
  Cascade *self = value;

  gst_cl_cascade_model_free (self->model);
  gst_cl_cascade_nodes_clear (&self->nodes);
}

GstClCascadeSearch *
gst_cl_cascade_search_new (GstClQueue *queue, const gchar *model, GError **error)
{
  static const GstClSharedType type = { "cascade", sizeof (Cascade), cascade_load, cascade_clear };
  g_autofree gchar *key = gst_cl_shared_key_of_file (model);
  const Cascade *cascade = gst_cl_shared_get (queue, &type, key, model, error);

  if (!cascade)
    return NULL;
  return g_memdup2 (
      &(GstClCascadeSearch){ queue, cascade, cascade->model->width, cascade->model->height },
      sizeof (GstClCascadeSearch));
}

void
gst_cl_cascade_search_free (GstClCascadeSearch *self)
{
  gst_cl_shared_release (self->cascade);
  gst_cl_window_search_clear (&self->windows);
  gst_cl_array_clear (&self->tiles.array);
  gst_cl_array_clear (&self->gray);
  gst_cl_array_clear (&self->scratch);
  g_free (self);
}

const GstClCascadeModel *
gst_cl_cascade_search_get_model (const GstClCascadeSearch *self)
{
  return self->cascade->model;
}

static void
load_program (GstClCascadeSearch *self)
{
  const Cascade *cascade = self->cascade;
  const GstClCascadeModel *model = cascade->model;
  const gboolean gpu = gst_cl_queue_is_gpu (self->queue);

  if (gpu && !cascade->in_local)
    self->scratch_groups =
        GPU_GROUPS_PER_UNIT * (gint) gst_cl_queue_get_compute_units (self->queue);
  gst_cl_array_reserve (&self->scratch, self->queue, self->scratch_groups * cascade->tile_bytes);

  self->program = gst_cl_queue_load (self->queue, gpu ? "cascade-gpu.cl" : "cascade-cpu.cl",
      "-DPIXEL_SIZE=1 -DWINDOW_W=%d -DWINDOW_H=%d -DLBP=%d -DTREES=%d -DTILTED=%d -DTILE_W=%d "
      "-DTILE_H=%d -DPITCH=%d -DPLANE=%d -DIN_LOCAL=%d -DSTUMPS=%d",
      model->width, model->height, model->kind == GST_CL_CASCADE_LBP,
      model->n_nodes > model->n_trees, !!model->has_tilted, cascade->tile_width,
      cascade->tile_height, cascade->pitch, cascade->plane, cascade->in_local,
      cascade->nodes.stumps);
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
    const GstClCascadeSearch *self, const GstClWindowRequest *request, const GArray *scales)
{
  GArray *chosen = g_array_new (FALSE, FALSE, sizeof (gfloat));
  gfloat nearest = 0, least_distance = INFINITY;

  for (guint i = 0; scales && i < scales->len; i++) {
    const gfloat scale = (gfloat) g_array_index (scales, gdouble, i);
    const gfloat height = rintf ((gfloat) self->height * scale);

    if (gst_cl_window_search_allows_height (request, (gint) height))
      g_array_append_val (chosen, scale);
    if (fabsf (height - (gfloat) request->grid.min_height) < least_distance) {
      least_distance = fabsf (height - (gfloat) request->grid.min_height);
      nearest = scale;
    }
  }
  if (chosen->len == 0 && nearest > 0)
    g_array_append_val (chosen, nearest);
  return chosen;
}

static GstClLevelAxis
axis_at (gfloat scale, gint region_length, gint window)
{
  const gint length = (gint) rintf ((gfloat) region_length / scale), step = scale < 2 ? 2 : 1;

  return (GstClLevelAxis){ length, window, 0, step, 1,
    length < window ? 0 : (length - window) / step + 1 };
}

static void
plan_region (GstClCascadeSearch *self, const GstClWindowRequest *request, guint region)
{
  const GstVideoRectangle area = g_array_index (request->regions, GstVideoRectangle, region);
  g_autoptr (GArray) all =
      gst_cl_window_search_scales (self->queue, request, (GstClSize){ self->width, self->height },
          (GstClSize){ area.w, area.h }, G_MAXINT, window_fits);
  g_autoptr (GArray) scales = choose_scales (self, request, all);
  gint stripes = 1;

  for (guint i = 0; i < scales->len; i++) {
    const gfloat scale = g_array_index (scales, gfloat, i);
    GstClLevelPlan planned = { region, scale, TRUE, 0, axis_at (scale, area.w, self->width),
      axis_at (scale, area.h, self->height) };

    /* OpenCV shares each level's rows among stripes, rounding down, and so may lose the last. */
    if (i == 0)
      stripes = MAX (gst_cl_divide_up (planned.x.length - self->width + 1, 32), 1);

    const gint rows = (planned.y.length - self->height + 1) / planned.y.step;

    planned.y.windows =
        MIN (planned.y.windows, stripes * MAX (gst_cl_divide_up (rows, stripes), 1));
    if (planned.x.windows > 0 && planned.y.windows > 0)
      g_array_append_val (self->windows.plans, planned);
  }
}

static GstClGrid
search_grid (const GstClCascadeSearch *self)
{
  const gsize groups =
      self->scratch_groups ? MIN (self->tiles.count, self->scratch_groups) : self->tiles.count;

  return gst_cl_queue_is_gpu (self->queue)
      ? gst_cl_groups (self->program, groups, 1)
      : gst_cl_window_search_workers (self->queue, &self->tiles);
}

void
gst_cl_cascade_search_enqueue (GstClCascadeSearch *self, const GstClWindowRequest *request)
{
  const GstClCascadeNodes *nodes = &self->cascade->nodes;

  if (!self->program)
    load_program (self);
  if (gst_cl_window_search_needs_plan (&self->windows, request)) {
    for (guint region = 0; region < request->regions->len; region++)
      plan_region (self, request, region);
    gst_cl_window_search_plan (&self->windows, self->queue, request);
    gst_cl_window_search_tile (&self->windows, self->queue, &self->tiles, self->cascade->tile_width,
        self->cascade->tile_height, 0, 0);
  }

  const GstClPlane gray = gst_cl_gray_plane (self->queue, request->frame, &self->gray);

  gst_cl_window_search_begin (&self->windows, self->queue, request);
  gst_cl_queue_run (self->queue, self->program, "search_tiles", search_grid (self),
      GST_CL_SEARCH_ARGUMENTS (&self->windows, &self->tiles), GST_CL_PLANE (&gray),
      GST_CL_ARRAY (&nodes->stages), GST_CL_INT (nodes->n_stages), GST_CL_ARRAY (&nodes->roots),
      GST_CL_ARRAY (&nodes->nodes), GST_CL_INT (nodes->n_nodes), GST_CL_FLOAT (nodes->leaf_unit),
      GST_CL_ARRAY (&self->scratch));
  gst_cl_window_search_end (&self->windows, self->queue);
}

gboolean
gst_cl_cascade_search_collect (GstClCascadeSearch *self, GArray *hits)
{
  return gst_cl_window_search_collect (&self->windows, self->queue, hits);
}
