/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The head of a detector. Its model's choice is a GstClFamily.
 *
 * The device computes the graph only as far as the sources of its traced outputs, and reads out the
 * cells whose scores pass. The host then decodes just those. */
#pragma once

#include "gstclboxlayout.h"
#include "gstcldetection.h"
#include "gstclmodel.h"

#define GST_CL_MAX_CLASSES 4096

typedef struct {
  GstClBoxLayout layout; /* its sources count the model's wanted values */
  gint n_classes;
  GStrv names; /* of its classes */
  gboolean finds_faces, finds_plates;

  /*< private >*/
  GstClChannels fields[GST_CL_MAX_TRACED_LEVELS][GST_CL_READOUT_FIELDS];
} GstClBoxHead;

extern const GstClHeadType gst_cl_box_head_type;

/* What a cell's score must reach for its confidence to reach @threshold. */
gfloat gst_cl_box_head_get_least_score (const GstClBoxHead *head, gdouble threshold);

/* In the pixels of the network's picture. */
typedef struct {
  gfloat left, top, right, bottom;
  gfloat confidence;
} GstClDecoded;

/* @readout is that of the @cell's plan. */
GstClDecoded gst_cl_box_head_decode (
    const GstClBoxHead *head, const GstClReadout *readout, const GstClCell *cell);
GstClLandmark gst_cl_box_head_decode_landmark (
    const GstClBoxHead *head, const GstClReadout *readout, const GstClCell *cell, gint index);

/* For each landmark, the one that it becomes in a mirror. NULL if their order is not known. */
const guint8 *gst_cl_box_head_get_partners (const GstClBoxHead *head);
