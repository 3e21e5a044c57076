/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tracks that are left clear. One that jumps, or goes on after a cut, may have passed to someone
 * else, and is covered from then on. */
#pragma once

#include "gstclobjectprivate.h"

typedef struct GstClKeptTracks GstClKeptTracks;

GstClKeptTracks *gst_cl_kept_tracks_new (void);
void gst_cl_kept_tracks_free (GstClKeptTracks *kept);

/* Those that were among the @count @ids before stay as they are. */
void gst_cl_kept_tracks_set (GstClKeptTracks *kept, const gdouble *ids, guint count);

/* The next frame does not follow from the last. */
void gst_cl_kept_tracks_note_cut (GstClKeptTracks *kept);

/* Removes the GstClObjects that are left clear from @objects. Appends to @revoked the gint64 id of
 * each track that is covered here for the first time. */
void gst_cl_kept_tracks_filter (GstClKeptTracks *kept, GArray *objects, GArray *revoked);
