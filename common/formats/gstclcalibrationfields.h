/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds what a calibration file says, however it spells and nests it, and of which camera. */
#pragma once

#include "gstclnode.h"

G_BEGIN_DECLS

#define GST_CL_NO_SIDE (-1)

typedef enum {
  /* The ways to give a camera matrix. Each of the first three makes a camera. */
  GST_CL_ROLE_MATRIX,
  GST_CL_ROLE_FOCAL_LENGTHS,
  GST_CL_ROLE_FX,
  GST_CL_ROLE_FY,
  GST_CL_ROLE_CX,
  GST_CL_ROLE_CY,
  GST_CL_ROLE_PRINCIPAL_POINT,

  GST_CL_ROLE_COEFFICIENTS,
  GST_CL_ROLE_RADIAL, /* k1, k2 and so on, as a list */
  GST_CL_ROLE_TANGENTIAL,
  /* Single coefficients, in OpenCV's order. */
  GST_CL_ROLE_K1,
  GST_CL_ROLE_K2,
  GST_CL_ROLE_P1,
  GST_CL_ROLE_P2,
  GST_CL_ROLE_K3,
  GST_CL_ROLE_K4,
  GST_CL_ROLE_K5,
  GST_CL_ROLE_K6,
  GST_CL_ROLE_S1,
  GST_CL_ROLE_S2,
  GST_CL_ROLE_S3,
  GST_CL_ROLE_S4,
  GST_CL_ROLE_TAU_X,
  GST_CL_ROLE_TAU_Y,
  GST_CL_ROLE_XI, /* a mirror's parameter, which only omnidirectional models have */
  GST_CL_ROLE_UNKNOWN_COEFFICIENT,

  GST_CL_ROLE_RECTIFICATION,
  GST_CL_ROLE_PROJECTION,

  /* From here on, several cameras may share one field. */
  GST_CL_ROLE_LENS_MODEL,
  GST_CL_ROLE_CAMERA_MODEL, /* a lens model, or perhaps a product's name */
  GST_CL_ROLE_TYPE, /* a lens model, or anything else */
  GST_CL_ROLE_IS_FISHEYE,
  GST_CL_ROLE_SIZE, /* width, height */
  GST_CL_ROLE_SHAPE, /* height, width, and perhaps channels */
  GST_CL_ROLE_WIDTH,
  GST_CL_ROLE_HEIGHT,
} GstClRole;

typedef struct {
  GstClRole role;
  gboolean terse; /* its key, such as "R" or "size", has other meanings too */
  const GstClNode *node;
  const GstClNode *scope; /* the mapping that describes a camera, or a rig */
  gint side; /* which camera of its scope: the 2 of "K2"; 0 for left and 1 for right */
  gint rank; /* the side, or else that of the scope's key; orders the cameras */
} GstClField;

typedef struct {
  GArray *all; /* of GstClField, in the file's order */
  GPtrArray *cameras; /* a field of each, in the order of their indices */
  GHashTable *parents; /* from a scope to the one around it */
} GstClFields;

/* Borrows from the tree. */
GstClFields *gst_cl_fields_collect (const GstClNode *root);
void gst_cl_fields_free (GstClFields *fields);

/* The fields with @role that apply to @camera: its own, else shared ones from further out. Terse
 * ones are left out where there are others. */
GPtrArray *gst_cl_fields_select (
    const GstClFields *fields, const GstClField *camera, GstClRole role);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClFields, gst_cl_fields_free)

G_END_DECLS
