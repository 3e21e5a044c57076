/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a calibration says of one camera. */
#pragma once

#include <glib.h>

#define GST_CL_CALIBRATION_COEFFICIENTS 14

typedef enum {
  GST_CL_LENS_AUTO,
  GST_CL_LENS_PINHOLE,
  GST_CL_LENS_FISHEYE,
} GstClLens;

/* Matrices are 3x3, by rows. Every number is finite, and focal lengths are positive. */
typedef struct {
  GstClLens lens; /* never GST_CL_LENS_AUTO */
  gdouble camera_matrix[9];
  /* Pinhole: k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4 tau_x tau_y. Fisheye: k1 k2 k3 k4. Those that the
   * file leaves out are zero. */
  gdouble coefficients[GST_CL_CALIBRATION_COEFFICIENTS];
  gdouble rectification[9]; /* a rotation; the identity if the file has none */
  gboolean has_projection;
  gdouble projection[9]; /* the top-left 3x3 of P; the camera matrix if the file has none */
  gint width, height; /* of the camera's pictures; both 0 if the file does not say */
  gchar size_key[48]; /* what says it */
  gint view_width, view_height; /* of the projection's pictures; both 0 if they are the same */
  gchar unknown_keys[512]; /* those that were ignored and might matter, with commas; UTF-8 */
} GstClCalibration;
