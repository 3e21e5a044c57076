/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The camera's own motion: follows corners from a keyframe frame, on a reduced picture, and fits
 * them.
 *
 * The keyframe is the last frame that had features or, if it is to stay fixed, an older one that
 * still matches. Lengths are pixels of the reduced picture. */
#include "gstclegomotion.h"

#include "gstclcorners.h"
#include "gstclflow.h"
#include "gstclgray.h"
#include "gstclmotionfit.h"

#include <math.h>

/* Frames are halved until they have no more pixels. The fit averages the lost precision back. */
#define MAX_PIXELS (640 * 480)
#define WINDOW 15
#define LEVELS 4

#define MAX_CORNERS 200
#define MIN_CORNERS 8
#define MIN_STRENGTH 1e-4 /* about that of noise of two grey levels */
#define MAX_LOST_SHARE 0.15
#define FRAMES_BETWEEN_SEARCHES 15

/* A corner with a larger residual is on something that moves, and is dropped. */
#define OUTLIER_RESIDUAL 2.0

/* While this many corners are known to move with the scene, a new one has no vote until it has done
 * so too. Otherwise a passing bus would gain corners until it outvoted the scene. */
#define MIN_ESTABLISHED (2 * MIN_CORNERS)

/* Frames are of one shot if this share of the corners comes this near to the fit. Even those on an
 * actor in a close-up do; across a cut hardly any. */
#define SHOT_SHARE 0.3
#define SHOT_RESIDUAL 8.0

/* An inlier comes this near to the fit. A fixed keyframe is kept while this share are inliers. */
#define INLIER_SHARE 0.5
#define INLIER_RESIDUAL 0.5

/* A corner of the keyframe. */
typedef struct {
  GstClMatch match; /* from the keyframe to the current frame */
  gboolean found, is_candidate; /* a candidate has no vote yet */
  gdouble
      residual; /* squared, by the last fit; 0 before the first, and infinite if it was not found */
} Keypoint;

struct GstClEgoMotion {
  GstClArray gray;
  GstClPyramid keyframe, current;
  gint halvings;
  GstClCorners finder;
  GstClFlow flow;

  Keypoint keypoints[MAX_CORNERS];
  guint count; /* 0 if there is no keyframe */
  GstClMatrix pose; /* from the keyframe to the last frame */
  guint count_after_search, frames_since_search;
};

GstClEgoMotion *
gst_cl_ego_motion_new (void)
{
  return g_new0 (GstClEgoMotion, 1);
}

void
gst_cl_ego_motion_free (GstClEgoMotion *ego)
{
  gst_cl_array_clear (&ego->gray);
  gst_cl_pyramid_clear (&ego->keyframe);
  gst_cl_pyramid_clear (&ego->current);
  gst_cl_corners_clear (&ego->finder);
  gst_cl_flow_clear (&ego->flow);
  g_free (ego);
}

void
gst_cl_ego_motion_reset (GstClEgoMotion *ego)
{
  ego->count = 0;
}

static void
build_pyramid (GstClEgoMotion *ego, GstClQueue *queue, const GstClFrame *frame)
{
  const GstClPlane gray = gst_cl_gray_plane (queue, frame, &ego->gray);
  const gint width = gray.layout.width, height = gray.layout.height;
  gint halvings = 0;

  while ((width >> halvings) * (height >> halvings) > MAX_PIXELS)
    halvings++;
  gst_cl_pyramid_build (&ego->current, queue, &gray,
      &(GstClPyramidShape){ .window_size = WINDOW, .levels = halvings + LEVELS });
  ego->halvings = MIN (halvings, ego->current.n_levels - 1);
  if (ego->keyframe.levels[0].width != width || ego->keyframe.levels[0].height != height)
    gst_cl_ego_motion_reset (ego);
}

/* The same pixels without the finest levels. */
static GstClPyramid
reduced (const GstClEgoMotion *ego, const GstClPyramid *pyramid)
{
  GstClPyramid view = *pyramid;

  view.n_levels -= ego->halvings;
  for (gint i = 0; i < view.n_levels; i++)
    view.levels[i] = pyramid->levels[i + ego->halvings];
  return view;
}

static GstClSize
reduced_size (const GstClEgoMotion *ego)
{
  const GstClLayout *level = &ego->current.levels[ego->halvings];

  return (GstClSize){ level->width, level->height };
}

/* A window that crosses the edge sees a mirror image, which moves the other way. */
static gboolean
is_clear_of_edges (const GstClEgoMotion *ego, gdouble x, gdouble y)
{
  const GstClSize size = reduced_size (ego);
  const gdouble reach = WINDOW / 2.0;

  return x >= reach && y >= reach && x <= size.width - 1 - reach && y <= size.height - 1 - reach;
}

static void
find_keypoints (GstClEgoMotion *ego, GstClQueue *queue)
{
  static const GstClFlowLimits limits = { .iterations = 12, .epsilon = 0.02f, .min_eigen = 1e-4f };
  const GstClPyramid keyframe = reduced (ego, &ego->keyframe),
                     current = reduced (ego, &ego->current);
  GstClMotion motions[MAX_CORNERS];

  for (guint i = 0; i < ego->count; i++) {
    const GstClPosition from = ego->keypoints[i].match.from;
    const GstClPosition guess = gst_cl_matrix_apply (ego->pose, from);

    motions[i] =
        (GstClMotion){ (gfloat) from.x, (gfloat) from.y, (gfloat) guess.x, (gfloat) guess.y };
  }

  gst_cl_flow_enqueue (&ego->flow, queue, &keyframe, &current, &limits, motions, ego->count);

  const gboolean tracked = gst_cl_flow_collect (&ego->flow, queue, motions);

  for (guint i = 0; i < ego->count; i++) {
    const GstClPosition to = { motions[i].to_x, motions[i].to_y };

    ego->keypoints[i].match.to = to;
    ego->keypoints[i].found = tracked && !motions[i].lost && is_clear_of_edges (ego, to.x, to.y);
  }
}

/* Whether @share of the keypoints came within @residual of the last fit. */
static gboolean
is_supported (const GstClEgoMotion *ego, gdouble share, gdouble residual)
{
  guint count = 0, voters = 0;

  for (guint i = 0; i < ego->count; i++) {
    count += ego->keypoints[i].residual < residual * residual;
    voters += !ego->keypoints[i].is_candidate;
  }
  return count >= MAX (MIN_CORNERS, share * voters);
}

/* Lists the keypoints that were found, and that came within @residual of the last fit. */
static guint
list_matches (const GstClEgoMotion *ego, gdouble residual, GstClMatch matches[MAX_CORNERS])
{
  guint count = 0;

  for (guint i = 0; i < ego->count; i++) {
    const gdouble limit = ego->keypoints[i].is_candidate ? INLIER_RESIDUAL : residual;

    if (ego->keypoints[i].found && ego->keypoints[i].residual <= limit * limit)
      matches[count++] = ego->keypoints[i].match;
  }
  return count;
}

/* FALSE if the current frame does not show the keyframe's scene. */
static gboolean
find_pose (GstClEgoMotion *ego, GstClQueue *queue, GstClMotionModel model, GstClMatrix *pose)
{
  GstClMatch matches[MAX_CORNERS];

  find_keypoints (ego, queue);

  /* An old keyframe has keypoints that have walked off or are covered. They have no vote until they
   * are back in place, or they would come to outvote the rest. */
  const guint count = list_matches (ego, INLIER_RESIDUAL, matches);

  if (count < MIN_CORNERS)
    return FALSE;
  *pose = gst_cl_motion_fit (
      matches, count, reduced_size (ego), model == GST_CL_MOTION_MODEL_PERSPECTIVE);

  /* Matches that all ran into one spot agree too, on a motion that no camera makes. */
  const gdouble area = pose->m[0] * pose->m[4] - pose->m[1] * pose->m[3];

  if (!(area > 0.5 && area < 2))
    return FALSE;
  for (Keypoint *keypoint = ego->keypoints; keypoint < ego->keypoints + ego->count; keypoint++)
    keypoint->residual = keypoint->found ? gst_cl_match_miss (&keypoint->match, pose) : INFINITY;
  return is_supported (ego, SHOT_SHARE, SHOT_RESIDUAL);
}

/* Fills @corners up with the current frame's, spread so that no busy object has most of them. */
static void
add_corners (GstClEgoMotion *ego, GstClQueue *queue, GArray *corners)
{
  const GstClPyramid current = reduced (ego, &ego->current);
  const GstClSize size = reduced_size (ego);
  const GstClCornerSearch search = { .max_corners = MAX_CORNERS,
    .quality = 0.002,
    .min_distance = 0.7 * sqrt ((gdouble) size.width * size.height / MAX_CORNERS) };
  const guint known = corners->len;

  if (known < MAX_CORNERS) {
    gst_cl_corners_enqueue (&ego->finder, queue, &current, &search);
    gst_cl_corners_collect (&ego->finder, queue, corners);
  }
  for (guint i = corners->len; i-- > known;) {
    const GstClCorner *corner = &g_array_index (corners, GstClCorner, i);

    if (corner->strength < MIN_STRENGTH || !is_clear_of_edges (ego, corner->x, corner->y))
      g_array_remove_index (corners, i);
  }
  ego->count_after_search = corners->len;
  ego->frames_since_search = 0;
}

static void
make_current_the_keyframe (GstClEgoMotion *ego, const GArray *corners, guint established)
{
  const GstClPyramid spare = ego->keyframe;

  ego->keyframe = ego->current;
  ego->current = spare;
  ego->pose = GST_CL_MATRIX_IDENTITY;
  ego->count = corners->len;
  for (guint i = 0; i < corners->len; i++) {
    const GstClCorner *corner = &g_array_index (corners, GstClCorner, i);
    const gboolean is_candidate = i >= established && established >= MIN_ESTABLISHED;

    ego->keypoints[i] = (Keypoint){ .match.from = { corner->x, corner->y },
      .is_candidate = is_candidate,
      .residual = is_candidate ? INFINITY : 0 };
  }
}

/* Keeps the keypoints that moved with the scene, where they are now. */
static void
advance_keyframe (GstClEgoMotion *ego, GstClQueue *queue)
{
  g_autoptr (GArray) corners = g_array_new (FALSE, FALSE, sizeof (GstClCorner));
  GstClMatch kept[MAX_CORNERS];
  const guint count = list_matches (ego, OUTLIER_RESIDUAL, kept);

  for (guint i = 0; i < count; i++)
    g_array_append_vals (
        corners, &(GstClCorner){ (gfloat) kept[i].to.x, (gfloat) kept[i].to.y }, 1);
  if (++ego->frames_since_search >= FRAMES_BETWEEN_SEARCHES ||
      count < ego->count_after_search * (1 - MAX_LOST_SHARE))
    add_corners (ego, queue, corners);
  make_current_the_keyframe (ego, corners, count);
}

/* FALSE if the frame is featureless: the keyframe then stays, and the failed match makes no
 * keypoint an outlier, since its scene may come back. */
static gboolean
start_shot (GstClEgoMotion *ego, GstClQueue *queue)
{
  g_autoptr (GArray) corners = g_array_new (FALSE, FALSE, sizeof (GstClCorner));

  add_corners (ego, queue, corners);
  if (corners->len >= 2 * MIN_CORNERS) {
    make_current_the_keyframe (ego, corners, 0);
    return TRUE;
  }
  for (guint i = 0; i < ego->count; i++)
    ego->keypoints[i].residual = 0;
  return FALSE;
}

/* @pose in the frame's pixels. A translation is that of the centre: fitting one to points that
 * also rotate would favour whichever part of the picture has the most. */
static GstClMatrix
to_model (const GstClEgoMotion *ego, GstClMatrix pose, GstClMotionModel model)
{
  const gdouble scale = 1 << ego->halvings;
  const GstClLayout *frame = &ego->current.levels[0];
  const GstClPosition center = { (frame->width - 1) / 2.0, (frame->height - 1) / 2.0 };

  pose.m[2] *= scale;
  pose.m[5] *= scale;
  pose.m[6] /= scale;
  pose.m[7] /= scale;
  if (model != GST_CL_MOTION_MODEL_TRANSLATION)
    return pose;

  const GstClPosition moved = gst_cl_matrix_apply (pose, center);

  return (GstClMatrix){ { 1, 0, moved.x - center.x, 0, 1, moved.y - center.y, 0, 0, 1 } };
}

gboolean
gst_cl_ego_motion_measure (GstClEgoMotion *ego, GstClQueue *queue, const GstClFrame *frame,
    const GstClEgoMotionRules *rules, GstClMatrix *step)
{
  GstClMatrix pose, back_to_keyframe;

  *step = GST_CL_MATRIX_IDENTITY;
  build_pyramid (ego, queue, frame);
  if (!find_pose (ego, queue, rules->model, &pose) ||
      !gst_cl_matrix_invert (to_model (ego, ego->pose, rules->model), &back_to_keyframe))
    return !start_shot (ego, queue) && ego->count > 0;

  *step = gst_cl_matrix_multiply (to_model (ego, pose, rules->model), back_to_keyframe);
  ego->pose = pose;
  if (!rules->fixed_keyframe || !is_supported (ego, INLIER_SHARE, INLIER_RESIDUAL))
    advance_keyframe (ego, queue);
  return TRUE;
}
