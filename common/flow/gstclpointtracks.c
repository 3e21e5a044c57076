/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Points that keep their ids from frame to frame: their ends, and their replacement. */
#include "gstclpointtracks.h"

#include <math.h>

/* A search costs more than following a thousand points. It is made once this share of the points
 * has gone, and otherwise, while any are missing, after this many frames. */
#define LOSS_WORTH_A_SEARCH 0.1
#define FRAMES_BETWEEN_SEARCHES 15

struct GstClPointTracks {
  GArray *points;
  gint64 next_id;
  guint seeds; /* 0 if the points are corners */
  guint first_motion;

  GstClCorners corners;
  gboolean searching; /* in this frame */
  guint count_after_search, frames_until_search;
};

GstClPointTracks *
gst_cl_point_tracks_new (void)
{
  GstClPointTracks *tracks = g_new0 (GstClPointTracks, 1);

  tracks->points = g_array_new (FALSE, FALSE, sizeof (GstClPoint));
  return tracks;
}

void
gst_cl_point_tracks_free (GstClPointTracks *tracks)
{
  gst_cl_corners_clear (&tracks->corners);
  g_array_unref (tracks->points);
  g_free (tracks);
}

void
gst_cl_point_tracks_reset (GstClPointTracks *tracks)
{
  g_array_set_size (tracks->points, 0);
  tracks->seeds = 0;
}

static GstClPoint *
point_at (const GstClPointTracks *tracks, guint index)
{
  return &g_array_index (tracks->points, GstClPoint, index);
}

static guint
count_living (const GstClPointTracks *tracks)
{
  guint count = 0;

  for (guint i = 0; i < tracks->points->len; i++)
    count += !point_at (tracks, i)->lost;
  return count;
}

static gboolean
is_in_frame (const GstClLayout *frame, gfloat x, gfloat y)
{
  return x >= 0 && y >= 0 && x <= frame->width - 1 && y <= frame->height - 1;
}

void
gst_cl_point_tracks_seed (
    GstClPointTracks *tracks, const gdouble *pairs, guint count, const GstClLayout *frame)
{
  g_array_set_size (tracks->points, count);
  for (guint i = 0; i < count; i++) {
    const gfloat x = (gfloat) pairs[2 * i], y = (gfloat) pairs[2 * i + 1];

    *point_at (tracks, i) =
        (GstClPoint){ .id = i, .x = x, .y = y, .lost = !is_in_frame (frame, x, y) };
  }
  tracks->seeds = count;
  tracks->next_id = MAX (tracks->next_id, count);
}

guint
gst_cl_point_tracks_count_estimates (const GstClPointTracks *tracks)
{
  return tracks->seeds ? tracks->seeds : count_living (tracks);
}

void
gst_cl_point_tracks_request (GstClPointTracks *tracks, const GstClPointRules *rules,
    const gdouble *estimates, GArray *motions)
{
  guint kept = 0;

  tracks->first_motion = motions->len;
  g_array_set_size (motions, motions->len + count_living (tracks));
  for (guint i = 0; i < tracks->points->len; i++) {
    const GstClPoint point = *point_at (tracks, i);

    if (point.lost)
      continue;

    GstClMotion *motion = &g_array_index (motions, GstClMotion, tracks->first_motion + kept);

    *motion = (GstClMotion){ point.x, point.y, point.x, point.y,
      .max_round_trip = (gfloat) rules->max_round_trip };
    if (estimates) {
      const gdouble *estimate = &estimates[2 * (tracks->seeds ? point.id : kept)];

      motion->to_x = (gfloat) estimate[0];
      motion->to_y = (gfloat) estimate[1];
    } else if (rules->predict) {
      motion->to_x += point.dx;
      motion->to_y += point.dy;
    }
    *point_at (tracks, kept++) = point;
  }
  g_array_set_size (tracks->points, kept);
}

void
gst_cl_point_tracks_advance (GstClPointTracks *tracks, const GstClPointRules *rules,
    const GArray *motions, const GstClLayout *frame)
{
  guint room = tracks->seeds ? tracks->seeds : rules->search.max_corners;

  for (guint i = 0; i < tracks->points->len; i++) {
    const GstClMotion *motion = &g_array_index (motions, GstClMotion, tracks->first_motion + i);
    GstClPoint *point = point_at (tracks, i);

    point->age++;
    point->lost = motion->lost || room == 0 || !is_in_frame (frame, motion->to_x, motion->to_y) ||
        gst_cl_areas_contain (&rules->search.ignored, motion->to_x + 0.5f, motion->to_y + 0.5f);
    if (point->lost) {
      point->dx = point->dy = point->error = 0;
      continue;
    }
    point->dx = motion->to_x - point->x;
    point->dy = motion->to_y - point->y;
    point->x = motion->to_x;
    point->y = motion->to_y;
    point->error = motion->error;
    room--;
  }
}

void
gst_cl_point_tracks_search (GstClPointTracks *tracks, GstClQueue *queue,
    const GstClPointRules *rules, const GstClPyramid *picture)
{
  const guint living = count_living (tracks);

  if (tracks->searching || tracks->seeds || living >= rules->search.max_corners ||
      (tracks->frames_until_search > 1 &&
          living > tracks->count_after_search * (1 - LOSS_WORTH_A_SEARCH)))
    return;
  gst_cl_corners_enqueue (&tracks->corners, queue, picture, &rules->search);
  tracks->searching = TRUE;
}

gboolean
gst_cl_point_tracks_replenish (GstClPointTracks *tracks, GstClQueue *queue,
    const GstClPointRules *rules, const GstClPyramid *picture)
{
  const guint living = count_living (tracks);

  gst_cl_point_tracks_search (tracks, queue, rules, picture);
  if (tracks->frames_until_search > 0)
    tracks->frames_until_search--;
  if (!tracks->searching)
    return TRUE;
  tracks->searching = FALSE;

  g_autoptr (GArray) corners = g_array_sized_new (FALSE, FALSE, sizeof (GstClCorner), living);

  for (guint i = 0; i < tracks->points->len; i++) {
    const GstClPoint *point = point_at (tracks, i);

    if (!point->lost)
      g_array_append_vals (corners, &(GstClCorner){ point->x, point->y }, 1);
  }
  if (!gst_cl_corners_collect (&tracks->corners, queue, corners))
    return FALSE;

  const guint first = tracks->points->len;

  g_array_set_size (tracks->points, first + corners->len - living);
  for (guint i = living; i < corners->len; i++) {
    const GstClCorner *corner = &g_array_index (corners, GstClCorner, i);

    *point_at (tracks, first + i - living) = (GstClPoint){
      .id = tracks->next_id++, .x = corner->x, .y = corner->y, .strength = corner->strength
    };
  }
  tracks->count_after_search = corners->len;
  tracks->frames_until_search = FRAMES_BETWEEN_SEARCHES;
  return TRUE;
}

void
gst_cl_point_tracks_expire_search (GstClPointTracks *tracks)
{
  tracks->frames_until_search = 0;
}

const GArray *
gst_cl_point_tracks_get_points (const GstClPointTracks *tracks)
{
  return tracks->points;
}
