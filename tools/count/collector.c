/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns events into rows.
 *
 * An event may come after its object was last seen, as when a track ends just behind a line. So
 * each track keeps the last frame that showed it, and a row has that frame's time and picture. */
#include "collector.h"

#include "gstcleventlog.h"
#include "thumbnail.h"

#include <gst/cl/cl.h>
#include <math.h>

/* Pixels on the longer side. */
#define SCENE_SIZE 1280
#define THUMBNAIL_SIZE 128

/* A thumbnail shows so many times its box, and at least so many pixels. */
#define SURROUNDINGS 1.8
#define MIN_VIEW 48

typedef struct {
  gint64 id;
  GstBuffer *frame;
  gint64 frame_number;
  GstVideoRectangle box;
  GArray *crossings, *visits; /* the indices of its rows */
  gboolean loiters[]; /* for each shape */
} Track;

struct Collector {
  const Survey *survey;
  GstVideoInfo info;
  gint64 scene, frames;
  Result *result;
  GstClEventReader *reader;
  GHashTable *tracks;
};

static void
track_free (Track *track)
{
  gst_buffer_unref (track->frame);
  g_array_unref (track->crossings);
  g_array_unref (track->visits);
  g_free (track);
}

Collector *
collector_new (const Survey *survey, const GstVideoInfo *info, gint64 scene, Result *result)
{
  Collector *self = g_new (Collector, 1);

  *self = (Collector){ survey, *info, scene, 0, result, gst_cl_event_reader_new (),
    g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, (GDestroyNotify) track_free) };
  return self;
}

void
collector_free (Collector *self)
{
  gst_cl_event_reader_free (self->reader);
  g_hash_table_unref (self->tracks);
  g_free (self);
}

static void
see_object (Collector *self, GstBuffer *frame, const GstClObject *object)
{
  Track *track = g_hash_table_lookup (self->tracks, &object->track);

  if (!track) {
    track = g_malloc0 (sizeof (Track) + self->survey->camera->shapes->len * sizeof (gboolean));
    track->id = object->track;
    track->crossings = g_array_new (FALSE, FALSE, sizeof (guint));
    track->visits = g_array_new (FALSE, FALSE, sizeof (guint));
    g_hash_table_add (self->tracks, track);
  }
  gst_buffer_replace (&track->frame, frame);
  track->frame_number = self->frames;
  track->box = (GstVideoRectangle){ object->x, object->y, object->width, object->height };
}

static gdouble
last_seen (const Track *track)
{
  return (gdouble) GST_BUFFER_PTS (track->frame) / GST_SECOND;
}

/* What shows as a square, around @box and inside the frame. */
static GstVideoRectangle
choose_view (const Result *result, GstVideoRectangle box)
{
  const gdouble wanted = MAX (SURROUNDINGS * MAX (box.w * result->pixel_shape, box.h), MIN_VIEW);
  const gdouble side = MIN (wanted, MIN (result->width * result->pixel_shape, result->height));
  const gint width = CLAMP ((gint) (side / result->pixel_shape), 1, result->width),
             height = MAX ((gint) side, 1);

  return (GstVideoRectangle){ CLAMP (box.x + (box.w - width) / 2, 0, result->width - width) & ~1,
    CLAMP (box.y + (box.h - height) / 2, 0, result->height - height) & ~1, width, height };
}

static const gchar *
get_label (const GstStructure *event)
{
  return g_intern_string (gst_structure_get_string (event, "label"));
}

static gboolean
add_crossing (Collector *self, Track *track, guint shape, const GstStructure *event, GError **error)
{
  Crossing row = { last_seen (track), track->frame_number, track->id, shape,
    g_str_equal (gst_structure_get_string (event, "to"), "right"), get_label (event), NAN,
    track->box, choose_view (self->result, track->box) };

  gst_structure_get_double (event, "speed", &row.speed);
  row.thumbnail = thumbnail_encode (track->frame, &self->info, row.view, THUMBNAIL_SIZE, error);
  if (!row.thumbnail)
    return FALSE;
  g_array_append_val (track->crossings, self->result->crossings->len);
  g_array_append_val (self->result->crossings, row);
  return TRUE;
}

static void
add_visit (Collector *self, Track *track, guint shape, const GstStructure *event)
{
  Visit row = { .track = track->id, shape, get_label (event), track->loiters[shape] };

  gst_structure_get_double (event, "seconds", &row.seconds);
  row.start = MAX (last_seen (track) - row.seconds, 0);
  if (track->frame_number < self->frames)
    row.ending = VISIT_LOST;
  track->loiters[shape] = FALSE;
  g_array_append_val (track->visits, self->result->visits->len);
  g_array_append_val (self->result->visits, row);
}

/* Its last label has had the most votes, and gives one object one label in all its rows. */
static void
end_track (Collector *self, Track *track, const gchar *label)
{
  for (guint i = 0; i < track->crossings->len; i++)
    g_array_index (self->result->crossings, Crossing, g_array_index (track->crossings, guint, i))
        .label = label;
  for (guint i = 0; i < track->visits->len; i++)
    g_array_index (self->result->visits, Visit, g_array_index (track->visits, guint, i)).label =
        label;
  g_hash_table_remove (self->tracks, track);
}

static Track *
find_track (const Collector *self, const GstStructure *event)
{
  gint64 id;

  return gst_structure_get_int64 (event, "track", &id) ? g_hash_table_lookup (self->tracks, &id)
                                                       : NULL;
}

static gboolean
is_type (const GstStructure *event, const gchar *type)
{
  return g_strcmp0 (gst_structure_get_string (event, "type"), type) == 0;
}

static gboolean
add_event (Collector *self, const GstStructure *event, GError **error)
{
  const gchar *name = gst_structure_get_string (event, "name");
  Track *track = find_track (self, event);

  for (guint i = 0; track && name && i < self->survey->camera->shapes->len; i++) {
    if (!g_str_equal (survey_get_shape (self->survey, i)->name, name))
      continue;
    if (is_type (event, "cross"))
      return add_crossing (self, track, i, event, error);
    if (is_type (event, "leave"))
      add_visit (self, track, i, event);
    track->loiters[i] |= is_type (event, "loiter");
  }
  return TRUE;
}

/* The events may be from several clzones, so the ends of tracks are taken last. */
static gboolean
add_events (Collector *self, const GPtrArray *events, guint64 lost, GError **error)
{
  if (lost > 0)
    return REFUSE (error, "It has more events in one frame than can be counted");
  for (guint i = 0; i < events->len; i++) {
    if (!add_event (self, events->pdata[i], error))
      return FALSE;
  }
  for (guint i = 0; i < events->len; i++) {
    Track *track = is_type (events->pdata[i], "end") ? find_track (self, events->pdata[i]) : NULL;

    if (track)
      end_track (self, track, get_label (events->pdata[i]));
  }
  return TRUE;
}

gboolean
collector_add_frame (Collector *self, GstBuffer *frame, GError **error)
{
  Result *result = self->result;
  guint64 lost = 0;
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);
  g_autoptr (GPtrArray) events = gst_cl_event_reader_read (self->reader, frame, &lost);

  if (self->frames == 0 || self->frames == self->scene) {
    g_bytes_unref (result->scene);
    result->scene = thumbnail_encode (frame, &self->info,
        (GstVideoRectangle){ 0, 0, result->width, result->height }, SCENE_SIZE, error);
  }
  for (guint i = 0; i < objects->len; i++) {
    if (g_array_index (objects, GstClObject, i).track != GST_CL_NO_ID)
      see_object (self, frame, &g_array_index (objects, GstClObject, i));
  }
  if (!result->scene || !add_events (self, events, lost, error))
    return FALSE;
  self->frames++;
  return TRUE;
}

gboolean
collector_finish (Collector *self, GError **error)
{
  GArray *visits = self->result->visits;
  const guint first = visits->len;
  guint64 lost = 0;
  g_autoptr (GPtrArray) events = gst_cl_event_reader_drain (self->reader, &lost);

  if (self->frames == 0)
    return REFUSE (error, "No frame has passed the detector");
  /* These events belong to the last frame. */
  self->frames--;
  if (!add_events (self, events, lost, error))
    return FALSE;
  for (guint i = first; i < visits->len; i++) {
    if (g_array_index (visits, Visit, i).ending == VISIT_LEFT)
      g_array_index (visits, Visit, i).ending = VISIT_OUTLASTED_VIDEO;
  }
  return TRUE;
}
