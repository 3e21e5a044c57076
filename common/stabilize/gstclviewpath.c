/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The path of a steady view inside the frames of a shaky camera.
 *
 * For each frame the view plans its whole way ahead, and takes the first step. The plan minimises
 *
 *   sum of  weight * (view - camera)^2  +  smoothing^4 * (the view's acceleration)^2
 *
 * over the frames that are known and a forecast in which the camera keeps its pan, so a steady pan
 * leaves no lag. Weights rise where the view would near the frame's edge.
 *
 * A motion is given by how it moves the view's four corners. Weighted sums of translations or
 * similarities then stay what they are, and the limits are plain bounds. */
#include "gstclviewpath.h"

#include <math.h>

#define QUAD 8

/* Pixels between the view and the frame's edge that bicubic sampling of chroma reads. */
#define SAMPLING_REACH 3.5

/* With no crop, the share of the frame by which the view may leave it. */
#define UNCROPPED_MARGIN 0.25

/* In multiples of the smoothing. Later frames do not affect the first step. */
#define FORECAST 3

/* A weight is 1 + (the share of the margin that is used / FREE_SHARE) ^ 8. */
#define FREE_SHARE 0.5
#define REWEIGHTINGS 12

/* The x and y of four corners, clockwise from the top left, or how far they move. */
typedef struct {
  gdouble at[QUAD];
} Quad;

typedef struct {
  GstClMatrix step;
  gboolean starts_shot;
} Frame;

/* One frame of a plan. Places are relative to the last view. */
typedef struct {
  Quad camera, view;
  gdouble weight;
  gdouble near, far, pivot; /* its row of the factorised equations */
} Stage;

struct GstClViewPath {
  GArray *frames; /* Frame */
  GArray *plan; /* Stage */
  GstClMatrix view; /* from the last view, not enlarged, to its frame */
  Quad velocity; /* the view's last step */
  Quad pan; /* the camera's mean step of late */
};

GstClViewPath *
gst_cl_view_path_new (void)
{
  GstClViewPath *path = g_new0 (GstClViewPath, 1);

  path->frames = g_array_new (FALSE, FALSE, sizeof (Frame));
  path->plan = g_array_new (FALSE, FALSE, sizeof (Stage));
  return path;
}

void
gst_cl_view_path_free (GstClViewPath *path)
{
  g_array_unref (path->frames);
  g_array_unref (path->plan);
  g_free (path);
}

void
gst_cl_view_path_push (GstClViewPath *path, const GstClMatrix *step)
{
  const Frame frame = { step ? *step : GST_CL_MATRIX_IDENTITY, step == NULL };

  g_array_append_val (path->frames, frame);
}

gboolean
gst_cl_view_path_peek (const GstClViewPath *path, GstClMatrix *step)
{
  const Frame *frame = &g_array_index (path->frames, Frame, 0);

  *step = frame->step;
  return !frame->starts_shot;
}

void
gst_cl_view_path_drop (GstClViewPath *path)
{
  g_array_set_size (path->frames, 0);
}

/* The view at rest, and how far its corners may move along x and y. */
typedef struct {
  Quad corners;
  GstClMatrix to_square;
  gdouble margin[2];
} Window;

static Window
window_in (GstClSize size, gdouble crop)
{
  const gdouble left = crop * size.width - 0.5, right = size.width - 1 - left;
  const gdouble top = crop * size.height - 0.5, bottom = size.height - 1 - top;
  const gint sides[] = { size.width, size.height };
  Window window = { { { left, top, right, top, right, bottom, left, bottom } } };

  gst_cl_matrix_invert (gst_cl_matrix_square_to_quad (window.corners.at), &window.to_square);
  for (gint i = 0; i < 2; i++)
    window.margin[i] =
        crop > 0 ? MAX (crop * sides[i] - SAMPLING_REACH, 1e-6) : UNCROPPED_MARGIN * sides[i];
  return window;
}

static Quad
moves_of (const Window *window, GstClMatrix motion)
{
  Quad moves;

  for (gint i = 0; i < QUAD; i += 2) {
    const GstClPosition from = { window->corners.at[i], window->corners.at[i + 1] };
    const GstClPosition to = gst_cl_matrix_apply (motion, from);

    moves.at[i] = to.x - from.x;
    moves.at[i + 1] = to.y - from.y;
  }
  return moves;
}

/* @a + @factor * @b */
static Quad
add (Quad a, gdouble factor, Quad b)
{
  for (gint i = 0; i < QUAD; i++)
    a.at[i] += factor * b.at[i];
  return a;
}

static Quad
scale (gdouble factor, Quad quad)
{
  return add ((Quad){ 0 }, factor, quad);
}

static GstClMatrix
motion_of (const Window *window, Quad moves)
{
  GstClMatrix from_square = gst_cl_matrix_square_to_quad (add (window->corners, 1, moves).at);

  /* A parallelogram, but for rounding. */
  if (fabs (from_square.m[6]) + fabs (from_square.m[7]) < 1e-9)
    from_square.m[6] = from_square.m[7] = 0;
  return gst_cl_matrix_multiply (from_square, window->to_square);
}

static gdouble
share_of_room (const Window *window, Quad moves)
{
  gdouble share = 0;

  for (gint i = 0; i < QUAD; i++)
    share = MAX (share, fabs (moves.at[i]) / window->margin[i % 2]);
  return share;
}

/* Lists where the camera is in each frame of this shot that is known, and then in the forecast. */
static void
foresee_camera (GstClViewPath *path, const Window *window, gint smoothing)
{
  GstClMatrix to_frame = path->view, from_frame, back;
  Stage stage = { .weight = 1 };
  Quad pan = path->pan;

  g_array_set_size (path->plan, 0);
  for (guint i = 0; i < path->frames->len; i++) {
    const Frame *frame = &g_array_index (path->frames, Frame, i);

    to_frame = gst_cl_matrix_multiply (frame->step, to_frame);
    if ((i > 0 && frame->starts_shot) || !gst_cl_matrix_invert (to_frame, &from_frame) ||
        !gst_cl_matrix_invert (frame->step, &back))
      break;
    pan = add (pan, 1.0 / smoothing, add (moves_of (window, back), -1, pan));
    if (i == 0)
      path->pan = pan;
    stage.camera = moves_of (window, from_frame);
    g_array_append_val (path->plan, stage);
  }
  for (gint i = 0; i < FORECAST * smoothing; i++) {
    stage.camera = add (stage.camera, 1, pan);
    g_array_append_val (path->plan, stage);
  }
}

/* The minimum solves equations with five diagonals, here by their LDL' factors. The view was at 0
 * before the first stage, and had come there with @velocity. */
static void
solve_plan (Stage *stages, gint count, gdouble stiffness, Quad velocity)
{
  static const Stage none = { .pivot = 1 };

  for (gint i = 0; i < count; i++) {
    const Stage *last = i > 0 ? &stages[i - 1] : &none, *older = i > 1 ? &stages[i - 2] : &none;
    const gboolean has_next = i + 1 < count, has_two = i + 2 < count;
    Stage *stage = &stages[i];
    Quad sum = scale (stage->weight, stage->camera);

    if (i == 0)
      sum = add (sum, stiffness, velocity);
    stage->pivot = stage->weight + stiffness * (1 + 4 * has_next + has_two) -
        last->near * last->near * last->pivot - older->far * older->far * older->pivot;
    stage->near = (-2 * stiffness * (has_next + has_two) - last->near * last->far * last->pivot) /
        stage->pivot;
    stage->far = stiffness * has_two / stage->pivot;
    stage->view = add (add (sum, -last->near, last->view), -older->far, older->view);
  }
  for (gint i = count - 1; i >= 0; i--) {
    Stage *stage = &stages[i];

    stage->view = scale (1 / stage->pivot, stage->view);
    if (i + 1 < count)
      stage->view = add (stage->view, -stage->near, stages[i + 1].view);
    if (i + 2 < count)
      stage->view = add (stage->view, -stage->far, stages[i + 2].view);
  }
}

static Quad
plan_step (GstClViewPath *path, const Window *window, gint smoothing)
{
  const gdouble stiffness = pow (smoothing, 4);

  foresee_camera (path, window, smoothing);

  Stage *stages = (Stage *) path->plan->data;
  const gint count = (gint) path->plan->len;

  solve_plan (stages, count, stiffness, path->velocity);
  for (gint round = 0; round < REWEIGHTINGS; round++) {
    for (Stage *stage = stages; stage < stages + count; stage++) {
      const gdouble share = share_of_room (window, add (stage->view, -1, stage->camera));
      const gdouble wanted = 1 + pow (MIN (share, 2) / FREE_SHARE, 8);

      /* So steep a weight would swing back and forth if it went all the way at once. */
      stage->weight *= sqrt (sqrt (wanted / stage->weight));
    }
    solve_plan (stages, count, stiffness, path->velocity);
  }
  return stages[0].view;
}

static void
come_to_rest (GstClViewPath *path)
{
  path->view = GST_CL_MATRIX_IDENTITY;
  path->velocity = path->pan = (Quad){ 0 };
}

/* Moves the view on from the last frame, as far as this one has margin. */
static void
move_view (
    GstClViewPath *path, const Window *window, GstClMatrix step, const GstClViewParams *params)
{
  const GstClMatrix held = gst_cl_matrix_multiply (step, path->view);
  GstClMatrix from_frame;

  if (params->locked)
    path->velocity = path->pan = (Quad){ 0 };
  else
    path->velocity = plan_step (path, window, params->smoothing);

  const Quad moves =
      moves_of (window, gst_cl_matrix_multiply (held, motion_of (window, path->velocity)));

  path->view = motion_of (window, scale (1 / MAX (share_of_room (window, moves), 1), moves));
  if (!gst_cl_matrix_invert (path->view, &from_frame))
    come_to_rest (path);
}

GstClMatrix
gst_cl_view_path_pop (GstClViewPath *path, GstClSize size, const GstClViewParams *params)
{
  const Frame *frame = &g_array_index (path->frames, Frame, 0);
  const Window window = window_in (size, params->crop);
  const GstClPosition center = { (size.width - 1) / 2.0, (size.height - 1) / 2.0 };

  if (frame->starts_shot || (params->smoothing == 0 && !params->locked))
    come_to_rest (path);
  else
    move_view (path, &window, frame->step, params);
  g_array_remove_index (path->frames, 0);
  return gst_cl_matrix_multiply (
      path->view, gst_cl_matrix_rotate (center, 0, 1 - 2 * params->crop));
}
