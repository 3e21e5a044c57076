/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A second look at doubtful detections. */
#include "gstclverifier.h"

#include "gstclboxgrid.h"

static const struct {
  gdouble strong; /* a confidence at which nearly all small detections are true */
  gdouble large; /* pixels for the network: few weak detections of this side are true */
  gdouble same_object; /* intersection over union */
  gdouble context; /* the side of a crop, in sides of its object */
  gint face_crop, other_crop; /* the side of a crop for the network, in pixels */
  gint recognisable; /* pixels: an object of this side also gets a look that is twice as close */
  gdouble trace; /* a share of the threshold: a large object that does not reach it is not there */
  guint least_crops; /* more are searched while they cost under half as much as the picture did */
} params = { .strong = 0.75,
  .large = 128,
  .same_object = 0.3,
  .context = 2,
  .face_crop = 96,
  .other_crop = 192,
  .recognisable = 32,
  .trace = 0.75,
  .least_crops = 16 };

struct GstClVerifier {
  gdouble scale; /* of the picture, for the network */
  GArray *passed; /* GstClBox: those of the last search */
  GArray *passed_labels;
  GArray *passes; /* gboolean, for each detection of this search */
};

GstClVerifier *
gst_cl_verifier_new (void)
{
  GstClVerifier *self = g_new0 (GstClVerifier, 1);

  self->passed = g_array_new (FALSE, FALSE, sizeof (GstClBox));
  self->passed_labels = g_array_new (FALSE, FALSE, sizeof (const gchar *));
  self->passes = g_array_new (FALSE, FALSE, sizeof (gboolean));
  return self;
}

void
gst_cl_verifier_free (GstClVerifier *self)
{
  g_array_unref (self->passed);
  g_array_unref (self->passed_labels);
  g_array_unref (self->passes);
  g_free (self);
}

static GstClBox
box_of (const GstClDetection *detection)
{
  const GstVideoRectangle box = detection->box;

  return gst_cl_box_from_edges (box.x, box.y, box.x + box.w, box.y + box.h);
}

static gboolean
is_large (const GstClVerifier *self, const GstClDetection *detection)
{
  const GstClBox box = box_of (detection);

  return gst_cl_box_size (&box) * self->scale > params.large;
}

static gboolean
has_passed (const GstClVerifier *self, GstClBoxGrid *grid, const GstClDetection *detection)
{
  const GstClBox box = box_of (detection);
  guint count;
  const guint *near = gst_cl_box_grid_find (grid, &box, &count);

  for (guint i = 0; i < count; i++) {
    if (g_array_index (self->passed_labels, const gchar *, near[i]) == detection->label &&
        gst_cl_box_iou (&box, &g_array_index (self->passed, GstClBox, near[i])) >
            params.same_object)
      return TRUE;
  }
  return FALSE;
}

static gint
largest_first (gconstpointer first, gconstpointer second)
{
  const GstClCrop *a = first, *b = second;

  return b->box.w * b->box.h - a->box.w * a->box.h;
}

GArray *
gst_cl_verifier_choose (GstClVerifier *self, const GstClSearchRequest *request,
    const GArray *detections, GstClCropRules rules, gboolean mirrored)
{
  const GstClSize picture = request->view.upright;
  const gint side = rules.finds_faces ? params.face_crop : params.other_crop;
  const gdouble scale = (self->scale = gst_cl_crops_get_whole_scale (picture, rules)) / side;
  guint most = params.least_crops + (guint) (scale * scale * picture.width * picture.height / 2);
  g_autoptr (GstClBoxGrid) grid = gst_cl_box_grid_new (
      (GstClBox *) self->passed->data, request->is_still ? 0 : self->passed->len, picture);
  GArray *crops = g_array_new (FALSE, FALSE, sizeof (GstClCrop));

  g_array_set_size (self->passes, detections->len);
  for (guint i = 0; i < detections->len; i++) {
    const GstClDetection *detection = &g_array_index (detections, GstClDetection, i);
    const GstClBox box = box_of (detection);
    const gdouble reach = params.context * MAX (MAX (box.width, box.height), 1) / 2;
    const gint left = (gint) MAX (box.x - reach, 0), top = (gint) MAX (box.y - reach, 0);
    GstClCrop crop = { { left, top, (gint) MIN (ceil (box.x + reach), picture.width) - left,
                           (gint) MIN (ceil (box.y + reach), picture.height) - top },
      i, side / (2 * reach + 2), !mirrored, GST_CL_CROP_SECOND_LOOK };
    const gboolean passes =
        (detection->confidence >= params.strong && !is_large (self, detection)) ||
        has_passed (self, grid, detection);

    g_array_index (self->passes, gboolean, i) = passes;
    if (passes || crop.box.w <= 0 || crop.box.h <= 0)
      continue;
    g_array_append_val (crops, crop);
    crop.scale *= 2;
    if (MAX (box.width, box.height) >= params.recognisable)
      g_array_append_val (crops, crop);
  }
  /* Those that are left out stay as they are, and may have their turn in the next frame. */
  g_array_sort (crops, largest_first);
  while (most < crops->len &&
      g_array_index (crops, GstClCrop, most).region ==
          g_array_index (crops, GstClCrop, most - 1).region)
    most++;
  return g_array_set_size (crops, MIN (crops->len, most));
}

gdouble
gst_cl_verifier_get_threshold (gdouble threshold)
{
  return params.trace * threshold;
}

void
gst_cl_verifier_judge (
    GstClVerifier *self, GArray *list, const GArray *crops, const GArray *found, gdouble threshold)
{
  GstClDetection *detections = (GstClDetection *) list->data;
  g_autofree gfloat *again = g_new0 (gfloat, list->len + 1); /* the best confidence of each */
  guint kept = 0;

  for (guint i = 0; i < found->len; i++) {
    const GstClDetection *second = &g_array_index (found, GstClDetection, i);
    const GstClBox first_box = box_of (&detections[second->region]), second_box = box_of (second);

    if (gst_cl_box_iou (&first_box, &second_box) > params.same_object)
      again[second->region] = MAX (again[second->region], second->confidence);
  }
  for (guint i = 0; i < crops->len; i++) {
    const guint index = g_array_index (crops, GstClCrop, i).region;

    detections[index].unverified = again[index] < threshold;
    g_array_index (self->passes, gboolean, index) = !detections[index].unverified;
  }

  g_array_set_size (self->passed, 0);
  g_array_set_size (self->passed_labels, 0);
  for (guint i = 0; i < list->len; i++) {
    const GstClDetection *detection = &detections[i];
    const GstClBox box = box_of (detection);

    if (g_array_index (self->passes, gboolean, i)) {
      g_array_append_val (self->passed, box);
      g_array_append_val (self->passed_labels, detection->label);
    }
    if (!detection->unverified || again[i] > 0 || detection->confidence >= params.strong ||
        !is_large (self, detection))
      detections[kept++] = *detection;
  }
  g_array_set_size (list, kept);
}
