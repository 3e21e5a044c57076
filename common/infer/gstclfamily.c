/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The families of neural detectors. */
#include "gstclfamily.h"

/* clang-format off */
#define COLORS(order, mean, deviation, padding) \
  { GST_CL_COLOR_ORDER_##order, { mean, mean, mean }, { deviation, deviation, deviation }, padding }

static const GstClFamilyFacts facts[GST_CL_N_FAMILIES] = {
  [GST_CL_FAMILY_AUTO] = { "auto", "As tracing the model's outputs shows" },
  [GST_CL_FAMILY_YUNET] = { "yunet", "YuNet",
    TRUE, COLORS (BGR, 0, 1, 0), 0.6, 0.3 },
  [GST_CL_FAMILY_CENTERFACE] = { "centerface", "CenterFace",
    TRUE, COLORS (RGB, 0, 1, 0), 0.35, 0.3 },
  [GST_CL_FAMILY_SCRFD] = { "scrfd", "SCRFD",
    TRUE, COLORS (RGB, 127.5F, 128, 0), 0.5, 0.4 },
  [GST_CL_FAMILY_YOLOX] = { "yolox", "YOLOX",
    TRUE, COLORS (BGR, 0, 1, 114), 0.3, 0.45 },
  [GST_CL_FAMILY_YOLOX_DECODED] = { "yolox-decoded", "YOLOX with its boxes in pixels",
    FALSE, COLORS (BGR, 0, 1, 114), 0.3, 0.45 },
  [GST_CL_FAMILY_YOLOV5] = { "yolov5", "YOLOv5 or YOLOv7",
    FALSE, COLORS (RGB, 0, 255, 114), 0.25, 0.45 },
  [GST_CL_FAMILY_YOLOV5_LANDMARKS] = { "yolov5-landmarks", "YOLOv5 with landmarks",
    FALSE, COLORS (RGB, 0, 255, 0), 0.25, 0.45 },
  [GST_CL_FAMILY_YOLOV6] = { "yolov6", "Meituan's YOLOv6",
    FALSE, COLORS (RGB, 0, 255, 114), 0.4, 0.45 },
  [GST_CL_FAMILY_YOLOV8] = { "yolov8", "YOLOv8 to YOLO26",
    FALSE, COLORS (RGB, 0, 255, 114), 0.25, 0.7 },
  [GST_CL_FAMILY_YOLOV8_CORNERS] = { "yolov8-corners", "As YOLOv8, but a box is two corners",
    FALSE, COLORS (RGB, 0, 255, 114), 0.25, 0.7 },
  [GST_CL_FAMILY_YOLOV8_POSE] = { "yolov8-pose", "As YOLOv8, with keypoints",
    FALSE, COLORS (RGB, 0, 255, 114), 0.25, 0.7 },
  [GST_CL_FAMILY_END_TO_END] = { "end-to-end", "YOLOv10 or YOLO26 with a TopK, and no suppression",
    FALSE, COLORS (RGB, 0, 255, 114), 0.25, 0.7 },
};
/* clang-format on */

const GstClFamilyFacts *
gst_cl_family_get_facts (GstClFamily family)
{
  return &facts[family];
}
