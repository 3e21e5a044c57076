/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of everything that yields labelled boxes. */
#include "gstcldetector.h"

#include "gstclobjectprivate.h"
#include "gstclredaction.h"
#include "gstclsearches.h"
#include "gstclsearchrecord.h"

#include <math.h>

G_DEFINE_ABSTRACT_TYPE (GstClDetector, gst_cl_detector, GST_TYPE_CL_FILTER)

static void
add_region (GstClSearchRequest *request, GArray *parents, const GstClObject *object)
{
  GstClArea area;

  gst_cl_area_clip (&area, request->view.frame, object->x, object->y, MAX (object->width, 0),
      MAX (object->height, 0));

  const GstVideoRectangle region = gst_cl_view_move_box (&request->view.to_upright,
      (GstVideoRectangle){ area.left, area.top, area.right - area.left, area.bottom - area.top });

  g_array_append_val (request->regions, region);
  g_array_append_val (parents, object->id);
}

/* Adds the request's regions, and returns the id of the object that each is. */
static GArray *
choose_regions (GstClDetector *self, GstClSearchRequest *request, const GArray *objects)
{
  GArray *parents = g_array_new (FALSE, FALSE, sizeof (gint));

  if (!request->within)
    add_region (
        request, parents, &(GstClObject){ GST_CL_NO_ID, .width = G_MAXINT, .height = G_MAXINT });
  for (guint i = 0; request->within && i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (gst_cl_labels_contain (self->within, object->label) ||
        gst_cl_labels_contain (self->within, gst_cl_object_get_detected_label (object)))
      add_region (request, parents, object);
  }
  return parents;
}

/* Returns whether a detector of the parents has skipped the frame. Other plugins' detectors leave
 * no record, and are taken to search every frame. */
static gboolean
note_parent_searches (GstClDetector *self, GstBuffer *buffer)
{
  g_autoptr (GArray) searches = gst_cl_buffer_get_searches (buffer);
  gboolean skipped = FALSE;

  for (guint i = 0; i < searches->len; i++) {
    const GstClSearch *search = &g_array_index (searches, GstClSearch, i);
    gpointer serial = GUINT_TO_POINTER (search->serial);

    if (!gst_cl_labels_contain (self->within, search->label))
      continue;
    if (search->searched)
      g_hash_table_insert (self->parent_serials, (gpointer) search->label, serial);
    skipped |= !search->searched;
    /* That detector is blind, or its last search was lost, so the parents could be anywhere. Then
     * our own last search is not valid either, which a new serial tells clredact. */
    self->searches += g_hash_table_lookup (self->parent_serials, search->label) != serial;
  }
  return skipped;
}

static void
choose_mask (
    GstClDetector *self, GstClSearchRequest *request, GstBuffer *buffer, const GArray *still)
{
  gboolean learning;

  if (self->moving == 0)
    return;
  if (gst_cl_frame_open_mask (&request->mask, self->parent.queue, buffer, &learning)) {
    /* Keeping even an empty mask spares a new plan when learning ends. */
    request->moving = learning ? 0 : self->moving;
    gst_cl_mask_areas_add (&self->mask_areas, self->parent.queue, &request->mask, still);
  } else if (!self->warned_of_mask) {
    self->warned_of_mask = TRUE;
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
        ("moving is set, but the frames carry no foreground mask, so all of each is searched. "
         "Put clmotion or clgmg upstream"),
        (NULL));
  }
}

/* Takes @detections from the upright picture to the frame, and drops those that are ignored. */
static void
move_to_frame (GstClDetector *self, const GstClView *view, GArray *detections)
{
  guint kept = 0;

  for (guint i = 0; i < detections->len; i++) {
    GstClDetection found = g_array_index (detections, GstClDetection, i);
    const GstVideoRectangle box = gst_cl_view_move_box (&view->to_frame, found.box);

    if (box.w <= 0 || box.h <= 0 ||
        gst_cl_areas_contain (&self->parent.ignored, box.x + box.w / 2.0, box.y + box.h / 2.0))
      continue;
    found.box = box;
    for (guint j = 0; j < found.n_landmarks; j++) {
      GstClLandmark *landmark = &found.landmarks[j];
      const GstClPosition moved =
          gst_cl_matrix_apply (view->to_frame, (GstClPosition){ landmark->x, landmark->y });

      landmark->x = (gfloat) moved.x;
      landmark->y = (gfloat) moved.y;
    }
    g_array_index (detections, GstClDetection, kept++) = found;
  }
  g_array_set_size (detections, kept);
}

/* By parent, from top to bottom, then from left to right. */
static gint
compare_detections (gconstpointer first, gconstpointer second, gpointer parents)
{
  const GstClDetection *a = first, *b = second;
  const gint *ids = parents;
  const gint differences[] = { ids[a->region] - ids[b->region], a->box.y - b->box.y,
    a->box.x - b->box.x, a->box.h - b->box.h, a->box.w - b->box.w,
    (a->confidence < b->confidence) - (a->confidence > b->confidence) };

  for (gsize i = 0; i < G_N_ELEMENTS (differences); i++) {
    if (differences[i])
      return differences[i];
  }
  return strcmp (a->label, b->label);
}

static void
attach_landmarks (GstBuffer *buffer, gint id, const GstClDetection *found)
{
  const guint count = found->n_landmarks;
  g_autofree gfloat *numbers = g_new (gfloat, 3 * count);

  for (guint i = 0; i < count; i++) {
    numbers[2 * i] = found->landmarks[i].x;
    numbers[2 * i + 1] = found->landmarks[i].y;
    numbers[2 * count + i] = found->landmarks[i].confidence;
  }
  gst_cl_buffer_set_landmarks (buffer, id, numbers, count);
  if (!isnan (found->landmarks->confidence))
    gst_cl_buffer_set_landmark_confidences (buffer, id, numbers + 2 * count, count);
}

static void
attach (GstBuffer *buffer, GArray *objects, GArray *detections, const GArray *parents)
{
  const gint first_id = gst_cl_objects_next_id (objects);

  g_array_sort_with_data (detections, compare_detections, parents->data);
  for (guint i = 0; i < detections->len; i++) {
    const GstClDetection *found = &g_array_index (detections, GstClDetection, i);
    const GstClObject object = { GST_CL_NO_ID, g_array_index (parents, gint, found->region),
      found->label, found->box.x, found->box.y, found->box.w, found->box.h, found->confidence,
      .track = GST_CL_NO_ID, .unverified = found->unverified };

    g_array_append_val (objects, object);
  }
  gst_cl_buffer_set_objects (buffer, (GstClObject *) objects->data, objects->len);
  for (guint i = 0; i < detections->len; i++) {
    const GstClDetection *found = &g_array_index (detections, GstClDetection, i);

    if (found->n_landmarks > 0)
      attach_landmarks (buffer, first_id + (gint) i, found);
  }
}

static gboolean
searches_within_motion (const GstClDetector *self, GstBuffer *buffer)
{
  guint count;
  const GstClSearchRecord *records = gst_cl_buffer_get_search_records (buffer, &count);

  for (guint i = 0; i < count; i++) {
    if (records[i].kind == GST_CL_OBJECT_KIND_MOTION &&
        gst_cl_labels_contain (self->within, records[i].label))
      return TRUE;
  }
  return FALSE;
}

/* For a search within motion: adds the tracked objects that stand still, with no parent. */
static void
add_still_regions (GstClSearchRequest *request, GArray *parents, const GArray *still)
{
  const GstClSize size = request->view.frame;

  for (guint i = 0; i < still->len; i++) {
    const GstClBox *box = &g_array_index (still, GstClBox, i);
    GstClArea area;

    if (gst_cl_area_clip (&area, size, (box->x - box->width / 2) * size.width,
            (box->y - box->height / 2) * size.height, box->width * size.width,
            box->height * size.height))
      add_region (request, parents,
          &(GstClObject){ GST_CL_NO_ID, .x = area.left, .y = area.top,
              .width = area.right - area.left, .height = area.bottom - area.top });
  }
}

static void
add_records (GstClDetector *self, GstBuffer *buffer, const GstClSearchRequest *request,
    gboolean searched, gboolean within_motion)
{
  self->searches += searched;

  GstClSearchRecord record = { self, .within = request->within ? self->within_text : NULL,
    .searched = searched, .partial = request->moving > 0 || within_motion, .serial = self->searches,
    .history.size = request->view.frame };

  for (const gchar *const *label = self->labels; *label; label++) {
    record.label = g_intern_string (*label);
    gst_cl_buffer_add_search_record (buffer, &record);
  }
}

static void
talk_to_downstream (GstClDetector *self)
{
  GstBaseTransform *transform = GST_BASE_TRANSFORM (self);

  gst_cl_detector_list_join (self, self->labels_text);
  if (g_atomic_int_compare_and_exchange (&self->knows_downstream, FALSE, TRUE))
    self->is_redacted = gst_cl_redaction_ask (transform->srcpad, self->labels_text);
}

static gboolean
is_still (GstClDetector *self, const GstBuffer *buffer)
{
  const gboolean still = !self->has_last_frame ||
      gst_cl_are_stills (self->last_pts, GST_BUFFER_PTS (buffer), &self->parent.in_info);

  self->has_last_frame = TRUE;
  self->last_pts = GST_BUFFER_PTS (buffer);
  return still;
}

static gboolean
gst_cl_detector_process (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error)
{
  GstClDetector *self = GST_CL_DETECTOR (filter);
  const GstClDetectorClass *klass = GST_CL_DETECTOR_GET_CLASS (self);

  talk_to_downstream (self);
  if (!self->labels[0])
    return TRUE;

  g_autoptr (GArray) regions = g_array_new (FALSE, FALSE, sizeof (GstVideoRectangle));
  const gboolean names_motion = searches_within_motion (self, *buffer);
  const gboolean within_motion = names_motion && !self->is_redacted;
  GstClSearchRequest request = { frame, gst_cl_filter_get_view (filter), regions,
    names_motion ? within_motion : self->within[0] != NULL, .is_redacted = self->is_redacted,
    .is_still = is_still (self, *buffer) };
  g_autoptr (GArray) objects = gst_cl_buffer_peek_objects (*buffer);
  g_autoptr (GArray) parents = choose_regions (self, &request, objects);
  const gboolean parents_were_skipped = request.within && note_parent_searches (self, *buffer);

  self->frames_to_skip = MIN (self->frames_to_skip, self->interval - 1);
  /* If nobody has looked for the parents, the search is put off, not found empty. */
  if (self->frames_to_skip > 0 || (parents->len == 0 && parents_were_skipped)) {
    self->frames_to_skip -= self->frames_to_skip > 0;
    add_records (self, *buffer, &request, FALSE, within_motion);
    return TRUE;
  }
  self->frames_to_skip = self->interval - 1;

  g_autoptr (GArray) still = gst_cl_still_objects_dup_boxes (self->still_objects);

  if (!self->is_redacted)
    choose_mask (self, &request, *buffer, still);
  if (within_motion)
    add_still_regions (&request, parents, still);

  g_autoptr (GArray) detections = g_array_new (FALSE, FALSE, sizeof (GstClDetection));

  klass->enqueue (self, &request);
  klass->collect (self, detections);
  move_to_frame (self, &request.view, detections);
  attach (*buffer, objects, detections, parents);
  add_records (self, *buffer, &request, TRUE, within_motion);
  return TRUE;
}

/* For any thread. What we search within is redacted if our own objects are. */
static gboolean
redacts_parents (GstClDetector *self, GstQuery *query)
{
  g_auto (GStrv) within = gst_cl_settings_dup_labels (self, "within");

  if (!within[0] || !gst_cl_redaction_query_selects (query, (const gchar *const *) within))
    return FALSE;

  GST_OBJECT_LOCK (self);
  g_autofree gchar *labels = g_strdup (self->labels_text);
  GST_OBJECT_UNLOCK (self);

  return labels && gst_cl_redaction_ask (GST_BASE_TRANSFORM_SRC_PAD (self), labels);
}

static gboolean
gst_cl_detector_query (GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  return (GST_QUERY_TYPE (query) == GST_QUERY_CUSTOM &&
             redacts_parents (GST_CL_DETECTOR (transform), query)) ||
      GST_BASE_TRANSFORM_CLASS (gst_cl_detector_parent_class)->query (transform, direction, query);
}

static gboolean
gst_cl_detector_src_event (GstBaseTransform *transform, GstEvent *event)
{
  if (gst_cl_still_objects_receive (GST_CL_DETECTOR (transform)->still_objects, transform, event)) {
    gst_event_unref (event);
    return TRUE;
  }
  if (gst_cl_redaction_event_changes_answer (event))
    g_atomic_int_set (&GST_CL_DETECTOR (transform)->knows_downstream, FALSE);
  return GST_BASE_TRANSFORM_CLASS (gst_cl_detector_parent_class)->src_event (transform, event);
}

static gboolean
gst_cl_detector_configure (GstClFilter *filter, GError **error)
{
  GstClDetector *self = GST_CL_DETECTOR (filter);
  g_autofree gchar *within = gst_cl_labels_to_string (self->within);

  self->within_text = g_intern_string (within);
  g_atomic_int_set (&self->knows_downstream, FALSE);
  if (gst_cl_settings_changed (self, &self->within) && self->has_last_frame)
    gst_pad_push_event (GST_BASE_TRANSFORM_SINK_PAD (self), gst_cl_redaction_event_new_changed ());

  GST_OBJECT_LOCK (self);
  g_free (self->labels_text);
  self->labels_text = gst_cl_labels_to_string (self->labels);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static void
gst_cl_detector_jump (GstClFilter *filter)
{
  GST_CL_DETECTOR (filter)->frames_to_skip = 0;
  GST_CL_DETECTOR (filter)->has_last_frame = FALSE;
}

static void
gst_cl_detector_flush (GstClFilter *filter)
{
  gst_cl_detector_jump (filter);
  gst_cl_still_objects_forget (GST_CL_DETECTOR (filter)->still_objects);
  GST_CL_DETECTOR (filter)->warned_of_mask = FALSE;
}

static gboolean
gst_cl_detector_stop (GstBaseTransform *transform)
{
  gst_cl_mask_areas_clear (&GST_CL_DETECTOR (transform)->mask_areas);
  return GST_BASE_TRANSFORM_CLASS (gst_cl_detector_parent_class)->stop (transform);
}

static void
gst_cl_detector_finalize (GObject *object)
{
  gst_cl_still_objects_free (GST_CL_DETECTOR (object)->still_objects);
  g_free (GST_CL_DETECTOR (object)->labels_text);
  g_hash_table_unref (GST_CL_DETECTOR (object)->parent_serials);

  G_OBJECT_CLASS (gst_cl_detector_parent_class)->finalize (object);
}

static void
gst_cl_detector_class_init (GstClDetectorClass *klass)
{
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = gst_cl_detector_finalize;
  GST_BASE_TRANSFORM_CLASS (klass)->query = gst_cl_detector_query;
  GST_BASE_TRANSFORM_CLASS (klass)->src_event = gst_cl_detector_src_event;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cl_detector_stop;
  filter_class->configure = gst_cl_detector_configure;
  filter_class->process = gst_cl_detector_process;
  filter_class->flush = gst_cl_detector_flush;
  filter_class->jump = gst_cl_detector_jump;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClDetector, interval),
      g_param_spec_uint ("interval", "Interval",
          "Search one frame in this many, and mark the others as skipped", 1, G_MAXINT, 1,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClDetector, moving),
      g_param_spec_double ("moving", "Moving",
          "Skip boxes with less than this share of foreground in the mask of an upstream "
          "clmotion or clgmg; 0: search everywhere",
          0, 1, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClDetector, within),
      gst_cl_param_spec_labels ("within", "Within",
          "Search only inside these upstream objects, such as car,bus, which become the parents"));
  gst_cl_filter_class_install_orientation (klass);
  gst_cl_filter_class_install_ignore (
      klass, "Rectangles as <x,y,width,height,...> in pixels: objects centred in one are dropped");

  gst_type_mark_as_plugin_api (GST_TYPE_CL_DETECTOR, 0);
}

static void
gst_cl_detector_init (GstClDetector *self)
{
  self->parent.label_check.field = &self->within;
  self->still_objects = gst_cl_still_objects_new ();
  self->parent_serials = g_hash_table_new (NULL, NULL);
}
