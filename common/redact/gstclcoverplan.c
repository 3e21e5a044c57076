/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What to cover in each frame that has not yet left. */
#include "gstclcoverplan.h"

static const struct {
  /* An unseen object is taken to move on for so many seconds, and so many times as long as it was
   * seen to move. */
  gdouble max_coasting, coasting_per_age;

  /* Once it would have travelled so many of its own sizes, no box can say where it is, and its
   * cover ends; but not before so many seconds. */
  gdouble max_travel, least_coasting;

  /* The way in is drawn again each time that the observations double, up to so many. */
  guint observations_for_velocity;

  /* A flash or a jerk also loses the scene, but then again within so many frames. */
  guint shortest_shot;
} params = { .max_coasting = 0.5,
  .coasting_per_age = 4,
  .max_travel = 2.5,
  .least_coasting = 0.3,
  .observations_for_velocity = 8,
  .shortest_shot = 4 };

typedef struct {
  GstClMoment moment;
  GstClMatrix back; /* to the pixels of the frame before */
  GArray *boxes; /* GstClPlannedBox */
  gboolean unsearched, follows_cut;
} Frame;

struct GstClCoverPlan {
  GArray *held; /* GstClHeldObject */
  GQueue frames; /* Frame, oldest first */
  guint64 scene_lost; /* the last frame that seemed to start a shot; 0 for none */
  guint64 shot_start; /* of the last frame that left */
};

GstClCoverPlan *
gst_cl_cover_plan_new (void)
{
  GstClCoverPlan *plan = g_new0 (GstClCoverPlan, 1);

  plan->held = g_array_new (FALSE, FALSE, sizeof (GstClHeldObject));
  return plan;
}

static void
frame_free (Frame *frame)
{
  g_array_unref (frame->boxes);
  g_free (frame);
}

void
gst_cl_cover_plan_drop_frames (GstClCoverPlan *plan)
{
  g_queue_clear_full (&plan->frames, (GDestroyNotify) frame_free);
}

void
gst_cl_cover_plan_free (GstClCoverPlan *plan)
{
  gst_cl_cover_plan_drop_frames (plan);
  g_array_unref (plan->held);
  g_free (plan);
}

static void
add_box (Frame *frame, const GstClHeldObject *seen, GstClBox box, guint64 first, guint64 last)
{
  g_array_append_vals (
      frame->boxes, &(GstClPlannedBox){ seen->label, box, .first = first, .last = last }, 1);
}

/* All that an object may cover in @frame, from standing where it was observed to moving on. */
static void
add_coasting (Frame *frame, const GstClHeldObject *seen, const GstClObservation *observation)
{
  const gdouble age = seen->last.moment.time - seen->first.moment.time;
  const gdouble limit =
      seen->has_successor ? 0 : MIN (params.coasting_per_age * age, params.max_coasting);
  const gdouble away = frame->moment.time - observation->moment.time;
  const gdouble seconds = CLAMP (away, -limit, limit);
  const gdouble travel = fabs (away) * hypot (seen->velocity.x, seen->velocity.y);
  const GstClPlannedBox planned = { seen->label, observation->box,
    { seen->velocity.x * seconds, seen->velocity.y * seconds }, .first = observation->moment.frame,
    .last = observation->moment.frame };

  if (fabs (away) <= params.least_coasting ||
      travel <= params.max_travel * gst_cl_box_size (&observation->box))
    g_array_append_val (frame->boxes, planned);
}

/* Covers the object in the frames after @since and before @observation. */
static void
add_way_in (
    GstClCoverPlan *plan, const GstClHeldObject *seen, GstClObservation observation, guint64 since)
{
  for (const GList *link = plan->frames.tail; link->prev; link = link->prev) {
    Frame *frame = link->prev->data;

    if (frame->moment.frame <= since)
      break;
    observation.box = gst_cl_box_transform (&observation.box, &((Frame *) link->data)->back);
    if (frame->moment.frame < observation.moment.frame)
      add_coasting (frame, seen, &observation);
  }
}

/* Covers the straight way between the last two observations. */
static void
add_bridge (GstClCoverPlan *plan, const GstClHeldObject *seen)
{
  const GstClMoment start = seen->previous.moment, end = seen->last.moment;
  GstClBox from = seen->previous.box, to = seen->last.box;

  for (const GList *link = plan->frames.tail; link->prev; link = link->prev) {
    Frame *frame = link->prev->data;
    const gdouble t = (frame->moment.time - start.time) / (end.time - start.time);

    if (frame->moment.frame <= start.frame)
      break;
    from = gst_cl_box_transform (&from, &((Frame *) link->data)->back);
    to = gst_cl_box_transform (&to, &((Frame *) link->data)->back);
    add_box (frame, seen,
        (GstClBox){ from.x + t * (to.x - from.x), from.y + t * (to.y - from.y),
            from.width + t * (to.width - from.width), from.height + t * (to.height - from.height) },
        start.frame, end.frame);
  }
}

static void
add_past (GstClCoverPlan *plan, const GstClHeldObject *seen)
{
  if (seen->observations > 1)
    add_bridge (plan, seen);
  if (!seen->verified)
    return;
  add_way_in (plan, seen, seen->last, seen->sure ? seen->previous.moment.frame : 0);
  if (seen->observations > 1 &&
      (!seen->was_verified ||
          (seen->observations <= params.observations_for_velocity &&
              (seen->observations & (seen->observations - 1)) == 0)))
    add_way_in (plan, seen, seen->first, 0);
}

static void
note_lost_scene (GstClCoverPlan *plan, Frame *frame)
{
  frame->follows_cut =
      plan->scene_lost == 0 || frame->moment.frame - plan->scene_lost >= params.shortest_shot;
  plan->scene_lost = frame->moment.frame;
  for (const GList *link = plan->frames.tail; link; link = link->prev) {
    Frame *earlier = link->data;

    earlier->follows_cut &= frame->moment.frame - earlier->moment.frame >= params.shortest_shot;
  }
}

void
gst_cl_cover_plan_push (GstClCoverPlan *plan, const GstClPlannedFrame *planned, guint hold)
{
  Frame *frame = g_new0 (Frame, 1);

  frame->moment = planned->observed.moment;
  frame->unsearched = planned->unsearched;
  frame->boxes = g_array_new (FALSE, FALSE, sizeof (GstClPlannedBox));
  if (!gst_cl_matrix_invert (planned->observed.step, &frame->back))
    frame->back = GST_CL_MATRIX_IDENTITY;
  if (planned->starts_shot)
    note_lost_scene (plan, frame);
  g_queue_push_tail (&plan->frames, frame);

  gst_cl_held_objects_update (plan->held, &planned->observed, hold);
  for (guint i = 0; i < plan->held->len; i++) {
    const GstClHeldObject *seen = &g_array_index (plan->held, GstClHeldObject, i);
    const guint64 last = seen->last.moment.frame;

    if (last < frame->moment.frame && !seen->verified && seen->misses > 0)
      continue;
    if (seen->misplaced)
      g_array_append_vals (frame->boxes,
          &(GstClPlannedBox){ seen->label, .anywhere = TRUE, .first = last, .last = last }, 1);
    else if (planned->looks_ahead)
      add_coasting (frame, seen, &seen->last);
    else
      add_box (frame, seen, seen->last.box, last, last);
    if (last == frame->moment.frame && !seen->carried)
      add_past (plan, seen);
  }
}

/* The first frame after the next cut. */
static guint64
find_shot_end (const GstClCoverPlan *plan)
{
  for (const GList *link = plan->frames.head; link; link = link->next) {
    const Frame *frame = link->data;

    if (frame->follows_cut)
      return frame->moment.frame;
  }
  return G_MAXUINT64;
}

GArray *
gst_cl_cover_plan_pop (GstClCoverPlan *plan, gboolean *unsearched)
{
  g_autofree Frame *frame = g_queue_pop_head (&plan->frames);
  GstClPlannedBox *boxes = (GstClPlannedBox *) frame->boxes->data;
  const guint64 shot_end = find_shot_end (plan);
  guint kept = 0;

  if (frame->follows_cut)
    plan->shot_start = frame->moment.frame;
  for (guint i = 0; i < frame->boxes->len; i++) {
    if (boxes[i].first >= plan->shot_start && boxes[i].last < shot_end)
      boxes[kept++] = boxes[i];
  }
  *unsearched = frame->unsearched;
  return g_array_set_size (frame->boxes, kept);
}
