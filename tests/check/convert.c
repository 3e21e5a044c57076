/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's input, against the mean of the pixels under each sample. */
#include "fixture.h"
#include "gstclconvert.h"
#include "gstclimport.h"

#include <math.h>

#define GUARD 16 /* floats */

/* One of each way in which components lie. */
static const gchar *const formats[] = { "I420", "YV12", "NV12", "NV21", "Y42B", "Y444", "BGRA",
  "xRGB", "RGB", "GRAY8" };

/* Where a sample's box lies along one axis of the frame: a pixel wide at least, and within the
 * pixels that the region touches. */
static void
find_span (gdouble from, gdouble to, gdouble near, gdouble far, gdouble span[2])
{
  const gdouble first = floor (MIN (near, far) + 1e-6), end = ceil (MAX (near, far) - 1e-6);
  const gdouble width = MAX (fabs (to - from), 1);

  span[0] = CLAMP ((from + to - width) / 2, first, end - width);
  span[1] = span[0] + width;
}

static gdouble
mean_of (const GstVideoFrame *frame, guint component, const gdouble xs[2], const gdouble ys[2])
{
  const GstVideoFormatInfo *format = frame->info.finfo;
  const guint8 *samples = GST_VIDEO_FRAME_COMP_DATA (frame, component);
  gdouble sum = 0;

  for (gint y = (gint) ys[0]; y < ys[1] - 1e-9; y++) {
    for (gint x = (gint) xs[0]; x < xs[1] - 1e-9; x++)
      sum += (MIN (x + 1, xs[1]) - MAX (x, xs[0])) * (MIN (y + 1, ys[1]) - MAX (y, ys[0])) *
          samples[(y >> format->h_sub[component]) * GST_VIDEO_FRAME_COMP_STRIDE (frame, component) +
              (x >> format->w_sub[component]) * format->pixel_stride[component]];
  }
  return sum / (xs[1] - xs[0]) / (ys[1] - ys[0]);
}

/* The coefficients are those of ITU-R BT.601 and BT.709. */
static void
expect_color (const GstVideoFrame *frame, const gdouble xs[2], const gdouble ys[2], gdouble rgb[3])
{
  const gboolean full = frame->info.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
  const gboolean hd = frame->info.colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT709;

  for (guint i = 0; i < 3; i++)
    rgb[i] = mean_of (frame, GST_VIDEO_INFO_IS_GRAY (&frame->info) ? 0 : i, xs, ys);
  if (!GST_VIDEO_INFO_IS_YUV (&frame->info))
    return;

  const gdouble y = full ? rgb[0] : (rgb[0] - 16) * 255 / 219;
  const gdouble u = (rgb[1] - 128) * (full ? 1 : 255 / 224.0),
                v = (rgb[2] - 128) * (full ? 1 : 255 / 224.0);

  rgb[0] = y + (hd ? 1.5748 : 1.402) * v;
  rgb[1] = y - (hd ? 0.187324 : 0.344136) * u - (hd ? 0.468124 : 0.714136) * v;
  rgb[2] = y + (hd ? 1.8556 : 1.772) * u;
}

static void
assert_samples (const gfloat *tensor, const GstClTensorPicture *to, const GstVideoFrame *frame,
    const GstClView *view, GstVideoRectangle region)
{
  const gdouble across = (gdouble) region.w / to->used.width,
                down = (gdouble) region.h / to->used.height;
  const GstClPosition near =
      gst_cl_matrix_apply (view->to_frame, (GstClPosition){ region.x, region.y });
  const GstClPosition far = gst_cl_matrix_apply (
      view->to_frame, (GstClPosition){ region.x + region.w, region.y + region.h });

  for (gint i = 0; i < to->size.width * to->size.height; i++) {
    const gint x = i % to->size.width, y = i / to->size.width;
    const GstClPosition a = gst_cl_matrix_apply (
        view->to_frame, (GstClPosition){ region.x + x * across, region.y + y * down });
    const GstClPosition b = gst_cl_matrix_apply (
        view->to_frame, (GstClPosition){ region.x + (x + 1) * across, region.y + (y + 1) * down });
    gdouble xs[2], ys[2], rgb[3] = { 114, 114, 114 };

    find_span (a.x, b.x, near.x, far.x, xs);
    find_span (a.y, b.y, near.y, far.y, ys);
    if (x < to->used.width && y < to->used.height)
      expect_color (frame, xs, ys, rgb);
    if (to->colors.order == GST_CL_COLOR_ORDER_GRAY)
      rgb[0] = rgb[1] = rgb[2] = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
    for (gint c = 0; c < 3; c++) {
      const gint channel = to->colors.order == GST_CL_COLOR_ORDER_BGR ? 2 - c : c;
      const gdouble found = tensor[i * to->pixel_stride + channel] * to->colors.deviation[channel] +
          to->colors.mean[channel];

      if (!(fabs (found - CLAMP (rgb[c], 0, 255)) < 1))
        fail ("%s: (%d, %d) has %g, not %g", frame->info.finfo->name, x, y, found, rgb[c]);
    }
  }
}

static void
try_a_case (GRand *random, GstVideoFormat format, GstVideoOrientationMethod turn)
{
  GstVideoInfo info =
      video_info (format, g_rand_int_range (random, 1, 150), g_rand_int_range (random, 1, 60));

  if (GST_VIDEO_INFO_IS_YUV (&info)) {
    info.colorimetry.range =
        g_rand_boolean (random) ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235;
    info.colorimetry.matrix =
        g_rand_boolean (random) ? GST_VIDEO_COLOR_MATRIX_BT601 : GST_VIDEO_COLOR_MATRIX_BT709;
  }

  const GstClView view = gst_cl_view_new (gst_cl_size_of (&info), turn,
      g_rand_boolean (random) ? 1 : g_rand_double_range (random, 0.5, 2));
  const gint x = g_rand_int_range (random, 0, view.upright.width / 2 + 1) * g_rand_boolean (random);
  const gint y =
      g_rand_int_range (random, 0, view.upright.height / 2 + 1) * g_rand_boolean (random);
  const GstVideoRectangle region = { x, y,
    g_rand_int_range (random, 1, MAX (view.upright.width - x, 1) + 1),
    g_rand_int_range (random, 1, MAX (view.upright.height - y, 1) + 1) };
  const gdouble scale =
      g_rand_int_range (random, 0, 4) ? pow (2, g_rand_double_range (random, -3, 2)) : 1;
  const GstClSize used = { (gint) ceil (region.w * scale), (gint) ceil (region.h * scale) };
  const GstClSize size = { GST_ROUND_UP_8 (used.width), GST_ROUND_UP_8 (used.height) };
  const gint step = gst_cl_queue_is_gpu (queue) ? 4 : 3, floats = size.width * size.height * step;
  g_autoptr (GstBuffer) input = frame_of_noise (&info, g_rand_int (random));
  g_autoptr (GstBuffer) resident =
      gst_cl_frame_import (queue, frame_padded (input, &info, 12), &info);
  g_autofree gfloat *blank = g_new (gfloat, floats + 2 * GUARD);
  GstClArray tensor = { 0 }, jobs = { 0 };
  GstClFrame frame;
  GstVideoFrame mapped;

  for (gint i = 0; i < floats + 2 * GUARD; i++)
    blank[i] = NAN;
  gst_cl_array_write (&tensor, queue, blank, (floats + 2 * GUARD) * sizeof *blank);
  gst_cl_frame_open (&frame, queue, resident, &info);

  const GstClTensorPicture to = { GUARD, size.width * step, step, size, used,
    { g_rand_int_range (random, 0, 3), { 0, 127.5F, 104 }, { 255, 1, 57 }, 114 } };
  const GstClConversion list[] = { { { 0 } }, gst_cl_conversion_plan (&info, &view, region, &to) };

  gst_cl_array_write (&jobs, queue, list, sizeof list);
  gst_cl_convert (
      queue, &frame, &(GstClConversions){ list, jobs.memory, 1, 1 }, tensor.memory, FALSE);

  const gfloat *result =
      gst_cl_queue_fetch (queue, tensor.memory, 0, (floats + 2 * GUARD) * sizeof *result);

  fail_unless (result && isnan (result[GUARD - 1]) && isnan (result[GUARD + floats]));
  fail_unless (gst_video_frame_map (&mapped, &info, input, GST_MAP_READ));
  assert_samples (result + GUARD, &to, &mapped, &view, region);
  gst_video_frame_unmap (&mapped);
  fail_unless (gst_cl_queue_submit (queue, NULL));
  gst_cl_array_clear (&tensor);
  gst_cl_array_clear (&jobs);
}

GST_START_TEST (each_sample_is_the_mean_colour_under_it)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);

  for (guint i = 0; i < 40; i++)
    try_a_case (random, gst_video_format_from_string (formats[__i__]), i % 8);
}
GST_END_TEST

static Suite *
convert_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("convert", &tests);

  tcase_add_checked_fixture (tests, open_device, close_device);
  tcase_add_loop_test (tests, each_sample_is_the_mean_colour_under_it, 0, G_N_ELEMENTS (formats));
  return suite;
}

GST_CHECK_MAIN (convert)
