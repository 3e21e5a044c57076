/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The families whose graphs leave the decoding to the program. */
#include "gstclrawboxes.h"

#define FACE_LANDMARKS 5
#define FACE_NUMBERS (2 * FACE_LANDMARKS)

typedef struct {
  GstClBoxLayout *layout;
  const GstClEvidence *evidence;
  gint stride;
} Finder;

/* Among the outputs with one stride and so many numbers, the one that is number @index. */
static const GstClTracedTable *
find_table (const Finder *self, gint n_numbers, gint index, gint n_anchors)
{
  for (guint i = 0; i < self->evidence->tables->len; i++) {
    const GstClTracedTable *table = self->evidence->tables->pdata[i];

    if (table && table->n_numbers == n_numbers && table->n_levels == n_anchors &&
        table->levels[0].stride == self->stride &&
        table->levels[n_anchors - 1].stride == self->stride && index-- == 0)
      return table;
  }
  return NULL;
}

static gboolean
find_scores (const Finder *self, const GstClFormula *numbers, gint count, GstClChannels *scores)
{
  return gst_cl_evidence_find_scores (
      self->evidence, numbers, count, self->evidence->named == self->layout->family, scores);
}

/* factor * kind (raw) */
static gboolean
set_term (GstClFormula *to, const GstClFormula *raw, GstClTermKind kind, gint factor)
{
  const GstClTerm *term = gst_cl_formula_get_lone_term (raw);

  if (!term || term->kind != GST_CL_TERM_PLAIN)
    return FALSE;
  *to = (GstClFormula){ .n_terms = 1, .terms = { { kind, (gfloat) factor, term->of } } };
  return TRUE;
}

/* @count numbers that are x and y in turn: each is (cell + sign * raw) * stride. */
static gboolean
set_positions (const Finder *self, GstClFormula *to, const GstClFormula *raw, gint count, gint sign)
{
  for (gint i = 0; i < count; i++) {
    if (!set_term (&to[i], &raw[i], GST_CL_TERM_PLAIN, sign * self->stride))
      return FALSE;
    to[i].steps[i % 2] = (gfloat) self->stride;
  }
  return TRUE;
}

/* A centre, and then a size that is exp (raw) * stride. */
static gboolean
set_box (const Finder *self, GstClFormula *to, const GstClFormula *raw)
{
  return set_positions (self, to, raw, 2, 1) &&
      set_term (&to[2], &raw[2], GST_CL_TERM_EXP, self->stride) &&
      set_term (&to[3], &raw[3], GST_CL_TERM_EXP, self->stride);
}

/* Class, objectness, box and landmarks, each for the strides 8, 16 and 32. */
static gboolean
find_yunet (Finder *self)
{
  *self->layout = (GstClBoxLayout){ GST_CL_FAMILY_YUNET, FALSE, FACE_LANDMARKS, 2 };
  for (self->stride = 8; self->stride <= 32; self->stride *= 2) {
    const GstClTracedTable *class = find_table (self, 1, 0, 1),
                           *object = find_table (self, 1, 1, 1);
    const GstClTracedTable *box = find_table (self, GST_CL_BOX_NUMBERS, 0, 1);
    const GstClTracedTable *points = find_table (self, FACE_NUMBERS, 0, 1);
    GstClBoxLevel *level = gst_cl_box_layout_add_level (self->layout);

    if (!class || !object || !box || !points ||
        !find_scores (self, class->levels->numbers, 1, &level->classes) ||
        !find_scores (self, object->levels->numbers, 1, &level->objectness) ||
        !set_box (self, level->numbers, box->levels->numbers) ||
        !set_positions (
            self, level->numbers + GST_CL_BOX_NUMBERS, points->levels->numbers, FACE_NUMBERS, 1))
      return FALSE;
  }
  return self->evidence->tables->len == 12;
}

/* Heat, scale, offset and landmarks. It has y before x, and counts from the middle of a cell. Its
 * landmarks stay in shares of the box. */
static gboolean
find_centerface (Finder *self)
{
  *self->layout = (GstClBoxLayout){ GST_CL_FAMILY_CENTERFACE, FALSE, FACE_LANDMARKS, 2 };
  self->stride = 4;

  const GstClTracedTable *heat = find_table (self, 1, 0, 1), *scale = find_table (self, 2, 0, 1);
  const GstClTracedTable *offset = find_table (self, 2, 1, 1);
  const GstClTracedTable *points = find_table (self, FACE_NUMBERS, 0, 1);
  GstClBoxLevel *level = gst_cl_box_layout_add_level (self->layout);

  if (self->evidence->tables->len != 4 || !heat || !scale || !offset || !points ||
      !find_scores (self, heat->levels->numbers, 1, &level->classes) ||
      !set_box (self, level->numbers,
          (GstClFormula[]){ offset->levels->numbers[1], offset->levels->numbers[0],
              scale->levels->numbers[1], scale->levels->numbers[0] }))
    return FALSE;
  level->numbers[0].constant = level->numbers[1].constant = (gfloat) self->stride / 2;
  for (gint i = 0; i < FACE_NUMBERS; i++) {
    if (!set_term (&level->numbers[GST_CL_BOX_NUMBERS + i], &points->levels->numbers[i ^ 1],
            GST_CL_TERM_PLAIN, 1))
      return FALSE;
  }
  return TRUE;
}

static gboolean
add_scrfd_level (const Finder *self, gint anchor, gint n_anchors)
{
  const GstClTracedTable *score = find_table (self, 1, 0, n_anchors);
  const GstClTracedTable *sides = find_table (self, GST_CL_BOX_NUMBERS, 0, n_anchors);
  const GstClTracedTable *points = find_table (self, FACE_NUMBERS, 0, n_anchors);
  GstClBoxLevel *level = gst_cl_box_layout_add_level (self->layout);

  return score && sides && find_scores (self, score->levels[anchor].numbers, 1, &level->classes) &&
      set_positions (self, level->numbers, sides->levels[anchor].numbers, 2, -1) &&
      set_positions (self, level->numbers + 2, sides->levels[anchor].numbers + 2, 2, 1) &&
      (self->layout->n_landmarks == 0 ||
          (points &&
              set_positions (self, level->numbers + GST_CL_BOX_NUMBERS,
                  points->levels[anchor].numbers, FACE_NUMBERS, 1)));
}

/* A score, the distances to four sides, and perhaps landmarks. Three strides have two anchors each,
 * or five have one. */
static gboolean
find_scrfd (Finder *self)
{
  const guint count = self->evidence->tables->len, n_strides = count % 5 == 0 ? 5 : 3;
  const gint n_anchors = n_strides == 3 ? 2 : 1;

  *self->layout =
      (GstClBoxLayout){ GST_CL_FAMILY_SCRFD, TRUE, count == 3 * n_strides ? FACE_LANDMARKS : 0, 2 };
  for (guint i = 0; i < n_strides * n_anchors; i++) {
    self->stride = 8 << (i / n_anchors);
    if (!add_scrfd_level (self, (gint) i % n_anchors, n_anchors))
      return FALSE;
  }
  return count == 2 * n_strides || count == 3 * n_strides;
}

/* A box, objectness and classes. What tells it from distances followed by classes is that its
 * objectness is not just the first of a run of scores. */
static gboolean
find_yolox (Finder *self)
{
  const GPtrArray *tables = self->evidence->tables;
  const GstClTracedTable *table = tables->len == 1 ? tables->pdata[0] : NULL;
  const gint n_scores = table ? table->n_numbers - GST_CL_BOX_NUMBERS : 0;
  GstClChannels all;

  *self->layout = (GstClBoxLayout){ GST_CL_FAMILY_YOLOX };
  for (gint i = 0; n_scores > 1 && i < table->n_levels; i++) {
    const GstClFormula *numbers = table->levels[i].numbers, *scores = numbers + GST_CL_BOX_NUMBERS;
    GstClBoxLevel *level = gst_cl_box_layout_add_level (self->layout);

    self->stride = table->levels[i].stride;
    if (!set_box (self, level->numbers, numbers) ||
        !find_scores (self, scores, 1, &level->objectness) ||
        !find_scores (self, scores + 1, n_scores - 1, &level->classes) ||
        (i > 0 && self->stride == table->levels[i - 1].stride) ||
        (self->evidence->named != GST_CL_FAMILY_YOLOX &&
            find_scores (self, scores, n_scores, &all)))
      return FALSE;
  }
  return n_scores > 1;
}

gboolean
gst_cl_raw_boxes_find (GstClBoxLayout *layout, const GstClEvidence *evidence)
{
  static gboolean (*const finders[]) (
      Finder *) = { find_yunet, find_centerface, find_scrfd, find_yolox };

  for (gsize i = 0; i < G_N_ELEMENTS (finders); i++) {
    if (finders[i](&(Finder){ layout, evidence }))
      return TRUE;
    gst_cl_box_layout_clear (layout);
  }
  return FALSE;
}
