/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which way up a stream's frames are.
 *
 * The tag is not enough. videoflip passes it on as it was when it is given a direction, and on
 * GStreamer 1.22 even when it has obeyed the tag. So the elements upstream are asked too. */
#include "gstclorientation.h"

#include "gstclupstream.h"

#define ROTATION g_quark_from_static_string ("gst-cl-rotation")

void
gst_cl_orientation_handle_event (GstClOrientation *self, GstEvent *event)
{
  GstVideoOrientationMethod rotation;
  GstTagList *tags;

  if (GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START)
    *self = (GstClOrientation){ 0 };
  if (GST_EVENT_TYPE (event) == GST_EVENT_TAG) {
    gst_event_parse_tag (event, &tags);

    const gboolean of_stream = gst_tag_list_get_scope (tags) == GST_TAG_SCOPE_STREAM;

    if ((of_stream || !self->tagged_by_stream) && gst_video_orientation_from_tag (tags, &rotation))
      *self = (GstClOrientation){ rotation, of_stream };
  }
}

void
gst_cl_orientation_note_rotation (gpointer element, GstVideoOrientationMethod rotation)
{
  g_object_set_qdata (element, ROTATION, GINT_TO_POINTER (rotation));
}

static GstVideoOrientationMethod
rotation_made_by (GstElement *element)
{
  const GParamSpec *spec =
      g_object_class_find_property (G_OBJECT_GET_CLASS (element), "video-direction");
  gint rotation = GPOINTER_TO_INT (g_object_get_qdata (G_OBJECT (element), ROTATION));

  /* A bin with that property has a flipper inside. */
  if (spec && spec->value_type == GST_TYPE_VIDEO_ORIENTATION_METHOD && !GST_IS_BIN (element))
    g_object_get (element, "video-direction", &rotation, NULL);
  return rotation;
}

GstVideoOrientationMethod
gst_cl_orientation_get_rotation (const GstClOrientation *self, GstPad *sink)
{
  GstClMatrix made = GST_CL_MATRIX_IDENTITY, undone;

  /* Whoever rotates an untagged picture makes it upright. */
  if (self->tagged == GST_VIDEO_ORIENTATION_IDENTITY)
    return self->tagged;

  g_autoptr (GPtrArray) elements = gst_cl_list_upstream (sink);

  for (guint i = 0; i < elements->len; i++) {
    const GstVideoOrientationMethod rotation = rotation_made_by (elements->pdata[i]);

    if (rotation == GST_VIDEO_ORIENTATION_AUTO)
      return GST_VIDEO_ORIENTATION_IDENTITY;
    made = gst_cl_matrix_multiply (made, gst_cl_rotation_to_matrix (rotation));
  }
  gst_cl_matrix_invert (made, &undone);
  return gst_cl_rotation_from_matrix (
      gst_cl_matrix_multiply (gst_cl_rotation_to_matrix (self->tagged), undone));
}
