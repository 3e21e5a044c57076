/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps with no element around them, and no wait between them, as NPP's are timed. */
#pragma once

#include "gstclcontext.h"

#include <gst/video/video.h>

G_BEGIN_DECLS

typedef struct {
  const GstVideoInfo *info;
  GstBuffer *const *frames; /* resident; each gets an output of its own */
  guint n_frames;
  const gdouble *matrix; /* 3x3, or NULL */
  const gfloat *map;
} BackToBack;

/* The mean seconds of @count warps. */
gdouble time_back_to_back (GstClContext *context, const BackToBack *warps, guint count);

G_END_DECLS
