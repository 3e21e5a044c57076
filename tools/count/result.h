/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What was counted in one video. It is stored in the output folder, so that a later run can make
 * the tables without counting again. That file is a cache: another version does not read it. */
#pragma once

#include <gst/video/video.h>

/* Labels are interned. Shapes are indices in the camera. Times are seconds in the video. */
typedef struct {
  gdouble time;
  gint64 frame, track;
  guint shape, side;
  const gchar *label;
  gdouble speed; /* km/h, or NaN */
  GstVideoRectangle box, view; /* the object, and the part of the frame that the thumbnail shows */
  GBytes *thumbnail; /* JPEG */
} Crossing;

typedef enum {
  VISIT_LEFT,
  VISIT_LOST,
  VISIT_OUTLASTED_VIDEO,
} VisitEnding;

typedef struct {
  gdouble start, seconds;
  gint64 track;
  guint shape;
  const gchar *label;
  gboolean loitered;
  VisitEnding ending;
} Visit;

typedef struct {
  gint width, height;
  gdouble pixel_shape; /* its width over its height */
  gint64 frames;
  gdouble seconds;
  gboolean is_damaged; /* the decoder has had to conceal errors */
  GBytes *scene; /* JPEG */
  GArray *crossings, *visits;
  GPtrArray *warnings; /* UTF-8 */
} Result;

Result *result_new (void);
void result_free (Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Result, result_free)

gboolean result_save (const Result *result, const gchar *path, const gchar *recipe, GError **error);

/* NULL unless the file is whole and for @recipe. The pictures stay on the disk until they are read.
 * The rows are in the order of time. */
Result *result_load (const gchar *path, const gchar *recipe, guint n_shapes);
