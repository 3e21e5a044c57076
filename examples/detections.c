/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints the people in each frame of a video, which it reads from appsink.
 *
 *   cc detections.c $(pkg-config --cflags --libs gstreamer-clvision-1.0 gstreamer-app-1.0)
 *   ./a.out street.avi */
#include <gst/app/gstappsink.h>
#include <gst/cl/cl.h>

static void
print_objects (guint frame, GstBuffer *buffer)
{
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (buffer);

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    g_print ("frame %u: %s at %d,%d size %dx%d confidence %.2f\n", frame, object->label, object->x,
        object->y, object->width, object->height, object->confidence);
  }
}

/* Plays to the end or the first error. An error does not wake appsink, hence the timeout. */
static void
play (GstElement *pipeline, GError **error)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  guint frame = 0;

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  do {
    g_autoptr (GstSample) sample =
        gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 100 * GST_MSECOND);
    g_autoptr (GstMessage) failure = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);

    if (sample)
      print_objects (frame++, gst_sample_get_buffer (sample));
    if (failure)
      gst_message_parse_error (failure, error, NULL);
  } while (!*error && !gst_app_sink_is_eos (GST_APP_SINK (sink)));
  gst_element_set_state (pipeline, GST_STATE_NULL);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  gst_init (&argc, &argv);
  if (argc != 2) {
    g_printerr ("usage: %s VIDEO\n", argv[0]);
    return 2;
  }

  g_autoptr (GstElement) pipeline =
      gst_parse_launch ("filesrc name=source ! decodebin ! videoconvert ! clhog "
                        "! appsink name=sink sync=false max-buffers=4",
          &error);

  if (!error) {
    gst_child_proxy_set (GST_CHILD_PROXY (pipeline), "source::location", argv[1], NULL);
    play (pipeline, &error);
  }
  if (error)
    g_printerr ("%s: %s\n", argv[1], error->message);
  return error != NULL;
}
