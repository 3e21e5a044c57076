/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the detectors share on the host: the levels of a search, and its hits. */
#include "gstclsweep.h"

#include <math.h>

#define GATE_TILE_SIDE 32
#define FIRST_CAPACITY 16384
#define FEW_HITS 255 /* with the tally, 4 KiB */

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

/* One axis of gst_cl_sweep_box(), within a region of @limit pixels. */
static void
trim_and_clip (gint *start, gint *length, gdouble share, gint limit)
{
  const gint cut = trimmed_by (share, *length), end = CLAMP (*start + *length - cut, 0, limit);

  *start = CLAMP (*start + cut, 0, end);
  *length = end - *start;
}

GstVideoRectangle
gst_cl_sweep_box (const GstClSweepRequest *request, guint region, GstVideoRectangle window)
{
  const GstVideoRectangle *within = &g_array_index (request->regions, GstVideoRectangle, region);

  trim_and_clip (&window.x, &window.w, request->trim_x, within->w);
  trim_and_clip (&window.y, &window.h, request->trim_y, within->h);
  window.x += within->x;
  window.y += within->y;
  return window;
}

guint
gst_cl_sweep_box_height (const GstClSweepRequest *request, gint height)
{
  return MAX (height - 2 * trimmed_by (request->trim_y, height), 0);
}

gboolean
gst_cl_sweep_allows_height (const GstClSweepRequest *request, gint height)
{
  const guint trimmed = gst_cl_sweep_box_height (request, height);

  return trimmed >= request->min_height && (!request->max_height || trimmed <= request->max_height);
}

GArray *
gst_cl_sweep_scales (GstClQueue *queue, const GstClSweepRequest *request, GstClSize window,
    GstClSize region, gint most, GstClWindowFits fits)
{
  g_autoptr (GArray) scales = g_array_new (FALSE, FALSE, sizeof (gdouble));
  gdouble scale = 1;

  /* The least window whose box is high enough, if it is below the model's or the only one. */
  const gint tallest = request->scale_factor > 1 ? window.height - 1 : region.height;

  for (gint height = tallest; request->min_height && height > 0; height--) {
    if (gst_cl_sweep_box_height (request, height) >= request->min_height)
      scale = (gdouble) height / window.height;
  }

  /* Resizing takes two pixels each way. */
  while (most > 0 && MIN (region.width, region.height) >= 2 && fits (window, region, scale)) {
    if (scales->len == GST_CL_SWEEP_MAX_SCALES) {
      refuse (queue, "scales", GST_CL_SWEEP_MAX_SCALES, "Raise scale-factor");
      return NULL;
    }
    g_array_append_val (scales, scale);
    if (request->scale_factor == 1)
      break;
    most -= scale >= 1 &&
        gst_cl_sweep_box_height (request, (gint) rint (window.height * scale)) >=
            request->min_height;
    scale *= request->scale_factor;
  }
  return g_steal_pointer (&scales);
}

static gint
to_region (const GstClRung *rung, gint length)
{
  return (gint) (rung->single_precision ? rintf ((gfloat) length * (gfloat) rung->scale)
                                        : rint (length * rung->scale));
}

static GstVideoRectangle
window_at (const GstClRung *rung, gint column, gint row)
{
  return (GstVideoRectangle){ to_region (rung, rung->x.origin + column * rung->x.step),
    to_region (rung, rung->y.origin + row * rung->y.step), to_region (rung, rung->x.window),
    to_region (rung, rung->y.window) };
}

static gint
reflect101 (gint position, gint length)
{
  const gint period = MAX (2 * length - 2, 1), phase = ABS (position) % period;

  return phase < length ? phase : period - phase;
}

/* Appends the taps of OpenCV's exact bilinear resize from @length pixels at @start. */
static GstClAxis
plan_axis (GArray *table, const GstClRungAxis *axis, gint margin, gint start, gint length)
{
  const gint count = (axis->windows - 1) * axis->step + axis->window + 2 * margin;
  const GstClAxis planned = { axis->windows, axis->step, axis->every, (gint) table->len, count };
  const gdouble ratio = 1 / ((gdouble) axis->length / length);

  for (gint i = 0; i < count; i++) {
    const gint pixel = reflect101 (axis->origin - margin + i, axis->length);
    const gdouble place = CLAMP ((pixel + 0.5) * ratio - 0.5, 0, length - 1);
    const gint source = MIN ((gint) place, length - 2);
    const guint tap = (start + source) << GST_CL_TAP_SHIFT | (guint) rint (256 * (place - source));

    g_array_append_val (table, tap);
  }
  return planned;
}

static void
append_edges (GArray *table, gint start, gint length, gint frame_length, gint mask_length)
{
  const guint edges[] = { (guint) ((gint64) start * mask_length / frame_length),
    (guint) (((gint64) (start + length) * mask_length + frame_length - 1) / frame_length) };

  g_array_append_vals (table, edges, 2);
}

static void
plan_edges (GArray *table, GstClLevel *level, const GstClRung *rung,
    const GstClSweepRequest *request, const GstClLayout *frame)
{
  level->x.first_edge = (gint) table->len;
  for (gint x = 0; x < rung->x.windows; x++) {
    const GstVideoRectangle box = gst_cl_sweep_box (request, rung->region, window_at (rung, x, 0));

    append_edges (table, box.x, box.w, frame->width, request->mask.layout.width);
  }
  level->y.first_edge = (gint) table->len;
  for (gint y = 0; y < rung->y.windows; y++) {
    const GstVideoRectangle box = gst_cl_sweep_box (request, rung->region, window_at (rung, 0, y));

    append_edges (table, box.y, box.h, frame->height, request->mask.layout.height);
  }
}

static void
forget_plan (GstClSweep *sweep)
{
  g_clear_pointer (&sweep->regions, g_array_unref);
  g_clear_pointer (&sweep->rungs, g_array_unref);
}

gboolean
gst_cl_sweep_needs_plan (GstClSweep *sweep, const GstClSweepRequest *request)
{
  const GArray *regions = request->regions;
  const GstClLayout mask = request->mask.memory ? request->mask.layout : (GstClLayout){ 0 };

  if (sweep->regions && sweep->regions->len == regions->len && sweep->mask_width == mask.width &&
      sweep->mask_height == mask.height &&
      (regions->len == 0 ||
          !memcmp (sweep->regions->data, regions->data, regions->len * sizeof (GstVideoRectangle))))
    return FALSE;

  forget_plan (sweep);
  sweep->regions = g_array_copy (request->regions);
  sweep->rungs = g_array_new (FALSE, FALSE, sizeof (GstClRung));
  sweep->mask_width = mask.width;
  sweep->mask_height = mask.height;
  return TRUE;
}

static gboolean
is_within_limits (const GstClSweep *sweep, GstClQueue *queue)
{
  const gchar *cure = "Raise min-height or scale-factor, or use smaller frames";
  gint64 windows = 0;
  gint side = 0;

  for (guint i = 0; i < sweep->rungs->len; i++) {
    const GstClRung *rung = &g_array_index (sweep->rungs, GstClRung, i);

    windows += (gint64) rung->x.windows * rung->y.windows;
    side = MAX (side, MAX (rung->x.length, rung->y.length));
  }
  if (side > GST_CL_SWEEP_MAX_SIDE)
    refuse (queue, "pixels across its enlarged picture", GST_CL_SWEEP_MAX_SIDE, cure);
  else if (windows > GST_CL_SWEEP_MAX_WINDOWS)
    refuse (queue, "windows", GST_CL_SWEEP_MAX_WINDOWS, cure);
  else if (sweep->rungs->len > GST_CL_SWEEP_MAX_LEVELS)
    refuse (queue, "scales over all its regions", GST_CL_SWEEP_MAX_LEVELS, cure);
  else
    return TRUE;
  return FALSE;
}

void
gst_cl_sweep_plan (GstClSweep *sweep, GstClQueue *queue, const GstClSweepRequest *request,
    const GstClLayout *frame)
{
  g_autoptr (GArray) levels = g_array_new (FALSE, FALSE, sizeof (GstClLevel));
  g_autoptr (GArray) table = g_array_new (FALSE, FALSE, sizeof (guint));
  gint windows = 0;

  if (!is_within_limits (sweep, queue))
    g_array_set_size (sweep->rungs, 0);

  for (guint i = 0; i < sweep->rungs->len; i++) {
    const GstClRung *rung = &g_array_index (sweep->rungs, GstClRung, i);
    const GstVideoRectangle *region =
        &g_array_index (sweep->regions, GstVideoRectangle, rung->region);
    GstClLevel level = {
      .first_flag = windows, .first_value = rung->first_value, .pitch = rung->pitch
    };

    level.x = plan_axis (table, &rung->x, rung->margin, region->x, region->w);
    level.y = plan_axis (table, &rung->y, rung->margin, region->y, region->h);
    if (sweep->mask_width)
      plan_edges (table, &level, rung, request, frame);
    g_array_append_val (levels, level);
    windows += rung->x.windows * rung->y.windows;
  }

  gst_cl_array_write (&sweep->levels, queue, levels->data, levels->len * sizeof (GstClLevel));
  gst_cl_array_write (&sweep->table, queue, table->data, table->len * sizeof (guint));
  /* A CPU reads the flags by eights. */
  gst_cl_array_reserve (&sweep->flags, queue, sweep->mask_width ? windows + 8 : 0);
  if (sweep->mask_width)
    gst_cl_sweep_tile (sweep, queue, &sweep->gate_tiles, GATE_TILE_SIDE, GATE_TILE_SIDE, 0, 0);
}

void
gst_cl_sweep_tile (const GstClSweep *sweep, GstClQueue *queue, GstClTiles *tiles, gint width,
    gint height, gint extra_x, gint extra_y)
{
  g_autoptr (GArray) list = g_array_new (FALSE, FALSE, sizeof (GstClTile));

  for (GstClTile tile = { 0 }; tile.level < (gint) sweep->rungs->len; tile.level++) {
    const GstClRung *rung = &g_array_index (sweep->rungs, GstClRung, tile.level);

    for (tile.y = 0; tile.y < rung->y.windows + extra_y; tile.y += height) {
      for (tile.x = 0; tile.x < rung->x.windows + extra_x; tile.x += width)
        g_array_append_val (list, tile);
    }
  }
  tiles->count = (gint) list->len;
  gst_cl_array_write (&tiles->array, queue, list->data, list->len * sizeof (GstClTile));
}

GstClGrid
gst_cl_sweep_workers (GstClQueue *queue, const GstClTiles *tiles)
{
  /* One runs even with no tiles: a CPU's driver compiles at the first launch. */
  return gst_cl_jobs (CLAMP ((guint) tiles->count, 1, gst_cl_queue_get_compute_units (queue)));
}

static void
flag_windows (GstClSweep *sweep, GstClQueue *queue, const GstClSweepRequest *request)
{
  GstClProgram *program = gst_cl_queue_load (queue, "gate.cl", NULL);
  const gint width = sweep->mask_width, height = sweep->mask_height, pitch = GST_ROUND_UP_8 (width);
  GstClGrid grid = gst_cl_jobs (sweep->gate_tiles.count);

  gst_cl_array_reserve (&sweep->integral, queue, (gsize) pitch * height * sizeof (cl_uint));
  if (gst_cl_queue_is_gpu (queue)) {
    gst_cl_queue_run (queue, program, "sum_mask_columns", gst_cl_grid (width, 16, 16, 16),
        GST_CL_PLANE (&request->mask), GST_CL_ARRAY (&sweep->integral), GST_CL_INT (pitch));
    gst_cl_queue_run (queue, program, "sum_mask_rows", gst_cl_grid (height * 256, 1, 256, 1),
        GST_CL_ARRAY (&sweep->integral), GST_CL_INT (pitch), GST_CL_INT (width));
    grid = gst_cl_grid (sweep->gate_tiles.count * GATE_TILE_SIDE, 8, GATE_TILE_SIDE, 8);
  } else {
    gst_cl_queue_run (queue, program, "sum_mask", gst_cl_queue_strips (queue, height, height),
        GST_CL_PLANE (&request->mask), GST_CL_ARRAY (&sweep->integral), GST_CL_INT (pitch));
  }
  gst_cl_queue_run (queue, program, "flag_windows", grid, GST_CL_ARRAY (&sweep->levels),
      GST_CL_ARRAY (&sweep->gate_tiles.array), GST_CL_INT (GATE_TILE_SIDE),
      GST_CL_ARRAY (&sweep->table), GST_CL_ARRAY (&sweep->integral), GST_CL_INT (pitch),
      GST_CL_INT ((gint) ceil (request->moving * 1e6 - 1e-6)), GST_CL_ARRAY (&sweep->flags));
}

static gsize
size_with (gint hits)
{
  return sizeof (GstClTally) + hits * sizeof (GstClRawHit);
}

void
gst_cl_sweep_begin (GstClSweep *sweep, GstClQueue *queue, const GstClSweepRequest *request)
{
  sweep->capacity = MAX (sweep->capacity, FIRST_CAPACITY);
  gst_cl_array_reserve (&sweep->hits, queue, size_with (sweep->capacity));
  gst_cl_array_zero (&sweep->hits, queue, sizeof (GstClTally));
  if (sweep->mask_width)
    flag_windows (sweep, queue, request);
}

gboolean
gst_cl_sweep_collect (GstClSweep *sweep, GstClQueue *queue, GArray *hits)
{
  /* One fetch serves unless there are suddenly far more hits than last time. */
  const gint guess = MIN (2 * sweep->expected_hits + FEW_HITS, sweep->capacity);
  const GstClTally *tally = gst_cl_queue_fetch (queue, sweep->hits.memory, 0, size_with (guess));

  if (!tally)
    return TRUE;

  const gint count = tally->hits;

  if (count > GST_CL_SWEEP_MAX_HITS) {
    refuse (queue, "hits", GST_CL_SWEEP_MAX_HITS, "Check the model, and its threshold");
    return TRUE;
  }
  sweep->expected_hits = count;
  if (count > sweep->capacity) {
    sweep->capacity = count + count / 2;
    return FALSE;
  }
  if (count > guess)
    tally = gst_cl_queue_fetch (queue, sweep->hits.memory, 0, size_with (count));

  for (gint i = 0; tally && i < count; i++) {
    const GstClRawHit *raw = (const GstClRawHit *) (tally + 1) + i;
    const GstClRung *rung = &g_array_index (sweep->rungs, GstClRung, raw->level);
    const GstClHit hit = { window_at (rung, raw->x, raw->y), raw->score, rung->region };

    g_array_append_val (hits, hit);
  }
  return TRUE;
}

void
gst_cl_sweep_clear (GstClSweep *sweep)
{
  forget_plan (sweep);
  gst_cl_array_clear (&sweep->levels);
  gst_cl_array_clear (&sweep->table);
  gst_cl_array_clear (&sweep->flags);
  gst_cl_array_clear (&sweep->integral);
  gst_cl_array_clear (&sweep->hits);
  gst_cl_array_clear (&sweep->gate_tiles.array);
}
