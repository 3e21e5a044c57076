/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How points and boxes follow the elements that scale, crop and flip a frame. */
#include "gstclmetachange.h"

#include <math.h>

static GstClMetaChange
scaling (gint from_width, gint from_height, gint to_width, gint to_height)
{
  return (GstClMetaChange){ from_width, from_height, to_width, to_height,
    .matrix = { { (gdouble) to_width / from_width }, { 0, (gdouble) to_height / from_height } },
    .upright = TRUE, .whole = TRUE };
}

void
gst_cl_meta_move_position (const GstClMetaChange *change, gdouble *x, gdouble *y)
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
  change->is_flip = change->whole && fabsf (across[0] + across[1]) == 1 &&
      fabsf (down[0] + down[1]) == 1 && source->in_info->finfo == source->out_info->finfo &&
      gst_video_colorimetry_is_equal (
          &source->in_info->colorimetry, &source->out_info->colorimetry);
  change->kept = *from;
  return TRUE;
}
#endif

gboolean
gst_cl_meta_get_crop (GstBuffer *buffer, GstClMetaChange *change)
{
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);
  const GstVideoMeta *video = crop ? gst_buffer_get_video_meta (buffer) : NULL;

  *change = scaling (1, 1, 1, 1);
  if (!crop || crop->width == 0 || crop->height == 0 ||
      (video && !crop->x && !crop->y && crop->width == video->width &&
          crop->height == video->height))
    return FALSE;
  change->matrix[0][2] = -(gdouble) crop->x;
  change->matrix[1][2] = -(gdouble) crop->y;
  change->whole = FALSE;
  change->kept = (GstVideoRectangle){ (gint) crop->x, (gint) crop->y, (gint) crop->width,
    (gint) crop->height };
  return TRUE;
}

GstClMetaChange
gst_cl_meta_undo_crop (GstBuffer *buffer)
{
  GstClMetaChange change;

  gst_cl_meta_get_crop (buffer, &change);
  change.matrix[0][2] = change.kept.x;
  change.matrix[1][2] = change.kept.y;
  return change;
}

static gdouble
displayed_shape (const GstVideoInfo *info)
{
  return (gdouble) info->width * MAX (info->par_n, 1) / info->height / MAX (info->par_d, 1);
}

gdouble
gst_cl_meta_measure_reshaping (const GstVideoInfo *from, const GstVideoInfo *to)
{
  const gdouble factor = displayed_shape (to) / displayed_shape (from);

  return MAX (to->width * (1 - 1 / factor), to->height * (1 - factor)) >= 2 ? factor : 0;
}

gboolean
gst_cl_meta_parse_change (GQuark type, gpointer data, GstClMetaChange *change)
{
  if (GST_META_TRANSFORM_IS_COPY (type)) {
    *change = scaling (1, 1, 1, 1);
    return TRUE;
  }
  if (type == GST_CL_META_TRANSFORM_CROP) {
    *change = *(const GstClMetaChange *) data;
    return TRUE;
  }
  if (GST_VIDEO_META_TRANSFORM_IS_SCALE (type)) {
    const GstVideoMetaTransform *scale = data;

    *change = scaling (scale->in_info->width, scale->in_info->height, scale->out_info->width,
        scale->out_info->height);
    change->reshaping = gst_cl_meta_measure_reshaping (scale->in_info, scale->out_info);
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
  const GstVideoRectangle area = change->kept;
  gdouble edge_x = *x + 0.5, edge_y = *y + 0.5;

  /* A lost point may lie outside its frame, and stays listed as long as the frame is whole. */
  if (!change->whole &&
      (edge_x < area.x || edge_x >= (gdouble) area.x + area.w || edge_y < area.y ||
          edge_y >= (gdouble) area.y + area.h))
    return FALSE;
  gst_cl_meta_move_position (change, &edge_x, &edge_y);
  *x = edge_x - 0.5;
  *y = edge_y - 0.5;
  return TRUE;
}

gboolean
gst_cl_meta_move_box (const GstClMetaChange *change, GstVideoRectangle *box)
{
  if (change->kept.w == 0) {
    scale_box (change, box);
    return TRUE;
  }

  const GstVideoRectangle area = change->kept;
  gdouble left = MAX (box->x, area.x),
          right = fmin ((gdouble) box->x + box->w, (gdouble) area.x + area.w);
  gdouble top = MAX (box->y, area.y),
          bottom = fmin ((gdouble) box->y + box->h, (gdouble) area.y + area.h);

  if (left >= right || top >= bottom)
    return FALSE;
  gst_cl_meta_move_position (change, &left, &top);
  gst_cl_meta_move_position (change, &right, &bottom);
  box->x = (gint) lround (fmin (left, right));
  box->y = (gint) lround (fmin (top, bottom));
  box->w = (gint) lround (fmax (left, right)) - box->x;
  box->h = (gint) lround (fmax (top, bottom)) - box->y;
  return TRUE;
}
