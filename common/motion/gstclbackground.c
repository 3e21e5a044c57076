/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The background model of Godbehere, Matsukawa and Goldberg (GMG). background.cl explains how
 * its weights are stored. */
#include "gstclbackground.h"

#include "motion.h"

#include <math.h>

#define STRIP_ROWS 16

/* Together these keep stored weights below 1e31, and so inside a float's range. */
#define MIN_DECAY 1e-24
#define MIN_KEPT_SHARE 1e-7

/* Fitted levels reach far beyond the values that were seen, since a thermal camera's values drift.
 */
#define FITTED_LEVELS 4096
#define FITTED_COLOR_LEVELS 1024

/* As shares: of the values at each end, which may be dead pixels; of the range, below which values
 * use too few of its levels; and of the range, below which a level would be lost in the noise. */
#define OUTLIERS 0.01
#define NARROW_SPREAD 0.25
#define MIN_LEVEL_WIDTH (1.0 / 4096)

/* For scale_weights(). */
#define NORMALIZE 0

static guint
count_components (const GstVideoInfo *info)
{
  return MIN (GST_VIDEO_INFO_N_COMPONENTS (info), 3);
}

static guint
count_levels (const GstClBackground *model)
{
  return model->level_width == 0             ? model->params.levels
      : count_components (&model->info) == 1 ? FITTED_LEVELS
                                             : FITTED_COLOR_LEVELS;
}

/* A component has two more values than levels: the maximum, and NaN. */
static gsize
color_size (const GstClBackground *model)
{
  return pow (count_levels (model) + 2, count_components (&model->info)) <= G_MAXUINT16
      ? sizeof (cl_ushort)
      : sizeof (cl_uint);
}

static guint
count_slots (const GstClBackground *model)
{
  return GST_ROUND_UP_8 (MAX (model->params.max_features - 1, 1));
}

static GstClProgram *
load_program (const GstClBackground *model, GstClQueue *queue)
{
  const GstVideoFormatInfo *format = model->info.finfo;
  const guint components = count_components (&model->info), chroma = components - 1;
  const gint sample_size = gst_cl_divide_up ((gint) format->depth[0], 8);

  return gst_cl_queue_load (queue, "background.cl",
      "-DFEATURES=%u -DSLOTS=%u -DCOLOR=%s -DCOMPONENTS=%u -DSAMPLE_SIZE=%d -DSWAPPED=%d "
      "-DSTEP=%d -DCHROMA_STEP=%d -DSHIFT_X=%u -DSHIFT_Y=%u",
      model->params.max_features, count_slots (model),
      color_size (model) == sizeof (cl_ushort) ? "ushort" : "uint", components, sample_size,
      format->format == GST_VIDEO_FORMAT_GRAY16_BE, format->pixel_stride[0] / sample_size,
      format->pixel_stride[chroma] / sample_size, format->w_sub[chroma], format->h_sub[chroma]);
}

static GstClComponents
locate_components (const GstClFrame *frame, GstClAllocation *memories[3])
{
  const GstVideoFormatInfo *format = frame->info.finfo;
  GstClComponents components = { 0 };

  for (guint i = 0; i < count_components (&frame->info); i++) {
    const GstClPlane *plane = &frame->planes[format->plane[i]];

    memories[i] = plane->memory;
    /* GStreamer 1.22 says that P010's V lies at byte 1. */
    components.offset[i] =
        plane->layout.offset + (gint) GST_ROUND_UP_N (format->poffset[i], format->bits > 8 ? 2 : 1);
    components.stride[i] = plane->layout.stride;
    components.size[i] = frame->memory_sizes[format->plane[i]];
  }
  return components;
}

static void
free_arrays (GstClBackground *model)
{
  gst_cl_array_clear (&model->front_colors);
  gst_cl_array_clear (&model->front_weights);
  gst_cl_array_clear (&model->colors);
  gst_cl_array_clear (&model->weights);
  gst_cl_array_clear (&model->votes);
}

static gint
compare_floats (gconstpointer a, gconstpointer b)
{
  return (*(const gfloat *) a > *(const gfloat *) b) - (*(const gfloat *) a < *(const gfloat *) b);
}

/* Both are 0 if the frame has no finite value, or the queue has failed. */
static void
measure_values (
    GstClBackground *model, GstClQueue *queue, const GstClFrame *frame, gdouble *low, gdouble *high)
{
  const gint pixels = GST_CL_RANGE_GRID * GST_CL_RANGE_GRID;
  const gsize count = (gsize) pixels * count_components (&model->info);
  GstClAllocation *memories[3] = { NULL };
  const GstClComponents components = locate_components (frame, memories);
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (gfloat));

  gst_cl_array_reserve (&model->samples, queue, count * sizeof (gfloat));
  gst_cl_queue_run (queue, load_program (model, queue), "sample_values",
      gst_cl_grid (pixels, 1, 64, 1), GST_CL_VALUE (memories[0]), GST_CL_VALUE (memories[1]),
      GST_CL_VALUE (memories[2]), GST_CL_VALUE (components), GST_CL_INT (model->info.width),
      GST_CL_INT (model->info.height), GST_CL_ARRAY (&model->samples));

  const gfloat *all = gst_cl_queue_fetch (queue, model->samples.memory, 0, count * sizeof (gfloat));

  for (gsize i = 0; all && i < count; i++) {
    if (isfinite (all[i]))
      g_array_append_val (values, all[i]);
  }
  g_array_sort (values, compare_floats);

  const guint outliers = (guint) (OUTLIERS * values->len);

  *low = values->len ? g_array_index (values, gfloat, outliers) : 0;
  *high = values->len ? g_array_index (values, gfloat, values->len - 1 - outliers) : 0;
}

/* Gives the spread of a frame's values about as many levels as the whole range would have. Levels
 * only get wider, and only if the spread has more than doubled, as after a fade. TRUE if they have
 * changed. */
static gboolean
fit_levels (GstClBackground *model, GstClQueue *queue, const GstClFrame *frame)
{
  const gdouble largest = model->params.max_value;
  gdouble low, high;

  measure_values (model, queue, frame, &low, &high);

  const gdouble narrowest = MIN_LEVEL_WIDTH * MAX (largest, fabs (high)) * model->params.levels;
  const gdouble spread = MAX (high - low, narrowest), old_width = model->level_width;

  if ((low == 0 && high == 0) || spread <= 2 * model->spread)
    return FALSE;
  model->spread = spread;
  model->level_width = model->lowest = 0;
  if (spread < NARROW_SPREAD * largest || low < -largest / 2 || high > 1.5 * largest) {
    model->level_width = exp2 (round (log2 (spread / model->params.levels)));
    model->lowest = model->level_width *
        (floor ((low + high) / 2 / model->level_width) - count_levels (model) / 2.0);
  }
  return model->level_width != old_width;
}

static void
forget (GstClBackground *model, GstClQueue *queue, gsize votes_size)
{
  const gsize pixels = (gsize) model->info.width * model->info.height;

  /* Arrays that grow leave room to spare, which is too much at these sizes. */
  free_arrays (model);
  /* The largest comes first, so that a model that cannot fit fails at once. */
  gst_cl_array_zero (&model->weights, queue, pixels * count_slots (model) * sizeof (cl_float));
  gst_cl_array_zero (&model->colors, queue, pixels * count_slots (model) * color_size (model));
  gst_cl_array_zero (&model->front_weights, queue, pixels * sizeof (cl_float));
  gst_cl_array_zero (&model->front_colors, queue, pixels * color_size (model));
  gst_cl_array_zero (&model->votes, queue, votes_size);
  model->empty = TRUE;
  model->decay = 1;
  model->earned = 0;
}

/* Launches nothing unless it is @due. */
static void
scale_weights (GstClBackground *model, GstClQueue *queue, gboolean due, gdouble factor)
{
  const gint count = due ? model->info.width * model->info.height : 0;

  gst_cl_queue_run (queue, load_program (model, queue), "scale_weights",
      gst_cl_or_idle (gst_cl_grid (count, 1, 128, 1)), GST_CL_ARRAY (&model->front_weights),
      GST_CL_ARRAY (&model->weights), GST_CL_INT (count), GST_CL_FLOAT (model->earned),
      GST_CL_FLOAT (factor));
  if (due) {
    model->decay = 1;
    model->earned = 0;
  }
}

/* The weight at which the posterior probability of foreground equals the threshold. */
static gdouble
weight_limit (const GstClBackgroundParams *params)
{
  const gdouble foreground = (1 - params->threshold) * (1 - params->prior);

  return foreground > 0 ? foreground / (foreground + params->threshold * params->prior) : 0;
}

/* Adds to the weight of the colour that each pixel has just shown, and decays the others. */
static void
credit_frame (GstClBackground *model, gboolean learning)
{
  const gdouble rate = model->params.learning_rate;

  if (learning || model->empty) {
    model->earned += 1;
  } else {
    model->decay *= MAX (1 - rate, MIN_KEPT_SHARE);
    model->earned += rate / model->decay;
  }
  model->empty = FALSE;
}

void
gst_cl_background_prepare (
    GstClBackground *model, const GstClBackgroundParams *params, const GstVideoInfo *info)
{
  const GstClBackgroundParams *old = &model->params;
  const gboolean suits = info->finfo == model->info.finfo && info->width == model->info.width &&
      info->height == model->info.height && params->max_features == old->max_features &&
      params->levels == old->levels && params->min_value == old->min_value &&
      params->max_value == old->max_value && params->fits_range == old->fits_range;

  model->params = *params;
  model->info = *info;
  if (!suits)
    gst_cl_background_restart (model);
}

void
gst_cl_background_restart (GstClBackground *model)
{
  model->frames = 0;
  model->learned = FALSE;
  model->spread = model->level_width = model->lowest = 0;
}

GstClPlane
gst_cl_background_observe (
    GstClBackground *model, GstClQueue *queue, const GstClFrame *frame, gboolean *learning)
{
  const GstClBackgroundParams *params = &model->params;
  const gint width = model->info.width, height = model->info.height;
  const GstClLayout layout = { 0, GST_ROUND_UP_4 (width), width, height };

  const gboolean is_refitted =
      params->fits_range && !model->learned && fit_levels (model, queue, frame);

  if (model->frames == 0 || is_refitted)
    forget (model, queue, (gsize) layout.stride * height);
  *learning = !model->learned && (model->frames > 0 || params->init_frames > 0);

  const GstClPlane votes = { model->votes.memory, layout };
  GstClAllocation *memories[3] = { NULL };
  const GstClComponents components = locate_components (frame, memories);
  const GstClBackgroundStep step = {
    .lowest = model->level_width > 0 ? model->lowest : params->min_value,
    .range = model->level_width > 0 ? model->level_width * count_levels (model)
                                    : params->max_value - params->min_value,
    .levels = count_levels (model),
    .limit = *learning ? -INFINITY : weight_limit (params) / model->decay,
    .earned = model->earned,
    .update = *learning || params->update,
  };
  const GstClGrid grid = gst_cl_queue_is_gpu (queue)
      ? gst_cl_grid (width, height, 128, 1)
      : gst_cl_queue_strips (queue, height, STRIP_ROWS);

  gst_cl_queue_run (queue, load_program (model, queue), "classify", grid,
      GST_CL_VALUE (memories[0]), GST_CL_VALUE (memories[1]), GST_CL_VALUE (memories[2]),
      GST_CL_VALUE (components), GST_CL_ARRAY (&model->front_colors),
      GST_CL_ARRAY (&model->front_weights), GST_CL_ARRAY (&model->colors),
      GST_CL_ARRAY (&model->weights), GST_CL_VALUE (step), GST_CL_PLANE (&votes));
  if (step.update)
    credit_frame (model, *learning);

  model->frames++;
  model->learned |= model->frames >= params->init_frames;

  const gboolean just_learned = *learning && model->learned;

  scale_weights (model, queue, just_learned || model->decay < MIN_DECAY,
      just_learned ? NORMALIZE : model->decay);
  return votes;
}

void
gst_cl_background_clear (GstClBackground *model)
{
  free_arrays (model);
  gst_cl_array_clear (&model->samples);
  gst_cl_background_restart (model);
}
