/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the keys of calibration files mean, and the programs that give some of them a meaning of
 * their own. */
#pragma once

#include "gstclintrinsics.h"
#include "gstclnode.h"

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
  GST_CL_ROLE_SKEW,

  GST_CL_ROLE_COEFFICIENTS,
  GST_CL_ROLE_RADIAL, /* k1, k2 and so on, as a list */
  GST_CL_ROLE_TANGENTIAL,
  /* Single coefficients follow, in OpenCV's order. */
  GST_CL_ROLE_K1,
  GST_CL_ROLE_LAST_COEFFICIENT = GST_CL_ROLE_K1 + 13,

  GST_CL_ROLE_RECTIFICATION,
  GST_CL_ROLE_PROJECTION,
  GST_CL_ROLE_TRANSLATION, /* it shows that a rotation is a pose */

  /* From here on, several cameras may share one field. */
  GST_CL_ROLE_LENS_MODEL,
  GST_CL_ROLE_CAMERA_MODEL, /* a lens model, or perhaps a product's name */
  GST_CL_ROLE_TYPE, /* a lens model, or anything else */
  GST_CL_ROLE_IS_FISHEYE,
  GST_CL_ROLE_SIZE, /* width, height */
  GST_CL_ROLE_SHAPE, /* height, width, and perhaps channels */
  GST_CL_ROLE_WIDTH,
  GST_CL_ROLE_HEIGHT,
  GST_CL_ROLE_VIEW_SIZE, /* of the picture that the projection makes */
  GST_CL_ROLE_REGION, /* as ROS gives it */
  GST_CL_ROLE_BINNING_X,
  GST_CL_ROLE_BINNING_Y,

  /* What changes the picture, but is not applied. */
  GST_CL_ROLE_UNSUPPORTED,
  GST_CL_ROLE_UNSUPPORTED_SCALE, /* 1 changes nothing */

  GST_CL_ROLE_UNKNOWN,
  GST_CL_ROLE_GROUP, /* a mapping that only groups fields of the camera around it */
  GST_CL_ROLE_IGNORED,
} GstClRole;

typedef struct {
  const gchar *marks[3]; /* keys, as written or folded, that together are only its own */
  const gchar *ignored; /* folded keys that do not mean what they do elsewhere */
  const gchar *numbered_lenses[6];
  gdouble origin; /* the x and y of the first pixel's centre */
  GstClLens lens; /* where the file names none */
  gboolean by_columns; /* a size is height first, and a matrix may be transposed */
} GstClDialect;

/* That of the mapping @node, or else @around, which is NULL at the top. */
const GstClDialect *gst_cl_dialect_find (const GstClNode *node, const GstClDialect *around);

typedef struct {
  GstClRole role;
  gboolean ambiguous; /* the key, such as "R" or "size", has other meanings too */
  gint side; /* which camera of its mapping: the 2 of "K2"; 1 for left and 2 for right */
  gboolean is_group; /* a mapping of fields, as opposed to a matrix or a region */
} GstClMeaning;

GstClMeaning gst_cl_vocabulary_look_up (const GstClNode *node, const GstClDialect *dialect);

/* Whether a supported program writes this key, and it is known not to change the picture. */
gboolean gst_cl_vocabulary_is_irrelevant (const GstClNode *node);

/* The side that a mapping's key names, as "cam1" and "right_camera" do; else @otherwise. */
gint gst_cl_vocabulary_get_side (const gchar *name, gint otherwise);
