/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What all the plugin's elements share. */
#include "gstclelements.h"

/* Timestamps that move by less, such as frame numbers, tell no time. */
#define LEAST_FRAME_TIME (100 * GST_USECOND)

/* 0 if they tell no time. */
static gdouble
seconds_by_timestamps (GstClockTime before, GstClockTime after)
{
  const GstClockTime step = MAX (before, after) - MIN (before, after);

  return GST_CLOCK_TIME_IS_VALID (before) && GST_CLOCK_TIME_IS_VALID (after) &&
          step >= LEAST_FRAME_TIME
      ? (gdouble) step / GST_SECOND
      : 0;
}

gdouble
gst_cl_nominal_interval (gint fps_n, gint fps_d)
{
  return fps_n > 0 ? (gdouble) fps_d / fps_n : 1.0 / GST_CL_ASSUMED_FRAME_RATE;
}

gdouble
gst_cl_seconds_between (GstClockTime before, GstClockTime after, gint fps_n, gint fps_d)
{
  const gdouble seconds = seconds_by_timestamps (before, after);

  return seconds > 0 ? seconds : gst_cl_nominal_interval (fps_n, fps_d);
}

gboolean
gst_cl_are_stills (GstClockTime before, GstClockTime after, const GstVideoInfo *info)
{
  return (info->fps_n == 0 && seconds_by_timestamps (before, after) == 0) ||
      gst_cl_seconds_between (before, after, info->fps_n, info->fps_d) >= 1;
}

static void
add_pad (GstElementClass *klass, const gchar *name, GstPadDirection direction, const gchar *text)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);

  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (
      klass, gst_pad_template_new (name, direction, GST_PAD_ALWAYS, caps));
}

void
gst_cl_element_class_describe (gpointer element_class, const gchar *name,
    const gchar *classification, const gchar *description, const gchar *sink_caps,
    const gchar *source_caps)
{
  gst_element_class_set_static_metadata (
      element_class, name, classification, description, "The gst-clvision authors");
  add_pad (element_class, "sink", GST_PAD_SINK, sink_caps);
  add_pad (element_class, "src", GST_PAD_SRC, source_caps);
}

void
gst_cl_element_post_error (gpointer element, const GError *error)
{
  gst_element_message_full (element, GST_MESSAGE_ERROR, error->domain, error->code,
      g_utf8_make_valid (error->message, -1), NULL, __FILE__, GST_FUNCTION, __LINE__);
}
