/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements that touch only metadata. */
#include "gstclmetafilter.h"

#include "gstclborders.h"

G_DEFINE_ABSTRACT_TYPE (GstClMetaFilter, gst_cl_meta_filter, GST_TYPE_BASE_TRANSFORM)

static const GstClMetaFilterClass *
class_of (GstClMetaFilter *self)
{
  return GST_CL_META_FILTER_CLASS (G_OBJECT_GET_CLASS (self));
}

static gboolean
configure (GstClMetaFilter *self, GError **error)
{
  if (!self->configured)
    gst_cl_settings_touch_all (self);
  if (!gst_cl_settings_are_pending (self))
    return TRUE;
  self->configured =
      gst_cl_settings_apply (self, error) && class_of (self)->configure (self, error);
  gst_cl_label_check_configure (&self->label_check, self);
  return self->configured;
}

static GstFlowReturn
gst_cl_meta_filter_submit_input_buffer (
    GstBaseTransform *transform, gboolean discont, GstBuffer *input)
{
  input = gst_cl_borders_correct (
      transform->sinkpad, input, &GST_CL_META_FILTER (transform)->warned_of_borders);
  return GST_BASE_TRANSFORM_CLASS (gst_cl_meta_filter_parent_class)
      ->submit_input_buffer (transform, discont, input);
}

static GstFlowReturn
gst_cl_meta_filter_transform_ip (GstBaseTransform *transform, GstBuffer *buffer)
{
  GstClMetaFilter *self = GST_CL_META_FILTER (transform);
  g_autoptr (GError) error = NULL;

  if (GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size (buffer) == 0)
    return GST_FLOW_OK;
  self->stream_time = transform->segment.format == GST_FORMAT_TIME
      ? gst_segment_to_stream_time (&transform->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer))
      : GST_CLOCK_TIME_NONE;
  if (configure (self, &error) &&
      gst_cl_label_check_frame (&self->label_check, self, buffer, &error) &&
      class_of (self)->process (self, buffer, &error))
    return GST_FLOW_OK;
  gst_cl_element_post_error (self, error);
  return GST_FLOW_ERROR;
}

static gboolean
gst_cl_meta_filter_set_caps (GstBaseTransform *transform, GstCaps *input, GstCaps *output)
{
  GstClMetaFilter *self = GST_CL_META_FILTER (transform);
  const GstStructure *caps = gst_caps_get_structure (input, 0);
  gint across = 1, down = 1;

  gst_structure_get_fraction (caps, "pixel-aspect-ratio", &across, &down);
  self->pixel_aspect = across > 0 ? (gdouble) across / down : 1;
  self->fps_n = 0;
  self->fps_d = 1;
  gst_structure_get_fraction (caps, "framerate", &self->fps_n, &self->fps_d);
  return gst_structure_get (
      caps, "width", G_TYPE_INT, &self->size.width, "height", G_TYPE_INT, &self->size.height, NULL);
}

static gboolean
gst_cl_meta_filter_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS)
    gst_cl_label_check_end_of_stream (&GST_CL_META_FILTER (transform)->label_check, transform);
  return GST_BASE_TRANSFORM_CLASS (gst_cl_meta_filter_parent_class)->sink_event (transform, event);
}

static gboolean
gst_cl_meta_filter_stop (GstBaseTransform *transform)
{
  GstClMetaFilter *self = GST_CL_META_FILTER (transform);

  class_of (self)->stop (self);
  gst_cl_label_check_stop (&self->label_check);
  self->configured = self->warned_of_borders = FALSE;
  return TRUE;
}

static void
gst_cl_meta_filter_class_init (GstClMetaFilterClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  transform_class->stop = gst_cl_meta_filter_stop;
  transform_class->sink_event = gst_cl_meta_filter_sink_event;
  transform_class->set_caps = gst_cl_meta_filter_set_caps;
  transform_class->submit_input_buffer = gst_cl_meta_filter_submit_input_buffer;
  transform_class->transform_ip = gst_cl_meta_filter_transform_ip;
  gst_type_mark_as_plugin_api (GST_TYPE_CL_META_FILTER, 0);
}

static void
gst_cl_meta_filter_init (GstClMetaFilter *self)
{
  gst_base_transform_set_gap_aware (GST_BASE_TRANSFORM (self), TRUE);
}
