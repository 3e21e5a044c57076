/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The families of neural detectors: how each is known, what it takes, and what its cells mean. */
#pragma once

#include "gstcldetection.h"
#include "gstclinference.h"

typedef enum {
  GST_CL_FAMILY_AUTO,
  GST_CL_FAMILY_YUNET,
  GST_CL_FAMILY_CENTERFACE,
  GST_CL_FAMILY_YOLOX,
  GST_CL_FAMILY_YOLOV5,
  GST_CL_FAMILY_YOLOV8,
} GstClFamily;

typedef struct {
  const gchar *name;
  GstClTensorColors colors;
  gboolean finds_faces;
  gdouble threshold, overlap; /* that its makers use */
} GstClFamilyFacts;

const GstClFamilyFacts *gst_cl_family_get_facts (GstClFamily family);

/* Where a network's outputs have their cells, for a picture of @size. */
typedef struct {
  GstClFamily family;
  GstClSize size;
  gint n_levels;
  gint strides[GST_CL_READOUT_LEVELS]; /* pixels between cells, unless the graph decodes its boxes
                                        */
  gint n_classes;
  GstClReadout readout;
} GstClCells;

/* @outputs are GstClNetView. FALSE unless they are those of @family, or of any one for auto. */
gboolean gst_cl_cells_init (
    GstClCells *cells, GstClFamily family, const GArray *outputs, GstClSize size);

/* What a cell's score must reach for its confidence to reach @threshold. */
gfloat gst_cl_cells_get_least_score (const GstClCells *cells, gdouble threshold);

/* In the pixels of the network's picture. */
typedef struct {
  gfloat left, top, right, bottom;
  gfloat confidence;
  guint n_landmarks;
  gfloat landmarks[GST_CL_MAX_LANDMARKS][2];
} GstClDecoded;

GstClDecoded gst_cl_cells_decode (const GstClCells *cells, const GstClCell *cell);
