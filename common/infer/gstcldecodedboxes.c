/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The YOLOs whose graphs decode their boxes.
 *
 * A number that grows by the stride from each column to the next is an x, and one that does so from
 * row to row is a y. A score is a sigmoid. The order of those kinds shows the layout. */
#include "gstcldecodedboxes.h"

#include <math.h>

/* YOLOX starts by stacking four pixels, which the YOLOs that share its head do not. */
#define FOCUS_CHANNELS 12

/* Each number of a cell has one of these letters. */
#define X 'x'
#define Y 'y'
#define SCORE 's'
#define GATED_SCORE 'g' /* times the objectness */
#define ONE '1'
#define RAW 'r'
#define OTHER '-' /* such as a size */

/* Where the parts of a cell are among its numbers. */
typedef struct {
  gboolean has_corners;
  gint objectness; /* 0 if no number is that */
  gint classes, n_classes;
  gint landmarks, n_landmarks, landmark_size;
} Columns;

static gchar
find_kind (const GstClEvidence *evidence, const GstClFormula *number, gint stride)
{
  const GstClTerm *term = gst_cl_formula_get_lone_term (number);

  for (gint axis = 0; axis < 2; axis++) {
    if (fabsf (number->steps[axis] / (gfloat) stride - 1) < 1e-3F && number->steps[!axis] == 0)
      return axis ? Y : X;
  }
  if (number->steps[0] != 0 || number->steps[1] != 0)
    return '?';
  if (term && gst_cl_evidence_is_score (evidence, term))
    return SCORE;
  if (term && term->kind == GST_CL_TERM_SIGMOIDS)
    return GATED_SCORE;
  if (term && term->kind == GST_CL_TERM_PLAIN)
    return RAW;
  return number->n_terms == 0 && number->constant == 1 ? ONE : OTHER;
}

static gboolean
has_term (const GstClFormula *formula, GstClTermKind kind)
{
  return formula->n_terms > 0 && formula->terms[0].kind == kind;
}

/* A centre stays where it is when the size grows evenly. A corner does not. */
static gboolean
is_center (const GstClFormula *position, const GstClFormula *size)
{
  gfloat shared = 0;

  for (gint i = 0; i < position->n_terms; i++) {
    for (gint j = 0; j < size->n_terms; j++) {
      if (gst_cl_term_is_like (&position->terms[i], &size->terms[j]))
        shared += position->terms[i].factor * size->terms[j].factor;
    }
  }
  return shared == 0 && (position->n_terms > 0 || position->constant != 0);
}

static gboolean
is_size (gchar kind)
{
  return kind != X && kind != Y && kind != '?';
}

/* Whether the first of @count scores is an objectness: 1 or 0, or -1 if nothing shows it. Heads
 * that scale an anchor have one. Heads that give the distances to four sides have none. */
static gint
find_objectness (const GstClEvidence *evidence, const GstClTracedTable *table, gint count)
{
  const GstClFormula *numbers = table->levels->numbers, *width = &numbers[2];
  const GstClFamily named = evidence->named;
  GstClChannels run;

  if (count == 1)
    return 0;
  if (has_term (width, GST_CL_TERM_SIGMOIDS) || has_term (width, GST_CL_TERM_EXP))
    return 1;
  if (evidence->n_names == count || evidence->n_names == count - 1)
    return count - evidence->n_names;
  if (named != GST_CL_FAMILY_AUTO)
    return named == GST_CL_FAMILY_YOLOV5 || named == GST_CL_FAMILY_YOLOV5_LANDMARKS ||
        named == GST_CL_FAMILY_YOLOV6 || named == GST_CL_FAMILY_YOLOX_DECODED;
  if (!gst_cl_evidence_find_scores (evidence, numbers + GST_CL_BOX_NUMBERS, count, FALSE, &run))
    return table->numbers_last ? 1 : -1;
  return width->n_terms > 0 || !table->numbers_last ? 0 : -1;
}

/* A box; perhaps a constant 1; scores; landmarks; more scores; a mask's coefficients. */
static gboolean
parse (const GstClEvidence *evidence, const GstClTracedTable *table, const gchar *kinds,
    Columns *columns)
{
  const GstClFormula *box = table->levels->numbers;
  const gchar *at = kinds + GST_CL_BOX_NUMBERS;

  columns->has_corners = g_str_has_prefix (kinds, "xyxy");
  if (!columns->has_corners &&
      !(g_str_has_prefix (kinds, "xy") && is_size (kinds[2]) && is_size (kinds[3]) &&
          is_center (&box[0], &box[2]) && is_center (&box[1], &box[3])))
    return FALSE;
  at += *at == ONE;
  columns->classes = (gint) (at - kinds);
  at += columns->n_classes = (gint) strspn (at, *at == GATED_SCORE ? "g" : "s");
  columns->landmarks = (gint) (at - kinds);

  const gchar *landmark =
      g_str_has_prefix (at, "xysxys") || (g_str_equal (at, "xys") && !table->numbers_last) ? "xys"
                                                                                           : "xy";

  columns->landmark_size = (gint) strlen (landmark);
  for (; g_str_has_prefix (at, landmark); at += columns->landmark_size)
    columns->n_landmarks++;

  const gint later = (gint) strspn (at, "s");
  gint objectness = 0;

  if (columns->n_classes == 0 || (later > 0 && columns->n_classes != 1))
    return FALSE;
  if (later > 0) {
    columns->objectness = columns->classes;
    columns->classes = (gint) (at - kinds);
    at += columns->n_classes = later;
  } else if (kinds[GST_CL_BOX_NUMBERS] == SCORE &&
      (objectness = find_objectness (evidence, table, columns->n_classes)) > 0) {
    columns->objectness = columns->classes++;
    columns->n_classes--;
  }
  return objectness >= 0 && at[evidence->has_masks ? strspn (at, "r") : 0] == '\0';
}

/* Scores that the graph has multiplied by one objectness. */
static gboolean
find_gated_scores (const GstClFormula *numbers, gint count, GstClBoxLevel *level)
{
  const GstClTerm *first = numbers->terms;
  const gboolean swapped = count > 1 && first->of.channel == numbers[1].terms->of.channel;
  GstClTerm expected = *first;

  for (gint i = 0; i < count; i++, (swapped ? &expected.other : &expected.of)->channel++) {
    if (!gst_cl_formula_get_lone_term (&numbers[i]) ||
        !gst_cl_term_is_like (numbers[i].terms, &expected))
      return FALSE;
  }
  level->classes = (GstClChannels){ swapped ? first->other : first->of, count, TRUE };
  level->objectness = (GstClChannels){ swapped ? first->of : first->other, 1, TRUE };
  return TRUE;
}

static gboolean
add_level (GstClBoxLayout *layout, const GstClEvidence *evidence, const GstClFormula *numbers,
    const Columns *columns, gboolean trusted)
{
  const GstClFormula *classes = numbers + columns->classes;

  layout->has_corners = columns->has_corners;
  layout->n_landmarks = columns->n_landmarks;
  layout->landmark_size = columns->landmark_size;

  GstClBoxLevel *level = gst_cl_box_layout_add_level (layout);

  memcpy (level->numbers, numbers, GST_CL_BOX_NUMBERS * sizeof *numbers);
  memcpy (level->numbers + GST_CL_BOX_NUMBERS, numbers + columns->landmarks,
      sizeof *numbers * columns->n_landmarks * columns->landmark_size);
  if (has_term (classes, GST_CL_TERM_SIGMOIDS))
    return find_gated_scores (classes, columns->n_classes, level);
  return gst_cl_evidence_find_scores (
             evidence, classes, columns->n_classes, trusted, &level->classes) &&
      (!columns->objectness ||
          gst_cl_evidence_find_scores (
              evidence, numbers + columns->objectness, 1, trusted, &level->objectness));
}

/* Whether a level's numbers have the @kinds. A level of one row or column takes its step there from
 * them. */
static gboolean
has_kinds (const GstClEvidence *evidence, const GstClTracedLevel *level, const gchar *kinds)
{
  for (gint i = 0; kinds[i]; i++) {
    if (kinds[i] == X && level->columns == 1)
      level->numbers[i].steps[0] = (gfloat) level->stride;
    if (kinds[i] == Y && level->rows == 1)
      level->numbers[i].steps[1] = (gfloat) level->stride;

    const gchar kind = find_kind (evidence, &level->numbers[i], level->stride);

    if (kind != kinds[i] && !((i == 2 || i == 3) && is_size (kind) && is_size (kinds[i])))
      return FALSE;
  }
  return TRUE;
}

static gboolean
has_focus (const GstClNet *net)
{
  for (guint i = 0; i < net->ops->len; i++) {
    if (gst_cl_op_is_filter (gst_cl_net_op (net, i)))
      return gst_cl_net_shape (net, gst_cl_net_op (net, i)->inputs[0]).dims[1] == FOCUS_CHANNELS;
  }
  return FALSE;
}

/* Auto if the layout leaves the input open. */
static GstClFamily
find_family (const GstClEvidence *evidence, const GstClFormula *numbers, const Columns *columns)
{
  const GstClFamily named = evidence->named;

  if (has_term (&numbers[2], GST_CL_TERM_EXP) || has_term (&numbers[0], GST_CL_TERM_EXP))
    return has_focus (evidence->net)              ? GST_CL_FAMILY_YOLOX_DECODED
        : gst_cl_family_get_facts (named)->is_raw ? GST_CL_FAMILY_AUTO
                                                  : named;
  if (columns->n_landmarks > 0)
    return columns->objectness ? GST_CL_FAMILY_YOLOV5_LANDMARKS : GST_CL_FAMILY_YOLOV8_POSE;
  if (columns->has_corners)
    return GST_CL_FAMILY_YOLOV8_CORNERS;
  if (columns->classes == GST_CL_BOX_NUMBERS && !has_term (&numbers[2], GST_CL_TERM_SIGMOIDS))
    return GST_CL_FAMILY_YOLOV8;

  /* These two have one layout and one input. */
  if (named == GST_CL_FAMILY_YOLOV5 || named == GST_CL_FAMILY_YOLOV6)
    return named;
  return numbers[GST_CL_BOX_NUMBERS].n_terms ? GST_CL_FAMILY_YOLOV5 : GST_CL_FAMILY_YOLOV6;
}

static gboolean
read_table (GstClBoxLayout *layout, const GstClEvidence *evidence, const GstClTracedTable *table)
{
  const GstClTracedLevel *first = table->levels;
  g_autofree gchar *kinds = g_malloc0 (table->n_numbers + 1);
  Columns columns = { 0 };

  for (gint i = 0; i < table->n_numbers; i++)
    kinds[i] = find_kind (evidence, &first->numbers[i], first->stride);
  if (table->n_numbers <= GST_CL_BOX_NUMBERS || !parse (evidence, table, kinds, &columns))
    return FALSE;
  for (const GstClTracedLevel *level = first; level < first + table->n_levels; level++) {
    if (!has_kinds (evidence, level, kinds) ||
        !add_level (layout, evidence, level->numbers, &columns, FALSE))
      return FALSE;
  }
  return (layout->family = find_family (evidence, first->numbers, &columns)) != GST_CL_FAMILY_AUTO;
}

/* Beside their table, exports have each level's raw cells or the prototypes of masks. Any other
 * output could be more cells. */
static gboolean
has_one_table (const GstClNet *net)
{
  for (guint i = 1; i < net->outputs->len; i++) {
    if (gst_cl_net_shape (net, g_array_index (net->outputs, gint, i)).rank < 4)
      return FALSE;
  }
  return net->outputs->len > 0 &&
      gst_cl_net_shape (net, g_array_index (net->outputs, gint, 0)).rank <= 3;
}

gboolean
gst_cl_decoded_boxes_find (GstClBoxLayout *layout, const GstClEvidence *evidence)
{
  if (has_one_table (evidence->net) && evidence->tables->pdata[0] &&
      read_table (layout, evidence, evidence->tables->pdata[0]))
    return TRUE;
  gst_cl_box_layout_clear (layout);
  return FALSE;
}

/* Landmarks and the coefficients of masks take what the classes leave. */
static gboolean
assume_columns (const GstClEvidence *evidence, gint n_numbers, Columns *columns)
{
  const GstClFamily family = evidence->named;
  const gboolean is_pose = family == GST_CL_FAMILY_YOLOV8_POSE;
  const gboolean has_landmarks = is_pose || family == GST_CL_FAMILY_YOLOV5_LANDMARKS;

  columns->has_corners =
      family == GST_CL_FAMILY_YOLOV8_CORNERS || family == GST_CL_FAMILY_END_TO_END;
  columns->objectness =
      columns->has_corners || is_pose || family == GST_CL_FAMILY_YOLOV8 ? 0 : GST_CL_BOX_NUMBERS;
  columns->classes = GST_CL_BOX_NUMBERS + (columns->objectness > 0);
  columns->n_classes = has_landmarks || evidence->has_masks ? MAX (evidence->n_names, has_landmarks)
                                                            : n_numbers - columns->classes;

  const gint rest = n_numbers - columns->classes - columns->n_classes;

  columns->landmark_size = is_pose ? 3 : 2;
  columns->n_landmarks = has_landmarks ? rest / columns->landmark_size : 0;
  columns->landmarks = columns->classes + is_pose * columns->n_classes;
  columns->classes += has_landmarks && !is_pose ? rest : 0;
  return columns->n_classes > 0 && rest >= 0 &&
      (!has_landmarks || (rest > 0 && rest % columns->landmark_size == 0));
}

gboolean
gst_cl_decoded_boxes_assume (GstClBoxLayout *layout, const GstClEvidence *evidence)
{
  const gint value =
      has_one_table (evidence->net) ? g_array_index (evidence->net->outputs, gint, 0) : 0;
  const GstClDims shape = gst_cl_net_shape (evidence->net, value);
  const GstClFamily family = evidence->named;
  const gboolean numbers_last = family != GST_CL_FAMILY_YOLOV8 &&
      family != GST_CL_FAMILY_YOLOV8_POSE &&
      ((family != GST_CL_FAMILY_YOLOV8_CORNERS && family != GST_CL_FAMILY_END_TO_END) ||
          shape.dims[2] < shape.dims[1]);
  const gint n_numbers = shape.dims[numbers_last ? 2 : 1];
  Columns columns = { 0 };

  if (shape.rank != 3 || shape.dims[0] != 1 || n_numbers > GST_CL_MAX_TRACED_NUMBERS ||
      !assume_columns (evidence, n_numbers, &columns))
    return FALSE;

  g_autofree GstClFormula *numbers = g_new0 (GstClFormula, n_numbers);

  for (gint i = 0; i < n_numbers; i++)
    numbers[i] =
        (GstClFormula){ .n_terms = 1, .terms = { { GST_CL_TERM_PLAIN, 1, { value, i } } } };
  layout->family = family;
  layout->numbers_last = numbers_last;
  return add_level (layout, evidence, numbers, &columns, TRUE);
}
