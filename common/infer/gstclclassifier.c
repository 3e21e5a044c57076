/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a model with an answer head on regions of a frame, and makes an attribute of each answer. */
#include "gstclclassifier.h"

#include "gstclalphabet.h"
#include "gstclclassnames.h"
#include "gstclinput.h"

#include <math.h>

/* A long line's input is a multiple of this, so that few widths need a plan. */
#define TEXT_WIDTH_STEP 64

struct GstClClassifier {
  GstClRunner *runner;
  const GstClModel *model;
  const GstClAnswerHead *head;
  GstClConvention convention;
  const gchar *attribute; /* interned */
  gdouble threshold;
  GStrv names; /* of the classes, or the alphabet; NULL if classes have only numbers */
};

static gboolean
name_classes (GstClClassifier *self, const gchar *path, GError **error)
{
  const guint count = MAX (self->head->length, 2);

  if (path && !(self->names = gst_cl_class_names_load (path, error)))
    return FALSE;
  if (!path && self->head->names &&
      !gst_cl_class_names_parse (self->head->names, &self->names, error)) {
    gst_cl_input_blame (self->model->path, error);
    return FALSE;
  }
  return !self->names || g_strv_length (self->names) == count ||
      GST_CL_BAD_SETTINGS (error,
          "%s has %u names, but the model has %u classes. Give names a file with one on each line, "
          "in their order",
          path ? path : self->model->path, g_strv_length (self->names), count);
}

static gboolean
find_alphabet (GstClClassifier *self, const GstClClassifierOptions *options, GError **error)
{
  const GstClAnswerHead *head = self->head;

  if (options->names)
    self->names = gst_cl_alphabet_load (options->names, head->length, error);
  else if (!head->characters)
    return GST_CL_BAD_SETTINGS (error,
        "%s gives %d classes for each of several steps, but does not say what they are. If it "
        "reads text by CTC, set names to a file of its characters",
        self->model->path, head->length);
  else if (!(self->names = gst_cl_alphabet_parse (head->characters, head->length, error)))
    gst_cl_input_blame (self->model->path, error);
  return self->names &&
      (!options->characters || gst_cl_alphabet_restrict (self->names, options->characters, error));
}

static gboolean
find_names (GstClClassifier *self, const GstClClassifierOptions *options, GError **error)
{
  if (self->head->kind == GST_CL_ANSWER_TEXT)
    return find_alphabet (self, options, error);
  if (options->characters)
    return GST_CL_BAD_SETTINGS (
        error, "characters is set, but %s does not read text", self->model->path);
  if (self->head->kind == GST_CL_ANSWER_CLASS)
    return name_classes (self, options->names, error);
  return !options->names ||
      GST_CL_BAD_SETTINGS (error, "names is set, but a vector has no classes");
}

GstClClassifier *
gst_cl_classifier_new (GstClRunner *runner, const GstClConvention *convention,
    const GstClClassifierOptions *options, GError **error)
{
  static const gchar *const kinds[] = { [GST_CL_ANSWER_CLASS] = "class",
    [GST_CL_ANSWER_TEXT] = "text",
    [GST_CL_ANSWER_VECTOR] = "vector" };
  const GstClModel *model = gst_cl_runner_get_model (runner);
  const GstClAnswerHead *head = model->head;
  GstClClassifier *self = g_new (GstClClassifier, 1);

  *self = (GstClClassifier){ runner, model, head, *convention,
    g_intern_string (options->attribute ? options->attribute : kinds[head->kind]),
    options->threshold };
  if (!find_names (self, options, error))
    g_clear_pointer (&self, gst_cl_classifier_free);
  return self;
}

void
gst_cl_classifier_free (GstClClassifier *self)
{
  g_strfreev (self->names);
  g_free (self);
}

/* Returns the part that @region fills of an input of @size. A line of text always fills the height:
 * it gets a wider input if the model allows that, and is squeezed otherwise. */
static GstClSize
fit (const GstClClassifier *self, GstVideoRectangle region, GstClSize *size)
{
  const GstClModel *model = self->model;
  const gdouble aspect = (gdouble) region.w / region.h;

  *size = model->size;
  if (self->convention.fit == GST_CL_FIT_STRETCH)
    return *size;
  if (self->head->kind != GST_CL_ANSWER_TEXT)
    return (GstClSize){ (gint) CLAMP (lround (size->height * aspect), 1, size->width),
      (gint) CLAMP (lround (size->width / aspect), 1, size->height) };

  const gint width =
      (gint) MIN (ceil ((gdouble) size->height * region.w / region.h), GST_CL_CONVERT_MAX_SIDE);

  if (!model->onnx->input.width)
    size->width = MIN (GST_ROUND_UP_N (MAX (width, GST_CL_LEAST_TEXT_WIDTH), TEXT_WIDTH_STEP),
        model->largest.width);
  return (GstClSize){ MIN (width, size->width), size->height };
}

static gboolean
passes (const GstClClassifier *self, gdouble confidence)
{
  return confidence >= self->threshold && isfinite (confidence);
}

static GstClAttribute *
decode_class (const GstClClassifier *self, const GstClCell *cell)
{
  const gboolean is_binary = self->head->length == 1;
  const gint class = is_binary ? cell->score > 0.5F : cell->best_class;
  const gfloat confidence = is_binary && class == 0 ? 1 - cell->score : cell->score;
  g_autofree gchar *number = self->names ? NULL : g_strdup_printf ("%d", class);

  return passes (self, confidence) ? gst_cl_attribute_new_class (self->attribute,
                                         self->names ? self->names[class] : number, confidence)
                                   : NULL;
}

/* Greedy decoding: a run of steps with one class writes it once. The confidence is the mean score
 * of the steps that write. These cells have no numbers, so they are a plain array. */
static GstClAttribute *
decode_text (const GstClClassifier *self, const GstClCell *steps, guint count)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gdouble sum = 0;
  guint written = 0;

  for (guint i = 0; i < count; i++) {
    const gchar *character = self->names[steps[i].best_class];

    if (*character && (i == 0 || steps[i].best_class != steps[i - 1].best_class)) {
      g_string_append (text, character);
      sum += steps[i].score;
      written++;
    }
  }
  return strspn (text->str, " ") < text->len && passes (self, sum / written)
      ? gst_cl_attribute_new (self->attribute, text->str, (gfloat) (sum / written))
      : NULL;
}

static GstClAttribute *
decode_vector (const GstClClassifier *self, const GstClCell *cell)
{
  const gfloat *numbers = gst_cl_cell_get_numbers (cell);

  for (gint i = 0; i < self->head->length; i++) {
    if (!isfinite (numbers[i]))
      return NULL;
  }
  return gst_cl_attribute_new_vector (self->attribute, numbers, self->head->length);
}

static void
decode (const GstClClassifier *self, GArray *cells, GstClAttribute **answers)
{
  for (guint first = 0, end = 0; first < cells->len; first = end) {
    const GstClCell *cell = gst_cl_cell_at (cells, first);

    while (end < cells->len && gst_cl_cell_at (cells, end)->crop == cell->crop)
      end++;
    if (self->head->kind == GST_CL_ANSWER_TEXT)
      answers[cell->crop] = decode_text (self, cell, end - first);
    else if (self->head->kind == GST_CL_ANSWER_CLASS)
      answers[cell->crop] = decode_class (self, cell);
    else
      answers[cell->crop] = decode_vector (self, cell);
  }
}

/* At least the share of GST_CL_MAX_CELLS that an input of @size takes. A line has no more steps
 * than pixels, and a vector counts as a cell for each 64 numbers. */
static gint
estimate_cells (const GstClClassifier *self, GstClSize size)
{
  if (self->head->kind == GST_CL_ANSWER_VECTOR)
    return gst_cl_divide_up (self->head->length, 64);
  return self->head->kind == GST_CL_ANSWER_TEXT ? size.width : 1;
}

void
gst_cl_classifier_run (GstClClassifier *self, const GstClFrame *frame, const GstClView *view,
    const GstVideoRectangle *regions, guint count, GstClAttribute **answers)
{
  g_autofree GstClInferenceCrop *crops = g_new (GstClInferenceCrop, count);
  g_autofree GstClSize *sizes = g_new (GstClSize, count);

  for (guint i = 0; i < count; i++) {
    crops[i] = (GstClInferenceCrop){ NULL, *view, regions[i], fit (self, regions[i], &sizes[i]) };
    answers[i] = NULL;
  }
  for (guint first = 0, end = 0; first < count; first = end) {
    gint room = GST_CL_MAX_CELLS;

    while (end < count && (room -= estimate_cells (self, sizes[end])) >= 0)
      end++;

    g_autoptr (GArray) cells = gst_cl_runner_run (self->runner, frame, crops + first, sizes + first,
        end - first, &self->convention.colors, 0);

    decode (self, cells, answers + first);
  }
}
