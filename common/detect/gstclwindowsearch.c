/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the detectors share on the host: the levels of a search, and its hits. */
#include "gstclwindowsearch.h"

#include "gstclstatus.h"

#include <math.h>

#define FLAG_TILE_SIDE 32
#define FIRST_CAPACITY 16384
#define FEW_HITS 255 /* with the counters, 4 KiB */

static void
refuse (GstClQueue *queue, const gchar *excess, gint limit, const gchar *cure)
{
  gst_cl_queue_fail (queue,
      g_error_new (GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
          "The search has too many %s: the limit is %d. %s", excess, limit, cure));
}

static gint
trimmed_by (gdouble share, gint length)
{
  return (gint) rint (share * length);
}

/* One axis of gst_cl_window_search_box(), within a region of @limit pixels. */
static void
trim_and_clip (gint *start, gint *length, gdouble share, gint limit)
{
  const gint cut = trimmed_by (share, *length), end = CLAMP (*start + *length - cut, 0, limit);

  *start = CLAMP (*start + cut, 0, end);
  *length = end - *start;
}

GstVideoRectangle
gst_cl_window_search_box (const GstClWindowRequest *request, guint region, GstVideoRectangle window)
{
  const GstVideoRectangle *within = &g_array_index (request->regions, GstVideoRectangle, region);

  trim_and_clip (&window.x, &window.w, request->grid.trim_x, within->w);
  trim_and_clip (&window.y, &window.h, request->grid.trim_y, within->h);
  window.x += within->x;
  window.y += within->y;
  return window;
}

guint
gst_cl_window_search_box_height (const GstClWindowRequest *request, gint height)
{
  return MAX (height - 2 * trimmed_by (request->grid.trim_y, height), 0);
}

gboolean
gst_cl_window_search_allows_height (const GstClWindowRequest *request, gint height)
{
  const guint trimmed = gst_cl_window_search_box_height (request, height);

  return trimmed >= request->grid.min_height &&
      (!request->grid.max_height || trimmed <= request->grid.max_height);
}

GArray *
gst_cl_window_search_scales (GstClQueue *queue, const GstClWindowRequest *request, GstClSize window,
    GstClSize region, gint most, GstClWindowFits fits)
{
  g_autoptr (GArray) scales = g_array_new (FALSE, FALSE, sizeof (gdouble));
  gdouble scale = 1;

  /* The least window whose box is high enough, if it is below the model's or the only one. */
  const gint tallest = request->grid.scale_factor > 1 ? window.height - 1 : region.height;

  for (gint height = tallest; request->grid.min_height && height > 0; height--) {
    if (gst_cl_window_search_box_height (request, height) >= request->grid.min_height)
      scale = (gdouble) height / window.height;
  }

  /* Resizing takes two pixels each way. */
  while (most > 0 && MIN (region.width, region.height) >= 2 && fits (window, region, scale)) {
    if (scales->len == GST_CL_SEARCH_MAX_SCALES) {
      refuse (queue, "scales", GST_CL_SEARCH_MAX_SCALES, "Raise scale-factor");
      return NULL;
    }
    g_array_append_val (scales, scale);
    if (request->grid.scale_factor == 1)
      break;
    most -= scale >= 1 &&
        gst_cl_window_search_box_height (request, (gint) rint (window.height * scale)) >=
            request->grid.min_height;
    scale *= request->grid.scale_factor;
  }
  return g_steal_pointer (&scales);
}

static gint
to_region (const GstClLevelPlan *planned, gint length)
{
  return (gint) (planned->single_precision ? rintf ((gfloat) length * (gfloat) planned->scale)
                                           : rint (length * planned->scale));
}

static GstVideoRectangle
window_at (const GstClLevelPlan *planned, gint column, gint row)
{
  return (GstVideoRectangle){ to_region (planned, planned->x.origin + column * planned->x.step),
    to_region (planned, planned->y.origin + row * planned->y.step),
    to_region (planned, planned->x.window), to_region (planned, planned->y.window) };
}

static gint
reflect101 (gint position, gint length)
{
  const gint period = MAX (2 * length - 2, 1), phase = ABS (position) % period;

  return phase < length ? phase : period - phase;
}

/* Appends the taps of OpenCV's exact bilinear resize from @length pixels at @start. */
static GstClAxis
plan_axis (GArray *table, const GstClLevelAxis *axis, gint margin, gint start, gint length)
{
  const gint count = (axis->windows - 1) * axis->step + axis->window + 2 * margin;
  const GstClAxis taps = { axis->windows, axis->step, axis->every, (gint) table->len, count };
  const gdouble ratio = 1 / ((gdouble) axis->length / length);

  for (gint i = 0; i < count; i++) {
    const gint pixel = reflect101 (axis->origin - margin + i, axis->length);
    const gdouble place = CLAMP ((pixel + 0.5) * ratio - 0.5, 0, length - 1);
    const gint source = MIN ((gint) place, length - 2);
    const guint tap = (start + source) << GST_CL_TAP_SHIFT | (guint) rint (256 * (place - source));

    g_array_append_val (table, tap);
  }
  return taps;
}

static void
append_edges (GArray *table, gint start, gint length, gint frame_length, gint mask_length)
{
  const guint edges[] = { (guint) ((gint64) start * mask_length / frame_length),
    (guint) (((gint64) (start + length) * mask_length + frame_length - 1) / frame_length) };

  g_array_append_vals (table, edges, 2);
}

static void
plan_edges (GArray *table, GstClLevel *level, const GstClLevelPlan *planned,
    const GstClWindowRequest *request)
{
  level->x.first_edge = (gint) table->len;
  for (gint x = 0; x < planned->x.windows; x++) {
    const GstVideoRectangle box =
        gst_cl_window_search_box (request, planned->region, window_at (planned, x, 0));

    append_edges (table, box.x, box.w, request->frame->info.width, request->mask.layout.width);
  }
  level->y.first_edge = (gint) table->len;
  for (gint y = 0; y < planned->y.windows; y++) {
    const GstVideoRectangle box =
        gst_cl_window_search_box (request, planned->region, window_at (planned, 0, y));

    append_edges (table, box.y, box.h, request->frame->info.height, request->mask.layout.height);
  }
}

static void
forget_plan (GstClWindowSearch *search)
{
  g_clear_pointer (&search->regions, g_array_unref);
  g_clear_pointer (&search->plans, g_array_unref);
}

static gboolean
same_grid (const GstClWindowGrid *a, const GstClWindowGrid *b)
{
  return a->scale_factor == b->scale_factor && a->trim_x == b->trim_x && a->trim_y == b->trim_y &&
      a->min_height == b->min_height && a->max_height == b->max_height && a->stride == b->stride &&
      a->padding == b->padding;
}

gboolean
gst_cl_window_search_needs_plan (GstClWindowSearch *search, const GstClWindowRequest *request)
{
  const GArray *regions = request->regions;
  const GstClLayout layout = request->mask.memory ? request->mask.layout : (GstClLayout){ 0 };
  const GstClSize frame = gst_cl_size_of (&request->frame->info);
  const GstClSize mask = { layout.width, layout.height };

  if (search->regions && same_grid (&search->grid, &request->grid) &&
      gst_cl_size_equal (search->frame, frame) && gst_cl_size_equal (search->mask, mask) &&
      search->regions->len == regions->len &&
      (regions->len == 0 ||
          !memcmp (
              search->regions->data, regions->data, regions->len * sizeof (GstVideoRectangle))))
    return FALSE;

  GST_CAT_DEBUG (gst_cl_debug (), "planning a search of %u regions", regions->len);
  forget_plan (search);
  search->regions = g_array_copy (request->regions);
  search->plans = g_array_new (FALSE, FALSE, sizeof (GstClLevelPlan));
  search->grid = request->grid;
  search->frame = frame;
  search->mask = mask;
  return TRUE;
}

static gboolean
is_within_limits (const GstClWindowSearch *search, GstClQueue *queue)
{
  const gchar *cure = "Raise min-height or scale-factor, or use smaller frames";
  gint64 windows = 0;
  gint side = 0;

  for (guint i = 0; i < search->plans->len; i++) {
    const GstClLevelPlan *planned = &g_array_index (search->plans, GstClLevelPlan, i);

    windows += (gint64) planned->x.windows * planned->y.windows;
    side = MAX (side, MAX (planned->x.length, planned->y.length));
  }
  if (side > GST_CL_SEARCH_MAX_SIDE)
    refuse (queue, "pixels across its enlarged picture", GST_CL_SEARCH_MAX_SIDE, cure);
  else if (windows > GST_CL_SEARCH_MAX_WINDOWS)
    refuse (queue, "windows", GST_CL_SEARCH_MAX_WINDOWS, cure);
  else if (search->plans->len > GST_CL_SEARCH_MAX_LEVELS)
    refuse (queue, "scales over all its regions", GST_CL_SEARCH_MAX_LEVELS, cure);
  else
    return TRUE;
  return FALSE;
}

void
gst_cl_window_search_plan (
    GstClWindowSearch *search, GstClQueue *queue, const GstClWindowRequest *request)
{
  g_autoptr (GArray) levels = g_array_new (FALSE, FALSE, sizeof (GstClLevel));
  g_autoptr (GArray) table = g_array_new (FALSE, FALSE, sizeof (guint));
  gint windows = 0;

  if (!is_within_limits (search, queue))
    g_array_set_size (search->plans, 0);

  for (guint i = 0; i < search->plans->len; i++) {
    const GstClLevelPlan *planned = &g_array_index (search->plans, GstClLevelPlan, i);
    const GstVideoRectangle *region =
        &g_array_index (search->regions, GstVideoRectangle, planned->region);
    GstClLevel level = {
      .first_flag = windows, .first_value = planned->first_value, .pitch = planned->pitch
    };

    level.x = plan_axis (table, &planned->x, planned->margin, region->x, region->w);
    level.y = plan_axis (table, &planned->y, planned->margin, region->y, region->h);
    if (search->mask.width)
      plan_edges (table, &level, planned, request);
    g_array_append_val (levels, level);
    windows += planned->x.windows * planned->y.windows;
  }

  gst_cl_array_write (&search->levels, queue, levels->data, levels->len * sizeof (GstClLevel));
  gst_cl_array_write (&search->table, queue, table->data, table->len * sizeof (guint));
  /* A CPU reads the flags by whole vectors. */
  gst_cl_array_reserve (&search->flags, queue, search->mask.width ? windows + 16 : 0);
  if (search->mask.width)
    gst_cl_window_search_tile (
        search, queue, &search->flag_tiles, FLAG_TILE_SIDE, FLAG_TILE_SIDE, 0, 0);
}

void
gst_cl_window_search_tile (const GstClWindowSearch *search, GstClQueue *queue, GstClTiles *tiles,
    gint width, gint height, gint extra_x, gint extra_y)
{
  g_autoptr (GArray) list = g_array_new (FALSE, FALSE, sizeof (GstClTile));

  for (GstClTile tile = { 0 }; tile.level < (gint) search->plans->len; tile.level++) {
    const GstClLevelPlan *planned = &g_array_index (search->plans, GstClLevelPlan, tile.level);

    for (tile.y = 0; tile.y < planned->y.windows + extra_y; tile.y += height) {
      for (tile.x = 0; tile.x < planned->x.windows + extra_x; tile.x += width)
        g_array_append_val (list, tile);
    }
  }
  tiles->count = (gint) list->len;
  gst_cl_array_write (&tiles->array, queue, list->data, list->len * sizeof (GstClTile));
}

GstClGrid
gst_cl_window_search_workers (GstClQueue *queue, const GstClTiles *tiles)
{
  return gst_cl_or_idle (
      gst_cl_jobs (MIN ((guint) tiles->count, gst_cl_queue_get_compute_units (queue))));
}

static void
flag_windows (GstClWindowSearch *search, GstClQueue *queue, const GstClWindowRequest *request)
{
  GstClProgram *program = gst_cl_queue_load (queue, "moving.cl", NULL);
  const gint width = search->mask.width, height = search->mask.height,
             pitch = GST_ROUND_UP_8 (width);
  const gboolean gpu = gst_cl_queue_is_gpu (queue);
  const GstClGrid grid = gpu
      ? gst_cl_grid (search->flag_tiles.count * FLAG_TILE_SIDE, FLAG_TILE_SIDE, FLAG_TILE_SIDE, 8)
      : gst_cl_jobs (search->flag_tiles.count);

  gst_cl_array_reserve (&search->integral, queue, (gsize) pitch * height * sizeof (cl_uint));
  gst_cl_queue_run (queue, program, "sum_mask",
      gpu ? gst_cl_groups (program, gst_cl_divide_up (width, GST_CL_MASK_STRIP), 1)
          : gst_cl_queue_strips (queue, height, height),
      GST_CL_PLANE (&request->mask), GST_CL_ARRAY (&search->integral), GST_CL_INT (pitch));
  gst_cl_queue_run (queue, program, "flag_windows", grid, GST_CL_ARRAY (&search->levels),
      GST_CL_ARRAY (&search->flag_tiles.array), GST_CL_INT (FLAG_TILE_SIDE),
      GST_CL_ARRAY (&search->table), GST_CL_ARRAY (&search->integral), GST_CL_INT (pitch),
      GST_CL_INT ((gint) ceil (request->moving * 1e6 - 1e-6)), GST_CL_ARRAY (&search->flags),
      GST_CL_ARRAY (&search->hits));
}

static gsize
size_with (gint hits)
{
  return sizeof (GstClHitCounters) + hits * sizeof (GstClRawHit);
}

void
gst_cl_window_search_begin (
    GstClWindowSearch *search, GstClQueue *queue, const GstClWindowRequest *request)
{
  search->capacity = MAX (search->capacity, FIRST_CAPACITY);
  gst_cl_array_reserve (&search->hits, queue, size_with (search->capacity));
  if (search->mask.width && search->flag_tiles.count > 0)
    flag_windows (search, queue, request);
  else
    gst_cl_array_zero (&search->hits, queue, sizeof (GstClHitCounters));
}

/* One read serves unless there are suddenly far more hits than last time. */
void
gst_cl_window_search_end (GstClWindowSearch *search, GstClQueue *queue)
{
  search->hits_read = MIN (2 * search->expected_hits + FEW_HITS, search->capacity);
  search->read = gst_cl_queue_read (queue, search->hits.memory, 0, size_with (search->hits_read));
}

gboolean
gst_cl_window_search_collect (GstClWindowSearch *search, GstClQueue *queue, GArray *hits)
{
  const GstClHitCounters *counters = gst_cl_queue_collect (queue, search->read);

  if (!counters)
    return TRUE;

  const gint count = counters->hits;

  if (count > GST_CL_SEARCH_MAX_HITS) {
    refuse (queue, "hits", GST_CL_SEARCH_MAX_HITS, "Check the model, and its threshold");
    return TRUE;
  }
  search->expected_hits = count;
  if (count > search->capacity) {
    search->capacity = count + count / 2;
    return FALSE;
  }
  if (count > search->hits_read)
    counters = gst_cl_queue_fetch (queue, search->hits.memory, 0, size_with (count));

  if (!counters)
    return TRUE;
  g_array_set_size (hits, hits->len + count);
  for (gint i = 0; i < count; i++) {
    const GstClRawHit *raw = (const GstClRawHit *) (counters + 1) + i;
    const GstClLevelPlan *planned = &g_array_index (search->plans, GstClLevelPlan, raw->level);

    g_array_index (hits, GstClHit, hits->len - count + i) =
        (GstClHit){ window_at (planned, raw->x, raw->y), raw->score, planned->region };
  }
  return TRUE;
}

void
gst_cl_window_search_clear (GstClWindowSearch *search)
{
  forget_plan (search);
  gst_cl_array_clear (&search->levels);
  gst_cl_array_clear (&search->table);
  gst_cl_array_clear (&search->flags);
  gst_cl_array_clear (&search->integral);
  gst_cl_array_clear (&search->hits);
  gst_cl_array_clear (&search->flag_tiles.array);
}
