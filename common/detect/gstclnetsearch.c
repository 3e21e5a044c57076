/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The search with a neural detector: each crop goes through the network in turn, their best cells
 * join one list on the device, and the host decodes those and drops the ones that overlap. */
#include "gstclnetsearch.h"

#include "gstclcrops.h"

#include <math.h>

/* Faces are small, so by default they are sought at the picture's own size, up to this. */
#define FACE_SIDE 1920

/* Sides are rounded up to this; a crop's to twice this, so that fewer sizes need plans. */
#define SIDE_STEP 32
#define MAX_VARIANTS 256

#define MAX_CROPS 4096
#define MAX_CANDIDATES (1 << 16)
#define FEW_CANDIDATES 52 /* with their count, 4 KiB */

/* A box this near to where a crop was cut, in the network's pixels, may be a part of something. */
#define CUT_MARGIN 2

typedef struct {
  GstClCrop crop;
  const GstClNetVariant *variant;
  GstClSize used;
} Run;

struct GstClNetSearch {
  GstClQueue *queue;
  const GstClNetModel *model;
  gdouble threshold, overlap;
  GstClCropRules rules;
  const gchar **labels;

  GHashTable *variants; /* by width << 16 | height */
  GstClArray arena, wanted, candidates;
  GstClForeground foreground;

  /* The search under way. */
  const GstClSearchRequest *request;
  GArray *runs;
  GstClRead read;
  gint capacity, candidates_read, candidates_expected;
};

/* The process's searches that are enqueued, and not yet collected. */
static gint under_way;

GstClNetSearch *
gst_cl_net_search_new (GstClQueue *queue, const GstClNetModel *model)
{
  GstClNetSearch *self = g_new0 (GstClNetSearch, 1);

  self->queue = queue;
  self->model = model;
  self->labels = g_new0 (const gchar *, model->n_classes);
  self->variants = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) gst_cl_shared_release);
  self->runs = g_array_new (FALSE, FALSE, sizeof (Run));
  return self;
}

void
gst_cl_net_search_free (GstClNetSearch *self)
{
  g_array_unref (self->runs);
  g_hash_table_unref (self->variants);
  gst_cl_foreground_clear (&self->foreground);
  gst_cl_array_clear (&self->arena);
  gst_cl_array_clear (&self->wanted);
  gst_cl_array_clear (&self->candidates);
  g_free (self->labels);
  g_free (self);
}

gboolean
gst_cl_net_search_configure (GstClNetSearch *self, const GstClNetOptions *options,
    const gchar *const *labels, GError **error)
{
  const GstClNetModel *model = self->model;
  const GstClFamilyFacts *facts = gst_cl_family_get_facts (model->family);
  const gint own_side = MAX (model->size.width, model->size.height);
  g_autofree guint8 *wanted = g_malloc (model->n_classes);

  if (model->fixed && options->size > own_side) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "size is %d, but %s has %dx%d built in. Lower size, or export the model larger or with "
        "dynamic shapes",
        options->size, model->path, model->size.width, model->size.height);
    return FALSE;
  }
  self->threshold = options->threshold < 0 ? facts->threshold : options->threshold;
  self->overlap = options->overlap < 0 ? facts->overlap : options->overlap;
  self->rules = options->size               ? (GstClCropRules){ options->size, TRUE }
      : facts->finds_faces && !model->fixed ? (GstClCropRules){ FACE_SIDE, FALSE }
                                            : (GstClCropRules){ own_side, TRUE };
  for (gint i = 0; i < model->n_classes; i++)
    wanted[i] = (self->labels[i] = labels[i]) != NULL;
  gst_cl_array_write (&self->wanted, self->queue, wanted, model->n_classes);
  return TRUE;
}

/* NULL if the queue has failed. */
static const GstClNetVariant *
get_variant (GstClNetSearch *self, GstClSize size)
{
  gpointer key = GINT_TO_POINTER (size.width << 16 | size.height);
  const GstClNetVariant *variant = g_hash_table_lookup (self->variants, key);
  GError *error = NULL;

  if (variant)
    return variant;
  variant = gst_cl_net_model_get_variant (self->model, self->queue, size, &error);
  if (variant)
    g_hash_table_insert (self->variants, key, (gpointer) variant);
  else
    gst_cl_queue_fail (self->queue, error);
  return variant;
}

static gboolean
add_run (GstClNetSearch *self, GstClCrop crop)
{
  const GstClSize picture = self->request->view.upright, most = self->model->size;
  const gint step =
      crop.box.w == picture.width && crop.box.h == picture.height ? SIDE_STEP : 2 * SIDE_STEP;

  if (self->model->fixed)
    crop.scale = MIN (
        crop.scale, MIN ((gdouble) most.width / crop.box.w, (gdouble) most.height / crop.box.h));

  Run run = { crop, NULL,
    { MAX ((gint) lround (crop.box.w * crop.scale), 1),
        MAX ((gint) lround (crop.box.h * crop.scale), 1) } };

  run.variant = get_variant (self,
      (GstClSize){ GST_ROUND_UP_N (run.used.width, step), GST_ROUND_UP_N (run.used.height, step) });
  if (run.variant)
    g_array_append_val (self->runs, run);
  return run.variant != NULL;
}

static void
enqueue_run (GstClNetSearch *self, guint index)
{
  const Run *run = &g_array_index (self->runs, Run, index);
  const GstClNetVariant *variant = run->variant;
  const GstClNetView *input = &variant->plan.input;
  const GstClCells *cells = &variant->cells;
  const GstClTensorPicture picture = { self->arena.memory, input->offset, input->strides[2],
    input->strides[3], variant->size, run->used, gst_cl_family_get_facts (cells->family)->colors };
  const GstClGrid grid = gst_cl_queue_is_gpu (self->queue)
      ? gst_cl_grid (cells->head.levels[0].cells, cells->n_levels, 64, 1)
      : gst_cl_grid (gst_cl_queue_get_compute_units (self->queue), cells->n_levels, 1, 1);

  gst_cl_convert (self->queue, self->request->frame, &self->request->view, run->crop.box, &picture);
  gst_cl_net_plan_enqueue (
      &variant->plan, self->queue, &self->arena, g_atomic_int_get (&under_way));
  gst_cl_queue_run (self->queue, gst_cl_queue_load (self->queue, "heads.cl", NULL), "select_cells",
      grid, GST_CL_ARRAY (&self->arena), GST_CL_ARRAY (&variant->head),
      GST_CL_ARRAY (&self->wanted),
      GST_CL_FLOAT (gst_cl_cells_get_least_score (cells, self->threshold)), GST_CL_INT (index),
      GST_CL_ARRAY (&self->candidates), GST_CL_INT (self->capacity));
}

static gboolean
follows_motion (const GstClSearchRequest *request)
{
  return request->mask.memory && request->moving > 0;
}

static void
refuse (GstClNetSearch *self, const gchar *excess, gint limit, const gchar *cure)
{
  gst_cl_queue_fail (self->queue,
      g_error_new (GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
          "The search has too many %s: the limit is %d. %s", excess, limit, cure));
}

static void
plan_runs (GstClNetSearch *self)
{
  const GstClSearchRequest *request = self->request;

  /* The mask is read even while it says nothing, so that its kernel is not built in mid-stream. */
  if (request->mask.memory) {
    gst_cl_foreground_enqueue (&self->foreground, self->queue, &request->mask, &request->view);
    if (!gst_cl_foreground_collect (&self->foreground, self->queue))
      return;
  }

  g_autoptr (GArray) crops = gst_cl_crops_choose (
      request, follows_motion (request) ? &self->foreground : NULL, self->rules);

  if (crops->len > MAX_CROPS) {
    refuse (self, "regions", MAX_CROPS, "Search within fewer objects");
    return;
  }
  if (g_hash_table_size (self->variants) > MAX_VARIANTS)
    g_hash_table_remove_all (self->variants);
  for (guint i = 0; i < crops->len && add_run (self, g_array_index (crops, GstClCrop, i)); i++)
    continue;
}

void
gst_cl_net_search_enqueue (GstClNetSearch *self, const GstClSearchRequest *request)
{
  gsize arena_size = 0;
  gint64 cells = 0;

  g_atomic_int_inc (&under_way);
  self->request = request;
  g_array_set_size (self->runs, 0);
  plan_runs (self);
  /* Likewise, a first frame with nothing to search has a corner searched, for no region. */
  if (self->runs->len == 0 && !self->arena.memory)
    add_run (self, (GstClCrop){ { 0, 0, 1, 1 }, G_MAXUINT, 1 });
  if (self->runs->len == 0)
    return;

  for (guint i = 0; i < self->runs->len; i++) {
    const GstClNetVariant *variant = g_array_index (self->runs, Run, i).variant;

    arena_size = MAX (arena_size, variant->plan.arena_size);
    for (gint level = 0; level < variant->cells.n_levels; level++)
      cells += variant->cells.head.levels[level].cells;
  }
  self->capacity = (gint) MIN (cells, MAX_CANDIDATES);
  gst_cl_array_reserve (&self->arena, self->queue, arena_size);
  gst_cl_array_reserve (
      &self->candidates, self->queue, (1 + self->capacity) * sizeof (GstClCandidate));
  gst_cl_array_zero (&self->candidates, self->queue, sizeof (cl_int));
  for (guint i = 0; i < self->runs->len; i++)
    enqueue_run (self, i);

  /* One read serves unless there are suddenly far more candidates than last time. */
  self->candidates_read = MIN (2 * self->candidates_expected + FEW_CANDIDATES, self->capacity);
  self->read = gst_cl_queue_read (self->queue, self->candidates.memory, 0,
      (1 + self->candidates_read) * sizeof (GstClCandidate));
}

typedef struct {
  GstClDecoded box; /* in the upright picture */
  GstClCandidate raw;
  guint region;
  gboolean cut;
} Found;

/* FALSE for a box that is no box, or lies in the padding. */
static gboolean
decode (const GstClNetSearch *self, const GstClCandidate *raw, Found *found)
{
  const Run *run = &g_array_index (self->runs, Run, raw->run);
  const GstVideoRectangle crop = run->crop.box;
  const GstClSize picture = self->request->view.upright, used = run->used;
  const gfloat across = (gfloat) crop.w / (gfloat) used.width,
               down = (gfloat) crop.h / (gfloat) used.height;
  GstClDecoded box = gst_cl_cells_decode (&run->variant->cells, raw);

  if (run->crop.region == G_MAXUINT || !isfinite (box.left + box.top + box.right + box.bottom) ||
      MAX (box.left, 0) >= MIN (box.right, used.width) ||
      MAX (box.top, 0) >= MIN (box.bottom, used.height))
    return FALSE;
  found->cut = !self->request->within &&
      ((crop.x > 0 && box.left < CUT_MARGIN) || (crop.y > 0 && box.top < CUT_MARGIN) ||
          (crop.x + crop.w < picture.width && box.right > used.width - CUT_MARGIN) ||
          (crop.y + crop.h < picture.height && box.bottom > used.height - CUT_MARGIN));
  box.left = crop.x + box.left * across;
  box.right = crop.x + box.right * across;
  box.top = crop.y + box.top * down;
  box.bottom = crop.y + box.bottom * down;
  for (guint i = 0; i < box.n_landmarks; i++) {
    box.landmarks[i][0] = crop.x + box.landmarks[i][0] * across;
    box.landmarks[i][1] = crop.y + box.landmarks[i][1] * down;
  }
  *found = (Found){ box, *raw, run->crop.region, found->cut };
  return TRUE;
}

/* Rivals stand together, the best first. The order of the list on the device is chance. */
static gint
compare_found (gconstpointer first, gconstpointer second)
{
  const Found *a = first, *b = second;
  const gint differences[] = { (gint) a->region - (gint) b->region,
    a->raw.best_class - b->raw.best_class, a->cut - b->cut,
    (a->raw.score < b->raw.score) - (a->raw.score > b->raw.score), a->raw.run - b->raw.run,
    a->raw.level - b->raw.level, a->raw.cell - b->raw.cell };

  for (gsize i = 0; i < G_N_ELEMENTS (differences); i++) {
    if (differences[i])
      return differences[i];
  }
  return 0;
}

static gfloat
area_of (const GstClDecoded *box)
{
  return (box->right - box->left) * (box->bottom - box->top);
}

/* Another crop may have seen the whole of what this one cut. */
static gboolean
is_suppressed (const GstClNetSearch *self, const Found *found, const Found *better)
{
  const GstClDecoded *a = &found->box, *b = &better->box;
  const gfloat width = MIN (a->right, b->right) - MAX (a->left, b->left);
  const gfloat height = MIN (a->bottom, b->bottom) - MAX (a->top, b->top);

  if (width <= 0 || height <= 0)
    return FALSE;
  return width * height >
      self->overlap * (found->cut ? area_of (a) : area_of (a) + area_of (b) - width * height);
}

static void
report (const GstClNetSearch *self, const Found *found, GArray *detections)
{
  const GstVideoRectangle crop = g_array_index (self->runs, Run, found->raw.run).crop.box;
  const GstClDecoded *box = &found->box;
  const gint left = (gint) lroundf (MAX (box->left, crop.x)),
             top = (gint) lroundf (MAX (box->top, crop.y));
  GstClDetection detection = { self->labels[found->raw.best_class],
    { left, top, (gint) lroundf (MIN (box->right, crop.x + crop.w)) - left,
        (gint) lroundf (MIN (box->bottom, crop.y + crop.h)) - top },
    box->confidence, found->region, box->n_landmarks };

  memcpy (detection.landmarks, box->landmarks, sizeof box->landmarks);
  if (!follows_motion (self->request) ||
      gst_cl_foreground_get_share (&self->foreground, detection.box) >= self->request->moving)
    g_array_append_val (detections, detection);
}

void
gst_cl_net_search_collect (GstClNetSearch *self, GArray *detections)
{
  const GstClCandidate *list =
      self->runs->len ? gst_cl_queue_collect (self->queue, self->read) : NULL;
  const gint count = list ? list->run : 0;
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (Found));
  Found found;

  g_atomic_int_add (&under_way, -1);
  if (count > MAX_CANDIDATES) {
    refuse (self, "cells that pass", MAX_CANDIDATES, "Raise threshold");
    return;
  }
  self->candidates_expected = count;
  if (count > self->candidates_read)
    list = gst_cl_queue_fetch (self->queue, self->candidates.memory, 0, (1 + count) * sizeof *list);
  for (gint i = 1; list && i <= count; i++) {
    if (decode (self, &list[i], &found))
      g_array_append_val (all, found);
  }
  g_array_sort (all, compare_found);

  /* Those that are kept gather at the start of the array. */
  Found *boxes = (Found *) all->data;

  for (guint i = 0, rivals = 0, kept = 0; i < all->len; i++) {
    if (boxes[i].region != boxes[rivals].region ||
        boxes[i].raw.best_class != boxes[rivals].raw.best_class)
      rivals = kept;

    guint rival = rivals;

    while (rival < kept && !is_suppressed (self, &boxes[i], &boxes[rival]))
      rival++;
    if (rival == kept) {
      boxes[kept++] = boxes[i];
      report (self, &boxes[i], detections);
    }
  }
}
