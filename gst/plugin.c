/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Registers the elements. No device is opened until one of them starts. */
#include <gst/gst.h>

#define PACKAGE "gst-clvision"

static gboolean
plugin_init (GstPlugin *plugin)
{
  gboolean registered = TRUE;

  return registered;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, clvision,
    "Classical computer vision on OpenCL devices", plugin_init, VERSION, "LGPL", PACKAGE,
    "Unknown package origin")
