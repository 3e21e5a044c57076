/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The families of neural detectors. Each is one layout of outputs, and its makers' input. */
#pragma once

#include "gstclconvert.h"

typedef enum {
  GST_CL_FAMILY_AUTO,
  GST_CL_FAMILY_YUNET,
  GST_CL_FAMILY_CENTERFACE,
  GST_CL_FAMILY_YOLOX,
  GST_CL_FAMILY_YOLOV5,
  GST_CL_FAMILY_YOLOV8,
  GST_CL_FAMILY_SCRFD,
  GST_CL_FAMILY_YOLOX_DECODED,
  GST_CL_FAMILY_YOLOV5_LANDMARKS,
  GST_CL_FAMILY_YOLOV6,
  GST_CL_FAMILY_YOLOV8_CORNERS,
  GST_CL_FAMILY_YOLOV8_POSE,
  GST_CL_FAMILY_END_TO_END,
  GST_CL_N_FAMILIES,
} GstClFamily;

typedef struct {
  const gchar *name, *about;
  gboolean is_raw; /* its graph leaves the decoding to the program */
  GstClTensorColors colors;
  gdouble threshold, overlap; /* that its makers use */
} GstClFamilyFacts;

const GstClFamilyFacts *gst_cl_family_get_facts (GstClFamily family);
