/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scene model of clmotion. The kernels compare pixels and measure blobs; this file keeps the
 * time, and decides which blobs are objects. */
#include "gstclscene.h"

#include "blobclass.h"
#include "gstclreduce.h"

#include <math.h>

static const struct {
  GstClockTime first, after_change; /* for which the model only learns */
  GstClockTime longest_frame; /* what a frame counts for, of the first of these */

  /* Time constants, in seconds. */
  gdouble mean_memory, light_memory, variance_memory, learning_variance_memory;

  /* At first, variances remember this share of the time so far. So what crossed the view while the
   * model only learned is soon forgotten. */
  gdouble early_variance_memory;
  gdouble max_variance_rate; /* however far apart frames are, a variance takes more than one */
  gdouble tolerance_range; /* what the limits are multiplied by, at no sensitivity */
} learning_params = {
  .first = 1500 * GST_MSECOND,
  .after_change = 500 * GST_MSECOND,
  .longest_frame = 500 * GST_MSECOND,
  .mean_memory = 0.7,
  .light_memory = 0.2,
  .variance_memory = 4,
  .learning_variance_memory = 0.5,
  .early_variance_memory = 1 / 3.0,
  .max_variance_rate = 0.5,
  .tolerance_range = 9,
};

/* Wind shows as many familiar blobs, and rain as many small, new ones that are not. Areas are in
 * working pixels. */
static const struct {
  gint min_area; /* of a blob that is counted */
  gdouble sway_memory; /* seconds */
  gdouble max_familiar; /* percent, without wind */
  gdouble
      breeze; /* the count of swaying blobs from which their variances widen; fully at twice it */
  gdouble gust; /* the count that halves max_familiar */
  gint rain_drops; /* in one frame */
  GstClockTime rain_time;
  gint min_travelling_area;
} clutter_params = {
  .min_area = 10,
  .sway_memory = 2,
  .max_familiar = 85,
  .breeze = 3,
  .gust = 14,
  .rain_drops = 10,
  .rain_time = GST_SECOND,
  .min_travelling_area = 30,
};

void
gst_cl_scene_prepare (GstClScene *scene, const GstClSceneParams *params, GstClSize frame)
{
  const gint factor = gst_cl_reduction_factor (frame, (gint) params->size);

  if (frame.width != scene->frame.width || frame.height != scene->frame.height ||
      factor != scene->factor)
    gst_cl_scene_restart (scene);
  scene->params = *params;
  scene->frame = frame;
  scene->factor = factor;
  scene->layout = gst_cl_reduced_layout (frame, factor);
}

void
gst_cl_scene_restart (GstClScene *scene)
{
  scene->started = scene->learned = FALSE;
}

static void
start (GstClScene *scene, GstClQueue *queue, GstClockTime time)
{
  gst_cl_scene_clear (scene);
  gst_cl_array_zero (&scene->bytes, queue, scene->layout.size);
  scene->now = scene->started_at = time;
  scene->learning_until = time + learning_params.first;
  scene->raining_until = 0;
  scene->swaying = 0;
  scene->change = (GstClSceneChange){ 0 };
  scene->travel.count = 0;
}

static GstClProgram *
load_program (GstClQueue *queue)
{
  return gst_cl_queue_load (queue, "scene.cl", NULL);
}

static gdouble
seconds (GstClockTime time)
{
  return (gdouble) time / GST_SECOND;
}

static gdouble
elapsed (const GstClScene *scene)
{
  return seconds (scene->now - scene->before);
}

/* The share of the way that a value with a time constant of @memory goes in this frame. */
static gdouble
rate_of (const GstClScene *scene, gdouble memory)
{
  return -expm1 (-elapsed (scene) / memory);
}

static gdouble
variance_rate (const GstClScene *scene)
{
  if (!scene->started || scene->change.turning)
    return 0;

  const gdouble memory = fmin (
      scene->learning ? learning_params.learning_variance_memory : learning_params.variance_memory,
      learning_params.early_variance_memory * seconds (scene->now - scene->started_at));

  return fmin (rate_of (scene, memory), learning_params.max_variance_rate);
}

static gsize
size_of_results (gsize entries)
{
  return sizeof (GstClSceneView) + entries * sizeof (GstClSceneBlob);
}

/* The kernel arguments SCENE_ARGUMENTS. */
#define SCENE GST_CL_VALUE (scene->layout), GST_CL_ARRAY (&scene->bytes)

void
gst_cl_scene_enqueue (GstClScene *scene, GstClQueue *queue, const GstClFrame *frame,
    const GstClAreas *ignored, GstClockTime time)
{
  if (!scene->started)
    start (scene, queue, time);
  scene->before = scene->now;
  scene->now = time;
  /* A pause, such as when a queue drops frames while kernels compile, teaches nothing. */
  if (!scene->learned && time - scene->before > learning_params.longest_frame)
    scene->learning_until += time - scene->before - learning_params.longest_frame;
  scene->learning = time < scene->learning_until;

  GstClProgram *program = load_program (queue);
  const GstClGrid pixels = gst_cl_reduced_grid (queue, &scene->layout);
  const GstClGrid rows = gst_cl_runs_grid (scene->layout.height);
  const gint cell_groups = gst_cl_divide_up (gst_cl_reduced_count_cells (&scene->layout),
      MAX (GST_CL_SCENE_CELLS_AT_ONCE (gst_cl_program_get_group (program)), 1));
  const gint shift_groups =
      gst_cl_queue_is_gpu (queue) ? GST_CL_SCENE_SHIFT_GROUPS + cell_groups : 1;

  gst_cl_reduce (queue, frame, scene->factor, &scene->bytes);
  gst_cl_queue_run (queue, program, "try_shifts", gst_cl_groups (program, shift_groups, 1), SCENE);
  gst_cl_queue_run (queue, program, "estimate_view", gst_cl_groups (program, 1, 1), SCENE);
  gst_cl_queue_run (queue, program, "compare_pixels", pixels, SCENE,
      GST_CL_FLOAT (pow (learning_params.tolerance_range, 1 - 2 * scene->params.sensitivity)),
      GST_CL_FLOAT (variance_rate (scene)), GST_CL_INT (scene->learning));
  gst_cl_queue_run (queue, program, "smooth_scores", pixels, SCENE);
  gst_cl_queue_run (queue, program, "segment_rows", rows, SCENE, GST_CL_AREAS (ignored),
      GST_CL_INT (scene->factor), GST_CL_INT (scene->learning));
  gst_cl_queue_run (queue, program, "label_runs", rows, SCENE);
  gst_cl_queue_run (queue, program, "measure_features", rows, SCENE);
  scene->read = gst_cl_queue_read (
      queue, scene->bytes.memory, scene->layout.view, size_of_results (GST_CL_USUAL_BLOBS));
}

static void
measure_clutter (GstClScene *scene, const GstClSceneBlob *entries, gint count)
{
  gint swaying = 0, drops = 0;

  for (gint i = 0; i < count; i++) {
    if (entries[i].blob.area < clutter_params.min_area)
      continue;
    if (2 * entries[i].features.familiar > entries[i].features.sampled)
      swaying++;
    else
      drops += gst_cl_blob_is_drop (entries[i], scene->layout.width, scene->layout.height);
  }
  scene->swaying =
      fmax (swaying, scene->swaying * (1 - rate_of (scene, clutter_params.sway_memory)));
  if (drops >= clutter_params.rain_drops)
    scene->raining_until = scene->now + clutter_params.rain_time;
  scene->clutter = (GstClSceneClutter){
    .max_familiar =
        (gint) (clutter_params.max_familiar / (1 + scene->swaying / clutter_params.gust)),
    .raining = scene->now < scene->raining_until,
  };
}

typedef struct {
  const GstClSceneBlob *entry;
  gint blob_class;
} Classified;

/* The largest first. Devices list blobs in any order, and must all give one result. */
static gint
compare_sizes (gconstpointer first, gconstpointer second)
{
  const GstClBlob *a = &((const Classified *) first)->entry->blob;
  const GstClBlob *b = &((const Classified *) second)->entry->blob;

  return a->area != b->area ? b->area - a->area : gst_cl_blob_compare (a, b);
}

static GArray *
classify_blobs (const GstClScene *scene, const GstClSceneBlob *entries, gint count)
{
  GArray *blobs = g_array_new (FALSE, FALSE, sizeof (Classified));

  for (gint i = 0; i < count; i++) {
    const Classified blob = { &entries[i],
      gst_cl_blob_classify (
          entries[i], scene->layout.width, scene->layout.height, scene->clutter) };

    if (blob.blob_class != GST_CL_BLOB_NONE)
      g_array_append_val (blobs, blob);
  }
  g_array_sort (blobs, compare_sizes);
  return blobs;
}

static GstClBlobShares
measure_shares (const GstClScene *scene, const GArray *blobs)
{
  GstClBlobShares shares = { 0 };

  for (guint i = 0; i < blobs->len; i++) {
    const Classified *blob = &g_array_index (blobs, Classified, i);
    const GstClBlobFeatures *seen = &blob->entry->features;
    const gdouble share =
        (gdouble) blob->entry->blob.area / scene->layout.width / scene->layout.height;

    shares.all += share;
    shares.largest = MAX (shares.largest, share);
    shares.light += blob->blob_class == GST_CL_BLOB_LIGHT ? share : 0;
    shares.unfamiliar += share * (seen->sampled - seen->familiar) / MAX (seen->sampled, 1);
  }
  return shares;
}

/* Makes objects of the blobs that travel. Objects are followed too, so that they stay objects when
 * they pass a tree. */
static void
confirm_blobs (
    GstClScene *scene, GArray *blobs, const GstClSceneBlob *entries, GstClSceneUpdate *update)
{
  Classified *followed[GST_CL_TRAVEL_MAX_BLOBS];
  GstClArea bounds[GST_CL_TRAVEL_MAX_BLOBS];
  gboolean travels[GST_CL_TRAVEL_MAX_BLOBS];
  guint count = 0;

  for (guint i = 0; i < blobs->len && count < GST_CL_TRAVEL_MAX_BLOBS; i++) {
    Classified *blob = &g_array_index (blobs, Classified, i);

    if (blob->blob_class & (GST_CL_BLOB_OBJECT | GST_CL_BLOB_TENTATIVE | GST_CL_BLOB_SPECK) &&
        blob->entry->blob.area >= clutter_params.min_travelling_area) {
      followed[count] = blob;
      bounds[count++] = blob->entry->blob.bounds;
    }
  }
  gst_cl_travel_update (&scene->travel, bounds, count, scene->now, travels);
  for (guint i = 0; i < count && update->n_confirmed < GST_CL_SCENE_MAX_CONFIRMED; i++) {
    if (travels[i] && followed[i]->blob_class != GST_CL_BLOB_OBJECT) {
      followed[i]->blob_class = GST_CL_BLOB_OBJECT;
      update->confirmed[update->n_confirmed++] = (gint) (followed[i]->entry - entries);
    }
  }
}

static GstClBlob
enlarge (const GstClScene *scene, GstClBlob blob)
{
  const gint factor = scene->factor;
  const GstClArea bounds = { blob.bounds.left * factor, blob.bounds.top * factor,
    blob.bounds.right < scene->layout.width ? blob.bounds.right * factor : scene->frame.width,
    blob.bounds.bottom < scene->layout.height ? blob.bounds.bottom * factor : scene->frame.height };

  return (GstClBlob){ bounds,
    blob.area * MIN (factor, scene->frame.width) * MIN (factor, scene->frame.height) };
}

static void
begin_new_background (GstClScene *scene)
{
  /* A lamp that flickers as it starts, or a camera that goes on turning, is the same change. */
  scene->changed = scene->started &&
      (scene->changed_at == scene->started_at ||
          scene->now - scene->changed_at >= learning_params.after_change);
  scene->changed_at = scene->now;
  scene->learning_until = MAX (scene->learning_until, scene->now + learning_params.after_change);
  scene->learning = TRUE;
}

static void
set_rates (const GstClScene *scene, gboolean covered, GstClSceneUpdate *update)
{
  update->elapsed =
      MIN (scene->now / GST_MSECOND - scene->before / GST_MSECOND, GST_CL_SCENE_MAX_ABSORB * 1000);
  update->absorb = (gint) (scene->params.absorb * 1000);
  /* Between the blobs of a cover there is no background, only more of the cover. */
  if (covered)
    return;

  /* Until the memory is full, the mean is that of all frames so far. */
  update->mean_rate = fmax (rate_of (scene, learning_params.mean_memory),
      elapsed (scene) / (seconds (scene->now - scene->changed_at) + elapsed (scene)));
  /* Without wind, a tentative blob is more likely a slow object. */
  update->sway_rate = update->mean_rate * CLAMP (scene->swaying / clutter_params.breeze - 1, 0, 1);
  update->light_rate = rate_of (scene, learning_params.light_memory);
}

GArray *
gst_cl_scene_collect (GstClScene *scene, GstClQueue *queue, const GstClPlane *mask)
{
  GArray *objects = g_array_new (FALSE, FALSE, sizeof (GstClBlob));
  const GstClSceneView *view = gst_cl_queue_collect (queue, scene->read);

  if (view && view->n_blobs > GST_CL_USUAL_BLOBS)
    view = gst_cl_queue_fetch (
        queue, scene->bytes.memory, scene->layout.view, size_of_results (view->n_blobs));
  scene->changed = FALSE;
  if (!view)
    return objects;

  const GstClSceneBlob *entries = (const GstClSceneBlob *) (view + 1);

  measure_clutter (scene, entries, view->n_blobs);

  GstClSceneUpdate update = { .clutter = scene->clutter };
  g_autoptr (GArray) blobs = classify_blobs (scene, entries, view->n_blobs);
  const GstClBlobShares shares = measure_shares (scene, blobs);

  update.replace = !scene->started ||
      gst_cl_scene_change_update (&scene->change, view, shares, elapsed (scene), scene->learned);
  if (update.replace) {
    begin_new_background (scene);
    g_array_set_size (blobs, 0);
  } else {
    set_rates (scene, view->occluded && shares.largest > 0.5, &update);
  }
  scene->started = TRUE;
  scene->learned |= !scene->learning;

  confirm_blobs (scene, blobs, entries, &update);
  for (guint i = 0; i < blobs->len; i++) {
    const Classified *blob = &g_array_index (blobs, Classified, i);
    const GstClBlob object = enlarge (scene, blob->entry->blob);

    if (blob->blob_class == GST_CL_BLOB_OBJECT)
      g_array_append_val (objects, object);
  }
  g_array_sort (objects, gst_cl_blob_compare);
  gst_cl_queue_run (queue, load_program (queue), "update_model",
      gst_cl_runs_grid (scene->layout.height), SCENE, GST_CL_VALUE (update),
      GST_CL_INT (scene->factor), GST_CL_PLANE (mask));
  return objects;
}

void
gst_cl_scene_clear (GstClScene *scene)
{
  gst_cl_array_clear (&scene->bytes);
  gst_cl_scene_restart (scene);
}
