/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a calibration to the lens model of one stream: its size, and the view that alpha asks for.
 *
 * A ray is a position in the plane z = 1, and a view is a camera matrix for the output. */
#include "gstclcamera.h"

#include "gstclinput.h"

#define DEGREES (G_PI / 180)

/* The lens's curve is searched for a fold in these steps. A dip narrower than MIN_FOLD is a pole
 * and a zero of the rational model that nearly cancel, and the picture goes on beyond it. */
#define FOLD_STEP (0.02 * DEGREES)
#define MIN_FOLD (2 * DEGREES)

/* A flat picture that reaches further from the axis than this is nearly all rim. */
#define WIDEST_VIEW (80 * DEGREES)

/* getOptimalNewCameraMatrix()'s grid and count of iterations. */
#define GRID 9
#define OPENCV_ITERATIONS 5

/* OpenCV's rays are used while they miss their pixels by less than this share of the width. */
#define MAX_MISS 0.02

/* Of the principal point, in sides. Frames of 2/3 or 3/2 of the right size put it further off. */
#define MAX_OFF_CENTER 0.15
#define SCALED_OFF_CENTER 0.1 /* they also move it along the other axis, in the same direction */
#define USUAL_OFF_CENTER 0.05

#define HALVINGS 40
#define MAX_TIGHTENING 16

typedef struct {
  GstClLensModel lens;
  GstClMatrix rectification;
  GstClSize input, output;
} Camera;

static gdouble
distort_radius (const GstClLensModel *lens, gdouble radius)
{
  return radius * gst_cl_lens_gain (lens, radius * radius);
}

static gdouble
find_fold (const GstClLensModel *lens)
{
  gdouble last_rising = 0, previous = 0;

  for (gint i = 1; i * FOLD_STEP < 90 * DEGREES; i++) {
    const gdouble angle = i * FOLD_STEP, radius = distort_radius (lens, tan (angle));

    if (radius > previous && radius > 0)
      last_rising = angle;
    else if (angle - last_rising > MIN_FOLD)
      return tan (last_rising);
    previous = radius;
  }
  return tan (last_rising);
}

static GstClLensModel
model_of (const GstClCalibration *calibration, GstClMatrix camera)
{
  const gdouble *c = calibration->coefficients;
  GstClLensModel lens = { .fx = camera.m[0],
    .fy = camera.m[4],
    .cx = camera.m[2],
    .cy = camera.m[5],
    .skew = camera.m[1],
    .cos_tilt_x = cos (c[12]),
    .sin_tilt_x = sin (c[12]),
    .cos_tilt_y = cos (c[13]),
    .sin_tilt_y = sin (c[13]) };

  if (calibration->lens == GST_CL_LENS_FISHEYE) {
    lens.fisheye = 1;
    memcpy (lens.k, c, 4 * sizeof *c);
  } else {
    memcpy (lens.k, c, 2 * sizeof *c);
    memcpy (lens.p, c + 2, sizeof lens.p);
    memcpy (lens.k + 2, c + 4, 4 * sizeof *c);
    memcpy (lens.s, c + 8, sizeof lens.s);
  }
  lens.max_radius = find_fold (&lens);
  return lens;
}

/* Undoes the camera matrix and the sensor's tilt. */
static GstClPosition
normalize (const GstClLensModel *lens, GstClPosition pixel)
{
  const gdouble down = (pixel.y - lens->cy) / lens->fy;
  const GstClPosition tilted = { (pixel.x - lens->cx - lens->skew * down) / lens->fx, down };
  const GstClMatrix tilt = { { lens->cos_tilt_x, 0, 0, -lens->sin_tilt_x * lens->sin_tilt_y,
      lens->cos_tilt_y, 0, lens->sin_tilt_y, -lens->cos_tilt_y * lens->sin_tilt_x,
      lens->cos_tilt_x * lens->cos_tilt_y } };
  GstClMatrix untilt;

  return gst_cl_matrix_invert (tilt, &untilt) ? gst_cl_matrix_apply (untilt, tilted) : tilted;
}

static gdouble
widest_radius (const GstClLensModel *lens)
{
  return MIN (lens->max_radius, tan (WIDEST_VIEW));
}

/* The ray that a pixel sees, or the widest one in its direction. */
static GstClPosition
solve_ray (const GstClLensModel *lens, GstClPosition pixel)
{
  const GstClPosition seen = normalize (lens, pixel);
  GstClPosition ray = { 0, 0 };

  for (gint i = 0; i < OPENCV_ITERATIONS; i++) {
    gdouble shift[2], low = 0, high = widest_radius (lens);

    gst_cl_lens_shift (lens, ray.x, ray.y, shift);

    const gdouble x = seen.x - shift[0], y = seen.y - shift[1], wanted = hypot (x, y);

    for (gint j = 0; j < HALVINGS; j++) {
      const gdouble middle = (low + high) / 2;

      *(distort_radius (lens, middle) < wanted ? &low : &high) = middle;
    }
    ray = wanted > 0 ? (GstClPosition){ x * low / wanted, y * low / wanted } : seen;
  }
  return ray;
}

/* OpenCV's estimate of a pinhole's ray, unless it has gone astray, as it does on wide lenses. */
static GstClPosition
estimate_ray (const Camera *camera, GstClPosition pixel)
{
  const GstClLensModel *lens = &camera->lens;
  const GstClPosition seen = normalize (lens, pixel);
  GstClPosition ray = seen;
  gdouble shift[2], reached[2];

  for (gint i = 0; i < OPENCV_ITERATIONS; i++) {
    const gdouble gain = gst_cl_lens_gain (lens, ray.x * ray.x + ray.y * ray.y);

    gst_cl_lens_shift (lens, ray.x, ray.y, shift);
    ray = (GstClPosition){ (seen.x - shift[0]) / gain, (seen.y - shift[1]) / gain };
  }
  if (hypot (ray.x, ray.y) <= widest_radius (lens) &&
      gst_cl_lens_project (lens, ray.x, ray.y, reached) &&
      hypot (reached[0] - pixel.x, reached[1] - pixel.y) < MAX_MISS * camera->input.width)
    return ray;
  return solve_ray (lens, pixel);
}

typedef struct {
  gdouble left, top, right, bottom;
} Bounds;

#define NO_BOUNDS ((Bounds){ INFINITY, INFINITY, -INFINITY, -INFINITY })

static void
extend (Bounds *bounds, GstClPosition position)
{
  *bounds = (Bounds){ MIN (bounds->left, position.x), MIN (bounds->top, position.y),
    MAX (bounds->right, position.x), MAX (bounds->bottom, position.y) };
}

static GstClMatrix
view_of (Bounds rays, GstClSize size)
{
  const gdouble fx = MAX (size.width - 1, 1) / (rays.right - rays.left);
  const gdouble fy = MAX (size.height - 1, 1) / (rays.bottom - rays.top);

  return (GstClMatrix){ { fx, 0, -fx * rays.left, 0, fy, -fy * rays.top, 0, 0, 1 } };
}

/* The views for alpha 0 and 1, as getOptimalNewCameraMatrix() finds them. */
static void
find_pinhole_views (const Camera *camera, GstClMatrix *tight, GstClMatrix *whole)
{
  Bounds inner = { -INFINITY, -INFINITY, INFINITY, INFINITY }, outer = NO_BOUNDS;

  for (gint i = 0; i < GRID * GRID; i++) {
    const gint column = i % GRID, row = i / GRID;
    const GstClPosition pixel = { column * MAX (camera->input.width - 1, 1) / (GRID - 1.0),
      row * MAX (camera->input.height - 1, 1) / (GRID - 1.0) };
    const GstClPosition ray =
        gst_cl_matrix_apply (camera->rectification, estimate_ray (camera, pixel));

    extend (&outer, ray);
    if (column == 0)
      inner.left = MAX (inner.left, ray.x);
    if (column == GRID - 1)
      inner.right = MIN (inner.right, ray.x);
    if (row == 0)
      inner.top = MAX (inner.top, ray.y);
    if (row == GRID - 1)
      inner.bottom = MIN (inner.bottom, ray.y);
  }
  *whole = view_of (outer, camera->output);
  /* Under a rectification that turns the picture far, the sides change places. */
  *tight = inner.left < inner.right && inner.top < inner.bottom ? view_of (inner, camera->output)
                                                                : *whole;
}

/* The views for balance 0 and 1, as estimateNewCameraMatrixForUndistortRectify() finds them. */
static void
find_fisheye_views (const Camera *camera, GstClMatrix *tight, GstClMatrix *whole)
{
  const gdouble x = camera->input.width / 2.0, y = camera->input.height / 2.0;
  const gdouble aspect = camera->lens.fx / camera->lens.fy;
  const GstClPosition midpoints[] = { { x, 0 }, { 2 * x, y }, { x, 2 * y }, { 0, y } };
  GstClPosition mean = { 0, 0 };
  Bounds rays = NO_BOUNDS;

  for (guint i = 0; i < G_N_ELEMENTS (midpoints); i++) {
    const GstClPosition ray =
        gst_cl_matrix_apply (camera->rectification, solve_ray (&camera->lens, midpoints[i]));

    extend (&rays, ray);
    mean.x += ray.x / 4;
    mean.y += ray.y / 4;
  }

  /* The focal length that puts each side on the picture's edge. */
  const gdouble left = x / (mean.x - rays.left), right = x / (rays.right - mean.x);
  const gdouble top = y / (mean.y - rays.top), bottom = y / (rays.bottom - mean.y);
  const gdouble focal[] = { fmax (fmax (left, right), fmax (top, bottom)),
    fmin (fmin (left, right), fmin (top, bottom)) };

  for (gint i = 0; i < 2; i++) {
    const gdouble f = focal[i];

    *(i ? whole : tight) =
        gst_cl_matrix_multiply (gst_cl_matrix_resize (camera->input, camera->output),
            (GstClMatrix){ { f, 0, x - f * mean.x, 0, f / aspect, y - f * mean.y, 0, 0, 1 } });
  }
}

static gboolean
set_view (Camera *camera, GstClMatrix view)
{
  GstClMatrix to_ray;

  if (!gst_cl_matrix_invert (gst_cl_matrix_multiply (view, camera->rectification), &to_ray))
    return FALSE;
  memcpy (camera->lens.to_ray, to_ray.m, sizeof to_ray.m);
  return TRUE;
}

static gboolean
has_source (const Camera *camera, gint x, gint y)
{
  const gdouble slack = 0.01; /* rounds away in 1/32 pixel */
  gdouble source[2];

  return gst_cl_lens_trace (&camera->lens, x, y, source) && source[0] > -slack &&
      source[1] > -slack && source[0] < camera->input.width - 1 + slack &&
      source[1] < camera->input.height - 1 + slack;
}

static gboolean
is_filled (Camera camera, GstClMatrix view)
{
  const gint right = camera.output.width - 1, bottom = camera.output.height - 1;
  gboolean filled = set_view (&camera, view);

  for (gint x = 0; filled && x <= right; x++)
    filled = has_source (&camera, x, 0) && has_source (&camera, x, bottom);
  for (gint y = 0; filled && y <= bottom; y++)
    filled = has_source (&camera, 0, y) && has_source (&camera, right, y);
  return filled;
}

/* OpenCV looks at a few points only. This zooms in until no pixel of the rim is border. */
static GstClMatrix
tighten (const Camera *camera, GstClMatrix view)
{
  const GstClPosition center = { (camera->output.width - 1) / 2.0,
    (camera->output.height - 1) / 2.0 };
  GstClMatrix tightest = view;
  gdouble low = 1, high = MAX_TIGHTENING;

  if (is_filled (*camera, view))
    return view;
  for (gint i = 0; i < HALVINGS / 2; i++) {
    const gdouble zoom = (low + high) / 2;
    const GstClMatrix zoomed =
        gst_cl_matrix_multiply (gst_cl_matrix_rotate (center, 0, zoom), view);

    if (is_filled (*camera, zoomed)) {
      tightest = zoomed;
      high = zoom;
    } else {
      low = zoom;
    }
  }
  return tightest;
}

static GstClMatrix
view_for_alpha (const Camera *camera, gdouble alpha)
{
  GstClMatrix tight, whole, view;

  (camera->lens.fisheye != 0 ? find_fisheye_views : find_pinhole_views) (camera, &tight, &whole);
  tight = tighten (camera, tight);
  for (gint i = 0; i < 9; i++)
    view.m[i] = (1 - alpha) * tight.m[i] + alpha * whole.m[i];
  return view;
}

/* Whether one size is the other, scaled and then rounded to whole pixels. */
static gboolean
have_same_shape (GstClSize a, GstClSize b)
{
  return fabs ((gdouble) a.width * b.height - (gdouble) a.height * b.width) <=
      MAX (MAX (a.width, a.height), MAX (b.width, b.height));
}

static GstClMatrix
matrix_of (const gdouble numbers[9])
{
  GstClMatrix matrix;

  memcpy (matrix.m, numbers, sizeof matrix.m);
  return matrix;
}

static gboolean
check_shape (const GstClCalibration *calibration, GstClSize input, GError **error)
{
  const GstClSize size = { calibration->width, calibration->height };

  if (have_same_shape (size, input))
    return TRUE;
  if (have_same_shape ((GstClSize){ size.height, size.width }, input))
    return GST_CL_BAD_SETTINGS (error,
        "%s: the calibration is for %dx%d, and the frames are %dx%d: width and height are "
        "swapped. If the file gives the height first, swap its numbers; if the frames were turned, "
        "turn them after clremap",
        calibration->size_key, size.width, size.height, input.width, input.height);
  return GST_CL_BAD_SETTINGS (error,
      "the calibration is for %dx%d, and cannot be scaled to frames of %dx%d, which have another "
      "shape; use a camera mode of the calibrated shape, or calibrate this one",
      size.width, size.height, input.width, input.height);
}

GstClCameraMatch
gst_cl_camera_match (const GstClCalibration *calibration, GstClSize size)
{
  const gdouble cx = calibration->camera_matrix[2], cy = calibration->camera_matrix[5];
  const gdouble x = cx / size.width - 0.5, y = cy / size.height - 0.5;
  const gdouble offset = MAX (fabs (x), fabs (y));
  const gboolean is_scaled = x * y > 0 && MIN (fabs (x), fabs (y)) > SCALED_OFF_CENTER;
  const gboolean is_rotated =
      MAX (fabs (cx / size.height - 0.5), fabs (cy / size.width - 0.5)) < USUAL_OFF_CENTER;

  if (offset < MAX_OFF_CENTER)
    return GST_CL_CAMERA_MATCH_CENTERED;
  return offset >= 0.5 || is_scaled || is_rotated ? GST_CL_CAMERA_MATCH_NONE
                                                  : GST_CL_CAMERA_MATCH_OFF_CENTER;
}

gboolean
gst_cl_camera_fit (GstClLensModel *lens, GstClMatrix *view, const GstClCalibration *calibration,
    GstClSize input, GstClSize output, gdouble alpha, gboolean antialias, GError **error)
{
  const GstClSize calibrated =
      calibration->width ? (GstClSize){ calibration->width, calibration->height } : input;
  const GstClSize projected = calibration->view_width
      ? (GstClSize){ calibration->view_width, calibration->view_height }
      : calibrated;

  if (calibration->width && !check_shape (calibration, input, error))
    return FALSE;

  const GstClMatrix scaled = gst_cl_matrix_multiply (
      gst_cl_matrix_resize (calibrated, input), matrix_of (calibration->camera_matrix));
  const GstClSize sampled = antialias
      ? (GstClSize){ MAX (input.width, output.width), MAX (input.height, output.height) }
      : output;
  Camera camera = { model_of (calibration, scaled), matrix_of (calibration->rectification), input,
    sampled };

  *view = gst_cl_matrix_multiply (gst_cl_matrix_resize (alpha >= 0 ? sampled : projected, output),
      alpha >= 0 ? view_for_alpha (&camera, alpha) : matrix_of (calibration->projection));
  if (!set_view (&camera, *view))
    return GST_CL_BAD_SETTINGS (error,
        "the calibration gives no view of %dx%d frames; check its matrices and coefficients",
        input.width, input.height);
  *lens = camera.lens;
  return TRUE;
}
