/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The families of neural detectors. */
#include "gstclheads.h"

#include <math.h>

#define ABSENT ((GstClCellField){ 0 })

static const GstClFamilyFacts facts[] = {
  [GST_CL_FAMILY_YUNET] = { "yunet", { GST_CL_COLOR_ORDER_BGR, { 0 }, { 1, 1, 1 }, 0 }, TRUE, 0.6,
      0.3 },
  [GST_CL_FAMILY_CENTERFACE] = { "centerface", { GST_CL_COLOR_ORDER_RGB, { 0 }, { 1, 1, 1 }, 0 },
      TRUE, 0.35, 0.3 },
  [GST_CL_FAMILY_YOLOX] = { "yolox", { GST_CL_COLOR_ORDER_BGR, { 0 }, { 1, 1, 1 }, 114 }, FALSE,
      0.3, 0.45 },
  [GST_CL_FAMILY_YOLOV5] = { "yolov5", { GST_CL_COLOR_ORDER_RGB, { 0 }, { 255, 255, 255 }, 114 },
      FALSE, 0.25, 0.45 },
  [GST_CL_FAMILY_YOLOV8] = { "yolov8", { GST_CL_COLOR_ORDER_RGB, { 0 }, { 255, 255, 255 }, 114 },
      FALSE, 0.25, 0.7 },
};

const GstClFamilyFacts *
gst_cl_family_get_facts (GstClFamily family)
{
  return &facts[family];
}

static gint
count_cells (GstClSize size, gint stride)
{
  return gst_cl_divide_up (size.width, stride) * gst_cl_divide_up (size.height, stride);
}

/* Whether that many cells are those of some levels in a row, with strides from 4 to 64. */
static gboolean
fills_levels (GstClSize size, gint cells)
{
  for (gint first = 4; first <= 64; first *= 2) {
    for (gint stride = first, sum = 0; stride <= 64; stride *= 2) {
      if ((sum += count_cells (size, stride)) == cells)
        return TRUE;
    }
  }
  return FALSE;
}

/* An output as cells by numbers, whose numbers are on @axis. FALSE if it is not one picture's. */
static gboolean
as_table (const GArray *outputs, guint index, gint axis, GstClNetView *table)
{
  *table = g_array_index (outputs, GstClNetView, index);

  const gint *dims = table->shape.dims;

  if (table->shape.rank == 4 && axis == 1 &&
      !gst_cl_net_view_reshape (table, (GstClDims){ 3, { dims[0], dims[1], dims[2] * dims[3] } }))
    return FALSE;
  if (table->shape.rank != 3 || dims[0] != 1)
    return FALSE;
  *table = gst_cl_net_view_transpose (*table, (gint[]){ 3 - axis, axis, 0 });
  return TRUE;
}

static GstClCellField
field_of (const GstClNetView *table, gint first_cell, gint column, gint count)
{
  return (GstClCellField){ count,
    table->offset + first_cell * table->strides[0] + column * table->strides[1], table->strides[0],
    table->strides[1] };
}

/* All of @count outputs, @step apart, with these numbers for each cell of the level. */
static gboolean
as_tables (const GArray *outputs, guint first, guint step, gint axis, gint cells,
    const gint numbers[4], GstClNetView tables[4])
{
  for (guint i = 0; i < 4; i++) {
    if (!as_table (outputs, first + i * step, axis, &tables[i]) ||
        tables[i].shape.dims[0] != cells || tables[i].shape.dims[1] != numbers[i])
      return FALSE;
  }
  return TRUE;
}

/* Class, objectness, box and landmarks, each for the strides 8, 16 and 32. */
static gboolean
find_yunet (GstClCells *self, const GArray *outputs, gboolean named)
{
  GstClNetView tables[4];

  for (gint i = 0; outputs->len == 12 && i < 3; i++) {
    const gint cells = count_cells (self->size, self->strides[i] = 8 << i);

    if (!as_tables (outputs, i, 3, 2, cells, (gint[]){ 1, 1, 4, 10 }, tables))
      return FALSE;
    self->readout.levels[self->n_levels++] =
        (GstClReadoutLevel){ cells, field_of (&tables[0], 0, 0, 1), field_of (&tables[1], 0, 0, 1),
          { field_of (&tables[2], 0, 0, 2), field_of (&tables[2], 0, 2, 2),
              field_of (&tables[3], 0, 0, 10) } };
  }
  return self->n_levels > 0;
}

/* Heat, scale, offset and landmarks. */
static gboolean
find_centerface (GstClCells *self, const GArray *outputs, gboolean named)
{
  const gint cells = count_cells (self->size, self->strides[0] = 4);
  GstClNetView tables[4];

  if (outputs->len != 4 || !as_tables (outputs, 0, 1, 1, cells, (gint[]){ 1, 2, 2, 10 }, tables))
    return FALSE;
  self->readout.levels[self->n_levels++] =
      (GstClReadoutLevel){ cells, field_of (&tables[0], 0, 0, 1), ABSENT,
        { field_of (&tables[2], 0, 0, 2), field_of (&tables[1], 0, 0, 2),
            field_of (&tables[3], 0, 0, 10) } };
  return TRUE;
}

/* Centre, size, perhaps objectness, and then the classes. */
static gboolean
add_yolo_level (
    GstClCells *self, const GstClNetView *table, gint first, gint cells, gboolean objectness)
{
  self->n_classes = table->shape.dims[1] - 4 - objectness;
  self->readout.levels[self->n_levels++] =
      (GstClReadoutLevel){ cells, field_of (table, first, 4 + objectness, self->n_classes),
        field_of (table, first, 4, objectness),
        { field_of (table, first, 0, 2), field_of (table, first, 2, 2) } };
  return self->n_classes > 0;
}

static gboolean
find_yolox (GstClCells *self, const GArray *outputs, gboolean named)
{
  GstClNetView table;
  gint first = 0;

  if (outputs->len != 1 || !as_table (outputs, 0, 2, &table))
    return FALSE;
  for (gint i = 0; i < GST_CL_READOUT_LEVELS && first < table.shape.dims[0]; i++) {
    const gint cells = count_cells (self->size, self->strides[i] = 8 << i);

    if (!add_yolo_level (self, &table, first, cells, TRUE))
      return FALSE;
    first += cells;
  }
  return first == table.shape.dims[0];
}

/* Older exports add each level's raw cells as outputs of five dimensions. */
static gboolean
find_yolov5 (GstClCells *self, const GArray *outputs, gboolean named)
{
  GstClNetView table;

  for (guint i = 1; i < outputs->len; i++) {
    if (g_array_index (outputs, GstClNetView, i).shape.rank != 5)
      return FALSE;
  }
  if (outputs->len == 0 || !as_table (outputs, 0, 2, &table))
    return FALSE;

  const gint cells = table.shape.dims[0];

  return (named || (cells % 3 == 0 && fills_levels (self->size, cells / 3))) &&
      add_yolo_level (self, &table, 0, cells, TRUE);
}

static gboolean
find_yolov8 (GstClCells *self, const GArray *outputs, gboolean named)
{
  GstClNetView table;

  return outputs->len == 1 && g_array_index (outputs, GstClNetView, 0).shape.rank == 3 &&
      as_table (outputs, 0, 1, &table) &&
      (named || fills_levels (self->size, table.shape.dims[0])) &&
      add_yolo_level (self, &table, 0, table.shape.dims[0], FALSE);
}

gboolean
gst_cl_cells_init (GstClCells *self, GstClFamily family, const GArray *outputs, GstClSize size)
{
  /* A family that decodes its boxes in the graph may have any count of cells, if it is @named. */
  static gboolean (*const finders[]) (GstClCells *, const GArray *, gboolean named) = { NULL,
    find_yunet, find_centerface, find_yolox, find_yolov5, find_yolov8 };

  for (GstClFamily tried = GST_CL_FAMILY_YUNET; tried < G_N_ELEMENTS (finders); tried++) {
    *self = (GstClCells){ tried, size, .n_classes = 1 };
    if ((family == tried || family == GST_CL_FAMILY_AUTO) &&
        finders[tried](self, outputs, family == tried))
      return TRUE;
  }
  return FALSE;
}

gfloat
gst_cl_cells_get_least_score (const GstClCells *self, gdouble threshold)
{
  return (gfloat) (self->family == GST_CL_FAMILY_YUNET ? threshold * threshold : threshold);
}

GstClDecoded
gst_cl_cells_decode (const GstClCells *self, const GstClCell *raw)
{
  /* The centre, the size, and any landmarks. */
  const gfloat *numbers = gst_cl_cell_get_numbers (raw);
  const gint stride = self->strides[raw->level];
  const gint columns = stride ? gst_cl_divide_up (self->size.width, stride) : 1;
  const gint row = raw->cell / columns;
  const gfloat cell[] = { (gfloat) (raw->cell % columns), (gfloat) row };
  /* CenterFace has y before x, and counts from the middle of a cell. */
  const gint swapped = self->family == GST_CL_FAMILY_CENTERFACE;
  GstClDecoded box = {
    .confidence = self->family == GST_CL_FAMILY_YUNET ? sqrtf (raw->score) : raw->score,
    .n_landmarks = facts[self->family].finds_faces ? GST_CL_MAX_LANDMARKS : 0,
  };
  gfloat start[2], size[2];

  for (gint axis = 0; axis < 2; axis++) {
    const gint given = axis ^ swapped;
    const gfloat center = stride
        ? (cell[axis] + numbers[given] + 0.5F * (gfloat) swapped) * (gfloat) stride
        : numbers[given];

    size[axis] = stride ? expf (numbers[2 + given]) * (gfloat) stride : numbers[2 + given];
    start[axis] = center - size[axis] / 2;
    for (guint i = 0; i < box.n_landmarks; i++) {
      const gfloat number = numbers[4 + 2 * i + given];

      box.landmarks[i][axis] =
          swapped ? start[axis] + number * size[axis] : (cell[axis] + number) * (gfloat) stride;
    }
  }
  box.left = start[0];
  box.top = start[1];
  box.right = start[0] + size[0];
  box.bottom = start[1] + size[1];
  return box;
}
