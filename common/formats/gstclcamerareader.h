/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state and the steps of reading one camera of a calibration file. */
#pragma once

#include "gstclcalibration.h"
#include "gstclcalibrationfields.h"

G_BEGIN_DECLS

#define GST_CL_MAX_VALUES 16

typedef struct {
  const GstClFields *fields;
  const GstClField *camera;
  GstClCalibration result;
  gboolean says_no_distortion;
  const GstClNode *lens_source; /* what in the file settled result.lens */
} GstClCameraReader;

typedef struct {
  const GstClField *field; /* NULL if the file has none */
  guint count;
  gdouble at[GST_CL_MAX_VALUES]; /* finite; zero past the count */
} GstClValues;

/* A missing field is no error. The file may say a thing twice, if it says the same. */
gboolean gst_cl_camera_read_role (
    const GstClCameraReader *reader, GstClRole role, GstClValues *values, GError **error);
gboolean gst_cl_camera_read_scalar (
    const GstClCameraReader *reader, GstClRole role, GstClValues *values, GError **error);

/* Leaves the lens at @asked if the file names none. */
gboolean gst_cl_camera_read_lens (GstClCameraReader *reader, GstClLens asked, GError **error);

/* Comes after the lens, and settles it if it is still open. */
gboolean gst_cl_camera_read_distortion (GstClCameraReader *reader, GError **error);

G_END_DECLS
