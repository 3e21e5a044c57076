/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The elements through which a stream's frames have come. */
#include "gstclupstream.h"

/* Against a loop in the pipeline. */
#define MAX_PADS 256

/* The sink pad whose frames leave by @source, or NULL unless there is just one. */
static GstPad *
ref_feeder (GstPad *source)
{
  g_autoptr (GstIterator) links = gst_pad_iterate_internal_links (source);
  g_auto (GValue) first = G_VALUE_INIT, second = G_VALUE_INIT;

  if (links && gst_iterator_next (links, &first) == GST_ITERATOR_OK &&
      gst_iterator_next (links, &second) == GST_ITERATOR_DONE)
    return g_value_dup_object (&first);
  return NULL;
}

GPtrArray *
gst_cl_list_upstream (GstPad *sink, const gchar *property, GType type)
{
  GPtrArray *elements = g_ptr_array_new_with_free_func (gst_object_unref);
  g_autoptr (GstPad) pad = gst_object_ref (sink);

  for (guint i = 0; pad && i < MAX_PADS; i++) {
    g_autoptr (GstPad) source = gst_pad_get_peer (pad);
    g_autoptr (GstElement) element = source ? gst_pad_get_parent_element (source) : NULL;
    const GParamSpec *spec = element && !GST_IS_BIN (element)
        ? g_object_class_find_property (G_OBJECT_GET_CLASS (element), property)
        : NULL;

    if (spec && spec->value_type == type)
      g_ptr_array_add (elements, g_steal_pointer (&element));
    gst_object_unref (pad);
    pad = source ? ref_feeder (source) : NULL;
  }
  return elements;
}
