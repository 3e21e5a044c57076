/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The search with a neural detector: each crop goes through the network in turn, their best cells
 * join one list on the device, and the host decodes those and drops the ones that overlap. */
#include "gstclnetsearch.h"

#include "gstclbox.h"
#include "gstclverifier.h"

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
  GstClSearchEffort effort;
  GstClCropRules rules;
  const gchar **labels;

  GHashTable *variants; /* by width << 16 | height */
  GstClArray arena, wanted, candidates;
  GstClForeground foreground;
  GstClVerifier *verifier;
  gboolean mirrored; /* a thorough search does that to every other frame */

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
  self->verifier = gst_cl_verifier_new ();
  return self;
}

void
gst_cl_net_search_free (GstClNetSearch *self)
{
  g_array_unref (self->runs);
  gst_cl_verifier_free (self->verifier);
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
  self->rules.finds_faces = facts->finds_faces;
  self->effort = options->effort;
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
  const gboolean is_whole = crop.box.w == picture.width && crop.box.h == picture.height;
  const gint step = is_whole || crop.purpose != GST_CL_CROP_SEARCH ? SIDE_STEP : 2 * SIDE_STEP;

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
enqueue_run (GstClNetSearch *self, guint index, gdouble threshold)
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
  GstClView view = self->request->view;
  GstVideoRectangle box = run->crop.box;

  if (run->crop.mirrored) {
    view = gst_cl_view_mirror (&view);
    box.x = view.upright.width - box.x - box.w;
  }
  gst_cl_convert (self->queue, self->request->frame, &view, box, &picture);
  gst_cl_net_plan_enqueue (
      &variant->plan, self->queue, &self->arena, g_atomic_int_get (&under_way));
  gst_cl_queue_run (self->queue, gst_cl_queue_load (self->queue, "heads.cl", NULL), "select_cells",
      grid, GST_CL_ARRAY (&self->arena), GST_CL_ARRAY (&variant->head),
      GST_CL_ARRAY (&self->wanted), GST_CL_FLOAT (gst_cl_cells_get_least_score (cells, threshold)),
      GST_CL_INT (index), GST_CL_ARRAY (&self->candidates), GST_CL_INT (self->capacity));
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

static gboolean
is_thorough (const GstClNetSearch *self)
{
  return self->effort == GST_CL_SEARCH_EFFORT_AUTO ? self->request->is_redacted
                                                   : self->effort == GST_CL_SEARCH_EFFORT_THOROUGH;
}

static void
add_runs (GstClNetSearch *self, const GArray *crops)
{
  for (guint i = 0; i < crops->len && add_run (self, g_array_index (crops, GstClCrop, i)); i++)
    continue;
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
  if (is_thorough (self)) {
    self->mirrored = !self->mirrored && !request->is_still;
    gst_cl_crops_augment (crops, request, self->rules, self->mirrored);
  }
  add_runs (self, crops);
}

static void
enqueue_runs (GstClNetSearch *self, gdouble threshold)
{
  gsize arena_size = 0;
  gint64 cells = 0;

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
    enqueue_run (self, i, threshold);

  /* One read serves unless there are suddenly far more candidates than last time. */
  self->candidates_read = MIN (2 * self->candidates_expected + FEW_CANDIDATES, self->capacity);
  self->read = gst_cl_queue_read (self->queue, self->candidates.memory, 0,
      (1 + self->candidates_read) * sizeof (GstClCandidate));
}

void
gst_cl_net_search_enqueue (GstClNetSearch *self, const GstClSearchRequest *request)
{
  g_atomic_int_inc (&under_way);
  self->request = request;
  g_array_set_size (self->runs, 0);
  plan_runs (self);
  /* Likewise, a first frame with nothing to search has a corner searched, for no region. */
  if (self->runs->len == 0 && !self->arena.memory)
    add_run (self, (GstClCrop){ { 0, 0, 1, 1 }, G_MAXUINT, 1 });
  enqueue_runs (self, self->threshold);
}

typedef struct {
  GstClDecoded decoded; /* in the upright picture */
  GstClBox box; /* the same */
  GstClCandidate raw;
  const GstClCrop *crop;
  guint region;
  gboolean cut;
  GstClBox extent; /* what the crop shows of the box, joined with other views of the object */
} Found;

/* Landmarks are a face's: the eyes, the nose and the corners of the mouth. */
static void
mirror (GstClDecoded *box, gfloat width)
{
  static const guint partners[GST_CL_MAX_LANDMARKS] = { 1, 0, 2, 4, 3 };
  const GstClDecoded old = *box;

  box->left = width - old.right;
  box->right = width - old.left;
  for (guint i = 0; i < box->n_landmarks; i++) {
    box->landmarks[i][0] = width - old.landmarks[partners[i]][0];
    box->landmarks[i][1] = old.landmarks[partners[i]][1];
  }
}

/* FALSE for a box that is no box, lies in the padding, or does not count. */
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
  if (run->crop.mirrored)
    mirror (&box, (gfloat) used.width);

  const gboolean cut = !self->request->within &&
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
  *found = (Found){ box, gst_cl_box_from_edges (box.left, box.top, box.right, box.bottom), *raw,
    &run->crop, run->crop.region, cut,
    gst_cl_box_from_edges (MAX (box.left, crop.x), MAX (box.top, crop.y),
        MIN (box.right, crop.x + crop.w), MIN (box.bottom, crop.y + crop.h)) };
  return gst_cl_crop_accepts (
      &run->crop, MAX (found->extent.width, found->extent.height), box.confidence);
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

/* Another crop may have seen the whole of what this one cut. */
static gboolean
is_suppressed (const GstClNetSearch *self, const Found *found, const Found *better)
{
  return self->overlap < (found->cut ? gst_cl_box_share_inside (&found->box, &better->box)
                                     : gst_cl_box_iou (&found->box, &better->box));
}

/* Non-maximum suppression. In a thorough search, a box grows around the best that each other view
 * has of its object. */
static void
suppress (const GstClNetSearch *self, GArray *all)
{
  Found *boxes = (Found *) all->data;
  g_autofree guint *views = g_new0 (guint, all->len + 1); /* a bit for each that has joined */
  guint kept = 0;

  g_array_sort (all, compare_found);
  for (guint i = 0, rivals = 0; i < all->len; i++) {
    const guint view = 1U << (2 * boxes[i].crop->purpose + boxes[i].crop->mirrored);

    if (boxes[i].region != boxes[rivals].region ||
        boxes[i].raw.best_class != boxes[rivals].raw.best_class)
      rivals = kept;

    guint rival = rivals;

    while (rival < kept && !is_suppressed (self, &boxes[i], &boxes[rival]))
      rival++;
    if (rival == kept)
      boxes[kept++] = boxes[i];
    else if (!(views[rival] & view))
      boxes[rival].extent = gst_cl_box_join (&boxes[rival].extent, &boxes[i].extent);
    views[rival] |= view;
  }
  g_array_set_size (all, kept);
}

static void
report (const GstClNetSearch *self, const Found *found, GArray *detections)
{
  const GstClBox *box = &found->extent;
  const gint left = (gint) lround (box->x - box->width / 2);
  const gint top = (gint) lround (box->y - box->height / 2);
  GstClDetection detection = { self->labels[found->raw.best_class],
    { left, top, (gint) lround (box->x + box->width / 2) - left,
        (gint) lround (box->y + box->height / 2) - top },
    found->decoded.confidence, found->region, .n_landmarks = found->decoded.n_landmarks };

  memcpy (detection.landmarks, found->decoded.landmarks, sizeof detection.landmarks);
  if (!follows_motion (self->request) ||
      gst_cl_foreground_get_share (&self->foreground, detection.box) >= self->request->moving)
    g_array_append_val (detections, detection);
}

static void
collect_runs (GstClNetSearch *self, GArray *detections)
{
  const GstClCandidate *list =
      self->runs->len ? gst_cl_queue_collect (self->queue, self->read) : NULL;
  const gint count = list ? list->run : 0;
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (Found));
  Found found;

  if (count > MAX_CANDIDATES) {
    refuse (self, "cells that pass", MAX_CANDIDATES, "Raise threshold");
    return;
  }
  self->candidates_expected = MAX (count, self->candidates_expected / 2);
  if (count > self->candidates_read)
    list = gst_cl_queue_fetch (self->queue, self->candidates.memory, 0, (1 + count) * sizeof *list);
  for (gint i = 1; list && i <= count; i++) {
    if (decode (self, &list[i], &found))
      g_array_append_val (all, found);
  }
  suppress (self, all);
  for (guint i = 0; i < all->len; i++)
    report (self, &g_array_index (all, Found, i), detections);
}

static void
verify (GstClNetSearch *self, GArray *detections)
{
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (GstClDetection));
  g_autoptr (GArray) crops = gst_cl_verifier_choose (
      self->verifier, self->request, detections, self->rules, self->mirrored);

  g_array_set_size (self->runs, 0);
  add_runs (self, crops);
  enqueue_runs (self, gst_cl_verifier_get_threshold (self->threshold));
  collect_runs (self, found);
  gst_cl_verifier_judge (self->verifier, detections, crops, found, self->threshold);
}

void
gst_cl_net_search_collect (GstClNetSearch *self, GArray *detections)
{
  collect_runs (self, detections);
  if (is_thorough (self))
    verify (self, detections);
  g_atomic_int_add (&under_way, -1);
}
