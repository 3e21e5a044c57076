/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Elements from launch lines. */
#include "launch.h"

#include "refuse.h"

static GstElement *
launch (const gchar *line, gboolean as_bin, GError **error)
{
  const GstParseFlags flags = GST_PARSE_FLAG_FATAL_ERRORS;
  g_autoptr (GstParseContext) context = gst_parse_context_new ();
  g_autoptr (GError) cause = NULL;
  GstElement *element = as_bin
      ? gst_parse_bin_from_description_full (line, TRUE, context, flags, &cause)
      : gst_parse_launch_full (line, context, flags, &cause);
  g_auto (GStrv) missing = gst_parse_context_get_missing_elements (context);

  if (element)
    return element;
  if (missing)
    (void) REFUSE (error, "GStreamer has no %s. Install %s", missing[0],
        g_str_has_prefix (missing[0], "cl") ? "gst-clvision, or set GST_PLUGIN_PATH"
                                            : "gst-plugins-base and gst-plugins-good");
  else
    g_propagate_error (error, g_steal_pointer (&cause));
  return NULL;
}

GstElement *
launch_pipeline (const gchar *line, GError **error)
{
  GstElement *pipeline = launch (line, FALSE, error);

  return pipeline ? gst_object_ref_sink (pipeline) : NULL;
}

GstElement *
launch_bin (const gchar *line, GError **error)
{
  return launch (line, TRUE, error);
}

GstElement *
launch_find (GstElement *bin, const gchar *name)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (bin), name);

  return element;
}

GstPad *
launch_find_sink (GstElement *bin, const gchar *name)
{
  return launch_find (bin, name)->sinkpads->data;
}
