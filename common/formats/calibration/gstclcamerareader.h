/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state and the steps of reading one camera of a calibration file. Errors go to the tree. */
#pragma once

#include "gstclvocabulary.h"

#define GST_CL_MAX_VALUES 16

typedef struct {
  GstClRole role;
  gboolean ambiguous;
  const GstClNode *node;
  const GstClDialect *dialect;
  const GstClNode *scope; /* the mapping that describes a camera, or a rig */
  gint side; /* which camera of its scope */
  gint rank; /* the side, or else that of the scope's key; orders the cameras */
  gboolean in_distortion; /* where every number is a coefficient, and every model the lens's */
} GstClCameraField;

typedef struct {
  GArray *fields; /* in the file's order; those of unknown keys too */
  GPtrArray *cameras; /* a field of each, in the order of their indices */
  GHashTable *owners; /* a field of each camera, by scope and side */
  const GstClCameraField *ideal; /* of the camera that the others are rectified to, or NULL */

  const GstClCameraField *camera;
  GstClLens asked;
  GstClCalibration result;
  const GstClCameraField *undistorted; /* a model that allows no coefficients */
  const GstClNode *product; /* a name that is no known model */
} GstClCameraReader;

typedef struct {
  const GstClNode *node; /* NULL if the file has none */
  const GstClCameraField *field;
  guint count;
  gdouble at[GST_CL_MAX_VALUES]; /* finite; zero past the count */
} GstClValues;

/* Lists the fields of a file and its cameras. They borrow from the tree. */
void gst_cl_camera_reader_init (GstClCameraReader *reader, const GstClNode *root);
void gst_cl_camera_reader_clear (GstClCameraReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstClCameraReader, gst_cl_camera_reader_clear)

/* The fields with @role that apply to the camera: its own, else shared ones from further out.
 * Ambiguous ones are left out where there are others. The second returns the first, or NULL. */
GPtrArray *gst_cl_camera_select (const GstClCameraReader *reader, GstClRole role);
const GstClCameraField *gst_cl_camera_find (const GstClCameraReader *reader, GstClRole role);

/* A missing field is no error. The file may say a thing twice, if it says the same. */
GstClValues gst_cl_camera_get (const GstClCameraReader *reader, GstClRole role);
GstClValues gst_cl_camera_get_scalar (const GstClCameraReader *reader, GstClRole role);

/* Takes the top-left 3x3 of a 3x3, 3x4 or 4x4 matrix, and is TRUE if that is a camera's. */
gboolean gst_cl_get_camera_matrix (const gdouble *values, guint count, gdouble matrix[9]);

/* The steps, in their order. The first leaves the lens as it was asked if the file names none. */
void gst_cl_camera_read_lens (GstClCameraReader *reader);
void gst_cl_camera_read_size (GstClCameraReader *reader);
void gst_cl_camera_check_unread_keys (GstClCameraReader *reader);
void gst_cl_camera_read_distortion (GstClCameraReader *reader);

/* For a file that could not be read: what it is and what to do, or NULL. */
const gchar *gst_cl_foreign_explain (GBytes *bytes);
