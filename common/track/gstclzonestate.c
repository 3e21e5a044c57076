/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of all tracks at all lines and zones. It tells what they do there as events. */
#include "gstclzonestate.h"

#include "gstclcrossing.h"
#include "gstcleventmeta.h"
#include "gstclspeed.h"

static const struct {
  /* Seconds for a track to return, if its tracker does not say when it ends; and for a tracklet. */
  gdouble track_timeout, tracklet_timeout;

  guint max_waypoints; /* of a tracklet; a longer path is thinned out */

  /* Each tracker numbers its tracks by itself, so one number may belong to several labels. It is
   * one track whose label has changed if it goes on within this many of its sizes. */
  gdouble relabel_reach;
} params = { .track_timeout = 5, .tracklet_timeout = 2, .max_waypoints = 64, .relabel_reach = 3 };

typedef struct {
  GstClCrossing crossing;
  gboolean is_watched, loitering;
} ShapeState;

typedef struct {
  GstClWaypoint waypoint;
  gboolean measures_speed;
} Sample;

typedef struct Entry Entry;

/* A track or a tracklet. */
struct Entry {
  gint64 number; /* below 0 for a tracklet */
  const gchar *label;
  Entry *namesake; /* the next with this number */
  GList link; /* in the order in which they came */
  GstClWaypoint last;
  gdouble last_listed; /* with a box, or as hidden */

  GArray *path; /* of a tracklet: Sample */
  ShapeState *shapes; /* of a track */
  GstClSpeed *speed; /* or NULL */
  GPtrArray *attributes; /* the latest of each name */
};

struct GstClZoneState {
  const GstClZoneSettings *settings;
  GstClCounts *counts;
  GPtrArray *events;
  GArray *shapes, *intersections;
  GHashTable *by_number; /* the first Entry of each */
  GQueue entries;
  GstClSize size;
  gboolean has_ground;
  GstClMatrix ground;
  gdouble now;
};

static Entry *
add_entry (GstClZoneState *self, gint64 number, const gchar *label)
{
  Entry *entry = g_new (Entry, 1);

  *entry = (Entry){ number, label, g_hash_table_lookup (self->by_number, &number), { entry },
    .last.time = -1 };
  g_hash_table_add (self->by_number, entry);
  g_queue_push_tail_link (&self->entries, &entry->link);
  return entry;
}

static void
remove_entry (GstClZoneState *self, Entry *entry)
{
  Entry *before = g_hash_table_lookup (self->by_number, entry);

  if (before == entry && entry->namesake) {
    g_hash_table_add (self->by_number, entry->namesake);
  } else if (before == entry) {
    g_hash_table_remove (self->by_number, entry);
  } else {
    while (before->namesake != entry)
      before = before->namesake;
    before->namesake = entry->namesake;
  }
  g_queue_unlink (&self->entries, &entry->link);
  g_clear_pointer (&entry->path, g_array_unref);
  g_clear_pointer (&entry->attributes, g_ptr_array_unref);
  g_free (entry->shapes);
  g_free (entry->speed);
  g_free (entry);
}

/* The entry with this number and label; else one whose label has changed; else NULL. @at is where
 * the object is, or NULL if it is hidden. */
static Entry *
find_entry (const GstClZoneState *self, gint64 number, const gchar *label, const GstClWaypoint *at)
{
  Entry *relabelled = NULL;

  for (Entry *entry = g_hash_table_lookup (self->by_number, &number); entry;
       entry = entry->namesake) {
    if (entry->label == label)
      return entry;
    if (entry->last.time < self->now &&
        (!at ||
            hypot (at->anchor.x - entry->last.anchor.x, at->anchor.y - entry->last.anchor.y) <=
                params.relabel_reach * at->size))
      relabelled = entry;
  }
  return relabelled;
}

GstClZoneState *
gst_cl_zone_state_new (const GstClZoneSettings *settings, GstClCounts *counts, GPtrArray *events)
{
  GstClZoneState *self = g_new (GstClZoneState, 1);

  *self = (GstClZoneState){ settings, counts, events, gst_cl_zone_shapes_new (),
    g_array_new (FALSE, FALSE, sizeof (GstClIntersection)),
    g_hash_table_new (g_int64_hash, g_int64_equal) };
  gst_cl_counts_set_shapes (counts, self->shapes);
  return self;
}

void
gst_cl_zone_state_free (GstClZoneState *self)
{
  while (self->entries.head)
    remove_entry (self, self->entries.head->data);
  g_array_unref (self->shapes);
  g_array_unref (self->intersections);
  g_hash_table_unref (self->by_number);
  g_free (self);
}

static const GstClZoneShape *
shape_at (const GstClZoneState *self, guint index)
{
  return &g_array_index (self->shapes, GstClZoneShape, index);
}

static gdouble
speed_of (const Entry *track)
{
  return track->speed ? gst_cl_speed_get (track->speed, track->last.time) : NAN;
}

static void
set_label (GstStructure *event, const gchar *field, const gchar *label)
{
  g_autofree gchar *valid = g_utf8_make_valid (label, -1);

  gst_structure_set (event, field, G_TYPE_STRING, valid, NULL);
}

/* @name is that of a shape, or NULL. */
static GstStructure *
new_event (const gchar *type, const gchar *name, const Entry *track)
{
  GstStructure *event = gst_structure_new (GST_CL_EVENT, "type", G_TYPE_STRING, type, NULL);

  if (name)
    gst_structure_set (event, "name", G_TYPE_STRING, name, NULL);
  gst_structure_set (event, "track", G_TYPE_INT64, track->number, NULL);
  set_label (event, "label", track->label);
  return event;
}

static void
add_event (GstClZoneState *self, GstStructure *event, const Entry *track)
{
  if (!isnan (speed_of (track)))
    gst_structure_set (event, "speed", G_TYPE_DOUBLE, speed_of (track), NULL);
  gst_cl_attributes_describe (track->attributes, FALSE, event);
  g_ptr_array_add (self->events, event);
}

/* @side is as gst_cl_crossing_step_line() returns it. */
static void
count_crossing (GstClZoneState *self, const Entry *track, guint index, gint side)
{
  if (side == 0)
    return;

  const GstClZoneShape *line = shape_at (self, index);
  GstStructure *event = new_event ("cross", line->name, track);

  gst_structure_set (event, "to", G_TYPE_STRING, side > 0 ? "left" : "right", NULL);
  if (line->directions[0])
    gst_structure_set (event, "direction", G_TYPE_STRING, line->directions[side < 0], NULL);
  gst_cl_counts_add (
      self->counts, index, track->label, side > 0 ? GST_CL_COUNT_LEFT : GST_CL_COUNT_RIGHT);
  add_event (self, event, track);
}

static void
count_in_zone (GstClZoneState *self, const Entry *track, guint index, GstClCountKind what)
{
  static const gchar *const types[] = {
    [GST_CL_COUNT_ENTER] = "enter", [GST_CL_COUNT_LEAVE] = "leave", [GST_CL_COUNT_LOITER] = "loiter"
  };
  GstStructure *event = new_event (types[what], shape_at (self, index)->name, track);
  const gdouble seconds =
      gst_cl_crossing_get_dwell_time (&track->shapes[index].crossing, track->last.time);
  const guint64 occupancy = gst_cl_counts_add (self->counts, index, track->label, what);

  if (what != GST_CL_COUNT_ENTER)
    gst_structure_set (event, "seconds", G_TYPE_DOUBLE, round (1000 * seconds) / 1000, NULL);
  gst_structure_set (event, "occupancy", G_TYPE_INT, (gint) occupancy, NULL);
  track->shapes[index].loitering = what == GST_CL_COUNT_LOITER;
  add_event (self, event, track);
}

static void
step_zone (GstClZoneState *self, Entry *track, guint index, const GstClPathStep *step)
{
  ShapeState *state = &track->shapes[index];
  const GstClZoneChange change =
      gst_cl_crossing_step_zone (&state->crossing, shape_at (self, index), step);
  const gdouble loiter = self->settings->loiter;

  if (change & GST_CL_ZONE_ENTERED)
    count_in_zone (self, track, index, GST_CL_COUNT_ENTER);
  if (change & GST_CL_ZONE_LEFT)
    count_in_zone (self, track, index, GST_CL_COUNT_LEAVE);
  if (state->crossing.visiting && !state->loitering && loiter > 0 &&
      gst_cl_crossing_get_dwell_time (&state->crossing, track->last.time) + 1e-6 >= loiter)
    count_in_zone (self, track, index, GST_CL_COUNT_LOITER);
}

static GstClPathStep
step_between (const GstClZoneState *self, const GstClWaypoint *from, const GstClWaypoint *to)
{
  return (GstClPathStep){ from, to, self->settings->margin, self->size, self->intersections };
}

static void
measure_speed (GstClZoneState *self, Entry *track, const Sample *sample)
{
  if (!self->has_ground || !sample->measures_speed)
    return;
  if (!track->speed)
    track->speed = g_new0 (GstClSpeed, 1);
  gst_cl_speed_add (track->speed, &self->ground, sample->waypoint.anchor, sample->waypoint.time);
}

static void
move (GstClZoneState *self, Entry *track, const GstClWaypoint *to)
{
  const GstClWaypoint from = track->last;

  track->last = *to;
  for (guint i = 0; i < self->shapes->len; i++) {
    ShapeState *state = &track->shapes[i];
    const GstClPathStep step = step_between (self, state->is_watched ? &from : to, to);

    state->is_watched = TRUE;
    if (shape_at (self, i)->closed)
      step_zone (self, track, i, &step);
    else
      count_crossing (
          self, track, i, gst_cl_crossing_step_line (&state->crossing, shape_at (self, i), &step));
  }
}

/* Its visits go on under the new label. */
static void
relabel (GstClZoneState *self, Entry *track, const gchar *label)
{
  const gchar *old = track->label;

  track->label = label;
  for (guint i = 0; i < self->shapes->len; i++) {
    if (!track->shapes[i].crossing.visiting)
      continue;

    GstStructure *event = new_event ("relabel", shape_at (self, i)->name, track);

    set_label (event, "old-label", old);
    gst_structure_set (event, "occupancy", G_TYPE_INT,
        (gint) gst_cl_counts_relabel (self->counts, i, old, label, track->shapes[i].loitering),
        NULL);
    add_event (self, event, track);
  }
}

/* A carried box is a guess, and one that the frame cuts off does not move with its object. */
static Sample
sample_of (const GstClZoneState *self, const GstClObject *object, GstClPosition anchor)
{
  const GstClBox box = gst_cl_box_of (object);

  return (Sample){ { self->now, gst_cl_keep_in_frame (anchor, self->size), gst_cl_box_size (&box) },
    !object->carried && MIN (object->x, object->y) > 1 &&
        box.x + box.width / 2 < self->size.width - 1 &&
        box.y + box.height / 2 < self->size.height - 1 };
}

void
gst_cl_zone_state_update_tentative (
    GstClZoneState *self, const GstClObject *object, gint64 tracklet, GstClPosition anchor)
{
  const Sample sample = sample_of (self, object, anchor);
  Entry *entry = find_entry (self, -tracklet, object->label, &sample.waypoint);

  if (!entry) {
    entry = add_entry (self, -tracklet, object->label);
    entry->path = g_array_new (FALSE, FALSE, sizeof (Sample));
  }
  if (entry->path->len == params.max_waypoints) {
    for (guint i = 1; i < params.max_waypoints / 2; i++)
      g_array_index (entry->path, Sample, i) = g_array_index (entry->path, Sample, 2 * i);
    g_array_set_size (entry->path, params.max_waypoints / 2);
  }
  g_array_append_val (entry->path, sample);
  entry->label = object->label;
  entry->last = sample.waypoint;
  entry->last_listed = self->now;
}

static void
note_attributes (Entry *track, const GPtrArray *attributes)
{
  for (guint i = 0; attributes && i < attributes->len; i++)
    gst_cl_attributes_put (&track->attributes, attributes->pdata[i]);
}

/* It first goes the way that it went as a @tracklet, which may be NULL. */
static Entry *
start_track (
    GstClZoneState *self, const GstClObject *object, const GPtrArray *attributes, Entry *tracklet)
{
  Entry *track = add_entry (self, object->track, object->label);

  track->shapes = g_new0 (ShapeState, self->shapes->len + 1);
  note_attributes (track, attributes);
  add_event (self, new_event ("start", NULL, track), track);
  if (!tracklet)
    return track;
  for (guint i = 0; i < tracklet->path->len; i++)
    measure_speed (self, track, &g_array_index (tracklet->path, Sample, i));
  for (guint i = 0; i < tracklet->path->len; i++)
    move (self, track, &g_array_index (tracklet->path, Sample, i).waypoint);
  remove_entry (self, tracklet);
  return track;
}

gdouble
gst_cl_zone_state_update (GstClZoneState *self, const GstClObject *object, gint64 tracklet,
    const GPtrArray *attributes, GstClPosition anchor, GPtrArray *zones)
{
  const Sample sample = sample_of (self, object, anchor);
  Entry *track = find_entry (self, object->track, object->label, &sample.waypoint);

  if (!track)
    track = start_track (self, object, attributes,
        tracklet > 0 ? find_entry (self, -tracklet, object->label, &sample.waypoint) : NULL);

  /* A second box of one track would make it leap to and fro. */
  if (track->last.time == self->now)
    return NAN;
  note_attributes (track, attributes);
  if (track->label != object->label)
    relabel (self, track, object->label);
  track->last_listed = self->now;
  measure_speed (self, track, &sample);
  move (self, track, &sample.waypoint);
  for (guint i = 0; i < self->shapes->len; i++) {
    if (track->shapes[i].crossing.visiting)
      g_ptr_array_add (zones, (gpointer) shape_at (self, i)->name);
  }
  return speed_of (track);
}

static void
close_visit (GstClZoneState *self, const Entry *track, guint index)
{
  if (track->shapes[index].crossing.visiting)
    count_in_zone (self, track, index, GST_CL_COUNT_LEAVE);
}

static void
end_entry (GstClZoneState *self, Entry *entry)
{
  const GstClPathStep step = step_between (self, &entry->last, &entry->last);

  for (guint i = 0; entry->shapes && i < self->shapes->len; i++) {
    if (shape_at (self, i)->closed)
      close_visit (self, entry, i);
    else
      count_crossing (self, entry, i,
          gst_cl_crossing_end_line (&entry->shapes[i].crossing, shape_at (self, i), &step));
  }
  if (entry->shapes)
    add_event (self, new_event ("end", NULL, entry), entry);
  remove_entry (self, entry);
}

void
gst_cl_zone_state_end_all (GstClZoneState *self)
{
  while (self->entries.head)
    end_entry (self, self->entries.head->data);
}

void
gst_cl_zone_state_begin_frame (GstClZoneState *self, GstClSize size, gdouble seconds)
{
  self->size = size;
  self->now += seconds;
}

void
gst_cl_zone_state_end_frame (GstClZoneState *self, const GArray *hidden)
{
  const gdouble track_timeout = hidden ? 0 : params.track_timeout;

  for (guint i = 0; hidden && i < hidden->len; i++) {
    const GstClTrackName *name = &g_array_index (hidden, GstClTrackName, i);
    Entry *track = find_entry (self, name->track, name->label, NULL);

    if (track)
      track->last_listed = self->now;
  }
  for (GList *link = self->entries.head; link;) {
    Entry *entry = link->data;

    link = link->next;
    if (self->now - entry->last_listed > (entry->path ? params.tracklet_timeout : track_timeout))
      end_entry (self, entry);
  }
}

void
gst_cl_zone_state_set_ground (GstClZoneState *self, const GstClMatrix *ground)
{
  self->has_ground = ground != NULL;
  if (ground)
    self->ground = *ground;
  for (GList *link = self->entries.head; link; link = link->next)
    g_clear_pointer (&((Entry *) link->data)->speed, g_free);
}

void
gst_cl_zone_state_set_shapes (GstClZoneState *self, GArray *shapes)
{
  const guint n_old = self->shapes->len;
  g_autofree guint *new_indices = g_new0 (guint, n_old + 1);

  for (guint i = 0; i < n_old; i++) {
    while (new_indices[i] < shapes->len &&
        !gst_cl_zone_shape_equal (
            shape_at (self, i), &g_array_index (shapes, GstClZoneShape, new_indices[i])))
      new_indices[i]++;
  }
  for (GList *link = self->entries.head; link; link = link->next) {
    Entry *track = link->data;
    ShapeState *states = track->shapes ? g_new0 (ShapeState, shapes->len + 1) : NULL;

    for (guint i = 0; states && i < n_old; i++) {
      if (new_indices[i] < shapes->len)
        states[new_indices[i]] = track->shapes[i];
      else
        close_visit (self, track, i);
    }
    g_free (track->shapes);
    track->shapes = states;
  }
  g_array_unref (self->shapes);
  self->shapes = g_array_ref (shapes);
  gst_cl_counts_set_shapes (self->counts, shapes);
}
