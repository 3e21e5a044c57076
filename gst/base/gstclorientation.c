/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which way up a stream's frames are.
 *
 * The tag is not enough. videoflip passes it on as it was when it is given a direction, and on
 * GStreamer 1.22 even when it has obeyed the tag. So its direction is read.
 *
 * Our warps send an event instead. They leave the tag alone too, or a player would undo a mirror
 * that the user has asked for. */
#include "gstclorientation.h"

#include "gstclexif.h"
#include "gstclupstream.h"

/* Its `rotation` is the tag with which the flips alone would explain the picture. */
#define WARPED "GstClOrientation"

void
gst_cl_orientation_handle_event (GstClOrientation *self, GstEvent *event)
{
  GstVideoOrientationMethod rotation;
  GstTagList *tags;

  if (GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START)
    *self = (GstClOrientation){ 0 };
  if (GST_EVENT_TYPE (event) == GST_EVENT_TAG) {
    gst_event_parse_tag (event, &tags);

    const GstClOrientationSource source = gst_tag_list_get_scope (tags) == GST_TAG_SCOPE_STREAM
        ? GST_CL_ORIENTATION_FROM_STREAM_TAG
        : GST_CL_ORIENTATION_FROM_GLOBAL_TAG;

    if (source >= self->source && gst_video_orientation_from_tag (tags, &rotation)) {
      self->stated = rotation;
      self->source = source;
    }
  }
  if (gst_event_has_name (event, WARPED)) {
    self->has_received = gst_structure_get_enum (gst_event_get_structure (event), "rotation",
        GST_TYPE_VIDEO_ORIENTATION_METHOD, (gint *) &self->received);
    self->has_sent = FALSE;
  }
}

/* Decoders of photos drop the orientation, and decodebin 1.22 adds no parser that would keep it.
 * A source names its stream after its URI, so another id shows a stream that a mixer has made. */
static GstVideoOrientationMethod
read_from_file (GstPad *sink)
{
  g_autoptr (GstQuery) query = gst_query_new_uri ();
  g_autofree gchar *stream = gst_pad_get_stream_id (sink), *uri = NULL;

  if (stream && gst_pad_peer_query (sink, query))
    gst_query_parse_uri (query, &uri);
  if (!uri)
    return GST_VIDEO_ORIENTATION_IDENTITY;

  g_autofree gchar *name = g_compute_checksum_for_string (G_CHECKSUM_SHA256, uri, -1);
  g_autofree gchar *path = g_filename_from_uri (uri, NULL, NULL);

  return path && g_str_has_prefix (stream, name) ? gst_cl_exif_read_orientation (path)
                                                 : GST_VIDEO_ORIENTATION_IDENTITY;
}

/* Sets @flips to what those upstream have done. FALSE if the picture is upright whatever they are:
 * a flip has obeyed the tag, or there is none, and then whoever rotates it makes it upright. */
static gboolean
find_flips (GstClOrientation *self, GstPad *sink, GstClMatrix *flips)
{
  if (self->source == GST_CL_ORIENTATION_UNKNOWN) {
    self->stated = read_from_file (sink);
    self->source = GST_CL_ORIENTATION_FROM_FILE;
  }
  if (self->stated == GST_VIDEO_ORIENTATION_IDENTITY)
    return FALSE;

  g_autoptr (GPtrArray) elements =
      gst_cl_list_upstream (sink, "video-direction", GST_TYPE_VIDEO_ORIENTATION_METHOD);

  *flips = GST_CL_MATRIX_IDENTITY;
  for (guint i = 0; i < elements->len; i++) {
    GstVideoOrientationMethod direction;

    g_object_get (elements->pdata[i], "video-direction", &direction, NULL);
    if (direction != GST_VIDEO_ORIENTATION_AUTO)
      *flips = gst_cl_matrix_multiply (*flips, gst_cl_rotation_to_matrix (direction));
    else if (self->source != GST_CL_ORIENTATION_FROM_FILE)
      return FALSE;
  }
  return TRUE;
}

/* What is left to do, after the warps upstream and @done. */
static GstClMatrix
get_remainder (const GstClOrientation *self, GstClMatrix done)
{
  GstClMatrix undone;

  gst_cl_matrix_invert (done, &undone);
  return gst_cl_matrix_multiply (
      gst_cl_rotation_to_matrix (self->has_received ? self->received : self->stated), undone);
}

GstVideoOrientationMethod
gst_cl_orientation_get_rotation (GstClOrientation *self, GstPad *sink)
{
  GstClMatrix flips;

  return find_flips (self, sink, &flips) ? gst_cl_rotation_from_matrix (get_remainder (self, flips))
                                         : GST_VIDEO_ORIENTATION_IDENTITY;
}

void
gst_cl_orientation_send_rotation (
    GstClOrientation *self, GstBaseTransform *element, GstVideoOrientationMethod rotation)
{
  GstClMatrix flips;

  if (!find_flips (self, element->sinkpad, &flips))
    return;

  const GstClMatrix done = gst_cl_matrix_multiply (gst_cl_rotation_to_matrix (rotation), flips);
  const GstVideoOrientationMethod tag =
      gst_cl_rotation_from_matrix (gst_cl_matrix_multiply (get_remainder (self, done), flips));

  if (self->has_sent && self->sent == tag)
    return;
  self->sent = tag;
  self->has_sent = gst_pad_push_event (element->srcpad,
      gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM_STICKY,
          gst_structure_new (WARPED, "rotation", GST_TYPE_VIDEO_ORIENTATION_METHOD, tag, NULL)));
}
