/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pyramids, corners and flow against plain references. */
#include "fixture.h"
#include "gstclcorners.h"
#include "gstclflow.h"
#include "gstclpointgrid.h"
#include "texture.h"

typedef struct {
  gint width, height;
  guint8 pixels[]; /* rows of a multiple of four bytes */
} Picture;

#define PIXEL(picture, x, y) (picture)->pixels[GST_ROUND_UP_4 ((picture)->width) * (y) + (x)]

static Picture *
picture_new (gint width, gint height, gdouble dx, gdouble dy)
{
  Picture *picture = g_malloc0 (sizeof (Picture) + GST_ROUND_UP_4 (width) * height);

  picture->width = width;
  picture->height = height;
  for (gint i = 0; i < width * height; i++) {
    const gint x = i % width, y = i / width;

    PIXEL (picture, x, y) = texture_at (x - dx, y - dy, 0);
  }
  return picture;
}

static gint
mirror (gint i, gint length)
{
  while (length > 1 && (i < 0 || i >= length))
    i = i < 0 ? -i : 2 * length - 2 - i;
  return length > 1 ? i : 0;
}

static gint
pixel (const Picture *picture, gint x, gint y)
{
  return PIXEL (picture, mirror (x, picture->width), mirror (y, picture->height));
}

static void
build (GstClPyramid *pyramid, const Picture *picture, GstClPyramidShape shape)
{
  const GstClLayout layout = { 0, GST_ROUND_UP_4 (picture->width), picture->width,
    picture->height };
  GstClArray array = { 0 };

  gst_cl_array_write (&array, queue, picture->pixels, layout.stride * layout.height);
  gst_cl_pyramid_build (pyramid, queue, &(GstClPlane){ array.memory, layout }, &shape);
  gst_cl_array_clear (&array);
}

static Picture *
shrink (const Picture *picture, gdouble ratio)
{
  static const gint taps[] = { 1, 4, 6, 4, 1 };
  const glong step = lrint (65536 / ratio);
  Picture *smaller = picture_new (
      (gint) ceil (picture->width * ratio), (gint) ceil (picture->height * ratio), 0, 0);

  for (gint y = 0; y < smaller->height; y++) {
    for (gint x = 0; x < smaller->width; x++) {
      const gint left = (x * step + 32768) / 65536 - 2, top = (y * step + 32768) / 65536 - 2;
      gint sum = 128;

      for (gint i = 0; i < 25; i++)
        sum += taps[i % 5] * taps[i / 5] * pixel (picture, left + i % 5, top + i / 5);
      PIXEL (smaller, x, y) = sum >> 8;
    }
  }
  return smaller;
}

static const gint sizes[][2] = { { 1, 1 }, { 1, 8 }, { 8, 1 }, { 3, 3 }, { 77, 101 }, { 193, 16 },
  { 129, 65 }, { 321, 130 } };

GST_START_TEST (levels_are_blurred_shrunk_and_reflected)
{
  const gboolean orb = __i__ % 2;
  const gint window = 7, reach = window + 2;
  g_autofree Picture *expected = picture_new (sizes[__i__ / 2][0], sizes[__i__ / 2][1], 0, 0);
  GstClPyramid pyramid = { 0 };
  gint level = 0;

  build (&pyramid, expected,
      (GstClPyramidShape){ window, 4, orb ? GST_CL_PYRAMID_ORB : GST_CL_PYRAMID_HALF });

  const guint8 *pixels = gst_cl_queue_fetch (queue, pyramid.pixels.memory, 0, pyramid.pixels.size);

  do {
    const GstClLayout *layout = &pyramid.levels[level];
    g_autofree Picture *finer = expected;
    guint wrong = 0;

    fail_unless (layout->width == finer->width && layout->height == finer->height);
    for (gint y = -reach; y < finer->height + reach; y++) {
      for (gint x = -reach; x < finer->width + reach; x++)
        wrong += pixels[layout->offset + y * layout->stride + x] != pixel (finer, x, y);
    }
    fail_unless_equals_int (wrong, 0);
    expected = shrink (finer, orb ? 0.8408964 : 0.5);
  } while (++level < 4 && MIN (expected->width, expected->height) > window);
  fail_unless_equals_int (pyramid.n_levels, level);
  gst_cl_pyramid_clear (&pyramid);
}
GST_END_TEST

/* A derivative along @dx, @dy, weighing its three lines by @side, @middle, @side. */
static gint
slope (const Picture *picture, gint x, gint y, gint dx, gint dy, gint side, gint middle)
{
  gint sum = 0;

  for (gint i = -1; i <= 1; i++)
    sum += (i ? side : middle) *
        (pixel (picture, x + dx + i * dy, y + dy + i * dx) -
            pixel (picture, x - dx + i * dy, y - dy + i * dx));
  return sum;
}

static gdouble
response (const Picture *picture, gint x, gint y, gboolean harris)
{
  gdouble a = 0, b = 0, c = 0;

  for (gint i = 0; i < 9; i++) {
    const gint u = mirror (x + i % 3 - 1, picture->width);
    const gint v = mirror (y + i / 3 - 1, picture->height);
    const gdouble dx = slope (picture, u, v, 1, 0, 1, 2), dy = slope (picture, u, v, 0, 1, 1, 2);

    a += dx * dx, b += dx * dy, c += dy * dy;
  }
  return harris ? (a * c - b * b - 0.04 * (a + c) * (a + c)) / pow (3060, 4)
                : ((a + c) / 2 - hypot ((a - c) / 2, b)) / pow (3060, 2);
}

static gint
by_rank (gconstpointer first, gconstpointer second)
{
  const GstClCorner *a = first, *b = second;

  if (a->strength != b->strength)
    return a->strength > b->strength ? -1 : 1;
  return a->y != b->y ? (gint) (b->y - a->y) : (gint) (b->x - a->x);
}

static GArray *
plain_corners (const Picture *picture, const GstClCornerSearch *search)
{
  const gint width = picture->width, size = width * picture->height;
  g_autofree gfloat *responses = g_new0 (gfloat, size);
  g_autoptr (GArray) peaks = g_array_new (FALSE, FALSE, sizeof (GstClCorner));
  GArray *corners = g_array_new (FALSE, FALSE, sizeof (GstClCorner));
  gfloat highest = 0;

  for (gint i = 0; i < size; i++) {
    responses[i] = response (picture, i % width, i / width, search->measure);
    highest = MAX (highest, responses[i]);
  }
  for (gint y = 1; y < picture->height - 1; y++) {
    for (gint x = 1; x < width - 1; x++) {
      const GstClCorner corner = { x, y, responses[y * width + x] };
      gboolean peak = corner.strength > highest * search->quality;

      for (gint v = y - 1; v <= y + 1; v++) {
        for (gint u = x - 1; u <= x + 1; u++)
          peak &= corner.strength >= responses[v * width + u];
      }
      if (peak)
        g_array_append_val (peaks, corner);
    }
  }
  g_array_sort (peaks, by_rank);
  for (guint i = 0; i < peaks->len && corners->len < search->max_corners; i++) {
    const GstClCorner *peak = &g_array_index (peaks, GstClCorner, i);
    gboolean apart = TRUE;

    for (guint j = 0; j < corners->len && search->min_distance > 0; j++) {
      const GstClCorner *other = &g_array_index (corners, GstClCorner, j);

      apart &= hypotf (other->x - peak->x, other->y - peak->y) >= search->min_distance;
    }
    if (apart)
      g_array_append_vals (corners, peak, 1);
  }
  return corners;
}

/* Returns how many there are. */
static guint
assert_plain_corners (GstClCorners *finder, const Picture *picture, GstClCornerSearch search)
{
  g_autoptr (GArray) expected = plain_corners (picture, &search);
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (GstClCorner));
  GstClPyramid pyramid = { 0 };

  build (&pyramid, picture, (GstClPyramidShape){ 3, 1 });
  gst_cl_corners_enqueue (finder, queue, &pyramid, &search);
  fail_unless (gst_cl_corners_collect (finder, queue, found));
  fail_unless_equals_int (found->len, expected->len);
  for (guint i = 0; i < found->len; i++) {
    const GstClCorner *a = &g_array_index (found, GstClCorner, i);
    const GstClCorner *b = &g_array_index (expected, GstClCorner, i);

    fail_unless (
        a->x == b->x && a->y == b->y, "corner %u: %g,%g, not %g,%g", i, a->x, a->y, b->x, b->y);
    fail_unless (fabsf (a->strength / b->strength - 1) < 1e-3f);
  }
  gst_cl_pyramid_clear (&pyramid);
  return found->len;
}

GST_START_TEST (corners_are_the_strongest_that_keep_their_distance)
{
  g_autofree Picture *picture = picture_new (sizes[__i__][0], sizes[__i__][1], 0, 0);
  GstClCorners finder = { 0 };

  /* One finder for all, so that each search starts from sizes that do not suit it. */
  assert_plain_corners (&finder, picture, (GstClCornerSearch){ 1, 0.01, 8 });
  assert_plain_corners (&finder, picture, (GstClCornerSearch){ 65, 0.01, 20 });
  assert_plain_corners (&finder, picture, (GstClCornerSearch){ G_MAXINT, 0.2, 0 });
  assert_plain_corners (
      &finder, picture, (GstClCornerSearch){ 63, 0.01, 5, GST_CL_CORNERS_HARRIS });
  gst_cl_corners_clear (&finder);
}
GST_END_TEST

GST_START_TEST (a_pixel_has_room_unless_a_point_is_nearer_than_the_distance)
{
  const gdouble distances[] = { 0, 0.5, 5, 8.5, 31.9, 32, 70 };
  GstClCorner points[12];
  const gint width = 300, height = 150, count = G_N_ELEMENTS (points);
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  g_autoptr (GstClPointGrid) grid = gst_cl_point_grid_new (width, height, distances[__i__], count);

  /* Two in three lie on a pixel. */
  for (gint i = 0; i < count; i++) {
    points[i] = (GstClCorner){ g_rand_int_range (random, 0, width - 1) + (i % 3 ? 0 : 0.25f),
      g_rand_int_range (random, 0, height) };
    gst_cl_point_grid_add (grid, points[i].x, points[i].y);
  }

  gint wrong = 0;

  for (gint y = 0; y < height; y++) {
    for (gint x = 0; x < width; x++) {
      gboolean room = TRUE;

      for (gint i = 0; i < count; i++)
        room &= hypot ((gdouble) points[i].x - x, (gdouble) points[i].y - y) >= distances[__i__];
      wrong += gst_cl_point_grid_has_room (grid, x, y) != room;
    }
  }
  fail_unless_equals_int (wrong, 0);
}
GST_END_TEST

GST_START_TEST (a_plateau_loses_no_corner_and_ties_go_to_the_later)
{
  g_autofree Picture *board = picture_new (140, 70, 0, 0);
  GstClCorners finder = { 0 };

  for (gint y = 0; y < 70; y++) {
    for (gint x = 0; x < 140; x++)
      PIXEL (board, x, y) = (x / 2 + y / 2) % 2 * 255;
  }
  assert_plain_corners (&finder, board, (GstClCornerSearch){ 10, 0.5, 3 });
  fail_unless (assert_plain_corners (&finder, board, (GstClCornerSearch){ G_MAXINT, 0.5 }) > 8000);
  gst_cl_corners_clear (&finder);
}
GST_END_TEST

/* In fixed point: the pixel, or with @dx or @dy its gradient, which is zero outside. */
static gint64
sample (const Picture *picture, gfloat x, gfloat y, gint column, gint row, gint dx, gint dy)
{
  const gfloat a = x - floorf (x), b = y - floorf (y);
  glong weights[4] = { lrintf ((1 - a) * (1 - b) * 16384), lrintf (a * (1 - b) * 16384),
    lrintf ((1 - a) * b * 16384) };
  gint64 sum = 0;

  weights[3] = 16384 - weights[0] - weights[1] - weights[2];
  for (gint i = 0; i < 4; i++) {
    const gint u = (gint) floorf (x) + column + i % 2, v = (gint) floorf (y) + row + i / 2;

    if (!dx && !dy)
      sum += weights[i] * pixel (picture, u, v);
    else if (u >= 0 && v >= 0 && u < picture->width && v < picture->height)
      sum += weights[i] * slope (picture, u, v, dx, dy, 3, 10);
  }
  return dx || dy ? (sum + 8192) >> 14 : (sum + 256) >> 9;
}

static void
assert_plain_step (
    const Picture *before, const Picture *after, gint side, const GstClMotion *motion)
{
  const gfloat half = (side - 1) * 0.5f, x = motion->x - half, y = motion->y - half;
  gdouble a = 0, b = 0, c = 0, u = 0, v = 0, error = 0;

  for (gint i = 0; i < side * side; i++) {
    const gint column = i % side, row = i / side;
    const gint64 own = sample (before, x, y, column, row, 0, 0);
    const gint64 dx = sample (before, x, y, column, row, 1, 0);
    const gint64 dy = sample (before, x, y, column, row, 0, 1);
    const gint64 change = sample (after, x, y, column, row, 0, 0) - own;

    a += dx * dx, b += dx * dy, c += dy * dy, u += change * dx, v += change * dy;
    error +=
        llabs (sample (after, motion->to_x - half, motion->to_y - half, column, row, 0, 0) - own);
  }
  fail_if (motion->lost);
  fail_unless (fabs (motion->x + (b * v - c * u) / (a * c - b * b) - motion->to_x) < 1e-4);
  fail_unless (fabs (motion->y + (b * u - a * v) / (a * c - b * b) - motion->to_y) < 1e-4);
  fail_unless (fabs (error / (32 * side * side) - motion->error) < 1e-4);
}

/* The last is large enough for sums to pass 32 bits, in a picture of the steepest gradients. */
static const gint windows[] = { 21, 8, 131 };

GST_START_TEST (a_step_solves_the_windows_equations_up_to_the_border)
{
  const GstClPyramidShape shape = { windows[__i__], 1 };
  g_autofree Picture *before = picture_new (77, 101, 0, 0);
  g_autofree Picture *after = picture_new (77, 101, 0.5, -0.25);
  GstClMotion motions[] = { { 38, 50, 38, 50 }, { 30.3f, 40.9f, 30.3f, 40.9f }, { 0, 0, 0, 0 },
    { 76, 100, 76, 100 }, { 1.5f, 99.25f, 1.5f, 99.25f }, { 66, 10, 66, 10 } };
  GstClPyramid first = { 0 }, second = { 0 };
  GstClFlow flow = { 0 };

  for (gint i = 0; i < 77 * 101 && shape.window_size > 100; i++) {
    PIXEL (before, i % 77, i / 77) = PIXEL (before, i % 77, i / 77) / 4 % 2 * 255;
    PIXEL (after, i % 77, i / 77) = PIXEL (after, i % 77, i / 77) / 4 % 2 * 255;
  }
  build (&first, before, shape);
  build (&second, after, shape);
  gst_cl_flow_enqueue (
      &flow, queue, &first, &second, &(GstClFlowLimits){ 1 }, motions, G_N_ELEMENTS (motions));
  fail_unless (gst_cl_flow_collect (&flow, queue, motions));
  for (guint i = 0; i < G_N_ELEMENTS (motions); i++)
    assert_plain_step (before, after, shape.window_size, &motions[i]);
  gst_cl_pyramid_clear (&first);
  gst_cl_pyramid_clear (&second);
  gst_cl_flow_clear (&flow);
}
GST_END_TEST

static Suite *
flow_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("flow", &tests);

  tcase_add_checked_fixture (tests, open_device, close_device);
  tcase_add_loop_test (tests, levels_are_blurred_shrunk_and_reflected, 0, 2 * G_N_ELEMENTS (sizes));
  tcase_add_loop_test (
      tests, corners_are_the_strongest_that_keep_their_distance, 0, G_N_ELEMENTS (sizes));
  tcase_add_loop_test (tests, a_pixel_has_room_unless_a_point_is_nearer_than_the_distance, 0, 7);
  tcase_add_test (tests, a_plateau_loses_no_corner_and_ties_go_to_the_later);
  tcase_add_loop_test (
      tests, a_step_solves_the_windows_equations_up_to_the_border, 0, G_N_ELEMENTS (windows));
  return suite;
}

GST_CHECK_MAIN (flow)
