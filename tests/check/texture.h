/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An endless texture with detail of every size, for pictures whose motion is known. */
#pragma once

#include "support.h"

#include <math.h>

static inline gdouble
lattice (gint x, gint y, guint seed)
{
  guint32 bits = (guint32) x * 0x9e3779b1u + (guint32) y * 0x85ebca77u + seed * 0xc2b2ae3du;

  bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
  bits = (bits ^ bits >> 12) * 0x297a2d39u;
  return (bits >> 16) / 65535.0;
}

static inline guint8
texture_at (gdouble x, gdouble y, guint seed)
{
  gdouble sum = 0;

  for (gint cell = 5; cell <= 135; cell *= 3) {
    const gint i = (gint) floor (x / cell), j = (gint) floor (y / cell);
    const gdouble u = x / cell - i, v = y / cell - j;
    const gdouble a = u * u * (3 - 2 * u), b = v * v * (3 - 2 * v);

    sum += (1 - b) * ((1 - a) * lattice (i, j, seed) + a * lattice (i + 1, j, seed)) +
        b * ((1 - a) * lattice (i, j + 1, seed) + a * lattice (i + 1, j + 1, seed));
    seed += 1000;
  }
  return (guint8) lrint (sum * 255 / 4);
}

/* The texture moved by @dx, @dy, as the bytes of a GRAY8 frame. */
static inline guint8 *
texture_bytes (const GstVideoInfo *info, gdouble dx, gdouble dy)
{
  guint8 *bytes = g_malloc0 (info->size);

  for (gint y = 0; y < info->height; y++) {
    for (gint x = 0; x < info->width; x++)
      bytes[y * info->stride[0] + x] = texture_at (x - dx, y - dy, 0);
  }
  return bytes;
}

static inline GstBuffer *
frame_of_texture (const GstVideoInfo *info, gdouble dx, gdouble dy)
{
  g_autofree guint8 *bytes = texture_bytes (info, dx, dy);

  return frame_from (info, bytes);
}
