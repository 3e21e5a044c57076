/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clhog against a plain HOG, one window and one pixel at a time. */
#include "gstcldescriptormeta.h"
#include "support.h"

#include <math.h>

typedef struct {
  gint width, height, block, step, cell, bins;
  gboolean is_signed, gamma;
  gint stride, padding;
  GstVideoFormat format;
} Shape;

static const Shape shapes[] = {
  { 64, 128, 16, 8, 8, 9, FALSE, TRUE, 8, 0, GST_VIDEO_FORMAT_NV12 },
  { 64, 128, 16, 8, 8, 9, FALSE, TRUE, 12, 8, GST_VIDEO_FORMAT_BGR },
  { 30, 24, 18, 6, 6, 6, TRUE, FALSE, 9, 3, GST_VIDEO_FORMAT_xRGB },
};

typedef struct {
  GstVideoInfo info;
  const guint8 *pixels;
} Picture;

static gint
reflect (gint i, gint length)
{
  return i < 0 ? -i : i >= length ? 2 * length - 2 - i : i;
}

static gfloat
intensity (const Shape *shape, const Picture *picture, gint component, gint x, gint y)
{
  const GstVideoInfo *info = &picture->info;
  const gfloat pixel = picture->pixels[reflect (y, info->height) * info->stride[0] +
      reflect (x, info->width) * info->finfo->pixel_stride[0] + info->finfo->poffset[component]];

  return shape->gamma ? sqrtf (pixel) : pixel;
}

/* Returns the gradient's magnitude, and its place among the bins. */
static gdouble
gradient_at (const Shape *shape, const Picture *picture, gint x, gint y, gdouble *place)
{
  gfloat dx = 0, dy = 0;

  for (gint c = GST_VIDEO_INFO_IS_RGB (&picture->info) ? 2 : 0; c >= 0; c--) {
    const gfloat across =
        intensity (shape, picture, c, x + 1, y) - intensity (shape, picture, c, x - 1, y);
    const gfloat down =
        intensity (shape, picture, c, x, y + 1) - intensity (shape, picture, c, x, y - 1);

    if (across * across + down * down > dx * dx + dy * dy) {
      dx = across;
      dy = down;
    }
  }

  const gdouble c = MIN (fabsf (dx), fabsf (dy)) / (MAX (fabsf (dx), fabsf (dy)) + 2.2e-16);
  gdouble angle = 0.9997878413 * c - 0.3258083975 * pow (c, 3) + 0.1555786518 * pow (c, 5) -
      0.0443265555 * pow (c, 7);

  angle = fabsf (dy) > fabsf (dx) ? G_PI_2 - angle : angle;
  angle = dx < 0 ? G_PI - angle : angle;
  angle = dy < 0 ? 2 * G_PI - angle : angle;
  *place = angle * shape->bins / (shape->is_signed ? 2 * G_PI : G_PI) - 0.5 + shape->bins;
  return hypotf (dx, dy);
}

static gdouble
share (const Shape *shape, gint pixel, gint cell)
{
  return exp (-pow (pixel - shape->block / 2.0, 2) / (2 * pow (shape->block / 4.0, 2))) *
      MAX (0, 1 - fabs ((pixel + 0.5) / shape->cell - 0.5 - cell));
}

static void
normalize (gdouble *values, gint count, gdouble slack, gdouble clip)
{
  gdouble squares = 0;

  for (gint i = 0; i < count; i++)
    squares += values[i] * values[i];
  for (gint i = 0; i < count; i++)
    values[i] = MIN (values[i] / (sqrt (squares) + slack), clip);
}

static GArray *
plain_descriptor (const Shape *shape, const Picture *picture, gint left, gint top, gboolean by_rows)
{
  const gint cells = shape->block / shape->cell, length = cells * cells * shape->bins;
  const gint columns = (shape->width - shape->block) / shape->step + 1;
  const gint rows = (shape->height - shape->block) / shape->step + 1;
  GArray *descriptor = g_array_new (FALSE, TRUE, sizeof (gdouble));

  g_array_set_size (descriptor, columns * rows * length);
  for (gint block = 0; block < columns * rows; block++) {
    gdouble *values = &g_array_index (descriptor, gdouble, block * length);
    const gint block_x = left + (by_rows ? block % columns : block / rows) * shape->step;
    const gint block_y = top + (by_rows ? block / columns : block % rows) * shape->step;

    for (gint i = 0; i < shape->block * shape->block; i++) {
      const gint x = i % shape->block, y = i / shape->block;
      gdouble place;
      const gdouble magnitude = gradient_at (shape, picture, block_x + x, block_y + y, &place);
      const gint bin = (gint) place;

      for (gint cell = 0; cell < cells * cells; cell++) {
        const gdouble vote =
            magnitude * share (shape, x, cell / cells) * share (shape, y, cell % cells);

        values[cell * shape->bins + bin % shape->bins] += vote * (1 - (place - bin));
        values[cell * shape->bins + (bin + 1) % shape->bins] += vote * (place - bin);
      }
    }
    normalize (values, length, 0.1 * length, 0.2);
    normalize (values, length, 1e-3, 1);
  }
  return descriptor;
}

static gchar *
properties_of (const Shape *shape)
{
  return g_strdup_printf (
      "window-width=%d window-height=%d block-size=%d block-stride=%d cell-size=%d "
      "bins=%d signed=%d gamma=%d stride=%d padding=%d",
      shape->width, shape->height, shape->block, shape->step, shape->cell, shape->bins,
      shape->is_signed, shape->gamma, shape->stride, shape->padding);
}

GST_START_TEST (descriptors_are_the_plain_ones)
{
  const Shape *shape = &shapes[__i__ / 2];
  const gboolean by_rows = __i__ % 2;
  const GstVideoInfo info = video_info (shape->format, shape->width + 19, shape->height + 13);
  g_autofree gchar *properties = properties_of (shape);
  g_autoptr (GstHarness) harness =
      harness_new (&info, "clhog descriptors=%s %s", by_rows ? "rows" : "columns", properties);
  g_autoptr (GstBuffer) output = harness_process (harness, frame_of_noise (&info, 1));
  GstClDescriptorGrid grid;
  g_autofree gfloat *values = (gfloat *) bytes_of (gst_cl_buffer_get_descriptors (output, &grid));
  g_autofree guint8 *pixels = bytes_of (output);
  gdouble worst = 0;

  fail_unless_equals_int (grid.columns, (19 + 2 * shape->padding) / shape->stride + 1);
  fail_unless_equals_int (grid.rows, (13 + 2 * shape->padding) / shape->stride + 1);
  fail_unless (
      grid.x == -shape->padding && grid.step_y == shape->stride && grid.width == shape->width);
  for (guint window = 0; window < grid.columns * grid.rows; window++) {
    g_autoptr (GArray) expected = plain_descriptor (shape, &(Picture){ info, pixels },
        (gint) (window % grid.columns) * shape->stride - shape->padding,
        (gint) (window / grid.columns) * shape->stride - shape->padding, by_rows);

    fail_unless_equals_int (grid.length, expected->len);
    for (guint i = 0; i < grid.length; i++) {
      const gdouble error =
          fabs (values[window * grid.length + i] - g_array_index (expected, gdouble, i));

      worst = error <= worst ? worst : error;
    }
  }
  fail_unless (worst < 1e-5, "off by %g", worst);
}
GST_END_TEST

/* The frame is wider and higher than a tile of either shape. */
GST_START_TEST (scores_are_the_weighted_descriptors)
{
  const Shape *shape = &shapes[__i__];
  const GstVideoInfo info = video_info (shape->format, 603, 421);
  g_autoptr (GstBuffer) input = frame_of_noise (&info, 2);
  g_autofree guint8 *pixels = bytes_of (input);
  g_autoptr (GArray) sample = plain_descriptor (shape, &(Picture){ info, pixels }, 0, 0, FALSE);
  g_autoptr (GString) weights = g_string_new (NULL);
  g_autofree gchar *properties = properties_of (shape);

  for (guint i = 0; i < sample->len; i++)
    g_string_append_printf (weights, "%de-2\n", (gint) (i * 7 % 23) - 11);
  g_string_append (weights, "0.5\n");

  g_autoptr (GstHarness) harness =
      harness_new (&info, "clhog model=%s %s scale-factor=1 min-neighbors=0 hit-threshold=-999",
          scratch_file ("thing.txt", weights->str, -1), properties);
  g_autoptr (GstBuffer) output = harness_process (harness, gst_buffer_ref (input));
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);

  fail_unless_equals_int (objects->len,
      ((info.width + 2 * shape->padding - shape->width) / shape->stride + 1) *
          ((info.height + 2 * shape->padding - shape->height) / shape->stride + 1));
  for (guint i = 0; i < objects->len; i += 61) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);
    g_autoptr (GArray) descriptor = plain_descriptor (shape, &(Picture){ info, pixels },
        object->x ? object->x : object->width - shape->width,
        object->y ? object->y : object->height - shape->height, FALSE);
    gdouble score = 0.5;

    for (guint j = 0; j < descriptor->len; j++)
      score += g_array_index (descriptor, gdouble, j) * ((gint) (j * 7 % 23) - 11) / 100;
    fail_unless_equals_string (object->label, "thing");
    fail_unless (fabs (object->confidence - score) < 2e-5, "%g, not %g", object->confidence, score);
  }
}
GST_END_TEST

GST_START_TEST (a_window_must_fit)
{
  const gint sizes[][3] = { { 1, 1, 0 }, { 63, 128, 0 }, { 64, 127, 0 }, { 64, 128, 1 },
    { 193, 16, 0 } };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, sizes[__i__][0], sizes[__i__][1]);
  g_autoptr (GstHarness) harness =
      harness_new (&info, "clhog min-neighbors=0 hit-threshold=-999 descriptors=rows");
  g_autoptr (GstBuffer) output = harness_process (harness, frame_filled (&info, 0));
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);
  GstClDescriptorGrid grid;

  fail_unless_equals_int (objects->len, sizes[__i__][2]);
  fail_unless_equals_int (gst_buffer_get_size (gst_cl_buffer_get_descriptors (output, &grid)),
      objects->len * 3780 * sizeof (gfloat));
  if (objects->len) {
    const GstClObject *person = (GstClObject *) objects->data;

    /* A black window scores the bias alone, and the box leaves out the training margin. */
    fail_unless (fabs (person->confidence + 6.6657915) < 1e-6);
    fail_unless (person->x == 13 && person->y == 16 && person->width == 38 && person->height == 96);
    fail_unless_equals_string (person->label, "person");
  }
}
GST_END_TEST

GST_START_TEST (a_model_that_cannot_be_used_says_why)
{
  const gchar *line = "videotestsrc num-buffers=1 ! clhog %s ! fakesink";
  g_autofree gchar *misfit = g_strconcat ("model=", scratch_file ("few.txt", "1 2 3 4", -1), NULL);

  assert_pipeline_fails ("people-daimler", line, "model=peeple");
  assert_pipeline_fails ("absent.yml", line, "model=absent.yml");
  assert_pipeline_fails ("window-width", line, misfit);
  assert_pipeline_fails ("nothing to do", line, "model=\"\"");
  assert_pipeline_fails ("Raise scale-factor", line, "scale-factor=1.00001 min-height=24");
  assert_pipeline_fails ("Raise min-height", line, "min-height=1");
  assert_pipeline_fails ("negative size", line, "ignore=<1,2,-3,4>");
  assert_pipeline_fails ("below min-height", line, "min-height=100 max-height=99");
}
GST_END_TEST

static Suite *
hog_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("hog", &tests);

  tcase_add_loop_test (tests, descriptors_are_the_plain_ones, 0, 2 * G_N_ELEMENTS (shapes));
  tcase_add_loop_test (tests, scores_are_the_weighted_descriptors, 0, G_N_ELEMENTS (shapes));
  tcase_add_loop_test (tests, a_window_must_fit, 0, 5);
  tcase_add_test (tests, a_model_that_cannot_be_used_says_why);
  return suite;
}

GST_CHECK_MAIN (hog)
