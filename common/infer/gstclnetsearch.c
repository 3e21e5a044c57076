/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The search with a neural detector: the crops go through the network, and the host decodes their
 * best cells and drops the ones that overlap. */
#include "gstclnetsearch.h"

#include "gstclbox.h"
#include "gstclverifier.h"

#include <math.h>

/* Faces are small, so by default they are sought at the picture's own size, up to this. */
#define FACE_SIDE 1920

/* So are plates, but they are sought at half of it. */
#define PLATE_SIDE 960

/* Sides are rounded up to this; a crop's to twice this, so that fewer sizes need plans. */
#define SIDE_STEP 32

#define MAX_CROPS 4096

/* Each size of crop is a run of its own. A GPU could search at least so many pixels in the time
 * that it takes to launch one. */
#define PIXELS_OF_A_RUN (640 * 384)

/* A box this near to where a crop was cut, in the network's pixels, may be a part of something. */
#define CUT_MARGIN 2

struct GstClNetSearch {
  GstClQueue *queue;
  GstClRunner *runner;
  const GstClModel *model;
  const GstClBoxHead *head;
  GstClNetOptions options; /* with nothing left to the family */
  gboolean suppresses_in_a_crop;
  GstClCropRules rules;
  const gchar **labels;

  gboolean has_run;
  GstClForeground foreground;
  GstClVerifier *verifier;
  gboolean mirrored; /* a thorough search does that to every other frame */

  /* The search under way. */
  const GstClSearchRequest *request;
  GArray *crops; /* GstClCrop */
  GPtrArray *landmarks; /* of each detection */
};

GstClNetSearch *
gst_cl_net_search_new (GstClQueue *queue, GstClRunner *runner)
{
  GstClNetSearch *self = g_new0 (GstClNetSearch, 1);

  self->queue = queue;
  self->runner = runner;
  self->model = gst_cl_runner_get_model (runner);
  self->head = self->model->head;
  self->labels = g_new0 (const gchar *, self->head->n_classes);
  self->crops = g_array_new (FALSE, FALSE, sizeof (GstClCrop));
  self->landmarks = g_ptr_array_new_with_free_func (g_free);
  self->verifier = gst_cl_verifier_new ();
  return self;
}

void
gst_cl_net_search_free (GstClNetSearch *self)
{
  g_array_unref (self->crops);
  g_ptr_array_unref (self->landmarks);
  gst_cl_verifier_free (self->verifier);
  gst_cl_foreground_clear (&self->foreground);
  g_free (self->labels);
  g_free (self);
}

gboolean
gst_cl_net_search_configure (GstClNetSearch *self, const GstClNetOptions *options,
    const gchar *const *labels, GError **error)
{
  const GstClModel *model = self->model;
  const GstClBoxHead *head = self->head;
  const GstClFamilyFacts *facts = gst_cl_family_get_facts (head->layout.family);
  const gint own_side = MAX (model->size.width, model->size.height);
  const gint most_side = MAX (model->largest.width, model->largest.height);

  if (options->size > most_side) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "size is %d, but %s has %dx%d built in. Lower size, or export the model larger or with "
        "dynamic shapes",
        options->size, model->path, model->size.width, model->size.height);
    return FALSE;
  }
  self->options = *options;
  self->options.threshold = options->threshold < 0 ? facts->threshold : options->threshold;
  self->options.overlap = options->overlap < 0 ? facts->overlap : options->overlap;
  self->suppresses_in_a_crop =
      options->overlap >= 0 || head->layout.family != GST_CL_FAMILY_END_TO_END;
  self->rules = options->size                     ? (GstClCropRules){ options->size, TRUE }
      : head->finds_faces && most_side > own_side ? (GstClCropRules){ FACE_SIDE, FALSE }
                                                  : (GstClCropRules){ own_side, TRUE };
  if (!options->size && head->finds_plates && own_side < MIN (most_side, PLATE_SIDE))
    self->rules = (GstClCropRules){ PLATE_SIDE, TRUE, .plate_side = own_side };
  self->rules.finds_faces = head->finds_faces;
  self->rules.may_mirror = gst_cl_box_head_get_partners (head) != NULL;
  memcpy (self->labels, labels, head->n_classes * sizeof *labels);
  return TRUE;
}

/* The scales across and down. Stretching gives the picture, or the object that is searched within,
 * the model's proportions. Every crop of it is distorted alike. */
static void
find_scales (const GstClNetSearch *self, const GstClCrop *crop, gdouble scales[2])
{
  const GstClSize own = self->model->size, largest = self->model->largest;
  const GstClSize whole = self->request->within && crop->purpose != GST_CL_CROP_SECOND_LOOK
      ? (GstClSize){ crop->box.w, crop->box.h }
      : self->request->view.upright;
  const gdouble ratio = (gdouble) MAX (whole.width, whole.height) / MAX (own.width, own.height);
  const gboolean stretches = self->options.convention.fit == GST_CL_FIT_STRETCH;
  const gdouble across = crop->scale * (stretches ? ratio * own.width / whole.width : 1);
  const gdouble down = crop->scale * (stretches ? ratio * own.height / whole.height : 1);
  const gdouble shrink =
      MIN (MIN (largest.width / (across * crop->box.w), largest.height / (down * crop->box.h)), 1);

  scales[0] = across * shrink;
  scales[1] = down * shrink;
}

/* Also gives the @size of the network's input. */
static GstClInferenceCrop
describe_crop (const GstClNetSearch *self, const GstClCrop *crop, GstClSize *size)
{
  const GstClView *view = &self->request->view;
  const GstVideoRectangle box = crop->box;
  const gboolean is_whole = gst_cl_size_equal ((GstClSize){ box.w, box.h }, view->upright);
  const gint step = is_whole || crop->purpose != GST_CL_CROP_SEARCH ? SIDE_STEP : 2 * SIDE_STEP;
  gdouble scales[2];

  find_scales (self, crop, scales);

  GstClInferenceCrop input = { NULL, *view, box,
    { MAX ((gint) lround (box.w * scales[0]), 1), MAX ((gint) lround (box.h * scales[1]), 1) } };

  if (crop->mirrored) {
    input.view = gst_cl_view_mirror (view);
    input.region.x = view->upright.width - box.x - box.w;
  }
  *size = (GstClSize){ GST_ROUND_UP_N (input.used.width, step),
    GST_ROUND_UP_N (input.used.height, step) };
  return input;
}

static gboolean
follows_motion (const GstClSearchRequest *request)
{
  return request->mask.memory && request->moving > 0;
}

static gboolean
is_thorough (const GstClNetSearch *self)
{
  const GstClSearchEffort effort = self->options.effort;

  return effort == GST_CL_SEARCH_EFFORT_AUTO ? self->request->is_redacted
                                             : effort == GST_CL_SEARCH_EFFORT_THOROUGH;
}

static void
choose_crops (GstClNetSearch *self)
{
  const GstClSearchRequest *request = self->request;

  /* The mask is read even while it says nothing, so that its kernel is not built in mid-stream. */
  if (request->mask.memory) {
    gst_cl_foreground_enqueue (&self->foreground, self->queue, &request->mask, &request->view);
    if (!gst_cl_foreground_collect (&self->foreground, self->queue))
      return;
  }

  g_autoptr (GArray) crops = gst_cl_crops_choose (
      request, follows_motion (request) ? &self->foreground : NULL, self->rules);

  if (crops->len > MAX_CROPS) {
    gst_cl_queue_fail (self->queue,
        g_error_new (GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
            "The search has too many regions: the limit is %d. Search within fewer objects",
            MAX_CROPS));
    return;
  }
  if (is_thorough (self)) {
    self->mirrored = !self->mirrored && !request->is_still;
    gst_cl_crops_augment (crops, request, self->rules, self->mirrored);
  }
  g_array_append_vals (self->crops, crops->data, crops->len);
}

void
gst_cl_net_search_enqueue (GstClNetSearch *self, const GstClSearchRequest *request)
{
  self->request = request;
  g_array_set_size (self->crops, 0);
  g_ptr_array_set_size (self->landmarks, 0);
  choose_crops (self);
  /* Likewise, a first frame with nothing to search has a corner searched, for no region. */
  if (self->crops->len == 0 && !self->has_run)
    g_array_append_vals (self->crops, &(GstClCrop){ { 0, 0, 1, 1 }, G_MAXUINT, 1 }, 1);
  self->has_run = TRUE;
}

typedef struct {
  const GstClCell *cell;
  const GstClCrop *crop;
  const GstClInferenceCrop *input;
  const gchar *label;
  gfloat confidence;
  GstClBox box; /* in the upright picture */
  gboolean cut;
  GstClBox extent; /* what the crop shows of the box, joined with other views of the object */
} Found;

/* From the network's pixels to the upright picture's. */
static GstClLandmark
to_picture (const Found *found, GstClLandmark point)
{
  const GstVideoRectangle crop = found->crop->box;
  const gfloat width = (gfloat) found->input->used.width;

  point.x = crop.x + (found->crop->mirrored ? width - point.x : point.x) * (crop.w / width);
  point.y = crop.y + point.y * (crop.h / (gfloat) found->input->used.height);
  return point;
}

/* FALSE for a box that is no box, lies in the padding, or does not count. */
static gboolean
decode (const GstClNetSearch *self, Found *found)
{
  const GstVideoRectangle crop = found->crop->box;
  const GstClSize picture = self->request->view.upright, used = found->input->used;

  if (found->crop->region == G_MAXUINT || !found->label)
    return FALSE;

  const GstClDecoded box =
      gst_cl_box_head_decode (self->head, &found->input->plan->readout, found->cell);

  if (!isfinite (box.left + box.top + box.right + box.bottom) ||
      MAX (box.left, 0) >= MIN (box.right, used.width) ||
      MAX (box.top, 0) >= MIN (box.bottom, used.height))
    return FALSE;

  const GstClLandmark a = to_picture (found, (GstClLandmark){ box.left, box.top });
  const GstClLandmark b = to_picture (found, (GstClLandmark){ box.right, box.bottom });
  const gfloat left = MIN (a.x, b.x), right = MAX (a.x, b.x);
  const gfloat across = CUT_MARGIN * (gfloat) crop.w / (gfloat) used.width;
  const gfloat down = CUT_MARGIN * (gfloat) crop.h / (gfloat) used.height;
  const gint crop_right = crop.x + crop.w, crop_bottom = crop.y + crop.h;

  found->confidence = box.confidence;
  found->box = gst_cl_box_from_edges (left, a.y, right, b.y);
  found->cut = !self->request->within &&
      ((crop.x > 0 && left < crop.x + across) || (crop.y > 0 && a.y < crop.y + down) ||
          (crop_right < picture.width && right > crop_right - across) ||
          (crop_bottom < picture.height && b.y > crop_bottom - down));
  found->extent = gst_cl_box_from_edges (
      MAX (left, crop.x), MAX (a.y, crop.y), MIN (right, crop_right), MIN (b.y, crop_bottom));
  return gst_cl_crop_accepts (
      found->crop, MAX (found->extent.width, found->extent.height), box.confidence);
}

/* Rivals stand together, the best first. */
static gint
compare_found (gconstpointer first, gconstpointer second)
{
  const Found *a = first, *b = second;
  const gint differences[] = { (gint) a->crop->region - (gint) b->crop->region,
    a->label == b->label ? 0 : strcmp (a->label, b->label), a->cut - b->cut,
    (a->cell->score < b->cell->score) - (a->cell->score > b->cell->score),
    (a->cell > b->cell) - (a->cell < b->cell) };

  for (gsize i = 0; i < G_N_ELEMENTS (differences); i++) {
    if (differences[i])
      return differences[i];
  }
  return 0;
}

/* Another crop may have seen the whole of what this one cut. */
static gboolean
is_suppressed (const GstClNetSearch *self, const Found *found, const Found *better)
{
  if (found->crop == better->crop && !self->suppresses_in_a_crop)
    return FALSE;
  return self->options.overlap < (found->cut ? gst_cl_box_share_inside (&found->box, &better->box)
                                             : gst_cl_box_iou (&found->box, &better->box));
}

/* Non-maximum suppression. In a thorough search, a box grows around the best that each other view
 * has of its object. */
static void
suppress (const GstClNetSearch *self, GArray *all)
{
  Found *boxes = (Found *) all->data;
  g_autofree guint *views = g_new0 (guint, all->len + 1); /* a bit for each that has joined */
  guint kept = 0;

  g_array_sort (all, compare_found);
  for (guint i = 0, rivals = 0; i < all->len; i++) {
    const guint view = 1U << (2 * boxes[i].crop->purpose + boxes[i].crop->mirrored);

    if (boxes[i].crop->region != boxes[rivals].crop->region ||
        boxes[i].label != boxes[rivals].label)
      rivals = kept;

    guint rival = rivals;

    while (rival < kept && !is_suppressed (self, &boxes[i], &boxes[rival]))
      rival++;
    if (rival == kept)
      boxes[kept++] = boxes[i];
    else if (!(views[rival] & view))
      boxes[rival].extent = gst_cl_box_join (&boxes[rival].extent, &boxes[i].extent);
    views[rival] |= view;
  }
  g_array_set_size (all, kept);
}

/* In a mirror, the network took each landmark for its partner. */
static void
add_landmarks (GstClNetSearch *self, const Found *found, GstClDetection *detection)
{
  const guint8 *partners = found->crop->mirrored ? gst_cl_box_head_get_partners (self->head) : NULL;

  detection->n_landmarks = self->head->layout.n_landmarks;
  detection->landmarks = g_new (GstClLandmark, detection->n_landmarks);
  g_ptr_array_add (self->landmarks, detection->landmarks);
  for (gint i = 0; i < (gint) detection->n_landmarks; i++)
    detection->landmarks[i] = to_picture (found,
        gst_cl_box_head_decode_landmark (
            self->head, &found->input->plan->readout, found->cell, partners ? partners[i] : i));
}

static void
report (GstClNetSearch *self, const Found *found, GArray *detections)
{
  const GstClBox *box = &found->extent;
  const gint left = (gint) lround (box->x - box->width / 2);
  const gint top = (gint) lround (box->y - box->height / 2);
  GstClDetection detection = { found->label,
    { left, top, (gint) lround (box->x + box->width / 2) - left,
        (gint) lround (box->y + box->height / 2) - top },
    found->confidence, found->crop->region };

  if (follows_motion (self->request) &&
      gst_cl_foreground_get_share (&self->foreground, detection.box) < self->request->moving)
    return;
  if (found->crop->purpose != GST_CL_CROP_SECOND_LOOK)
    add_landmarks (self, found, &detection);
  g_array_append_val (detections, detection);
}

/* Pads all crops to one size, if the runs that this saves cost more than the padding. */
static void
join_sizes (GstClSize *sizes, guint count)
{
  g_autoptr (GHashTable) runs = g_hash_table_new (NULL, NULL);
  GstClSize common = { 0 };
  gint64 pixels = 0;

  for (guint i = 0; i < count; i++) {
    g_hash_table_add (runs, GINT_TO_POINTER (sizes[i].width << 16 | sizes[i].height));
    common =
        (GstClSize){ MAX (common.width, sizes[i].width), MAX (common.height, sizes[i].height) };
    pixels += (gint64) sizes[i].width * sizes[i].height;
  }

  const gint64 padding = (gint64) count * common.width * common.height - pixels;

  if (padding > ((gint64) g_hash_table_size (runs) - 1) * PIXELS_OF_A_RUN)
    return;
  for (guint i = 0; i < count; i++)
    sizes[i] = common;
}

static void
search (GstClNetSearch *self, const GArray *list, gdouble threshold, GArray *detections)
{
  const GstClCrop *crops = (const GstClCrop *) list->data;
  g_autofree GstClInferenceCrop *inputs = g_new (GstClInferenceCrop, list->len + 1);
  g_autofree GstClSize *sizes = g_new (GstClSize, list->len + 1);
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (Found));

  for (guint i = 0; i < list->len; i++)
    inputs[i] = describe_crop (self, &crops[i], &sizes[i]);
  if (gst_cl_queue_is_gpu (self->queue) && !is_thorough (self))
    join_sizes (sizes, list->len);

  g_autoptr (GArray) cells = gst_cl_runner_run (self->runner, self->request->frame, inputs, sizes,
      list->len, &self->options.convention.colors,
      gst_cl_box_head_get_least_score (self->head, threshold));

  for (guint i = 0; i < cells->len; i++) {
    const GstClCell *cell = gst_cl_cell_at (cells, i);
    Found found = { cell, &crops[cell->crop], &inputs[cell->crop], self->labels[cell->best_class] };

    if (decode (self, &found))
      g_array_append_val (all, found);
  }
  suppress (self, all);
  for (guint i = 0; i < all->len; i++)
    report (self, &g_array_index (all, Found, i), detections);
}

static void
verify (GstClNetSearch *self, GArray *detections)
{
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (GstClDetection));
  g_autoptr (GArray) crops = gst_cl_verifier_choose (
      self->verifier, self->request, detections, self->rules, self->mirrored);

  search (self, crops, gst_cl_verifier_get_threshold (self->options.threshold), found);
  gst_cl_verifier_judge (self->verifier, detections, crops, found, self->options.threshold);
}

void
gst_cl_net_search_collect (GstClNetSearch *self, GArray *detections)
{
  search (self, self->crops, self->options.threshold, detections);
  if (is_thorough (self))
    verify (self, detections);
}
