/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scene model of clmotion. The kernels compare pixels and judge blobs; this file keeps the
 * time, and decides what concerns the whole frame. */
#include "gstclscene.h"

#include "gstclreduce.h"

#include <math.h>

#define LEARNING_TIME (1500 * GST_MSECOND)
#define LONGEST_LESSON (500 * GST_MSECOND) /* what a frame counts for, of that */
#define SETTLING_TIME (500 * GST_MSECOND) /* after a change of scene */

/* Time constants, in seconds. */
#define MEAN_MEMORY 1.0
#define LIGHT_MEMORY 0.2
#define GAIN_MEMORY 0.2 /* so that a quick fade is a step at any frame rate */
#define VARIANCE_MEMORY 4.0
#define BLIND_VARIANCE_MEMORY 0.5

/* At first, variances remember this share of the time so far: what crossed the view while the
 * model was blind is soon forgotten. */
#define EARLY_VARIANCE_MEMORY (1 / 3.0)

/* However far apart frames are, a variance takes more than one. */
#define MAX_VARIANCE_RATE 0.5

/* The scene has changed if the light steps by this factor, or these shares of the picture are lit
 * otherwise, or differ in any way. */
#define CHANGE_OF_GAIN 1.28
#define CHANGE_OF_LIGHT 0.35
#define CHANGE_OF_ANYTHING 0.7

#define DROPS_OF_RAIN 10 /* in one frame */
#define RAIN_TIME GST_SECOND

/* What the squared errors may be, at no sensitivity, against the default. */
#define TOLERANCE_RANGE 9.0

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

static gsize
size_of_findings (gsize blobs)
{
  return sizeof (GstClSceneSurvey) + blobs * sizeof (GstClSceneBlob);
}

static void
start (GstClScene *scene, GstClQueue *queue, GstClockTime time)
{
  const GstClSceneLayout *layout = &scene->layout;

  gst_cl_scene_clear (scene);
  gst_cl_array_zero (&scene->bytes, queue, layout->size);
  gst_cl_runs_reserve (&scene->runs, queue, (GstClSize){ layout->width, layout->height });
  gst_cl_array_reserve (&scene->evidence, queue,
      (gsize) scene->runs.capacity * layout->height * sizeof (GstClSceneEvidence));
  gst_cl_array_reserve (
      &scene->findings, queue, size_of_findings (MAX (scene->runs.most_blobs, GST_CL_USUAL_BLOBS)));
  scene->now = scene->started_at = time;
  scene->blind_until = time + LEARNING_TIME;
  scene->raining_until = 0;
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
variance_rate (const GstClScene *scene)
{
  const gdouble elapsed = seconds (scene->now - scene->before);
  const gdouble memory = fmin (scene->blind ? BLIND_VARIANCE_MEMORY : VARIANCE_MEMORY,
      EARLY_VARIANCE_MEMORY * seconds (scene->now - scene->started_at));

  return scene->started ? fmin (-expm1 (-elapsed / memory), MAX_VARIANCE_RATE) : 0;
}

#define LAYOUT GST_CL_VALUE (scene->layout)
#define PLANES LAYOUT, ARRAY (bytes)
#define RUNS GST_CL_RUNS (&scene->runs)
#define ARRAY(name) GST_CL_ARRAY (&scene->name)

static void
survey_view (GstClScene *scene, GstClQueue *queue, GstClProgram *program, const GstClAreas *ignored)
{
  const gint at_once = GST_CL_SCENE_CELLS_AT_ONCE (gst_cl_program_get_group (program));
  const gint cells = gst_cl_reduced_count_cells (&scene->layout);
  const gint groups =
      gst_cl_queue_is_gpu (queue) ? GST_CL_SCENE_SHIFTS + gst_cl_divide_up (cells, at_once) : 1;

#define VIEW PLANES, GST_CL_AREAS (ignored), GST_CL_INT (scene->factor)

  gst_cl_queue_run (queue, program, "try_shifts", gst_cl_groups (program, groups, 1), VIEW);
  gst_cl_queue_run (
      queue, program, "survey_view", gst_cl_groups (program, 1, 1), VIEW, ARRAY (findings));
}

void
gst_cl_scene_enqueue (GstClScene *scene, GstClQueue *queue, const GstClFrame *frame,
    const GstClAreas *ignored, GstClockTime time)
{
  if (!scene->started)
    start (scene, queue, time);
  scene->before = scene->now;
  scene->now = time;
  /* A pause, such as when a queue drops frames while kernels compile, teaches nothing. */
  if (!scene->learned && time - scene->before > LONGEST_LESSON)
    scene->blind_until += time - scene->before - LONGEST_LESSON;
  scene->blind = time < scene->blind_until;

  GstClProgram *program = load_program (queue);
  const GstClGrid pixels = gst_cl_reduced_grid (queue, &scene->layout), rows = scene->runs.rows;

  gst_cl_reduce (queue, frame, scene->factor, &scene->bytes);
  survey_view (scene, queue, program, ignored);
  gst_cl_queue_run (queue, program, "compare_pixels", pixels, PLANES, ARRAY (findings),
      GST_CL_FLOAT (pow (TOLERANCE_RANGE, 1 - 2 * scene->params.sensitivity)),
      GST_CL_FLOAT (variance_rate (scene)), GST_CL_INT (scene->blind));
  gst_cl_queue_run (queue, program, "weigh_changes", pixels, PLANES);
  gst_cl_queue_run (queue, program, "outline_changes", rows, RUNS, PLANES, GST_CL_AREAS (ignored),
      GST_CL_INT (scene->factor), GST_CL_INT (scene->blind), ARRAY (evidence));
  gst_cl_queue_run (queue, program, "join_runs", rows, RUNS);
  gst_cl_queue_run (
      queue, program, "gather_evidence", rows, RUNS, PLANES, ARRAY (findings), ARRAY (evidence));
  gst_cl_queue_run (
      queue, program, "judge_blobs", rows, RUNS, LAYOUT, ARRAY (evidence), ARRAY (findings));
  scene->read =
      gst_cl_queue_read (queue, scene->findings.memory, 0, size_of_findings (GST_CL_USUAL_BLOBS));
}

static gboolean
shows_another_scene (
    const GstClScene *scene, const GstClSceneSurvey *survey, const GstClSceneBlob *blobs)
{
  const gdouble picture = (gdouble) scene->layout.width * scene->layout.height;
  gint lit = 0, changed = 0;

  for (gint i = 0; i < survey->n_blobs; i++) {
    changed += blobs[i].blob.area;
    lit += blobs[i].verdict == GST_CL_VERDICT_LIGHT ? blobs[i].blob.area : 0;
  }
  return survey->color_switched ||
      fmaxf (survey->gain / scene->gain, scene->gain / survey->gain) > CHANGE_OF_GAIN ||
      lit > CHANGE_OF_LIGHT * picture || changed > CHANGE_OF_ANYTHING * picture;
}

/* The verdicts that count as foreground in this frame. */
static gint
choose_things (GstClScene *scene, const GstClSceneBlob *blobs, gint count)
{
  gint drops = 0;

  for (gint i = 0; i < count; i++)
    drops += blobs[i].is_drop;
  if (drops >= DROPS_OF_RAIN)
    scene->raining_until = scene->now + RAIN_TIME;
  if (scene->blind)
    return 0;
  return GST_CL_VERDICT_THING | (scene->now < scene->raining_until ? 0 : GST_CL_VERDICT_SMALL);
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

static GstClSceneLesson
plan_lesson (const GstClScene *scene, const GstClSceneSurvey *survey)
{
  /* The frame replaces all the model. */
  if (scene->changed_at == scene->now)
    return (GstClSceneLesson){ .mean_rate = 1, .absorb = -1 };

  const gdouble elapsed = seconds (scene->now - scene->before);

  return (GstClSceneLesson){
    .shift_x = survey->shift_x,
    .shift_y = survey->shift_y,
    /* Until the memory is full, the mean is that of all frames so far. */
    .mean_rate = fmax (-expm1 (-elapsed / MEAN_MEMORY),
        elapsed / (seconds (scene->now - scene->changed_at) + elapsed)),
    .light_rate = -expm1 (-elapsed / LIGHT_MEMORY),
    .elapsed = MIN (
        scene->now / GST_MSECOND - scene->before / GST_MSECOND, GST_CL_SCENE_MAX_ABSORB * 1000),
    .absorb = (gint) (scene->params.absorb * 1000),
  };
}

GArray *
gst_cl_scene_collect (GstClScene *scene, GstClQueue *queue, const GstClPlane *mask)
{
  GArray *things = g_array_new (FALSE, FALSE, sizeof (GstClBlob));
  const GstClSceneSurvey *found = gst_cl_queue_collect (queue, scene->read);

  if (found && found->n_blobs > GST_CL_USUAL_BLOBS)
    found =
        gst_cl_queue_fetch (queue, scene->findings.memory, 0, size_of_findings (found->n_blobs));
  scene->changed = FALSE;
  if (!found)
    return things;

  const GstClSceneBlob *blobs = (const GstClSceneBlob *) (found + 1);
  const gboolean afresh = !scene->started || shows_another_scene (scene, found, blobs);

  if (afresh) {
    /* A lamp that flickers as it starts, or an exposure that follows it, is the same change. */
    scene->changed = scene->started &&
        (scene->changed_at == scene->started_at || scene->now - scene->changed_at >= SETTLING_TIME);
    scene->changed_at = scene->now;
    scene->blind_until = MAX (scene->blind_until, scene->now + SETTLING_TIME);
    scene->blind = TRUE;
  }
  scene->started = TRUE;
  scene->learned |= !scene->blind;

  const gfloat share = fmin (seconds (scene->now - scene->before) / GAIN_MEMORY, 1);

  scene->gain = afresh ? 1 : scene->gain + share * (found->gain - scene->gain);

  const gint wanted = choose_things (scene, blobs, found->n_blobs);
  const GstClSceneLesson lesson = plan_lesson (scene, found);
  GstClProgram *program = load_program (queue);

  for (gint i = 0; i < found->n_blobs; i++) {
    const GstClBlob thing = enlarge (scene, blobs[i].blob);

    if (blobs[i].verdict & wanted)
      g_array_append_val (things, thing);
  }
  gst_cl_blobs_sort (things);
  gst_cl_queue_run (queue, program, "paint_verdicts", scene->runs.rows, RUNS, LAYOUT,
      ARRAY (evidence), GST_CL_INT (wanted), GST_CL_INT (scene->factor), ARRAY (bytes),
      GST_CL_PLANE (mask));
  gst_cl_queue_run (queue, program, "learn_pixels", gst_cl_reduced_grid (queue, &scene->layout),
      PLANES, GST_CL_VALUE (lesson));
  return things;
}

void
gst_cl_scene_clear (GstClScene *scene)
{
  gst_cl_array_clear (&scene->bytes);
  gst_cl_array_clear (&scene->evidence);
  gst_cl_array_clear (&scene->findings);
  gst_cl_runs_clear (&scene->runs);
  gst_cl_scene_restart (scene);
}
