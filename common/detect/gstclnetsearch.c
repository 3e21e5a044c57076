/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The search with a neural detector: the crops go through the network, and the host decodes their
 * best cells and drops the ones that overlap. */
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
  const GstClNetModel *exact_model; /* a reference, once the other has overflowed 16 bits */
  gboolean has_run;
  GstClForeground foreground;
  GstClVerifier *verifier;
  gboolean mirrored; /* a thorough search does that to every other frame */

  /* The search under way. */
  const GstClSearchRequest *request;
  GArray *runs;
};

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
  gst_cl_shared_clear (&self->exact_model);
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
  memcpy (self->labels, labels, model->n_classes * sizeof *labels);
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

void
gst_cl_net_search_enqueue (GstClNetSearch *self, const GstClSearchRequest *request)
{
  self->request = request;
  g_array_set_size (self->runs, 0);
  plan_runs (self);
  /* Likewise, a first frame with nothing to search has a corner searched, for no region. */
  if (self->runs->len == 0 && !self->has_run)
    add_run (self, (GstClCrop){ { 0, 0, 1, 1 }, G_MAXUINT, 1 });
  self->has_run = TRUE;
}

typedef struct {
  GstClDecoded decoded; /* in the upright picture */
  GstClBox box; /* the same */
  GstClCell raw;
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
decode (const GstClNetSearch *self, const GstClCell *raw, Found *found)
{
  const Run *run = &g_array_index (self->runs, Run, raw->crop);
  const GstVideoRectangle crop = run->crop.box;
  const GstClSize picture = self->request->view.upright, used = run->used;
  const gfloat across = (gfloat) crop.w / (gfloat) used.width,
               down = (gfloat) crop.h / (gfloat) used.height;
  GstClDecoded box = gst_cl_cells_decode (&run->variant->cells, raw);

  if (run->crop.region == G_MAXUINT || !self->labels[raw->best_class] ||
      !isfinite (box.left + box.top + box.right + box.bottom) ||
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

/* Rivals stand together, the best first. */
static gint
compare_found (gconstpointer first, gconstpointer second)
{
  const Found *a = first, *b = second;
  const gint differences[] = { (gint) a->region - (gint) b->region,
    a->raw.best_class - b->raw.best_class, a->cut - b->cut,
    (a->raw.score < b->raw.score) - (a->raw.score > b->raw.score), a->raw.crop - b->raw.crop,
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

static GArray *
infer (GstClNetSearch *self, gdouble threshold, GstClInferenceOutcome *outcome)
{
  const Run *runs = (const Run *) self->runs->data;
  const GstClView *view = &self->request->view;
  g_autofree GstClInferenceCrop *crops = g_new (GstClInferenceCrop, self->runs->len);

  for (guint i = 0; i < self->runs->len; i++) {
    crops[i] =
        (GstClInferenceCrop){ &runs[i].variant->plan, *view, runs[i].crop.box, runs[i].used };
    if (runs[i].crop.mirrored) {
      crops[i].view = gst_cl_view_mirror (view);
      crops[i].region.x = view->upright.width - runs[i].crop.box.x - runs[i].crop.box.w;
    }
  }
  return gst_cl_inference_run (self->model->inference, self->queue,
      &(GstClInferenceJob){ self->request->frame, crops, self->runs->len,
          gst_cl_family_get_facts (self->model->family)->colors,
          gst_cl_cells_get_least_score (&runs->variant->cells, threshold) },
      outcome);
}

/* For good, since a model that overflows 16 bits once will do so again. Plans the runs anew. */
static void
switch_to_float32 (GstClNetSearch *self)
{
  g_autoptr (GArray) runs = g_array_copy (self->runs);
  GError *error = NULL;

  GST_INFO ("%s overflows 16 bits", self->model->path);
  g_array_set_size (self->runs, 0);
  self->exact_model = gst_cl_net_model_get (
      self->queue, self->model->path, self->model->family, GST_CL_PRECISION_FLOAT32, &error);
  if (!self->exact_model) {
    gst_cl_queue_fail (self->queue, error);
    return;
  }
  g_hash_table_remove_all (self->variants);
  self->model = self->exact_model;
  for (guint i = 0; i < runs->len && add_run (self, g_array_index (runs, Run, i).crop); i++)
    continue;
}

static void
search_runs (GstClNetSearch *self, gdouble threshold, GArray *detections)
{
  if (self->runs->len == 0)
    return;

  GstClInferenceOutcome outcome;
  g_autoptr (GArray) cells = infer (self, threshold, &outcome);
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (Found));
  Found found;

  if (outcome == GST_CL_INFERENCE_OVERFLOW) {
    switch_to_float32 (self);
    search_runs (self, threshold, detections);
  } else if (outcome == GST_CL_INFERENCE_TOO_MANY_CELLS) {
    refuse (self, "cells that pass", GST_CL_MAX_CELLS, "Raise threshold");
  }
  for (guint i = 0; i < cells->len; i++) {
    if (decode (self, gst_cl_cell_at (cells, i), &found))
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
  search_runs (self, gst_cl_verifier_get_threshold (self->threshold), found);
  gst_cl_verifier_judge (self->verifier, detections, crops, found, self->threshold);
}

void
gst_cl_net_search_collect (GstClNetSearch *self, GArray *detections)
{
  search_runs (self, self->threshold, detections);
  if (is_thorough (self))
    verify (self, detections);
}
