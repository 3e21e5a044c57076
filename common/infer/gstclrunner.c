/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One element's use of a model. */
#include "gstclrunner.h"

#define MAX_PLANS 256

struct GstClRunner {
  GstClQueue *queue;
  const GstClModel *model;
  const GstClModel *exact; /* the same in 32 bits, once that has overflowed 16 */
  GHashTable *plans; /* by width << 16 | height */
};

GstClRunner *
gst_cl_runner_new (GstClQueue *queue, const GstClModelRecipe *recipe, GError **error)
{
  const GstClModel *model = gst_cl_model_get (queue, recipe, error);

  if (!model)
    return NULL;

  GstClRunner *self = g_new0 (GstClRunner, 1);

  self->queue = queue;
  self->model = model;
  self->plans = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) gst_cl_shared_release);
  return self;
}

void
gst_cl_runner_free (GstClRunner *self)
{
  g_hash_table_unref (self->plans);
  gst_cl_shared_clear (&self->exact);
  gst_cl_shared_release (self->model);
  g_free (self);
}

const GstClModel *
gst_cl_runner_get_model (const GstClRunner *self)
{
  return self->model;
}

static const GstClModel *
model_in_use (const GstClRunner *self)
{
  return self->exact ? self->exact : self->model;
}

static const GstClInferencePlan *
get_plan (GstClRunner *self, GstClSize size, GError **error)
{
  gpointer key = GINT_TO_POINTER (size.width << 16 | size.height);
  const GstClInferencePlan *plan = g_hash_table_lookup (self->plans, key);

  if (!plan && (plan = gst_cl_model_get_plan (model_in_use (self), self->queue, size, error)))
    g_hash_table_insert (self->plans, key, (gpointer) plan);
  return plan;
}

/* For good, since a model that overflows 16 bits once will do so again. */
static gboolean
switch_to_float32 (GstClRunner *self, GError **error)
{
  GstClModelRecipe recipe = self->model->recipe;

  GST_INFO ("%s overflows 16 bits", self->model->path);
  recipe.precision = GST_CL_PRECISION_FLOAT32;
  g_hash_table_remove_all (self->plans);
  return (self->exact = gst_cl_model_get (self->queue, &recipe, error)) != NULL;
}

GArray *
gst_cl_runner_run (GstClRunner *self, const GstClFrame *frame, GstClInferenceCrop *crops,
    const GstClSize *sizes, guint count, const GstClTensorColors *colors, gfloat least_score)
{
  GstClInferenceOutcome outcome;
  GError *error = NULL;

  if (g_hash_table_size (self->plans) > MAX_PLANS)
    g_hash_table_remove_all (self->plans);
  for (guint i = 0; i < count && !error; i++)
    crops[i].plan = get_plan (self, sizes[i], &error);

  g_autoptr (GArray) cells = gst_cl_inference_run (model_in_use (self)->inference, self->queue,
      &(GstClInferenceJob){ frame, crops, error ? 0 : count, *colors, least_score }, &outcome);

  if (outcome == GST_CL_INFERENCE_OVERFLOW && switch_to_float32 (self, &error))
    return gst_cl_runner_run (self, frame, crops, sizes, count, colors, least_score);
  if (outcome == GST_CL_INFERENCE_TOO_MANY_CELLS)
    g_set_error (&error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "The search has too many cells that pass: the limit is %d. Raise threshold",
        GST_CL_MAX_CELLS);
  if (error)
    gst_cl_queue_fail (self->queue, error);
  return g_steal_pointer (&cells);
}
