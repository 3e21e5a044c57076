/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The appearances of boxes, against histograms counted on the host. */
#include "elements.h"
#include "gstclappearance.h"
#include "gstclimport.h"

static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_NV21,
  GST_VIDEO_FORMAT_Y42B, GST_VIDEO_FORMAT_BGR, GST_VIDEO_FORMAT_xRGB, GST_VIDEO_FORMAT_GRAY8 };

static gint
sample_at (const guint8 *bytes, const GstVideoInfo *info, guint c, gint x, gint y)
{
  return bytes[GST_VIDEO_INFO_COMP_OFFSET (info, c) +
      (y >> info->finfo->h_sub[c]) * GST_VIDEO_INFO_COMP_STRIDE (info, c) +
      (x >> info->finfo->w_sub[c]) * GST_VIDEO_INFO_COMP_PSTRIDE (info, c)];
}

/* @place is from 0 to 1. */
static void
count (gdouble *bins, gint n_bins, gdouble place)
{
  for (gint i = 0; i < n_bins; i++)
    bins[i] += MAX (1 - fabs (CLAMP (place, 0, 1) * (n_bins - 1) - i), 0) / 64;
}

static GstClAppearance
expected_appearance (const guint8 *bytes, const GstVideoInfo *info, GstClBox box, gboolean rotated)
{
  gdouble bins[3 * 32] = { 0 };
  GstClAppearance appearance;

  for (gint i = 0; i < 24 * 8; i++) {
    const gint row = i / 8;
    const gdouble across = 0.6 * ((i % 8 + 0.5) / 8 - 0.5), down = 0.9 * ((row + 0.5) / 24 - 0.5);
    const gint x = CLAMP (box.x + box.width * (rotated ? down : across), 0, info->width - 1);
    const gint y = CLAMP (box.y + box.height * (rotated ? -across : down), 0, info->height - 1);
    gdouble luma = sample_at (bytes, info, 0, x, y), blue = 0, red = 0, *band = bins + row / 8 * 32;

    if (GST_VIDEO_INFO_IS_YUV (info)) {
      blue = sample_at (bytes, info, 1, x, y) - 128;
      red = sample_at (bytes, info, 2, x, y) - 128;
    } else if (GST_VIDEO_INFO_IS_RGB (info)) {
      const gdouble r = luma, b = sample_at (bytes, info, 2, x, y);

      luma = 0.299 * r + 0.587 * sample_at (bytes, info, 1, x, y) + 0.114 * b;
      blue = 0.495 * (b - luma);
      red = 0.627 * (r - luma);
    }
    count (band, 16, luma / 255);
    count (band + 16, 8, 0.5 + blue / 56);
    count (band + 24, 8, 0.5 + red / 56);
  }
  for (gsize i = 0; i < G_N_ELEMENTS (bins); i++)
    appearance.bins[i] = (guint8) lrint (255 * sqrt (bins[i]));
  return appearance;
}

GST_START_TEST (histograms_are_those_of_the_upright_box_in_every_format)
{
  static const GstClBox given[] = { { 30.3, 40.2, 21, 47 }, { 60.1, 20.6, 50, 13 },
    { 2.2, 70.4, 40, 40 }, { 33.4, 33.3, 1, 1 }, { -1e9, 3e9, 5, 5 } };
  g_autoptr (GstClContext) context = default_context ();
  g_autoptr (GstClQueue) queue = gst_cl_queue_new (context, NULL);
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (GstClBox));
  GstClDescriber describer = { 0 };

  g_array_append_vals (boxes, given, G_N_ELEMENTS (given));
  for (gsize run = 0; run < 2 * G_N_ELEMENTS (formats); run++) {
    const GstVideoInfo info = video_info (formats[run / 2], 77, 81);
    g_autoptr (GstBuffer) plain = scene (&info, 5);
    g_autofree guint8 *bytes = bytes_of (plain);
    g_autoptr (GstBuffer) resident =
        gst_cl_frame_import (queue, frame_padded (plain, &info, 12), &info);
    GstClFrame frame;

    gst_cl_frame_open (&frame, queue, resident, &info);
    gst_cl_describer_enqueue (&describer, queue, &frame,
        run % 2 ? GST_VIDEO_ORIENTATION_90R : GST_VIDEO_ORIENTATION_IDENTITY, boxes);

    const GstClAppearance *found = gst_cl_describer_collect (&describer, queue);

    fail_unless (found);
    for (guint i = 0; i < boxes->len; i++) {
      const GstClAppearance expected = expected_appearance (bytes, &info, given[i], run % 2);
      const gdouble distance = gst_cl_appearance_distance (&found[i], &expected);

      fail_unless (distance < (GST_VIDEO_INFO_IS_RGB (&info) ? 0.05 : 0.02),
          "%s, run %zu, box %u: %g", info.finfo->name, run, i, distance);
    }
    fail_unless (gst_cl_appearance_distance (&found[0], &found[1]) > 0.1);
    fail_unless (gst_cl_queue_submit (queue, NULL));
  }
  gst_cl_describer_clear (&describer);
}
GST_END_TEST

static Suite *
appearance_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("appearance", &tests);

  tcase_add_test (tests, histograms_are_those_of_the_upright_box_in_every_format);
  return suite;
}

GST_CHECK_MAIN (appearance)
