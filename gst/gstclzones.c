/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clzones
 * @title: clzones
 *
 * Counts the tracked objects that cross lines, and that enter, leave or linger in zones. Events
 * ride on the buffer and are posted as `cl-event` messages; #GstClZones:counts has the totals.
 * With #GstClZones:ground it also measures speeds. It never touches pixels, and needs no OpenCL
 * device.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 filesrc location=shop.avi ! decodebin ! clhog \
 *     ! cllktrack follow=person max-points=0 ! clzones lines="door=430,0,430,576" \
 *     ! clreport location=shop.jsonl ! fakesink
 * ]|
 */
#include "gstcleventlog.h"
#include "gstclframeclock.h"
#include "gstclgroundplane.h"
#include "gstcllabels.h"
#include "gstclmetafilter.h"
#include "gstclorientation.h"
#include "gstcloutlinemeta.h"
#include "gstclplaces.h"
#include "gstclzonestate.h"

#include <math.h>

GST_DEBUG_CATEGORY_STATIC (gst_cl_zones_debug);
#define GST_CAT_DEFAULT gst_cl_zones_debug

typedef enum {
  ANCHOR_BOTTOM,
  ANCHOR_CENTER,
  ANCHOR_TOP,
} Anchor;

G_DECLARE_FINAL_TYPE (GstClZones, gst_cl_zones, GST_CL, ZONES, GstClMetaFilter)

struct _GstClZones {
  GstClMetaFilter parent;

  const gchar *lines, *zones, *directions;
  GstClNumbers ground;
  const gchar *const *labels;
  Anchor anchor;
  GstClZoneSettings settings;

  GstClCounts *counts; /* for any thread; it outlasts a stop */
  GstClOrientation orientation;
  GArray *shapes;
  GstClZoneState *state;
  GstClSize placed_size; /* of the frames that @shapes are for */
  GPtrArray *events; /* that are yet to be posted and logged */
  GstClEventLog *log;
  GstClFrameClock clock;
  GstClockTime timestamp, stream_time, running_time; /* of the last frame */
  gboolean tracker_seen, warned;
};

G_DEFINE_TYPE (GstClZones, gst_cl_zones, GST_TYPE_CL_META_FILTER)
GST_ELEMENT_REGISTER_DEFINE (clzones, "clzones", GST_RANK_NONE, gst_cl_zones_get_type ())

/* What an earlier clzones or a replayed report says of the same things would count twice. */
static void
set_scope (GstClZones *self)
{
  g_autofree const gchar **names = g_new0 (const gchar *, self->shapes->len + 1);

  for (guint i = 0; i < self->shapes->len; i++)
    names[i] = g_array_index (self->shapes, GstClZoneShape, i).name;
  gst_cl_event_log_set_scope (self->log, self->labels, names);
}

/* Appends the shapes of the property at @field, in the pixels of the current frames. */
static gboolean
place_shapes (GstClZones *self, GArray *shapes, const gchar *const *field, GError **error)
{
  const GstClFrameShape frame = { self->parent.size, self->parent.pixel_aspect };
  const guint first = shapes->len;
  GstClSize drawn_on = frame.size;

  if (!gst_cl_zone_shapes_parse (shapes, *field, field == &self->zones, error) ||
      (shapes->len > first && !gst_cl_places_get_size (self, field, frame, &drawn_on, error)))
    return FALSE;
  for (guint i = first; i < shapes->len; i++) {
    if (!gst_cl_zone_shape_fit (
            &g_array_index (shapes, GstClZoneShape, i), drawn_on, frame.size, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
place_ground (GstClZones *self, GstClMatrix *ground, GError **error)
{
  const GstClFrameShape frame = { self->parent.size, self->parent.pixel_aspect };
  GstClSize drawn_on;

  if (!gst_cl_ground_plane_fit (ground, self->ground.values, self->ground.count / 4, error) ||
      !gst_cl_places_get_size (self, &self->ground, frame, &drawn_on, error))
    return FALSE;
  *ground = gst_cl_matrix_multiply (
      *ground, gst_cl_matrix_for_edges (gst_cl_matrix_resize (frame.size, drawn_on)));
  return TRUE;
}

static gboolean
gst_cl_zones_configure (GstClMetaFilter *filter, GError **error)
{
  GstClZones *self = GST_CL_ZONES (filter);
  g_autoptr (GArray) shapes = gst_cl_zone_shapes_new ();
  const gboolean resized = !gst_cl_size_equal (filter->size, self->placed_size);
  GstClMatrix ground;

  if (!place_shapes (self, shapes, &self->lines, error) ||
      !place_shapes (self, shapes, &self->zones, error) ||
      !gst_cl_zone_shapes_parse_directions (shapes, self->directions, error) ||
      (self->ground.count > 0 && !place_ground (self, &ground, error)))
    return FALSE;
  if (!self->state) {
    self->state = gst_cl_zone_state_new (&self->settings, self->counts, self->events);
    self->log = gst_cl_event_log_new ();
  }
  /* The tracks must end at the shapes that they were measured against. */
  if (resized)
    gst_cl_zone_state_end_all (self->state);
  gst_cl_zone_state_set_shapes (self->state, shapes);
  if (resized || gst_cl_settings_changed (self, &self->ground))
    gst_cl_zone_state_set_ground (self->state, self->ground.count > 0 ? &ground : NULL);
  g_clear_pointer (&self->shapes, g_array_unref);
  self->shapes = g_steal_pointer (&shapes);
  self->placed_size = filter->size;
  set_scope (self);
  return TRUE;
}

static gboolean
is_our_name (const GstClZones *self, const gchar *name)
{
  for (guint i = 0; i < self->shapes->len; i++) {
    if (g_str_equal (g_array_index (self->shapes, GstClZoneShape, i).name, name))
      return TRUE;
  }
  return FALSE;
}

/* With no `labels`, objects that a tracker passes over, such as motion beside people, are usual. */
static void
check_tracker (GstClZones *self, GstBuffer *buffer, const GArray *objects)
{
  const GstClObject *stray = NULL;

  self->tracker_seen |= !self->labels[0] && gst_cl_buffer_get_hidden_tracks (buffer);
  for (guint i = 0; !self->tracker_seen && i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (gst_cl_labels_select (self->labels, object->label)) {
      self->tracker_seen = object->track != GST_CL_NO_ID || object->tentative;
      stray = object;
    }
  }
  if (stray && !self->tracker_seen && !self->warned) {
    g_autofree gchar *label = g_utf8_make_valid (stray->label, -1);

    self->warned = TRUE;
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
        ("The objects have no tracks, so nothing is counted. Put cllktrack follow=%s before "
         "clzones",
            label),
        (NULL));
  }
}

/* The names of other elements' zones stay; ours from a replayed report are replaced. */
static void
update_track (GstClZones *self, GstBuffer *buffer, const GstClObject *object, gint64 tracklet,
    GstClPosition anchor)
{
  g_auto (GStrv) known = gst_cl_buffer_get_zones (buffer, object->id);
  g_autoptr (GPtrArray) zones = g_ptr_array_new ();

  for (gchar **name = known; *name; name++) {
    if (!is_our_name (self, *name))
      g_ptr_array_add (zones, *name);
  }

  const gdouble speed = gst_cl_zone_state_update (self->state, object, tracklet,
      gst_cl_buffer_peek_attributes (buffer, object->id), anchor, zones);

  if (self->ground.count > 0)
    gst_cl_buffer_set_speed (buffer, object->id, speed);
  if (zones->len > 0 || known[0]) {
    g_ptr_array_add (zones, NULL);
    gst_cl_buffer_set_zones (buffer, object->id, (const gchar *const *) zones->pdata);
  }
}

/* A tentative object may yet get a label that is counted. */
static void
update_object (GstClZones *self, GstBuffer *buffer, const GstClObject *object, GstClPosition down)
{
  const gdouble reach = (self->anchor == ANCHOR_BOTTOM) - (self->anchor == ANCHOR_TOP);
  const GstClPosition anchor = { object->x + object->width * (1 + reach * down.x) / 2,
    object->y + object->height * (1 + reach * down.y) / 2 };
  const gint64 tracklet = gst_cl_buffer_get_tracklet (buffer, object->id);

  if (object->track < 0 && tracklet > 0)
    gst_cl_zone_state_update_tentative (self->state, object, tracklet, anchor);
  else if (object->track >= 0 && gst_cl_labels_select (self->labels, object->label))
    update_track (self, buffer, object, tracklet, anchor);
}

static void
announce_events (GstClZones *self)
{
  for (guint i = 0; i < self->events->len; i++) {
    GstStructure *event = g_ptr_array_index (self->events, i), *fields = gst_structure_copy (event);

    GST_DEBUG_OBJECT (self, "%" GST_PTR_FORMAT, event);
    gst_structure_set (fields, "timestamp", G_TYPE_UINT64, self->timestamp, "stream-time",
        G_TYPE_UINT64, self->stream_time, "running-time", G_TYPE_UINT64, self->running_time, NULL);
    gst_element_post_message (
        GST_ELEMENT (self), gst_message_new_element (GST_OBJECT (self), fields));
    gst_cl_event_log_append (self->log, event);
  }
  g_ptr_array_set_size (self->events, 0);
}

static void
attach_outline (GstClZones *self, GstBuffer *buffer, guint index)
{
  const GstClZoneShape *shape = &g_array_index (self->shapes, GstClZoneShape, index);
  const GstClPosition a = shape->corners[0], b = shape->corners[1];
  const gdouble length = hypot (b.x - a.x, b.y - a.y);
  const gdouble to_the_left[] = { a.x + (b.y - a.y) / length, a.y - (b.x - a.x) / length };
  const GstClCountKind shown[][2] = { { GST_CL_COUNT_LEFT, GST_CL_COUNT_RIGHT },
    { GST_CL_COUNT_OCCUPANCY, GST_CL_COUNT_ENTER } };
  g_autoptr (GArray) places = g_array_new (FALSE, FALSE, sizeof (gdouble));
  GstClOutline outline = { shape->name, shape->closed, .places = places };

  g_array_append_vals (places, shape->corners, 2 * shape->n_corners);
  g_array_append_vals (places, to_the_left, 2);
  for (guint i = 0; i < 2; i++)
    outline.counts[i] = gst_cl_counts_get_total (self->counts, index, shown[shape->closed][i]);
  gst_cl_buffer_add_outline (buffer, &outline);
}

static gboolean
gst_cl_zones_process (GstClMetaFilter *filter, GstBuffer *buffer, GError **error)
{
  GstClZones *self = GST_CL_ZONES (filter);
  const GstSegment *segment = &GST_BASE_TRANSFORM (self)->segment;
  const GstClMatrix rotation = gst_cl_rotation_to_matrix (
      gst_cl_orientation_get_rotation (&self->orientation, GST_BASE_TRANSFORM_SINK_PAD (self)));
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (buffer);

  if (!gst_cl_size_equal (filter->size, self->placed_size) &&
      !gst_cl_zones_configure (filter, error))
    return FALSE;
  gst_cl_zone_state_begin_frame (self->state, filter->size,
      gst_cl_frame_clock_advance (&self->clock, GST_BUFFER_PTS (buffer),
          gst_cl_nominal_interval (filter->fps_n, filter->fps_d)));
  self->timestamp = GST_BUFFER_PTS (buffer);
  self->stream_time = filter->stream_time;
  self->running_time = segment->format == GST_FORMAT_TIME
      ? gst_segment_to_running_time (segment, GST_FORMAT_TIME, self->timestamp)
      : GST_CLOCK_TIME_NONE;
  check_tracker (self, buffer, objects);

  /* Other plugins' objects must be listed before they can have zones or a speed. */
  if (objects->len > 0 && (self->zones || self->ground.count > 0) &&
      !gst_cl_buffer_get_hidden_tracks (buffer))
    gst_cl_buffer_set_objects (buffer, (GstClObject *) objects->data, objects->len);
  for (guint i = 0; i < objects->len; i++)
    update_object (self, buffer, &g_array_index (objects, GstClObject, i),
        (GstClPosition){ rotation.m[3], rotation.m[4] });
  gst_cl_zone_state_end_frame (self->state, gst_cl_buffer_get_hidden_tracks (buffer));
  announce_events (self);
  gst_cl_event_log_attach (self->log, buffer);
  for (guint i = 0; i < self->shapes->len; i++)
    attach_outline (self, buffer, i);
  return TRUE;
}

static void
end_all_tracks (GstClZones *self)
{
  if (!self->state)
    return;
  gst_cl_zone_state_end_all (self->state);
  announce_events (self);
  self->clock = (GstClFrameClock){ 0 };
}

static gboolean
gst_cl_zones_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  GstClZones *self = GST_CL_ZONES (transform);
  const GstEventType type = GST_EVENT_TYPE (event);

  gst_cl_orientation_handle_event (&self->orientation, event);
  if (type == GST_EVENT_EOS || type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START)
    end_all_tracks (self);
  return GST_BASE_TRANSFORM_CLASS (gst_cl_zones_parent_class)->sink_event (transform, event);
}

static void
gst_cl_zones_stop (GstClMetaFilter *filter)
{
  GstClZones *self = GST_CL_ZONES (filter);

  end_all_tracks (self);
  g_clear_pointer (&self->log, gst_cl_event_log_close);
  g_clear_pointer (&self->state, gst_cl_zone_state_free);
  g_clear_pointer (&self->shapes, g_array_unref);
  self->tracker_seen = self->warned = FALSE;
}

static void
read_counts (GstElement *element, GValue *value)
{
  g_value_take_boxed (value, gst_cl_counts_describe (GST_CL_ZONES (element)->counts));
}

static void
gst_cl_zones_reset (GstClZones *self)
{
  gst_cl_counts_reset (self->counts);
}

static void
gst_cl_zones_finalize (GObject *object)
{
  gst_cl_counts_free (GST_CL_ZONES (object)->counts);
  g_ptr_array_unref (GST_CL_ZONES (object)->events);

  G_OBJECT_CLASS (gst_cl_zones_parent_class)->finalize (object);
}

static void
gst_cl_zones_class_init (GstClZonesClass *klass)
{
  static const GEnumValue anchors[] = {
    { ANCHOR_BOTTOM, "The middle of the bottom edge, where a walker meets the ground", "bottom" },
    { ANCHOR_CENTER, "The middle of the box, for a camera that looks down", "center" },
    { ANCHOR_TOP, "The middle of the top edge", "top" },
    { 0 },
  };
  GstClMetaFilterClass *filter_class = GST_CL_META_FILTER_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = gst_cl_zones_finalize;
  GST_BASE_TRANSFORM_CLASS (klass)->sink_event = gst_cl_zones_sink_event;
  filter_class->configure = gst_cl_zones_configure;
  filter_class->process = gst_cl_zones_process;
  filter_class->stop = gst_cl_zones_stop;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClZones, lines),
      g_param_spec_string ("lines", "Lines",
          "Named lines of two or more points, in pixels: door=x1,y1,x2,y2;gate=...", NULL,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClZones, zones),
      g_param_spec_string ("zones", "Zones",
          "Named polygons, in pixels: till=x1,y1,x2,y2,x3,y3;yard=...", NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClZones, directions),
      g_param_spec_string ("directions", "Directions",
          "Names for the crossings of lines to the left and to the right: door=in,out;gate=...",
          NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClZones, ground),
      gst_cl_param_spec_numbers ("ground", "Ground",
          "For speeds: four or more points of the flat ground, each as x, y in pixels and X, Y in "
          "metres",
          4));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClZones, labels),
      gst_cl_param_spec_labels (
          "labels", "Labels", "The objects to count, such as car,bus (empty: all)"));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClZones, anchor),
      gst_cl_param_spec_enum ("anchor", "Anchor", "The point of an upright box that is followed",
          "GstClZonesAnchor", anchors, ANCHOR_BOTTOM));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClZones, settings.margin),
      g_param_spec_double ("margin", "Margin",
          "How far past a line or a zone's edge an object must get, in pixels; below 0: by its "
          "size",
          -1, GST_CL_MAX_SIDE, -1, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClZones, settings.loiter),
      g_param_spec_double ("loiter", "Loiter",
          "Seconds in a zone after which an object loiters; 0: never", 0, G_MAXINT, 0,
          GST_CL_SETTING));
  gst_cl_settings_install_read_only (klass, read_counts,
      g_param_spec_boxed ("counts", "Counts",
          "The running counts: a structure for each line and zone, with one for each label",
          GST_TYPE_STRUCTURE, GST_CL_READ_ONLY));

  /**
   * GstClZones::reset:
   *
   * Sets the counts to 0. Objects that are in a zone stay in its occupancy.
   */
  g_signal_new_class_handler ("reset", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (gst_cl_zones_reset), NULL, NULL, NULL,
      G_TYPE_NONE, 0);

  gst_cl_element_class_describe (klass, "Line and zone counter", "Filter/Analyzer/Video",
      "Counts tracked objects that cross lines, and that enter, leave or linger in zones", "ANY",
      "ANY");
  GST_DEBUG_CATEGORY_INIT (gst_cl_zones_debug, "clzones", 0, "Line and zone counter");
}

static void
gst_cl_zones_init (GstClZones *self)
{
  self->parent.label_check.field = &self->labels;
  self->counts = gst_cl_counts_new ();
  self->events = g_ptr_array_new ();
}
