/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How points and boxes follow the elements that scale, crop and flip a frame. */
#include "gstclmetaprivate.h"

#include <math.h>

static GstClMetaChange
scaling (gint from_width, gint from_height, gint to_width, gint to_height)
{
  return (GstClMetaChange){ from_width, from_height, to_width, to_height,
    .matrix = { { (gdouble) to_width / from_width }, { 0, (gdouble) to_height / from_height } },
    .upright = TRUE, .whole = TRUE };
}

static void
apply (const GstClMetaChange *change, gdouble *x, gdouble *y)
{
  const gdouble *across = change->matrix[0], *down = change->matrix[1];
  const gdouble old_x = *x, old_y = *y;

  *x = across[0] * old_x + across[1] * old_y + across[2];
  *y = down[0] * old_x + down[1] * old_y + down[2];
}

/* Truncates as GstVideoRegionOfInterestMeta does. */
static gint
scale_length (gint length, gint from, gint to)
{
  const gint64 scaled = (gint64) length * to / from;

  return (gint) CLAMP (scaled, G_MININT, G_MAXINT);
}

static void
scale_box (const GstClMetaChange *change, GstVideoRectangle *box)
{
  box->x = scale_length (box->x, change->from_width, change->to_width);
  box->y = scale_length (box->y, change->from_height, change->to_height);
  box->w = scale_length (box->w, change->from_width, change->to_width);
  box->h = scale_length (box->h, change->from_height, change->to_height);
}

#if GST_CHECK_VERSION(1, 28, 0)
static gboolean
fills (const GstVideoRectangle *area, const GstVideoInfo *info)
{
  return area->x == 0 && area->y == 0 && area->w == info->width && area->h == info->height;
}

static gboolean
parse_matrix (const GstVideoMetaTransformMatrix *source, GstClMetaChange *change)
{
  const GstVideoRectangle *from = &source->in_rectangle, *to = &source->out_rectangle;
  const gfloat *across = source->matrix[0], *down = source->matrix[1], *depth = source->matrix[2];
  const gint origins[] = { to->x, to->y }, sides[] = { to->w, to->h };

  if (depth[0] != 0 || depth[1] != 0 || depth[2] != 1 ||
      ((across[0] != 0 || down[1] != 0) && (across[1] != 0 || down[0] != 0)))
    return FALSE;

  *change = scaling (source->in_info->width, source->in_info->height, source->out_info->width,
      source->out_info->height);
  for (gint axis = 0; axis < 2; axis++) {
    const gdouble x = source->matrix[axis][0], y = source->matrix[axis][1];
    gdouble shift = source->matrix[axis][2];

    /* Scalers speak of the edges of pixels, but videoflip of their centres. */
    if (x + y == -1 && shift == sides[axis] - 1)
      shift++;
    change->matrix[axis][0] = x;
    change->matrix[axis][1] = y;
    change->matrix[axis][2] = shift + origins[axis] - x * from->x - y * from->y;
  }
  change->upright = across[0] > 0 && down[1] > 0;
  change->whole = fills (from, source->in_info) && fills (to, source->out_info);
  change->source = source;
  return TRUE;
}
#endif

/* The part of the old frame that the new one shows. */
static GstVideoRectangle
kept_area (const GstClMetaChange *change)
{
#if GST_CHECK_VERSION(1, 28, 0)
  if (change->source)
    return ((const GstVideoMetaTransformMatrix *) change->source)->in_rectangle;
#endif
  return (GstVideoRectangle){ 0, 0, change->from_width, change->from_height };
}

gboolean
gst_cl_meta_parse_change (GQuark type, gpointer data, GstClMetaChange *change)
{
  if (GST_META_TRANSFORM_IS_COPY (type)) {
    *change = scaling (1, 1, 1, 1);
    return TRUE;
  }
  if (GST_VIDEO_META_TRANSFORM_IS_SCALE (type)) {
    const GstVideoMetaTransform *scale = data;

    *change = scaling (scale->in_info->width, scale->in_info->height, scale->out_info->width,
        scale->out_info->height);
    return TRUE;
  }
#if GST_CHECK_VERSION(1, 28, 0)
  if (GST_VIDEO_META_TRANSFORM_IS_MATRIX (type))
    return parse_matrix (data, change);
#endif
  return FALSE;
}

gboolean
gst_cl_meta_move_point (const GstClMetaChange *change, gdouble *x, gdouble *y)
{
  const GstVideoRectangle area = kept_area (change);
  gdouble edge_x = *x + 0.5, edge_y = *y + 0.5;

  /* A lost point may lie outside its frame, and stays listed as long as the frame is whole. */
  if (!change->whole &&
      (edge_x < area.x || edge_x >= area.x + area.w || edge_y < area.y ||
          edge_y >= area.y + area.h))
    return FALSE;
  apply (change, &edge_x, &edge_y);
  *x = edge_x - 0.5;
  *y = edge_y - 0.5;
  return TRUE;
}

gboolean
gst_cl_meta_move_box (const GstClMetaChange *change, GstVideoRectangle *box)
{
  if (!change->source) {
    scale_box (change, box);
    return TRUE;
  }

  const GstVideoRectangle area = kept_area (change);
  gdouble left = MAX (box->x, area.x), right = fmin ((gdouble) box->x + box->w, area.x + area.w);
  gdouble top = MAX (box->y, area.y), bottom = fmin ((gdouble) box->y + box->h, area.y + area.h);

  if (left >= right || top >= bottom)
    return FALSE;
  apply (change, &left, &top);
  apply (change, &right, &bottom);
  box->x = (gint) lround (fmin (left, right));
  box->y = (gint) lround (fmin (top, bottom));
  box->w = (gint) lround (fmax (left, right)) - box->x;
  box->h = (gint) lround (fmax (top, bottom)) - box->y;
  return TRUE;
}

void
gst_cl_meta_move_region (const GstClMetaChange *change, GstVideoRectangle *box)
{
#if GST_CHECK_VERSION(1, 28, 0)
  GstVideoRectangle moved = *box;

  /* This fails for a region at the frame's edge. Scalers then fall back on plain scaling. */
  if (change->source &&
      gst_video_meta_transform_matrix_rectangle_clipped (change->source, &moved)) {
    *box = moved;
    return;
  }
#endif
  scale_box (change, box);
}
