/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The head of a detector. */
#include "gstclboxhead.h"

#include "gstclclassnames.h"
#include "gstcldecodedboxes.h"
#include "gstclinput.h"
#include "gstclnetonnx.h"
#include "gstclrawboxes.h"
#include "gstclselection.h"

#include <math.h>

#define USUAL_SIDE 640

#define PLATE_CORNERS 4
#define FACE_LANDMARKS 5
#define BODY_KEYPOINTS 17

G_STATIC_ASSERT (GST_CL_MAX_TRACED_LEVELS <= GST_CL_READOUT_LEVELS);

static const gchar *
advise (const GstClNet *net)
{
  const GstClDims shape =
      gst_cl_net_shape (net, net->outputs->len ? g_array_index (net->outputs, gint, 0) : 0);

  if (shape.rank == 5)
    return "They lack their anchors; export the model with its grid, as YOLOv7's --grid does";
  if (shape.rank <= 2)
    return "A model that gives a class or a vector is for clclassify";
  if (shape.rank == 3 && shape.dims[1] < shape.dims[2])
    return "If they are boxes in pixels and then scores, try family=yolov8, yolov8-corners or "
           "yolov8-pose";
  if (shape.rank == 3 && net->outputs->len == 1)
    return "If they are boxes, an objectness and scores, try family=yolov5, yolov5-landmarks, "
           "yolov6, yolox or yolox-decoded";
  return "Use an export of YuNet, CenterFace, SCRFD or a YOLO as its makers write it, or try that "
         "family";
}

static gboolean
refuse (const GstClEvidence *evidence, GstClFamily found, GError **error)
{
  g_autofree gchar *outputs = gst_cl_net_describe_outputs (evidence->net);
  const gchar *named = gst_cl_family_get_facts (evidence->named)->name;

  if (found != GST_CL_FAMILY_AUTO)
    return GST_CL_BAD_SETTINGS (error,
        "%s are not those of the family %s, but of %s; leave family at auto", outputs, named,
        gst_cl_family_get_facts (found)->name);
  if (evidence->named != GST_CL_FAMILY_AUTO)
    return GST_CL_BAD_SETTINGS (error, "%s are not those of the family %s", outputs, named);
  return GST_CL_BAD_FILE (
      error, "%s are not those of a known head. %s", outputs, advise (evidence->net));
}

/* @picks_without_suppression: the graph was cut before a TopK, and has no suppression. */
static gboolean
recognise (GstClBoxLayout *layout, const GstClEvidence *evidence,
    gboolean picks_without_suppression, GError **error)
{
  const GstClFamily named = evidence->named;

  if (gst_cl_raw_boxes_find (layout, evidence) || gst_cl_decoded_boxes_find (layout, evidence)) {
    if (layout->has_corners && !gst_cl_family_get_facts (layout->family)->is_raw &&
        (named == GST_CL_FAMILY_END_TO_END ||
            (picks_without_suppression && named != layout->family)))
      layout->family = GST_CL_FAMILY_END_TO_END;
    return named == GST_CL_FAMILY_AUTO || named == layout->family ||
        refuse (evidence, layout->family, error);
  }
  return (named != GST_CL_FAMILY_AUTO && !gst_cl_family_get_facts (named)->is_raw &&
             gst_cl_decoded_boxes_assume (layout, evidence)) ||
      refuse (evidence, GST_CL_FAMILY_AUTO, error);
}

/* Turns a source into its index among the @wanted values of the file. */
static void
want (GstClChannels *channels, const GstClNet *net, GArray *wanted)
{
  const gint origin = g_array_index (net->origins, gint, channels->first.source);
  guint index = 0;

  if (channels->count == 0)
    return;
  while (index < wanted->len && g_array_index (wanted, gint, index) != origin)
    index++;
  if (index == wanted->len)
    g_array_append_val (wanted, origin);
  channels->first.source = (gint) index;
}

/* Widens the field of @channel's source to hold @count channels from it. */
static gboolean
cover (GstClChannels *fields, GstClChannel channel, gint count)
{
  for (GstClChannels *field = fields; field < fields + GST_CL_READOUT_FIELDS; field++) {
    if (field->count == 0)
      field->first = channel;
    if (field->first.source != channel.source)
      continue;

    const gint end = MAX (field->first.channel + field->count, channel.channel + count);

    field->first.channel = MIN (field->first.channel, channel.channel);
    field->count = end - field->first.channel;
    return TRUE;
  }
  return FALSE;
}

/* Makes @channel count the numbers that are read out for a cell. */
static void
renumber (const GstClChannels *field, GstClChannel *channel)
{
  for (; field->first.source != channel->source; field++)
    channel->channel += field->count;
  channel->channel -= field->first.channel;
}

/* Chooses the fields that hold all that the @count formulas read. */
static gboolean
choose_fields (GstClChannels *fields, GstClFormula *numbers, gint count)
{
  for (gint pass = 0; pass < 2; pass++) {
    for (GstClFormula *number = numbers; number < numbers + count; number++) {
      for (GstClTerm *term = number->terms; term < number->terms + number->n_terms; term++) {
        GstClChannel *channels[] = { &term->of, &term->other };

        for (gint i = 0; i < (term->kind == GST_CL_TERM_SIGMOIDS ? 2 : 1); i++) {
          if (pass == 1)
            renumber (fields, channels[i]);
          else if (!cover (fields, *channels[i], MAX (term->bins, 1)))
            return FALSE;
        }
      }
    }
  }
  return TRUE;
}

static gboolean
bind_sources (GstClBoxHead *self, const GstClNet *net, GArray *wanted, GError **error)
{
  for (gint i = 0; i < self->layout.n_levels; i++) {
    GstClBoxLevel *level = &self->layout.levels[i];
    gboolean fits = choose_fields (
        self->fields[i], level->numbers, gst_cl_box_layout_count_numbers (&self->layout));

    for (gint j = 0; j < GST_CL_READOUT_FIELDS; j++) {
      fits &= self->fields[i][j].count == self->fields[0][j].count;
      want (&self->fields[i][j], net, wanted);
    }
    want (&level->classes, net, wanted);
    want (&level->objectness, net, wanted);
    if (!fits)
      return GST_CL_BAD_FILE (error,
          "its boxes come from more than %d layers, or from layers that differ from level to level",
          GST_CL_READOUT_FIELDS);
  }
  return TRUE;
}

/* What models with such landmarks are made for; NULL for others. */
static const gchar *
find_subject (const GstClBoxHead *self)
{
  const gint count = self->layout.n_landmarks;

  if (self->layout.family == GST_CL_FAMILY_YOLOV5_LANDMARKS && count == PLATE_CORNERS &&
      self->n_classes <= 2)
    return "plate";
  if (self->n_classes == 1 &&
      (count == FACE_LANDMARKS || self->layout.family == GST_CL_FAMILY_SCRFD))
    return "face";
  return self->n_classes == 1 && count == BODY_KEYPOINTS ? "person" : NULL;
}

static gboolean
is_only_for (const GstClBoxHead *self, const gchar *name)
{
  return self->n_classes == 1 && g_ascii_strcasecmp (self->names[0], name) == 0;
}

static gboolean
name_classes (GstClBoxHead *self, GError **error)
{
  self->n_classes = self->layout.levels->classes.count;
  if (self->n_classes > GST_CL_MAX_CLASSES)
    return GST_CL_BAD_FILE (error, "more than the limit of %d classes", GST_CL_MAX_CLASSES);
  if (self->layout.n_landmarks > GST_CL_MAX_LANDMARKS)
    return GST_CL_BAD_FILE (error, "more than the limit of %d landmarks", GST_CL_MAX_LANDMARKS);
  if (!self->names)
    self->names = gst_cl_class_names_new_default (self->n_classes, find_subject (self));
  if ((gint) g_strv_length (self->names) != self->n_classes)
    return GST_CL_BAD_FILE (error, "it names %u classes, but as a %s its cells have scores for %d",
        g_strv_length (self->names), gst_cl_family_get_facts (self->layout.family)->name,
        self->n_classes);
  self->finds_faces = is_only_for (self, "face") && g_strcmp0 (find_subject (self), "face") == 0;
  self->finds_plates = g_strcmp0 (find_subject (self), "plate") == 0;
  return TRUE;
}

static gboolean
read_metadata (GstClBoxHead *self, const GstClOnnx *onnx, GError **error)
{
  static const gchar *const tasks[] = { "detect", "pose", "segment", NULL };
  const gchar *task = gst_cl_onnx_find_metadata (onnx, "task");
  const gchar *names = gst_cl_onnx_find_metadata (onnx, "names");

  if (task && !g_strv_contains (tasks, task))
    return GST_CL_BAD_FILE (error, "it is a model for the task %s; use one for %s", task,
        g_str_equal (task, "classify") ? "detection, or give it to clclassify" : "detection");
  return !names || gst_cl_class_names_parse (names, &self->names, error);
}

static gboolean
examine (gpointer head, const GstClModel *model, gint family, GArray *wanted, GError **error)
{
  GstClBoxHead *self = head;
  const GstClOnnx *onnx = model->onnx;
  const GstClSelection selection = gst_cl_selection_find (onnx);
  g_autoptr (GArray) cut = g_array_new (FALSE, FALSE, sizeof (gint));

  if (!read_metadata (self, onnx, error))
    return FALSE;
  g_array_append_val (cut, selection.table);

  g_autoptr (GstClNet) net = gst_cl_net_from_onnx (onnx, model->size.width, model->size.height,
      selection.table == GST_CL_NO_VALUE ? NULL : cut, error);

  if (!net)
    return FALSE;

  g_autoptr (GPtrArray) tables = gst_cl_trace_outputs (net);
  const GstClEvidence evidence = { net, tables, family,
    self->names ? (gint) g_strv_length (self->names) : 0, onnx->outputs->len == 2 };

  return recognise (&self->layout, &evidence,
             selection.table != GST_CL_NO_VALUE && !selection.suppresses, error) &&
      name_classes (self, error) && bind_sources (self, net, wanted, error);
}

/* Finds @channels in a plan's outputs. FALSE unless they have the cells of @level, which the first
 * call sets. */
static gboolean
locate_channels (const GstClBoxHead *self, const GArray *outputs, const GstClChannels *channels,
    GstClReadoutLevel *level, GstClCellField *field)
{
  if (channels->count == 0)
    return TRUE;

  GstClNetView view = g_array_index (outputs, GstClNetView, channels->first.source);
  const GstClDims shape = view.shape;
  const gint numbers = self->layout.numbers_last ? 2 : 1, cells = 3 - numbers;

  if (shape.rank == 4 &&
      !gst_cl_net_view_reshape (
          &view, (GstClDims){ 3, { shape.dims[0], shape.dims[1], shape.dims[2] * shape.dims[3] } }))
    return FALSE;
  if (level->cells == 0) {
    level->cells = view.shape.dims[cells];
    level->columns = shape.dims[shape.rank == 4 ? 3 : cells];
  }
  *field = (GstClCellField){ channels->count,
    view.offset + channels->first.channel * view.strides[numbers], view.strides[cells],
    view.strides[numbers], channels->are_logits };
  return view.shape.rank == 3 && view.shape.dims[cells] == level->cells &&
      channels->first.channel + channels->count <= view.shape.dims[numbers];
}

static gboolean
locate (gconstpointer head, const GArray *outputs, GstClReadout *readout, GError **error)
{
  const GstClBoxHead *self = head;
  gboolean found = TRUE;

  for (gint i = 0; i < self->layout.n_levels; i++) {
    const GstClBoxLevel *own = &self->layout.levels[i];
    GstClReadoutLevel *level = &readout->levels[i];

    found &= locate_channels (self, outputs, &own->classes, level, &level->classes);
    found &= locate_channels (self, outputs, &own->objectness, level, &level->objectness);
    for (gint j = 0; j < GST_CL_READOUT_FIELDS; j++)
      found &= locate_channels (self, outputs, &self->fields[i][j], level, &level->fields[j]);
  }
  return found || GST_CL_BAD_FILE (error, "its outputs change with the size of the picture");
}

static void
clear (gpointer head)
{
  GstClBoxHead *self = head;

  gst_cl_box_layout_clear (&self->layout);
  g_strfreev (self->names);
}

static GstClSize
get_usual_size (const GstClOnnx *onnx, gint family)
{
  return (GstClSize){ USUAL_SIDE, USUAL_SIDE };
}

const GstClHeadType gst_cl_box_head_type = { "boxes", sizeof (GstClBoxHead), get_usual_size,
  examine, NULL, locate, clear };

gfloat
gst_cl_box_head_get_least_score (const GstClBoxHead *self, gdouble threshold)
{
  return (gfloat) (self->layout.family == GST_CL_FAMILY_YUNET ? threshold * threshold : threshold);
}

static gfloat
evaluate (const GstClBoxHead *self, const GstClReadout *readout, const GstClCell *cell, gint number)
{
  const gint columns = readout->levels[cell->level].columns;

  return gst_cl_formula_evaluate (&self->layout.levels[cell->level].numbers[number],
      (gint[]){ cell->cell % columns, cell->cell / columns }, gst_cl_cell_get_numbers (cell));
}

GstClDecoded
gst_cl_box_head_decode (
    const GstClBoxHead *self, const GstClReadout *readout, const GstClCell *cell)
{
  const gfloat confidence =
      self->layout.family == GST_CL_FAMILY_YUNET ? sqrtf (cell->score) : cell->score;
  gfloat box[GST_CL_BOX_NUMBERS];

  for (gint i = 0; i < GST_CL_BOX_NUMBERS; i++)
    box[i] = evaluate (self, readout, cell, i);
  if (self->layout.has_corners)
    return (GstClDecoded){ box[0], box[1], box[2], box[3], confidence };
  return (GstClDecoded){ box[0] - box[2] / 2, box[1] - box[3] / 2, box[0] + box[2] / 2,
    box[1] + box[3] / 2, confidence };
}

GstClLandmark
gst_cl_box_head_decode_landmark (
    const GstClBoxHead *self, const GstClReadout *readout, const GstClCell *cell, gint index)
{
  const gint size = self->layout.landmark_size, first = GST_CL_BOX_NUMBERS + index * size;
  GstClLandmark landmark = { evaluate (self, readout, cell, first),
    evaluate (self, readout, cell, first + 1),
    size > 2 ? evaluate (self, readout, cell, first + 2) : NAN };

  if (self->layout.family == GST_CL_FAMILY_CENTERFACE) {
    const GstClDecoded box = gst_cl_box_head_decode (self, readout, cell);

    landmark.x = box.left + landmark.x * (box.right - box.left);
    landmark.y = box.top + landmark.y * (box.bottom - box.top);
  }
  return landmark;
}

const guint8 *
gst_cl_box_head_get_partners (const GstClBoxHead *self)
{
  /* The eyes, the nose and the corners of the mouth. */
  static const guint8 face[FACE_LANDMARKS] = { 1, 0, 2, 4, 3 };

  /* COCO's: the nose, and then pairs. */
  static const guint8 body[BODY_KEYPOINTS] = { 0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16,
    15 };

  if (self->finds_faces || self->layout.n_landmarks == 0)
    return face;
  return self->layout.n_landmarks == BODY_KEYPOINTS && is_only_for (self, "person") ? body : NULL;
}
