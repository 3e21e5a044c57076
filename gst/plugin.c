/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Registers the elements. No device is opened until one of them starts. */
#include "gstclelements.h"

#define PACKAGE "gst-clvision"

static gboolean
plugin_init (GstPlugin *plugin)
{
  gboolean registered = TRUE;

  registered &= GST_ELEMENT_REGISTER (clcascade, plugin);
#ifdef HAVE_NETWORKS
  registered &= GST_ELEMENT_REGISTER (clclassify, plugin);
  registered &= GST_ELEMENT_REGISTER (cldetect, plugin);
#endif
  registered &= GST_ELEMENT_REGISTER (clgmg, plugin);
  registered &= GST_ELEMENT_REGISTER (clhog, plugin);
  registered &= GST_ELEMENT_REGISTER (cllktrack, plugin);
  registered &= GST_ELEMENT_REGISTER (clmotion, plugin);
  registered &= GST_ELEMENT_REGISTER (cloverlay, plugin);
  registered &= GST_ELEMENT_REGISTER (clpublish, plugin);
  registered &= GST_ELEMENT_REGISTER (clredact, plugin);
  registered &= GST_ELEMENT_REGISTER (clremap, plugin);
  registered &= GST_ELEMENT_REGISTER (clreplay, plugin);
  registered &= GST_ELEMENT_REGISTER (clreport, plugin);
  registered &= GST_ELEMENT_REGISTER (clstabilize, plugin);
  registered &= GST_ELEMENT_REGISTER (clwarp, plugin);
  registered &= GST_ELEMENT_REGISTER (clzones, plugin);
  return registered;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, clvision,
    "Computer vision on OpenCL devices", plugin_init, VERSION, "LGPL", PACKAGE,
    "Unknown package origin")
