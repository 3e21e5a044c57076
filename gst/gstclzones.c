/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clzones
 * @title: clzones
 *
 * Counts the tracked objects that cross lines, and that enter, leave or linger in zones. Events
 * ride on the buffer and are posted as `cl-event` messages; #GstClZones:counts has the totals. It
 * never touches pixels, and needs no OpenCL device.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 filesrc location=shop.avi ! decodebin ! clhog \
 *     ! cllktrack follow=person max-points=0 ! clzones lines="door=430,0,430,576" \
 *     ! clreport location=shop.jsonl ! fakesink
 * ]|
 */
#include "gstcleventmeta.h"
#include "gstcllabels.h"
#include "gstclmetafilter.h"
#include "gstclorientation.h"
#include "gstcloutlinemeta.h"
#include "gstclvisitors.h"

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

  const gchar *lines, *zones;
  const gchar *const *labels;
  Anchor anchor;
  GstClVisitRules rules;

  GstClTally *tally; /* for any thread; it outlasts a stop */
  GstClOrientation orientation;
  GArray *borders;
  GstClVisitors *visitors;
  GPtrArray *events; /* that wait for a frame */
  guint n_posted; /* of those */
  GstClockTime timestamp, stream_time, running_time; /* of the last frame */
  gboolean tracker_seen, warned;
};

G_DEFINE_TYPE (GstClZones, gst_cl_zones, GST_TYPE_CL_META_FILTER)
GST_ELEMENT_REGISTER_DEFINE (clzones, "clzones", GST_RANK_NONE, gst_cl_zones_get_type ())

static gboolean
gst_cl_zones_configure (GstClMetaFilter *filter, GError **error)
{
  GstClZones *self = GST_CL_ZONES (filter);
  g_autoptr (GArray) borders = gst_cl_borders_new ();

  if (!gst_cl_borders_parse (borders, self->lines, FALSE, error) ||
      !gst_cl_borders_parse (borders, self->zones, TRUE, error))
    return FALSE;
  if (!self->visitors) {
    self->visitors = gst_cl_visitors_new (&self->rules, self->tally, self->events);
    self->timestamp = GST_CLOCK_TIME_NONE;
  }
  gst_cl_visitors_set_borders (self->visitors, borders);
  g_clear_pointer (&self->borders, g_array_unref);
  self->borders = g_steal_pointer (&borders);
  return TRUE;
}

static gboolean
is_our_name (const GstClZones *self, const gchar *name)
{
  for (guint i = 0; i < self->borders->len; i++) {
    if (g_str_equal (g_array_index (self->borders, GstClBoundary, i).name, name))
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
watch_object (GstClZones *self, GstBuffer *buffer, const GstClObject *object, GstClPosition down)
{
  const gdouble reach = (self->anchor == ANCHOR_BOTTOM) - (self->anchor == ANCHOR_TOP);
  const GstClPosition anchor = { object->x + object->width * (1 + reach * down.x) / 2,
    object->y + object->height * (1 + reach * down.y) / 2 };
  g_auto (GStrv) known = gst_cl_buffer_get_zones (buffer, object->id);
  g_autoptr (GPtrArray) zones = g_ptr_array_new ();

  for (gchar **name = known; *name; name++) {
    if (!is_our_name (self, *name))
      g_ptr_array_add (zones, *name);
  }
  gst_cl_visitors_see (self->visitors, object, anchor, zones);
  if (zones->len > 0 || known[0]) {
    g_ptr_array_add (zones, NULL);
    gst_cl_buffer_set_zones (buffer, object->id, (const gchar *const *) zones->pdata);
  }
}

static void
post_events (GstClZones *self)
{
  while (self->n_posted < self->events->len) {
    GstStructure *event = gst_structure_copy (g_ptr_array_index (self->events, self->n_posted++));

    GST_DEBUG_OBJECT (self, "%" GST_PTR_FORMAT, event);
    gst_structure_set (event, "timestamp", G_TYPE_UINT64, self->timestamp, "stream-time",
        G_TYPE_UINT64, self->stream_time, "running-time", G_TYPE_UINT64, self->running_time, NULL);
    gst_element_post_message (
        GST_ELEMENT (self), gst_message_new_element (GST_OBJECT (self), event));
  }
}

/* What an earlier clzones or a replayed report says of the same things would count twice. */
static void
attach_events (GstClZones *self, GstBuffer *buffer)
{
  g_autoptr (GPtrArray) events = gst_cl_buffer_get_events (buffer);

  for (guint i = events->len; i-- > 0;) {
    const GstStructure *event = g_ptr_array_index (events, i);
    const gchar *name = gst_structure_get_string (event, "name");

    if (gst_cl_labels_select (self->labels, gst_structure_get_string (event, "label")) &&
        (!name || is_our_name (self, name)))
      g_ptr_array_remove_index (events, i);
  }
  post_events (self);
  for (guint i = 0; i < self->events->len; i++)
    g_ptr_array_add (events, gst_structure_copy (g_ptr_array_index (self->events, i)));
  gst_cl_buffer_set_events (buffer, events);
  g_ptr_array_set_size (self->events, 0);
  self->n_posted = 0;
}

static void
attach_outline (GstClZones *self, GstBuffer *buffer, guint index)
{
  const GstClBoundary *border = &g_array_index (self->borders, GstClBoundary, index);
  const GstClPosition a = border->corners[0], b = border->corners[1];
  const gdouble length = hypot (b.x - a.x, b.y - a.y);
  const gdouble to_the_left[] = { a.x + (b.y - a.y) / length, a.y - (b.x - a.x) / length };
  const GstClCount shown[][2] = { { GST_CL_COUNT_LEFT, GST_CL_COUNT_RIGHT },
    { GST_CL_COUNT_OCCUPANCY, GST_CL_COUNT_ENTER } };
  g_autoptr (GArray) places = g_array_new (FALSE, FALSE, sizeof (gdouble));
  GstClOutline outline = { border->name, border->closed, .places = places };

  g_array_append_vals (places, border->corners, 2 * border->n_corners);
  g_array_append_vals (places, to_the_left, 2);
  for (guint i = 0; i < 2; i++)
    outline.counts[i] = gst_cl_tally_get_total (self->tally, index, shown[border->closed][i]);
  gst_cl_buffer_add_outline (buffer, &outline);
}

static gboolean
gst_cl_zones_process (GstClMetaFilter *filter, GstBuffer *buffer, GError **error)
{
  GstClZones *self = GST_CL_ZONES (filter);
  const GstSegment *segment = &GST_BASE_TRANSFORM (self)->segment;
  const GstClMatrix turn = gst_cl_turn_to_matrix (
      gst_cl_orientation_get_turn (&self->orientation, GST_BASE_TRANSFORM_SINK_PAD (self)));
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (buffer);

  gst_cl_visitors_begin_frame (self->visitors, filter->size,
      gst_cl_seconds_between (
          self->timestamp, GST_BUFFER_PTS (buffer), filter->fps_n, filter->fps_d));
  self->timestamp = GST_BUFFER_PTS (buffer);
  self->stream_time = filter->stream_time;
  self->running_time = segment->format == GST_FORMAT_TIME
      ? gst_segment_to_running_time (segment, GST_FORMAT_TIME, self->timestamp)
      : GST_CLOCK_TIME_NONE;
  check_tracker (self, buffer, objects);

  /* Other plugins' objects must be listed before they can have zones. */
  if (objects->len > 0 && self->zones && !gst_cl_buffer_get_hidden_tracks (buffer))
    gst_cl_buffer_set_objects (buffer, (GstClObject *) objects->data, objects->len);
  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (object->track != GST_CL_NO_ID && gst_cl_labels_select (self->labels, object->label))
      watch_object (self, buffer, object, (GstClPosition){ turn.m[3], turn.m[4] });
  }
  gst_cl_visitors_end_frame (self->visitors, gst_cl_buffer_get_hidden_tracks (buffer));
  attach_events (self, buffer);
  for (guint i = 0; i < self->borders->len; i++)
    attach_outline (self, buffer, i);
  return TRUE;
}

/* An earlier clzones has sent its last events in @carrier, or that is NULL. */
static void
send_last_events (GstClZones *self, const GstStructure *carrier)
{
  g_autoptr (GstBuffer) buffer = carrier
      ? gst_buffer_copy (gst_value_get_buffer (gst_structure_get_value (carrier, "buffer")))
      : gst_buffer_new ();

  attach_events (self, buffer);
  gst_pad_push_event (GST_BASE_TRANSFORM_SRC_PAD (self),
      gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM,
          gst_structure_new (GST_CL_LAST_EVENTS, "buffer", GST_TYPE_BUFFER, buffer, NULL)));
}

static gboolean
gst_cl_zones_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  GstClZones *self = GST_CL_ZONES (transform);
  const GstEventType type = GST_EVENT_TYPE (event);
  const gboolean is_carrier = gst_event_has_name (event, GST_CL_LAST_EVENTS);

  gst_cl_orientation_handle_event (&self->orientation, event);
  if (self->visitors &&
      (is_carrier || type == GST_EVENT_EOS || type == GST_EVENT_FLUSH_STOP ||
          type == GST_EVENT_STREAM_START)) {
    gst_cl_visitors_end_all (self->visitors);
    post_events (self);
    if (is_carrier) {
      send_last_events (self, gst_event_get_structure (event));
      gst_event_unref (event);
      return TRUE;
    }
    if (type == GST_EVENT_EOS && self->events->len > 0)
      send_last_events (self, NULL);
  }
  return GST_BASE_TRANSFORM_CLASS (gst_cl_zones_parent_class)->sink_event (transform, event);
}

static void
gst_cl_zones_stop (GstClMetaFilter *filter)
{
  GstClZones *self = GST_CL_ZONES (filter);

  g_clear_pointer (&self->visitors, gst_cl_visitors_free);
  g_clear_pointer (&self->borders, g_array_unref);
  g_ptr_array_set_size (self->events, 0);
  self->n_posted = 0;
  self->tracker_seen = self->warned = FALSE;
}

static void
read_counts (GstElement *element, GValue *value)
{
  g_value_take_boxed (value, gst_cl_tally_describe (GST_CL_ZONES (element)->tally));
}

static void
gst_cl_zones_reset (GstClZones *self)
{
  gst_cl_tally_reset (self->tally);
}

static void
gst_cl_zones_finalize (GObject *object)
{
  gst_cl_tally_free (GST_CL_ZONES (object)->tally);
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
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClZones, labels),
      gst_cl_param_spec_labels (
          "labels", "Labels", "The objects to count, such as car,bus (empty: all)"));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClZones, anchor),
      gst_cl_param_spec_enum ("anchor", "Anchor", "The point of an upright box that is followed",
          "GstClZonesAnchor", anchors, ANCHOR_BOTTOM));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClZones, rules.margin),
      g_param_spec_double ("margin", "Margin",
          "How far past a line or a zone's edge an object must get, in pixels; below 0: by its "
          "size",
          -1, GST_CL_MAX_SIDE, -1, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClZones, rules.loiter),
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
  self->tally = gst_cl_tally_new ();
  self->events = gst_cl_events_new ();
}
