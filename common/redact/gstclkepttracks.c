/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tracks that are left clear. */
#include "gstclkepttracks.h"

/* Intersection over union of two boxes in a row, below which a track has jumped. */
#define SAME_PLACE 0.1

typedef struct {
  gint64 id;
  gboolean has_come, met_cut, revoked;
  GstClBox last;
} Track;

struct GstClKeptTracks {
  GHashTable *tracks; /* Track, by its id */
};

static GHashTable *
new_table (void)
{
  return g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
}

GstClKeptTracks *
gst_cl_kept_tracks_new (void)
{
  GstClKeptTracks *self = g_new (GstClKeptTracks, 1);

  self->tracks = new_table ();
  return self;
}

void
gst_cl_kept_tracks_free (GstClKeptTracks *self)
{
  g_hash_table_unref (self->tracks);
  g_free (self);
}

void
gst_cl_kept_tracks_set (GstClKeptTracks *self, const gdouble *ids, guint count)
{
  g_autoptr (GHashTable) before = self->tracks;

  self->tracks = new_table ();
  for (guint i = 0; i < count; i++) {
    const Track new = { (gint64) ids[i] }, *old = g_hash_table_lookup (before, &new);

    g_hash_table_add (self->tracks, g_memdup2 (old ? old : &new, sizeof new));
  }
}

void
gst_cl_kept_tracks_note_cut (GstClKeptTracks *self)
{
  GHashTableIter all;
  Track *track;

  for (g_hash_table_iter_init (&all, self->tracks);
       g_hash_table_iter_next (&all, (gpointer *) &track, NULL);)
    track->met_cut = track->has_come;
}

void
gst_cl_kept_tracks_filter (GstClKeptTracks *self, GArray *list, GArray *revoked)
{
  GstClObject *objects = (GstClObject *) list->data;
  guint covered = 0;

  for (guint i = 0; i < list->len; i++) {
    Track *track = g_hash_table_lookup (self->tracks, &objects[i].track);
    const GstClBox box = gst_cl_box_of (&objects[i]);

    if (track && !track->revoked) {
      track->revoked =
          track->met_cut || (track->has_come && gst_cl_box_iou (&track->last, &box) < SAME_PLACE);
      track->has_come = TRUE;
      track->last = box;
      if (track->revoked)
        g_array_append_val (revoked, track->id);
    }
    if (!track || track->revoked)
      objects[covered++] = objects[i];
  }
  g_array_set_size (list, covered);
}
