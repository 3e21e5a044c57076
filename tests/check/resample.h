/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A plain resampler, one sample at a time and in doubles, for the geometry elements' tests. */
#pragma once

#include "support.h"

#include <math.h>

enum {
  NEAREST,
  LINEAR,
  CUBIC
};
enum {
  CONSTANT,
  REPLICATE,
  REFLECT,
  REFLECT_101,
  WRAP,
  N_BORDERS
};

typedef struct {
  /* Turns a position in the output into one in the source. */
  void (*locate) (gconstpointer data, gdouble *x, gdouble *y);
  gconstpointer data;
  gint interpolation, border;
  guint color[GST_VIDEO_MAX_COMPONENTS];
} Recipe;

/* One format of each layout in memory comes before the others. */
static const GstVideoFormat all_formats[] = { GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_NV12,
  GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_Y444,
  GST_VIDEO_FORMAT_YUY2, GST_VIDEO_FORMAT_UYVY, GST_VIDEO_FORMAT_P010_10LE,
  GST_VIDEO_FORMAT_GRAY16_LE, GST_VIDEO_FORMAT_GRAY16_BE, GST_VIDEO_FORMAT_YV12,
  GST_VIDEO_FORMAT_NV21, GST_VIDEO_FORMAT_Y42B, GST_VIDEO_FORMAT_YVYU, GST_VIDEO_FORMAT_BGRA,
  GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_ABGR, GST_VIDEO_FORMAT_RGBx, GST_VIDEO_FORMAT_BGRx,
  GST_VIDEO_FORMAT_xRGB, GST_VIDEO_FORMAT_xBGR, GST_VIDEO_FORMAT_BGR, GST_VIDEO_FORMAT_GBR,
  GST_VIDEO_FORMAT_RGBP, GST_VIDEO_FORMAT_BGRP };

static inline guint
sample_at (const guint8 *bytes, const GstVideoInfo *info, guint component, gint x, gint y)
{
  const guint8 *sample = bytes + GST_VIDEO_INFO_COMP_OFFSET (info, component) +
      (gsize) y * GST_VIDEO_INFO_COMP_STRIDE (info, component) +
      (gsize) x * GST_VIDEO_INFO_COMP_PSTRIDE (info, component);
  const guint depth = GST_VIDEO_INFO_COMP_DEPTH (info, component);

  if (depth == 8)
    return *sample;
  /* GStreamer 1.22 says that P010's V lies at byte 1. */
  sample += (sample - bytes) % 2;
  return (GST_VIDEO_FORMAT_INFO_IS_LE (info->finfo) ? GST_READ_UINT16_LE (sample)
                                                    : GST_READ_UINT16_BE (sample)) >>
      (16 - depth);
}

/* Sets the colour to black, in the limited range if the format is YUV. */
static inline Recipe
on_black (Recipe recipe, const GstVideoInfo *info)
{
  for (guint i = 0; i < 3 && GST_VIDEO_INFO_IS_YUV (info); i++)
    recipe.color[i] = (i ? 128 : 16) << (info->finfo->depth[0] - 8);
  return recipe;
}

/* -1 stands for the colour. */
static inline gint
border_index (gint index, gint length, gint border)
{
  while (index < 0 || index >= length) {
    if (border == CONSTANT)
      return -1;
    if (border == REPLICATE || length == 1)
      return CLAMP (index, 0, length - 1);
    if (border == WRAP)
      index += index < 0 ? length : -length;
    else
      index =
          index < 0 ? -index - (border == REFLECT) : 2 * length - 1 - index - (border != REFLECT);
  }
  return index;
}

static inline gdouble
tap_weight (gint interpolation, gdouble distance)
{
  const gdouble t = fabs (distance);

  if (interpolation != CUBIC)
    return MAX (1 - t, 0);
  return t <= 1 ? 1.25 * t * t * t - 2.25 * t * t + 1
                : -0.75 * t * t * t + 3.75 * t * t - 6 * t + 3;
}

static inline gdouble
interpolate (const guint8 *bytes, const GstVideoInfo *info, guint component, const Recipe *recipe,
    gdouble x, gdouble y)
{
  const gdouble steps = recipe->interpolation == NEAREST ? 1 : 32;
  const gint before = recipe->interpolation == CUBIC, after = recipe->interpolation;
  gdouble sum = 0;

  if (!isfinite (x) || !isfinite (y))
    return recipe->color[component];
  x = rint (CLAMP (x, G_MININT16, G_MAXINT16) * steps) / steps;
  y = rint (CLAMP (y, G_MININT16, G_MAXINT16) * steps) / steps;
  for (gint j = (gint) floor (y) - before; j <= floor (y) + after; j++) {
    for (gint i = (gint) floor (x) - before; i <= floor (x) + after; i++) {
      const gint column =
          border_index (i, GST_VIDEO_INFO_COMP_WIDTH (info, component), recipe->border);
      const gint row =
          border_index (j, GST_VIDEO_INFO_COMP_HEIGHT (info, component), recipe->border);

      sum += tap_weight (recipe->interpolation, x - i) * tap_weight (recipe->interpolation, y - j) *
          (column < 0 || row < 0 ? recipe->color[component]
                                 : sample_at (bytes, info, component, column, row));
    }
  }
  return CLAMP (floor (sum + 0.5), 0, (1 << info->finfo->depth[component]) - 1);
}

/* Returns the share of samples that are not the reference's. A cubic's may be off by one. */
static inline gdouble
share_of_wrong_samples (GstBuffer *input, const GstVideoInfo *from, GstBuffer *output,
    const GstVideoInfo *to, Recipe recipe)
{
  g_autofree guint8 *source = bytes_of (input), *actual = bytes_of (output);
  gsize wrong = 0, count = 0;

  fail_unless_equals_uint64 (gst_buffer_get_size (output), to->size);
  for (guint c = 0; c < GST_VIDEO_INFO_N_COMPONENTS (to); c++) {
    const gint step_x = 1 << to->finfo->w_sub[c], step_y = 1 << to->finfo->h_sub[c];
    const gdouble site_x =
        step_x > 1 && !(from->chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) ? 0.5 : 0;
    const gdouble site_y =
        step_y > 1 && !(from->chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED) ? 0.5 : 0;

    for (gint y = 0; y < GST_VIDEO_INFO_COMP_HEIGHT (to, c); y++) {
      for (gint x = 0; x < GST_VIDEO_INFO_COMP_WIDTH (to, c); x++, count++) {
        gdouble u = x * step_x + site_x, v = y * step_y + site_y;

        recipe.locate (recipe.data, &u, &v);
        wrong += fabs (sample_at (actual, to, c, x, y) -
                     interpolate (source, from, c, &recipe, (u - site_x) / step_x,
                         (v - site_y) / step_y)) > (recipe.interpolation == CUBIC);
      }
    }
  }
  return (gdouble) wrong / (gdouble) count;
}

/* @data is nine numbers. */
static inline void
locate_by_matrix (gconstpointer data, gdouble *x, gdouble *y)
{
  const gdouble *m = data, w = m[6] * *x + m[7] * *y + m[8], u = m[0] * *x + m[1] * *y + m[2];

  *y = (m[3] * *x + m[4] * *y + m[5]) / w;
  *x = u / w;
}

/* Gives clremap the map that @locate describes. */
static inline void
set_map (GstHarness *harness, gint width, gint height,
    void (*locate) (gconstpointer data, gdouble *x, gdouble *y), gconstpointer data)
{
  gfloat *pairs = g_new (gfloat, 2 * (gsize) width * height), *pair = pairs;

  for (gint row = 0; row < height; row++) {
    for (gint column = 0; column < width; column++) {
      gdouble x = column, y = row;

      locate (data, &x, &y);
      *pair++ = (gfloat) x;
      *pair++ = (gfloat) y;
    }
  }

  g_autoptr (GstBuffer) buffer = gst_buffer_new_wrapped (pairs, (pair - pairs) * sizeof *pair);
  g_autoptr (GstCaps) caps = gst_caps_new_simple (
      "application/x-map", "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, NULL);
  g_autoptr (GstSample) sample = gst_sample_new (buffer, caps, NULL, NULL);

  gst_harness_set (harness, "clremap", "map-data", sample, NULL);
}

static inline GstVideoInfo
output_info (GstHarness *harness)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);
  GstVideoInfo info;

  fail_unless (gst_video_info_from_caps (&info, caps));
  return info;
}

/* Sends a frame of noise, and returns the share of wrong samples in what comes out. */
static inline gdouble
try_recipe (GstHarness *harness, const GstVideoInfo *info, Recipe recipe)
{
  g_autoptr (GstBuffer) input = frame_of_noise (info, info->width);
  g_autoptr (GstBuffer) output = harness_process (harness, gst_buffer_ref (input));
  const GstVideoInfo to = output_info (harness);

  return share_of_wrong_samples (input, info, output, &to, recipe);
}

#define assert_follows(harness, info, recipe, tolerance) \
  G_STMT_START \
  { \
    const gdouble share_ = try_recipe (harness, info, recipe); \
    fail_unless (share_ <= (tolerance), "%s %dx%d: %g of the samples are wrong", \
        (info)->finfo->name, (info)->width, (info)->height, share_); \
  } \
  G_STMT_END
