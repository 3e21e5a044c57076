/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Redacts a photo.
 *
 * The elements work on 8-bit RGB. A picture that has more, or alpha, keeps its own pixels wherever
 * they painted nothing. Where they did cannot be told from the colours: a pixel may happen to equal
 * its cover, and would keep its low bits. So the frame gets a checkerboard for its alpha, which no
 * cover leaves as it is. */
#include "photo.h"

#include "chain.h"
#include "still.h"
#include "vision.h"

/* Both light and dark ink can be seen on it. */
#define BACKGROUND 0.5

#define FAILURE "It cannot be converted"

static guint8
checker (gint x, gint y)
{
  return (x + y) % 2 ? 128 : 0;
}

static gboolean
is_plain (VipsImage *image)
{
  return vips_image_get_format (image) == VIPS_FORMAT_UCHAR && vips_image_get_bands (image) == 3;
}

/* The frame that is searched. */
static GstBuffer *
make_frame (VipsImage *picture, GstVideoInfo *info)
{
  const gint width = vips_image_get_width (picture), height = vips_image_get_height (picture);
  g_autoptr (OwnedImage) image = g_object_ref (picture);
  GstBuffer *frame;

  gst_video_info_set_format (
      info, is_plain (picture) ? GST_VIDEO_FORMAT_RGB : GST_VIDEO_FORMAT_RGBA, width, height);
  if (is_plain (picture)) {
    const gsize size = VIPS_IMAGE_SIZEOF_IMAGE (picture);

    frame = gst_buffer_new_wrapped_full (GST_MEMORY_FLAG_READONLY,
        (gpointer) vips_image_get_data (picture), size, 0, size, g_steal_pointer (&image),
        g_object_unref);
    gst_buffer_add_video_meta_full (frame, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_RGB, width,
        height, 1, info->offset, (gint[GST_VIDEO_MAX_PLANES]){ 3 * width });
    return frame;
  }

  guint8 *pixels = NULL;

  if (still_flatten (&image, BACKGROUND) ||
      APPLY (vips_colourspace, &image, VIPS_INTERPRETATION_sRGB, NULL) ||
      APPLY (vips_bandjoin_const1, &image, 0, NULL) ||
      !(pixels = vips_image_write_to_memory (image, NULL)))
    return NULL;
  for (gint y = 0; y < height; y++) {
    for (gint x = 0; x < width; x++)
      pixels[4 * ((gsize) y * width + x) + 3] = checker (x, y);
  }
  return gst_buffer_new_wrapped (pixels, info->size);
}

/* Paints a pixel of @frame into the picture, opaque. */
static void
paint_pixel (VipsImage *picture, gint x, gint y, const guint8 *rgb)
{
  const gint bands = vips_image_get_bands (picture), colors = bands < 3 ? 1 : 3;
  VipsPel *pixel = VIPS_IMAGE_ADDR (picture, x, y);

  for (gint i = 0; i < bands; i++) {
    const guint8 value = i == colors ? G_MAXUINT8 : rgb[colors == 1 ? 1 : i];

    if (vips_image_get_format (picture) == VIPS_FORMAT_UCHAR)
      pixel[i] = value;
    else
      ((guint16 *) pixel)[i] = value << 8 | value;
  }
}

/* Takes what the elements painted into the picture. */
static gboolean
take_covers (const GstVideoFrame *frame, gpointer data, GError **error)
{
  VipsImage *picture = ((Still *) data)->image;
  const gint width = GST_VIDEO_FRAME_WIDTH (frame);

  for (gint y = 0; y < GST_VIDEO_FRAME_HEIGHT (frame); y++) {
    const guint8 *row = (guint8 *) GST_VIDEO_FRAME_PLANE_DATA (frame, 0) +
        (gsize) y * GST_VIDEO_FRAME_PLANE_STRIDE (frame, 0);

    if (is_plain (picture)) {
      /* A frame without covers may be the picture itself. */
      memmove (VIPS_IMAGE_ADDR (picture, 0, y), row, 3 * (gsize) width);
      continue;
    }
    for (gint x = 0; x < width; x++, row += 4) {
      if (row[3] != checker (x, y))
        paint_pixel (picture, x, y, row);
    }
  }
  return TRUE;
}

static gboolean
cover (VipsImage *picture, Chain *chain, GError **error)
{
  GstVideoInfo info;
  GstBuffer *frame = make_frame (picture, &info);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);

  if (!frame)
    return still_check (-1, FAILURE, error);
  GST_BUFFER_PTS (frame) = 0;
  chain_begin (chain, caps);
  return chain_push (chain, frame, error) && chain_finish (chain, error);
}

typedef struct {
  Still *still;
  const Job *job;
} Reading;

/* The result is a GError, or NULL. */
static gpointer
read_still (gpointer data)
{
  const Reading *reading = data;
  GError *error = NULL;

  still_read (reading->still, reading->job, &error);
  return error;
}

gboolean
photo_redact (
    const Job *job, const gchar *output, const gchar *report, Review *review, GError **error)
{
  g_auto (Still) still = { 0 };
  Reading reading = { &still, job };
  /* Starting OpenCL takes about as long as reading the photo. */
  GThread *reader = g_thread_new ("reader", read_still, &reading);
  GstElement *vision = vision_new (job, report, review, error);
  g_autoptr (Chain) chain = vision ? chain_new (vision, take_covers, &still, error) : NULL;
  g_autoptr (GError) unread = g_thread_join (reader);

  if (chain && unread)
    g_propagate_error (error, g_steal_pointer (&unread));
  if (*error || !cover (still.image, chain, error))
    return FALSE;
  g_clear_pointer (&chain, chain_free);
  return still_write (&still, job, output, error);
}
