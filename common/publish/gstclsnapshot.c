/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame with the boxes of its tracked objects, as a JPEG. */
#include "gstclsnapshot.h"

#include "gstclobjectmeta.h"
#include "gstclpump.h"

#include <gst/video/video.h>

/* JPEG has the full range and BT.601's matrix, but jpegenc does not convert to them. */
#define LINE \
  "videoconvert ! cloverlay name=overlay mask=false points=false trails=false ! " \
  "videoconvertscale " \
  "add-borders=false ! capsfilter name=size ! jpegenc quality=80 ! fakesink name=sink " \
  "async=false sync=false"
#define JPEG_CAPS "video/x-raw,format=I420,colorimetry=1:4:0:0"

struct GstClSnapshotEncoder {
  gint max_side;
  gboolean zones;
  GstClPump *pump;
  GstVideoInfo info; /* that the pump is for */
};

GstClSnapshotEncoder *
gst_cl_snapshot_encoder_new (gint max_side, gboolean zones)
{
  const GstClSnapshotEncoder encoder = { max_side, zones };

  return g_memdup2 (&encoder, sizeof encoder);
}

void
gst_cl_snapshot_encoder_free (GstClSnapshotEncoder *encoder)
{
  g_clear_pointer (&encoder->pump, gst_cl_pump_free);
  g_free (encoder);
}

static gboolean
prepare (GstClSnapshotEncoder *self, const GstCaps *caps, GError **error)
{
  GstVideoInfo info;

  if (!gst_structure_has_name (gst_caps_get_structure (caps, 0), "video/x-raw") ||
      !gst_video_info_from_caps (&info, caps)) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "It is not raw video");
    return FALSE;
  }
  if (self->pump && gst_video_info_is_equal (&info, &self->info))
    return TRUE;
  g_clear_pointer (&self->pump, gst_cl_pump_free);
  if (!(self->pump = gst_cl_pump_new (LINE, error)))
    return FALSE;

  const gint side = MAX (info.width, info.height), wanted = MIN (side, self->max_side);
  g_autoptr (GstCaps) size = gst_caps_from_string (JPEG_CAPS);

  self->info = info;
  gst_caps_set_simple (size, "width", G_TYPE_INT, MAX (info.width * wanted / side, 1), "height",
      G_TYPE_INT, MAX (info.height * wanted / side, 1), NULL);
  g_object_set (gst_cl_pump_find (self->pump, "size"), "caps", size, NULL);
  g_object_set (gst_cl_pump_find (self->pump, "overlay"), "zones", self->zones, NULL);
  return gst_cl_pump_start (self->pump, error);
}

/* Blobs of motion and doubtful objects would hide what the picture is about. */
static GstBuffer *
keep_tracked (GstBuffer *frame)
{
  GstBuffer *copy = gst_buffer_copy (frame);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (copy);

  for (guint i = objects->len; i-- > 0;) {
    if (g_array_index (objects, GstClObject, i).track == GST_CL_NO_ID)
      g_array_remove_index (objects, i);
  }
  gst_cl_buffer_set_objects (copy, (GstClObject *) objects->data, objects->len);
  GST_BUFFER_PTS (copy) = 0;
  GST_BUFFER_DTS (copy) = GST_CLOCK_TIME_NONE;
  return copy;
}

GBytes *
gst_cl_snapshot_encode (GstClSnapshotEncoder *self, GstSample *frame, GError **error)
{
  GstCaps *caps = gst_sample_get_caps (frame);
  g_autoptr (GstSample) jpeg = NULL;
  gpointer bytes;
  gsize size;

  if (!prepare (self, caps, error) ||
      !gst_cl_pump_push (self->pump, caps, keep_tracked (gst_sample_get_buffer (frame)), error)) {
    g_clear_pointer (&self->pump, gst_cl_pump_free);
    return NULL;
  }
  g_object_get (gst_cl_pump_find (self->pump, "sink"), "last-sample", &jpeg, NULL);
  if (!jpeg) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_ENCODE, "No JPEG was made");
    return NULL;
  }
  gst_buffer_extract_dup (gst_sample_get_buffer (jpeg), 0, G_MAXSSIZE, &bytes, &size);
  return g_bytes_new_take (bytes, size);
}
