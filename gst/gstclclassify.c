/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clclassify
 * @title: clclassify
 *
 * Runs a neural network on each object, and attaches its answer as an attribute: a class, a line
 * of text or a vector. Behind a tracker, the readings of a track vote on its answer.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 filesrc location=gate.mp4 ! decodebin ! videoconvert ! cldetect model=plates \
 *     ! cllktrack follow=plate max-points=0 ! clclassify model=text.onnx characters=A-Z0-9 \
 *     ! cloverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "gstclclassifier.h"
#include "gstclelements.h"
#include "gstclfilter.h"
#include "gstclinput.h"
#include "gstcllabels.h"
#include "gstclnetsettings.h"
#include "gstclsearchrecord.h"
#include "gstcltrackvotes.h"

#include <math.h>

GST_DEBUG_CATEGORY_STATIC (gst_cl_classify_debug);
#define GST_CAT_DEFAULT gst_cl_classify_debug

/* Of the object that stands for the whole picture. */
#define FRAME_LABEL "frame"

G_DECLARE_FINAL_TYPE (GstClClassify, gst_cl_classify, GST_CL, CLASSIFY, GstClFilter)

struct _GstClClassify {
  GstClFilter parent;

  const gchar *model_name;
  const gchar *const *labels;
  GstClAnswerKind kind;
  GstClNetSettings settings;
  GstClClassifierOptions options;

  gint choice; /* that the runner was made with */
  GstClRunner *runner;
  GstClClassifier *classifier;
  GstClTrackVotes *votes; /* NULL before the first frame with these settings */
  GstClockTime last_pts;
  gboolean is_warm; /* the model has run since the settings or caps changed */
  gboolean has_detector; /* upstream, as some frame has shown */
};

G_DEFINE_TYPE (GstClClassify, gst_cl_classify, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (clclassify, "clclassify", GST_RANK_NONE, gst_cl_classify_get_type ())

static void
gst_cl_classify_flush (GstClFilter *filter)
{
  g_clear_pointer (&GST_CL_CLASSIFY (filter)->votes, gst_cl_track_votes_free);
}

static void
gst_cl_classify_stop (GstClFilter *filter)
{
  GstClClassify *self = GST_CL_CLASSIFY (filter);

  gst_cl_classify_flush (filter);
  g_clear_pointer (&self->classifier, gst_cl_classifier_free);
  g_clear_pointer (&self->runner, gst_cl_runner_free);
  self->has_detector = FALSE;
}

static gboolean
load_model (GstClClassify *self, GError **error)
{
  const gint choice = (gint) self->kind | (self->options.names ? GST_CL_ANSWER_IS_NAMED : 0);

  if (self->runner && choice == self->choice &&
      !gst_cl_settings_changed (self, &self->model_name) &&
      !gst_cl_settings_changed (self, &self->settings.precision))
    return TRUE;
  g_clear_pointer (&self->runner, gst_cl_runner_free);
  if (!self->model_name)
    return GST_CL_BAD_SETTINGS (
        error, "Set model to an ONNX file that gives a class, a line of text or a vector");
  self->choice = choice;
  self->runner = gst_cl_runner_new (self->parent.queue,
      &(GstClModelRecipe){
          self->model_name, &gst_cl_answer_head_type, choice, self->settings.precision },
      error);
  return self->runner != NULL;
}

/* Readings from before a change would outvote those after it. */
static gboolean
gst_cl_classify_configure (GstClFilter *filter, GError **error)
{
  GstClClassify *self = GST_CL_CLASSIFY (filter);

  gst_cl_classify_flush (filter);
  g_clear_pointer (&self->classifier, gst_cl_classifier_free);
  if (!load_model (self, error))
    return FALSE;

  const GstClModel *model = gst_cl_runner_get_model (self->runner);
  const GstClAnswerHead *head = model->head;
  GstClConvention convention = head->convention;
  g_autofree gchar *kind = g_enum_to_string (g_type_from_name ("GstClClassifyKind"), head->kind);

  GST_INFO_OBJECT (self, "%s: %s, of %d, from %dx%d", model->path, kind, head->length,
      model->size.width, model->size.height);
  return gst_cl_net_settings_apply (&self->settings, model, &convention, error) &&
      (self->classifier = gst_cl_classifier_new (self->runner, &convention, &self->options, error));
}

static gboolean
gst_cl_classify_prepare (GstClFilter *filter, GError **error)
{
  GST_CL_CLASSIFY (filter)->is_warm = FALSE;
  return TRUE;
}

/* Kernels are compiled at their first launch, which must not wait for the first object. */
static void
warm_up (GstClClassify *self, const GstClFrame *frame, const GstClView *view)
{
  g_autoptr (GstClAttribute) unused = NULL;

  gst_cl_classifier_run (
      self->classifier, frame, view, &(GstVideoRectangle){ 0, 0, 1, 1 }, 1, &unused);
}

/* It gets no search record, which clredact would take for a detector's. */
static void
add_whole_frame (GstClClassify *self, GstBuffer *buffer, GArray *objects, GstClSize size)
{
  guint n_records;

  gst_cl_buffer_get_search_records (buffer, &n_records);
  self->has_detector |= n_records > 0 || objects->len > 0;
  if (!self->has_detector && gst_cl_labels_select (self->labels, GST_CL_ANY_LABEL))
    g_array_append_vals (objects,
        &(GstClObject){ 0, GST_CL_NO_ID, g_intern_static_string (FRAME_LABEL), 0, 0, size.width,
            size.height, NAN, .track = GST_CL_NO_ID },
        1);
}

/* The @objects to look at. @regions gets the box of each in the upright picture. */
static GArray *
list_sightings (GstClClassify *self, GstBuffer *buffer, const GArray *objects,
    const GstClView *view, GArray *regions)
{
  GArray *sightings = g_array_new (FALSE, FALSE, sizeof (GstClSighting));
  GstClArea area;

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    if ((!gst_cl_labels_select (self->labels, object->label) &&
            !gst_cl_labels_select (self->labels, gst_cl_object_get_detected_label (object))) ||
        !gst_cl_area_clip (&area, view->frame, object->x, object->y, MAX (object->width, 0),
            MAX (object->height, 0)))
      continue;

    GstVideoRectangle region = gst_cl_view_move_box (&view->to_upright,
        (GstVideoRectangle){ area.left, area.top, area.right - area.left, area.bottom - area.top });
    const GstClSighting sighting = { object, gst_cl_buffer_get_tracklet (buffer, object->id),
      MIN (area.left, area.top) == 0 || area.right == view->frame.width ||
          area.bottom == view->frame.height };

    region.w = MAX (region.w, 1);
    region.h = MAX (region.h, 1);
    g_array_append_val (regions, region);
    g_array_append_val (sightings, sighting);
  }
  return sightings;
}

static void
advance_votes (GstClClassify *self, GstBuffer *buffer, GArray *sightings)
{
  const GstVideoInfo *info = &self->parent.in_info;

  if (!self->votes)
    self->votes = gst_cl_track_votes_new ();
  gst_cl_track_votes_advance (self->votes,
      gst_cl_seconds_between (self->last_pts, GST_BUFFER_PTS (buffer), info->fps_n, info->fps_d),
      (GstClSighting *) sightings->data, sightings->len, gst_cl_buffer_get_hidden_tracks (buffer));
  self->last_pts = GST_BUFFER_PTS (buffer);
}

/* Runs the model on those @sightings that want it, and attaches the answers of all. */
static void
answer (GstClClassify *self, GstBuffer *buffer, const GstClFrame *frame, const GstClView *view,
    const GArray *sightings, GstVideoRectangle *regions)
{
  const GstClSighting *all = (GstClSighting *) sightings->data;
  g_autofree GstClAttribute **readings = g_new (GstClAttribute *, sightings->len);
  g_autofree gboolean *is_read = g_new (gboolean, sightings->len);
  guint count = 0;

  for (guint i = 0; i < sightings->len; i++) {
    if ((is_read[i] = !all[i].vote || gst_cl_sighting_wants_reading (&all[i])))
      regions[count++] = regions[i];
  }
  GST_LOG_OBJECT (self, "reading %u of %u objects", count, sightings->len);
  gst_cl_classifier_run (self->classifier, frame, view, regions, count, readings);

  for (guint i = 0, next = 0; i < sightings->len; i++) {
    g_autoptr (GstClAttribute) reading = is_read[i] ? readings[next++] : NULL;

    if (all[i].vote && is_read[i])
      gst_cl_sighting_add_reading (&all[i], reading);

    GstClAttribute *attribute = all[i].vote ? gst_cl_vote_get_answer (all[i].vote) : reading;

    if (attribute)
      gst_cl_buffer_put_attribute (buffer, all[i].object->id, attribute);
  }
}

static gboolean
gst_cl_classify_process (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error)
{
  GstClClassify *self = GST_CL_CLASSIFY (filter);
  const GstClAnswerHead *head = gst_cl_runner_get_model (self->runner)->head;
  const GstClView view = gst_cl_filter_get_view (filter);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (*buffer);
  g_autoptr (GArray) regions = g_array_new (FALSE, FALSE, sizeof (GstVideoRectangle));

  add_whole_frame (self, *buffer, objects, view.frame);

  g_autoptr (GArray) sightings = list_sightings (self, *buffer, objects, &view, regions);

  advance_votes (self, *buffer, sightings);
  if (sightings->len == 0 && !self->is_warm)
    warm_up (self, frame, &view);
  self->is_warm = TRUE;
  if (sightings->len == 0)
    return TRUE;

  /* Other plugins' objects must be listed before they can have attributes, and GstAnalytics takes
   * in classes when they are listed. */
  gst_cl_buffer_set_objects (*buffer, (GstClObject *) objects->data, objects->len);
  answer (self, *buffer, frame, &view, sightings, (GstVideoRectangle *) regions->data);
  if (head->kind == GST_CL_ANSWER_CLASS)
    gst_cl_buffer_set_objects (*buffer, (GstClObject *) objects->data, objects->len);
  return TRUE;
}

static void
gst_cl_classify_class_init (GstClClassifyClass *klass)
{
  static const GEnumValue kinds[] = {
    { GST_CL_ANSWER_AUTO, "As the model's graph and metadata show", "auto" },
    { GST_CL_ANSWER_CLASS, "The likeliest class", "class" },
    { GST_CL_ANSWER_TEXT, "A line of text, by CTC", "text" },
    { GST_CL_ANSWER_VECTOR, "The output's numbers", "vector" },
    { 0 },
  };
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  filter_class->configure = gst_cl_classify_configure;
  filter_class->prepare = gst_cl_classify_prepare;
  filter_class->process = gst_cl_classify_process;
  filter_class->flush = gst_cl_classify_flush;
  filter_class->stop = gst_cl_classify_stop;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClClassify, model_name),
      g_param_spec_string ("model", "Model", "The path of an ONNX file", NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClClassify, labels),
      gst_cl_param_spec_labels ("labels", "Labels",
          "The objects to look at, such as car,bus. Empty: all, or the whole frame if there is no "
          "detector upstream"));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClClassify, options.attribute),
      g_param_spec_string ("attribute", "Attribute",
          "The name of the result. Empty: class, text or vector", NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClClassify, kind),
      gst_cl_param_spec_enum ("kind", "Kind", "What the model's output is", "GstClClassifyKind",
          kinds, GST_CL_ANSWER_AUTO));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClClassify, options.names),
      g_param_spec_string ("names", "Names",
          "A file with the name or the character of a class on each line. Empty: the model's own, "
          "else the class's number",
          NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClClassify, options.characters),
      g_param_spec_string ("characters", "Characters",
          "The characters to keep of a text, such as A-Z0-9. Empty: all", NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClClassify, options.threshold),
      g_param_spec_double ("threshold", "Threshold", "The least confidence of a class or a text", 0,
          1, 0, GST_CL_SETTING));
  gst_cl_net_settings_install (klass, G_STRUCT_OFFSET (GstClClassify, settings));
  gst_cl_filter_class_install_orientation (klass);

  gst_cl_filter_class_describe (klass, "OpenCL neural classifier", "Filter/Analyzer/Video",
      "Gives each object a class, a line of text or a vector", GST_CL_CAPS (GST_CL_FORMATS));
  GST_DEBUG_CATEGORY_INIT (gst_cl_classify_debug, "clclassify", 0, "OpenCL neural classifier");
}

static void
gst_cl_classify_init (GstClClassify *self)
{
  self->parent.label_check.field = &self->labels;
  self->last_pts = GST_CLOCK_TIME_NONE;
}
