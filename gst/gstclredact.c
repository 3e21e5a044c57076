/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clredact
 *
 * Pixelates, blurs or fills the objects that upstream detectors found, and keeps them covered
 * through frames in which they were missed; with #GstClRedact:lookahead, also before they were
 * found. It fails closed: a frame for which some detector has no valid search is wholly covered,
 * and without a detector, or if the device fails, it posts an error and sends nothing.
 *
 * |[
 * gst-launch-1.0 filesrc location=input.avi ! decodebin ! clcascade ! cllktrack follow=face \
 *   ! clredact ! videoconvert ! autovideosink
 * ]|
 */
#include "gstclconceal.h"
#include "gstclcoverplan.h"
#include "gstclegomotion.h"
#include "gstclfilter.h"
#include "gstclkepttracks.h"
#include "gstclobjectprivate.h"
#include "gstclredaction.h"
#include "gstclsearches.h"

#include <math.h>

GST_DEBUG_CATEGORY_STATIC (gst_cl_redact_debug);
#define GST_CAT_DEFAULT gst_cl_redact_debug

/* Frames that lie further apart than so many seconds, and so many frame times, have a jump between
 * them. */
#define JUMP_SECONDS 1.0
#define JUMP_FRAMES 2

G_DECLARE_FINAL_TYPE (GstClRedact, gst_cl_redact, GST_CL, REDACT, GstClFilter)

struct _GstClRedact {
  GstClFilter parent;

  const gchar *const *labels;
  gint mode;
  gdouble strength, margin;
  guint hold;
  gboolean require_detector;
  GstClNumbers keep;

  GstClConcealer concealer;
  GstClEgoMotion *ego_motion;
  GstClCoverage *coverage;
  GstClCoverPlan *plan; /* for every label, since `labels` may change */
  GstClKeptTracks *kept;
  GstStructure *mixed_detectors;
  guint warned; /* a bit for each GstClSearchState */

  /* Of the last frame. */
  GstClMoment moment;
  GstClSize size;
  GstClPictureHistory history; /* since the first detector */
  GstClockTime last_pts;
  gboolean knows_scene; /* its motion was measured, and that can be continued */
  gboolean had_features; /* by which that was measured */
};

G_DEFINE_TYPE (GstClRedact, gst_cl_redact, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (clredact, "clredact", GST_RANK_NONE, gst_cl_redact_get_type ())

/* @wanted are the labels of a @property on which the covers depend. */
static gboolean
check_labels (const gchar *property, const gchar *const *wanted, GstBuffer *buffer, GError **error)
{
  g_autoptr (GArray) searches = wanted[0] ? gst_cl_buffer_get_searches (buffer) : NULL;

  for (guint i = 0; wanted[i]; i++) {
    if (g_str_equal (wanted[i], GST_CL_ANY_LABEL) || gst_cl_find_search (searches, wanted[i]))
      continue;

    g_autofree gchar *known = gst_cl_describe_searches (buffer);

    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        "No detector looks for \"%s\", so objects would leave uncovered (they look for: %s). "
        "Correct %s or, for another plugin's detector, set require-detector=false",
        wanted[i], known, property);
    return FALSE;
  }
  return TRUE;
}

/* Sets @needed for the records whose searches must be valid: those of wanted labels, and of what
 * these are searched within. */
static gboolean
choose_records (const GstClRedact *self, GstBuffer *buffer, gboolean *needed, GError **error)
{
  guint count;
  const GstClSearchRecord *records = gst_cl_buffer_get_search_records (buffer, &count);
  const GstClSearchRecord *last_child = NULL;

  if (self->require_detector && count == 0) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        "No detector has seen this frame, so it would leave uncovered. Put a detector "
        "before clredact, with no element between them that drops metadata (videoflip, videocrop, "
        "an encoder). For another plugin's detector, set require-detector=false");
    return FALSE;
  }
  for (guint i = count; i-- > 0;) {
    needed[i] |= gst_cl_labels_select (self->labels, records[i].label);
    if (!needed[i] || !records[i].within ||
        (last_child && last_child->detector == records[i].detector))
      continue;

    g_auto (GStrv) list = gst_cl_labels_parse (records[i].within);
    const gchar *const *within = (const gchar *const *) list;

    last_child = &records[i];
    for (guint j = 0; j < i; j++)
      needed[j] |= gst_cl_labels_contain (within, records[j].label);
    if (self->require_detector && !check_labels ("within", within, buffer, error))
      return FALSE;
  }
  return !self->require_detector || check_labels ("labels", self->labels, buffer, error);
}

static void
warn_once (GstClRedact *self, GstClSearchState state)
{
  static const gchar *const causes[] = {
    [GST_CL_SEARCH_OF_OTHER_VIEW] =
        "the picture was warped, cropped or scaled anew since its last search. "
        "Do that after clredact, or set the detector's interval to 1",
    [GST_CL_SEARCH_MISPLACED] =
        "an element after the detector has added borders or moved the picture "
        "without its boxes. Put that element after clredact",
    [GST_CL_SEARCH_DROPPED] =
        "an element after one of the detectors has dropped its boxes. Put that "
        "element before the detector, or after clredact",
  };

  if (causes[state] && !(self->warned & 1U << state))
    GST_ELEMENT_WARNING (
        self, STREAM, FAILED, ("Frames are wholly covered, since %s", causes[state]), (NULL));
  self->warned |= 1U << state;
}

/* The worst state of the @needed searches. Also gives the reshaping of their boxes, or 0. */
static GstClSearchState
check_searches (GstClRedact *self, GstBuffer *buffer, const gboolean *needed, gdouble *reshaping)
{
  guint count;
  const GstClSearchRecord *records = gst_cl_buffer_get_search_records (buffer, &count);
  GstClSearchState state = GST_CL_SEARCH_VALID;

  gst_cl_coverage_note (self->coverage, records, count, self->moment.frame);
  *reshaping = 0;
  for (guint i = 0; i < count; i++) {
    if (!needed[i])
      continue;
    state = MAX (state, gst_cl_coverage_get_state (self->coverage, &records[i], self->size));
    *reshaping = records[i].history.reshaping > 0 ? records[i].history.reshaping : *reshaping;
  }
  if (count > 0 &&
      gst_cl_detector_list_is_missing_one (
          GST_BASE_TRANSFORM_SINK_PAD (self), self->mixed_detectors, self->labels, buffer))
    state = GST_CL_SEARCH_DROPPED;
  warn_once (self, state);
  return state;
}

/* The boxes are those of a stretched picture. Adds those of one between borders. */
static void
add_letterboxed (GArray *objects, GstClSize size, gdouble reshaping)
{
  const gdouble across = MIN (1 / reshaping, 1), down = MIN (reshaping, 1);

  for (guint i = objects->len; i-- > 0;) {
    GstClObject object = g_array_index (objects, GstClObject, i);

    object.x = (gint) floor (size.width / 2.0 + across * (object.x - size.width / 2.0));
    object.y = (gint) floor (size.height / 2.0 + down * (object.y - size.height / 2.0));
    object.width = (gint) ceil (across * object.width);
    object.height = (gint) ceil (down * object.height);
    object.track = GST_CL_NO_ID;
    g_array_append_val (objects, object);
  }
}

static void
gst_cl_redact_jump (GstClFilter *filter)
{
  gst_cl_coverage_forget (GST_CL_REDACT (filter)->coverage);
}

/* Held objects stay: the next frame may show the same scene. */
static void
gst_cl_redact_flush (GstClFilter *filter)
{
  gst_cl_redact_jump (filter);
  gst_cl_cover_plan_drop_frames (GST_CL_REDACT (filter)->plan);
  GST_CL_REDACT (filter)->last_pts = GST_CLOCK_TIME_NONE;
}

static void
advance (GstClRedact *self, GstBuffer *buffer, const GstVideoInfo *info)
{
  const gdouble seconds =
      gst_cl_seconds_between (self->last_pts, GST_BUFFER_PTS (buffer), info->fps_n, info->fps_d);

  if (seconds > JUMP_SECONDS &&
      (info->fps_n == 0 || seconds * info->fps_n > JUMP_FRAMES * info->fps_d))
    gst_cl_coverage_forget (self->coverage);

  /* Photos of different sizes have nothing to do with each other. */
  if (!gst_cl_size_equal (self->size, gst_cl_size_of (info)) &&
      gst_cl_are_stills (self->last_pts, GST_BUFFER_PTS (buffer), info)) {
    gst_cl_cover_plan_free (self->plan);
    self->plan = gst_cl_cover_plan_new ();
  }
  self->moment = (GstClMoment){ self->moment.frame + 1, self->moment.time + seconds };
  self->last_pts = GST_BUFFER_PTS (buffer);
}

/* Finds how the elements before us have moved the picture since the last frame. */
static void
follow_view (GstClRedact *self, GstBuffer *buffer, GstClPlannedFrame *planned)
{
  guint count;
  const GstClSearchRecord *records = gst_cl_buffer_get_search_records (buffer, &count);
  GstClObservedFrame *frame = &planned->observed;
  const GstClPictureHistory history =
      count > 0 ? records[0].history : gst_cl_picture_history_new ((GstClSize){ 0 });
  const gboolean is_first = self->size.width == 0;

  frame->step_is_guess = !is_first &&
      !gst_cl_picture_history_get_step (
          &self->history, self->size, &history, frame->size, &frame->step);

  /* A flip that works from the detector's first frame on has not changed its method. */
  planned->unsearched = history.flip_pools != 0 &&
      (is_first ? records[0].serial > 1 || !records[0].searched || history.has_idle_flip
                : history.flip_pools != self->history.flip_pools);

  if (!gst_cl_size_equal (self->size, frame->size)) {
    gst_cl_coverage_forget (self->coverage);
    self->knows_scene = FALSE;
  }
  if (planned->unsearched ||
      gst_cl_rotation_from_matrix (frame->step) != GST_VIDEO_ORIENTATION_IDENTITY)
    self->knows_scene = FALSE;
  self->history = history;
  self->size = frame->size;
}

/* What is measured includes what follow_view() has found. */
static void
follow_camera (GstClRedact *self, const GstClFrame *frame, GstClPlannedFrame *planned)
{
  static const GstClEgoMotionRules rules = { GST_CL_MOTION_MODEL_SIMILARITY };
  GstClObservedFrame *observed = &planned->observed;
  const gboolean view_is_steady =
      !observed->step_is_guess && gst_cl_matrix_equal (observed->step, GST_CL_MATRIX_IDENTITY);
  GstClMatrix step;

  if (!self->knows_scene)
    gst_cl_ego_motion_reset (self->ego_motion);

  const gboolean measured =
      gst_cl_ego_motion_measure (self->ego_motion, self->parent.queue, frame, &rules, &step);

  planned->starts_shot = !measured && self->knows_scene && view_is_steady;
  if (measured && self->knows_scene &&
      (view_is_steady || !gst_cl_matrix_equal (step, GST_CL_MATRIX_IDENTITY)))
    observed->step = step;

  /* Frames without features all seem to follow a cut. */
  if (!measured && self->had_features)
    gst_cl_kept_tracks_note_cut (self->kept);
  self->had_features = measured;
}

static void
leave_kept_tracks (GstClRedact *self, GArray *objects)
{
  g_autoptr (GArray) revoked = g_array_new (FALSE, FALSE, sizeof (gint64));

  gst_cl_kept_tracks_filter (self->kept, objects, revoked);
  for (guint i = 0; i < revoked->len; i++)
    g_signal_emit_by_name (self, "track-covered", g_array_index (revoked, gint64, i));
}

/* A tracker's vote on the label may add to what is covered, but never takes from it. Held boxes
 * outlive their frame, so a label that only the frame holds is kept only if `labels` names it. */
static void
choose_labels (const GstClRedact *self, GArray *objects)
{
  for (guint i = 0; i < objects->len; i++) {
    GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (object->detected_label && gst_cl_labels_select (self->labels, object->detected_label))
      object->label = object->detected_label;

    const gchar *interned = gst_cl_label_try_intern (object->label);
    const gboolean is_named = !interned && !gst_cl_labels_select (self->labels, "") &&
        gst_cl_labels_select (self->labels, object->label);

    object->label = interned ? interned : g_intern_string (is_named ? object->label : "");
  }
}

static gboolean
gst_cl_redact_process (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error)
{
  GstClRedact *self = GST_CL_REDACT (filter);
  g_autoptr (GArray) objects = gst_cl_buffer_peek_objects (*buffer);
  guint count;
  gdouble reshaping;

  gst_cl_buffer_get_search_records (*buffer, &count);

  g_autofree gboolean *needed = g_new0 (gboolean, count + 1);

  if (!choose_records (self, *buffer, needed, error))
    return FALSE;
  advance (self, *buffer, &frame->info);

  GstClPlannedFrame planned = { { self->moment, gst_cl_size_of (&frame->info), objects,
                                    self->coverage, GST_CL_MATRIX_IDENTITY },
    .looks_ahead = filter->delay.lookahead > 0 };
  const gboolean measures = planned.looks_ahead || self->keep.count > 0;

  follow_view (self, *buffer, &planned);
  if (measures)
    follow_camera (self, frame, &planned);
  self->knows_scene = measures;
  planned.unsearched |= check_searches (self, *buffer, needed, &reshaping) != GST_CL_SEARCH_VALID;
  leave_kept_tracks (self, objects);
  choose_labels (self, objects);
  if (reshaping > 0)
    add_letterboxed (objects, self->size, reshaping);
  gst_cl_cover_plan_push (self->plan, &planned, self->hold);
  return TRUE;
}

/* The margin and the cells are those of the object, however far it may have moved. */
static void
add_cover (const GstClRedact *self, GArray *covers, const GstClPlannedBox *planned)
{
  const GstClBox *box = &planned->box;
  const gdouble width = box->width + 2 * round (self->margin * box->width);
  const gdouble height = box->height + 2 * round (self->margin * box->height);

  gst_cl_covers_add (covers, &self->parent.in_info, box->x - width / 2 + MIN (planned->reach.x, 0),
      box->y - height / 2 + MIN (planned->reach.y, 0), width + fabs (planned->reach.x),
      height + fabs (planned->reach.y), self->strength);
}

static void
conceal (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame)
{
  GstClRedact *self = GST_CL_REDACT (filter);
  const GstVideoInfo *info = &frame->info;
  gboolean covers_all;
  g_autoptr (GArray) boxes = gst_cl_cover_plan_pop (self->plan, &covers_all);
  g_autoptr (GArray) covers = g_array_new (FALSE, FALSE, sizeof (GstClCover));

  for (guint i = 0; i < boxes->len; i++) {
    const GstClPlannedBox *planned = &g_array_index (boxes, GstClPlannedBox, i);

    if (!gst_cl_labels_select (self->labels, planned->label))
      continue;
    covers_all |= planned->anywhere;
    if (!planned->anywhere)
      add_cover (self, covers, planned);
  }
  if (covers_all)
    gst_cl_covers_add (covers, info, 0, 0, info->width, info->height, self->strength);
  GST_LOG_OBJECT (self, "%u covers%s", covers->len, covers_all ? ", one over all" : "");
  gst_cl_frame_make_drawable (frame, filter->queue, *buffer, covers->len > 0);
  gst_cl_concealer_run (&self->concealer, filter->queue, frame, covers, self->mode);
}

static gboolean
gst_cl_redact_configure (GstClFilter *filter, GError **error)
{
  GstClRedact *self = GST_CL_REDACT (filter);

  if (!self->plan) {
    self->ego_motion = gst_cl_ego_motion_new ();
    self->coverage = gst_cl_coverage_new ();
    self->plan = gst_cl_cover_plan_new ();
    self->kept = gst_cl_kept_tracks_new ();
    self->last_pts = GST_CLOCK_TIME_NONE;
  }
  for (guint i = 0; i < self->keep.count; i++) {
    const gdouble id = self->keep.values[i];

    if (!(id >= 0 && id < (gdouble) G_MAXINT64 && id == floor (id))) {
      g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
          "Member %u of keep is not the number of a track", i + 1);
      return FALSE;
    }
  }
  gst_cl_kept_tracks_set (self->kept, self->keep.values, self->keep.count);
  /* With a detector required, choose_records() is stricter. */
  filter->label_check.field = self->require_detector ? NULL : &self->labels;
  filter->label_check.has_silent_detector = TRUE;
  return TRUE;
}

static gboolean
gst_cl_redact_prepare (GstClFilter *filter, GError **error)
{
  gst_pad_push_event (GST_BASE_TRANSFORM_SINK_PAD (filter), gst_cl_redaction_event_new_changed ());
  gst_cl_detector_list_send_again (filter, GST_CL_REDACT (filter)->labels);
  return TRUE;
}

static gboolean
gst_cl_redact_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  GstClRedact *self = GST_CL_REDACT (transform);

  event = gst_cl_detector_list_receive (
      transform->sinkpad, event, self->labels, &self->mixed_detectors);
  return GST_BASE_TRANSFORM_CLASS (gst_cl_redact_parent_class)->sink_event (transform, event);
}

static gboolean
gst_cl_redact_query (GstBaseTransform *transform, GstPadDirection direction, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) == GST_QUERY_CUSTOM) {
    g_auto (GStrv) labels = gst_cl_settings_dup_labels (transform, "labels");

    if (gst_cl_redaction_query_selects (query, (const gchar *const *) labels))
      return TRUE;
  }
  return GST_BASE_TRANSFORM_CLASS (gst_cl_redact_parent_class)->query (transform, direction, query);
}

static void
gst_cl_redact_stop (GstClFilter *filter)
{
  GstClRedact *self = GST_CL_REDACT (filter);

  gst_cl_concealer_clear (&self->concealer);
  g_clear_pointer (&self->ego_motion, gst_cl_ego_motion_free);
  g_clear_pointer (&self->coverage, gst_cl_coverage_free);
  g_clear_pointer (&self->plan, gst_cl_cover_plan_free);
  g_clear_pointer (&self->kept, gst_cl_kept_tracks_free);
  gst_clear_structure (&self->mixed_detectors);
  self->size = (GstClSize){ 0 };
  self->had_features = FALSE;
  self->warned = 0;
}

static void
gst_cl_redact_class_init (GstClRedactClass *klass)
{
  static const GEnumValue modes[] = { { GST_CL_CONCEAL_PIXELATE, "Flat cells", "pixelate" },
    { GST_CL_CONCEAL_BLUR, "Cells that blend smoothly", "blur" },
    { GST_CL_CONCEAL_FILL, "Black", "fill" }, { 0 } };
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  GST_BASE_TRANSFORM_CLASS (klass)->query = gst_cl_redact_query;
  GST_BASE_TRANSFORM_CLASS (klass)->sink_event = gst_cl_redact_sink_event;
  filter_class->configure = gst_cl_redact_configure;
  filter_class->prepare = gst_cl_redact_prepare;
  filter_class->process = gst_cl_redact_process;
  filter_class->finish = conceal;
  filter_class->flush = gst_cl_redact_flush;
  filter_class->jump = gst_cl_redact_jump;
  filter_class->expects_borders = TRUE;
  filter_class->stop = gst_cl_redact_stop;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRedact, labels),
      gst_cl_param_spec_labels (
          "labels", "Labels", "The objects to cover, such as face,person (empty: all)"));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRedact, mode),
      gst_cl_param_spec_enum ("mode", "Mode", "What replaces an object", "GstClRedactMode", modes,
          GST_CL_CONCEAL_PIXELATE));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRedact, strength),
      g_param_spec_double ("strength", "Strength",
          "The side of a cell, as a share of the covered area's longer side", 0.02, 1, 0.2,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRedact, margin),
      g_param_spec_double ("margin", "Margin",
          "What is covered on each side of a box, as a share of its width and height", 0, 4, 0.2,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRedact, hold),
      g_param_spec_uint ("hold", "Hold",
          "Searched frames for which a box stays covered after its object was last there", 0,
          100000, 30, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClFilter, delay.lookahead),
      g_param_spec_int ("lookahead", "Lookahead",
          "Frames to hold back, so as to cover objects before they are found and between two "
          "detections. Covers then also follow the camera, and end at cuts",
          0, GST_CL_MAX_LOOKAHEAD, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRedact, require_detector),
      g_param_spec_boolean ("require-detector", "Require a detector",
          "Fail on a frame that no detector of this plugin has had", TRUE, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRedact, keep),
      gst_cl_param_spec_numbers ("keep", "Keep",
          "Tracks to leave clear, such as <1,4>. One that jumps or meets a cut is covered from "
          "then on",
          1));

  /**
   * GstClRedact::track-covered:
   * @track: one of #GstClRedact:keep
   *
   * The track is covered from the frame on that has just come in. Emitted on the streaming thread.
   */
  g_signal_new ("track-covered", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
      G_TYPE_NONE, 1, G_TYPE_INT64);

  gst_cl_filter_class_describe (klass, "OpenCL redactor", "Filter/Effect/Video",
      "Pixelates, blurs or fills detected objects, and fails closed", GST_CL_CAPS (GST_CL_FORMATS));
  GST_DEBUG_CATEGORY_INIT (gst_cl_redact_debug, "clredact", 0, "OpenCL redactor");
}

static void
gst_cl_redact_init (GstClRedact *self)
{
}
