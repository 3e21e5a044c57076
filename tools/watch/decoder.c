/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes a camera's frames in the thread that brings them. */
#include "decoder.h"

#include "gstclpump.h"
#include "refuse.h"

#include <gst/video/video.h>

struct Decoder {
  GstClPump *pump;
  GAsyncQueue *pictures; /* some decoders have a thread of their own */
};

/* Without GstVideoMeta, a decoder would copy each picture to get rid of its padding. */
static GstPadProbeReturn
on_output (GstPad *pad, GstPadProbeInfo *probe, gpointer pictures)
{
  if (probe->type & GST_PAD_PROBE_TYPE_BUFFER) {
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

    g_async_queue_push (pictures, gst_sample_new (probe->data, caps, NULL, NULL));
    return GST_PAD_PROBE_DROP;
  }
  if (GST_QUERY_TYPE (probe->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_meta (probe->data, GST_VIDEO_META_API_TYPE, NULL);
  return GST_PAD_PROBE_HANDLED;
}

static Decoder *
try_decoder (const gchar *name, GstSample *key_frame, GError **error)
{
  g_autofree gchar *line = g_strdup_printf (
      "%s name=decoder ! video/x-raw ! fakesink name=sink async=false sync=false", name);
  GstClPump *pump = gst_cl_pump_new (line, error);

  if (!pump)
    return NULL;

  g_autoptr (Decoder) self = g_new (Decoder, 1);

  *self = (Decoder){ pump, g_async_queue_new_full ((GDestroyNotify) gst_sample_unref) };
  /* A thread for each frame would hold back as many frames as there are cores. */
  gst_util_set_object_arg (G_OBJECT (gst_cl_pump_find (pump, "decoder")), "thread-type", "slice");
  gst_pad_add_probe (gst_cl_pump_find (pump, "sink")->sinkpads->data,
      GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
      on_output, self->pictures, NULL);
  return gst_cl_pump_start (pump, error) && decoder_push (self, key_frame, error)
      ? g_steal_pointer (&self)
      : NULL;
}

Decoder *
decoder_new (GstSample *key_frame, GError **error)
{
  const GstCaps *caps = gst_sample_get_caps (key_frame);
  g_autolist (GstElementFactory) all = g_list_sort (
      gst_element_factory_list_get_elements (GST_ELEMENT_FACTORY_TYPE_DECODER |
              GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO | GST_ELEMENT_FACTORY_TYPE_MEDIA_IMAGE,
          GST_RANK_MARGINAL),
      gst_plugin_feature_rank_compare_func);
  g_autolist (GstElementFactory) fitting =
      gst_element_factory_list_filter (all, caps, GST_PAD_SINK, FALSE);

  if (!fitting)
    (void) REFUSE (error, "GStreamer has no decoder for %s. Install gst-libav",
        gst_structure_get_name (gst_caps_get_structure (caps, 0)));
  for (const GList *link = fitting; link; link = link->next) {
    Decoder *self =
        try_decoder (GST_OBJECT_NAME (link->data), key_frame, link->next ? NULL : error);

    if (self)
      return self;
  }
  return NULL;
}

void
decoder_free (Decoder *self)
{
  gst_cl_pump_free (self->pump);
  g_async_queue_unref (self->pictures);
  g_free (self);
}

gboolean
decoder_push (Decoder *self, GstSample *frame, GError **error)
{
  return gst_cl_pump_push (self->pump, gst_sample_get_caps (frame),
      gst_buffer_ref (gst_sample_get_buffer (frame)), error);
}

void
decoder_finish (Decoder *self)
{
  gst_cl_pump_finish (self->pump, NULL);
}

GstSample *
decoder_pop (Decoder *self)
{
  return g_async_queue_try_pop (self->pictures);
}
