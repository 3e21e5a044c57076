/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of clhog and clcascade: where and when to search, and what becomes of the hits. */
#include "gstcldetector.h"

#include "gstclsearches.h"

/* With its mirrors, each takes most of a kilobyte. */
#define MAX_OBJECTS (1 << 20)

G_DEFINE_ABSTRACT_TYPE (GstClDetector, gst_cl_detector, GST_TYPE_CL_FILTER)

static void
add_region (GstClDetector *self, GArray *parents, const GstClObject *object)
{
  const GstVideoInfo *info = &self->parent.in_info;
  const gint left = CLAMP (object->x, 0, info->width), top = CLAMP (object->y, 0, info->height);
  const GstVideoRectangle region = { left, top,
    (gint) CLAMP ((gint64) object->x + object->width, left, info->width) - left,
    (gint) CLAMP ((gint64) object->y + object->height, top, info->height) - top };

  g_array_append_val (self->request.regions, region);
  g_array_append_val (parents, object->id);
}

/* Sets the request's regions, and returns the id of the object that each is. */
static GArray *
choose_regions (GstClDetector *self, const GArray *objects)
{
  GArray *parents = g_array_new (FALSE, FALSE, sizeof (gint));

  g_array_set_size (self->request.regions, 0);
  if (!self->within)
    add_region (
        self, parents, &(GstClObject){ GST_CL_NO_ID, .width = G_MAXINT, .height = G_MAXINT });
  for (guint i = 0; self->within && i < objects->len; i++) {
    if (g_ascii_strcasecmp (g_array_index (objects, GstClObject, i).label, self->within) == 0)
      add_region (self, parents, &g_array_index (objects, GstClObject, i));
  }
  return parents;
}

/* For a frame without parents. Other plugins' detectors leave no mark, so it may be right that none
 * of ours looks for them. */
static gboolean
parents_were_skipped (GstClDetector *self, GstBuffer *buffer)
{
  g_autoptr (GArray) searches = gst_cl_buffer_get_searches (buffer);

  if (searches->len > 0 && !gst_cl_find_search (searches, self->within) &&
      !self->warned_of_parents) {
    self->warned_of_parents = TRUE;
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
        ("within is \"%s\", but the detector upstream looks for \"%s\". Unless another plugin "
         "finds those objects, nothing is searched",
            self->within, g_array_index (searches, GstClSearch, 0).label),
        (NULL));
  }
  return !gst_cl_was_searched (searches, self->within);
}

static void
choose_mask (GstClDetector *self, GstBuffer *buffer)
{
  gboolean learning;

  self->request.mask = (GstClPlane){ 0 };
  if (self->moving == 0)
    return;
  if (gst_cl_frame_open_mask (&self->request.mask, self->parent.queue, buffer, &learning)) {
    /* Using even an empty mask builds its kernels now, and not in mid-stream. */
    self->request.moving = learning ? 0 : self->moving;
  } else if (!self->warned_of_mask) {
    self->warned_of_mask = TRUE;
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
        ("moving is set, but the frames carry no foreground mask, so all of each is searched. "
         "Put clgmg upstream"),
        (NULL));
  }
}

static gboolean
is_ignored (const GstClDetector *self, GstVideoRectangle box)
{
  const gdouble x = box.x + box.w / 2.0, y = box.y + box.h / 2.0;

  for (guint i = 0; i < self->ignore.count; i += 4) {
    const gdouble *area = self->ignore.values + i;

    if (x >= area[0] && y >= area[1] && x < area[0] + area[2] && y < area[1] + area[3])
      return TRUE;
  }
  return FALSE;
}

/* By parent, from top to bottom, then from left to right. */
static gint
compare_objects (gconstpointer first, gconstpointer second)
{
  const GstClObject *a = first, *b = second;
  const gint differences[] = { a->parent - b->parent, a->y - b->y, a->x - b->x,
    a->height - b->height, a->width - b->width };

  for (gsize i = 0; i < G_N_ELEMENTS (differences); i++) {
    if (differences[i])
      return differences[i];
  }
  return (a->confidence < b->confidence) - (a->confidence > b->confidence);
}

static GArray *
detect (GstClDetector *self, const GstClFrame *frame, const gchar *label, const GArray *parents)
{
  const GstClDetectorClass *klass = GST_CL_DETECTOR_GET_CLASS (self);
  g_autoptr (GArray) hits = g_array_new (FALSE, FALSE, sizeof (GstClHit));
  GArray *found = g_array_new (FALSE, FALSE, sizeof (GstClObject));

  klass->search (self, frame, hits);
  gst_cl_group_hits (&self->grouping, hits, self->min_neighbors, klass->single_precision);
  if (hits->len > MAX_OBJECTS) {
    gst_cl_queue_fail (self->parent.queue,
        g_error_new (GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
            "The search has too many objects: the limit is %d. Raise min-neighbors", MAX_OBJECTS));
    return found;
  }

  for (guint i = 0; i < hits->len; i++) {
    const GstClHit *hit = &g_array_index (hits, GstClHit, i);
    const GstVideoRectangle box = gst_cl_sweep_box (&self->request, hit->region, hit->window);
    const GstClObject object = { GST_CL_NO_ID, g_array_index (parents, gint, hit->region), label,
      box.x, box.y, box.w, box.h, hit->confidence, .track = GST_CL_NO_ID };

    if (box.w > 0 && box.h > 0 && !is_ignored (self, box))
      g_array_append_val (found, object);
  }
  g_array_sort (found, compare_objects);
  return found;
}

static gboolean
gst_cl_detector_process (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error)
{
  GstClDetector *self = GST_CL_DETECTOR (filter);

  if (!self->model_label)
    return TRUE;

  const gchar *label = self->label ? self->label : self->model_label;
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (*buffer);
  g_autoptr (GArray) parents = choose_regions (self, objects);

  self->frames_to_skip = MIN (self->frames_to_skip, self->interval - 1);
  /* If nobody has looked for the parents, the search is put off, not found empty. */
  if (self->frames_to_skip > 0 || (parents->len == 0 && parents_were_skipped (self, *buffer))) {
    self->frames_to_skip -= self->frames_to_skip > 0;
    gst_cl_buffer_mark_search (*buffer, label, FALSE, self->searches);
    return TRUE;
  }
  self->frames_to_skip = self->interval - 1;
  choose_mask (self, *buffer);

  g_autoptr (GArray) found = detect (self, frame, label, parents);

  g_array_append_vals (objects, found->data, found->len);
  gst_cl_buffer_set_objects (*buffer, (GstClObject *) objects->data, objects->len);
  gst_cl_buffer_mark_search (*buffer, label, TRUE, ++self->searches);
  return TRUE;
}

static gboolean
gst_cl_detector_configure (GstClFilter *filter, GError **error)
{
  const GstClSweepRequest *request = &GST_CL_DETECTOR (filter)->request;

  if (request->max_height && request->max_height < request->min_height) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "max-height (%u) is below min-height (%u)", request->max_height, request->min_height);
    return FALSE;
  }
  return gst_cl_check_rectangles ("ignore", &GST_CL_DETECTOR (filter)->ignore, error);
}

static void
gst_cl_detector_flush (GstClFilter *filter)
{
  GST_CL_DETECTOR (filter)->frames_to_skip = 0;
  GST_CL_DETECTOR (filter)->warned_of_mask = FALSE;
  GST_CL_DETECTOR (filter)->warned_of_parents = FALSE;
}

static void
gst_cl_detector_finalize (GObject *object)
{
  g_array_unref (GST_CL_DETECTOR (object)->request.regions);
  gst_cl_grouping_clear (&GST_CL_DETECTOR (object)->grouping);

  G_OBJECT_CLASS (gst_cl_detector_parent_class)->finalize (object);
}

void
gst_cl_detector_class_set_defaults (gpointer detector_class, const gchar *model,
    const gchar *model_blurb, gdouble scale_factor, guint min_neighbors)
{
  gst_cl_settings_install (detector_class, G_STRUCT_OFFSET (GstClDetector, model),
      g_param_spec_string ("model", "Model", model_blurb, model, GST_CL_SETTING));
  gst_cl_settings_install (detector_class, G_STRUCT_OFFSET (GstClDetector, request.scale_factor),
      g_param_spec_double ("scale-factor", "Scale factor",
          "The ratio between one size of window and the next; 1: only one size", 1, 16,
          scale_factor, GST_CL_SETTING));
  gst_cl_settings_install (detector_class, G_STRUCT_OFFSET (GstClDetector, min_neighbors),
      g_param_spec_uint ("min-neighbors", "Minimum neighbors",
          "An object needs more hits than this; 0: report the raw hits", 0, G_MAXINT, min_neighbors,
          GST_CL_SETTING));
}

static void
gst_cl_detector_class_init (GstClDetectorClass *klass)
{
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = gst_cl_detector_finalize;
  filter_class->configure = gst_cl_detector_configure;
  filter_class->process = gst_cl_detector_process;
  filter_class->flush = gst_cl_detector_flush;

  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClDetector, label),
      g_param_spec_string ("label", "Label",
          "What to call the objects. Empty: person or face for those stock models, else the "
          "model file's name",
          NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClDetector, request.min_height),
      g_param_spec_uint ("min-height", "Minimum height",
          "The height of the smallest box to search for, in pixels; 0: the model's own. Less than "
          "that enlarges the picture",
          0, GST_CL_MAX_SIDE, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClDetector, request.max_height),
      g_param_spec_uint ("max-height", "Maximum height",
          "The height of the largest box to search for, in pixels; 0: no limit", 0, G_MAXINT, 0,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClDetector, interval),
      g_param_spec_uint ("interval", "Interval",
          "Search one frame in this many, and mark the others as skipped", 1, G_MAXINT, 1,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClDetector, moving),
      g_param_spec_double ("moving", "Moving",
          "Skip boxes with less than this share of foreground in the mask of an upstream clgmg; "
          "0: search everywhere",
          0, 1, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClDetector, within),
      g_param_spec_string ("within", "Within",
          "Search only inside upstream objects with this label, which become the parents", NULL,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClDetector, ignore),
      gst_cl_param_spec_numbers ("ignore", "Ignore",
          "Rectangles as <x,y,width,height,...> in pixels: objects centred in one are dropped", 4));

  gst_type_mark_as_plugin_api (GST_TYPE_CL_DETECTOR, 0);
}

static void
gst_cl_detector_init (GstClDetector *self)
{
  self->request.regions = g_array_new (FALSE, FALSE, sizeof (GstVideoRectangle));
}
