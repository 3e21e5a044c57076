/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What all the plugin's elements share. */
#pragma once

#include "gstclframe.h"

GST_ELEMENT_REGISTER_DECLARE (clcascade);
GST_ELEMENT_REGISTER_DECLARE (clclassify);
GST_ELEMENT_REGISTER_DECLARE (cldetect);
GST_ELEMENT_REGISTER_DECLARE (clgmg);
GST_ELEMENT_REGISTER_DECLARE (clhog);
GST_ELEMENT_REGISTER_DECLARE (cllktrack);
GST_ELEMENT_REGISTER_DECLARE (clmotion);
GST_ELEMENT_REGISTER_DECLARE (cloverlay);
GST_ELEMENT_REGISTER_DECLARE (clpublish);
GST_ELEMENT_REGISTER_DECLARE (clredact);
GST_ELEMENT_REGISTER_DECLARE (clremap);
GST_ELEMENT_REGISTER_DECLARE (clreplay);
GST_ELEMENT_REGISTER_DECLARE (clreport);
GST_ELEMENT_REGISTER_DECLARE (clstabilize);
GST_ELEMENT_REGISTER_DECLARE (clwarp);
GST_ELEMENT_REGISTER_DECLARE (clzones);

/* Frames a second, for a stream that states no rate. */
#define GST_CL_ASSUMED_FRAME_RATE 25

/* The seconds between two frames, above 0: by their timestamps, else by the frame rate. */
gdouble gst_cl_seconds_between (GstClockTime before, GstClockTime after, gint fps_n, gint fps_d);

/* The seconds from frame to frame by the caps, which may state no rate. */
gdouble gst_cl_nominal_interval (gint fps_n, gint fps_d);

/* Whether two frames are separate pictures: they lie a second apart, or nothing tells their times.
 */
gboolean gst_cl_are_stills (GstClockTime before, GstClockTime after, const GstVideoInfo *info);

#define GST_CL_CAPS_SIZE \
  "width = (int) [ 1, " G_STRINGIFY (GST_CL_MAX_SIDE) " ], height = (int) [ 1, " G_STRINGIFY ( \
      GST_CL_MAX_SIDE) " ], framerate = (fraction) [ 0, max ]"

#define GST_CL_CAPS(formats) "video/x-raw, format = (string) { " formats " }, " GST_CL_CAPS_SIZE

/* The formats that every element takes. */
#define GST_CL_FORMATS \
  "I420, NV12, YV12, NV21, Y42B, Y444, RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, xRGB, xBGR, RGB, BGR, " \
  "GRAY8"

/* Sets the metadata, and adds the pads `sink` and `src`. */
void gst_cl_element_class_describe (gpointer element_class, const gchar *name,
    const gchar *classification, const gchar *description, const gchar *sink_caps,
    const gchar *source_caps);

/* The one path from a GError, in one of GStreamer's domains, to the bus. */
void gst_cl_element_post_error (gpointer element, const GError *error);
