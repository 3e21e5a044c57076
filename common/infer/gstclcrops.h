/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which parts of a picture a network looks at, and how closely. */
#pragma once

#include "gstclforeground.h"

typedef enum {
  GST_CL_CROP_SEARCH,
  GST_CL_CROP_OVERVIEW, /* a small copy of the picture, for faces that fill it */
  GST_CL_CROP_SECOND_LOOK,
} GstClCropPurpose;

typedef struct {
  GstVideoRectangle box; /* in the upright picture */
  guint region; /* of the request */
  gdouble scale; /* the network's pixels for each of the picture's */
  gboolean mirrored;
  GstClCropPurpose purpose;
} GstClCrop;

typedef struct {
  gint side; /* the longest that a crop may have for the network */
  gboolean enlarges; /* a smaller picture to that side */
  gboolean finds_faces;
  gint plate_side; /* that of a model for plates, unless the user has chosen a size; else 0 */
  gboolean may_mirror; /* what is found in the mirror can be turned back */
} GstClCropRules;

/* The scale at which a whole picture is searched. */
gdouble gst_cl_crops_get_whole_scale (GstClSize picture, GstClCropRules rules);

/* A GstClCrop for each region of @request; or, with @foreground, for what moves in them. */
GArray *gst_cl_crops_choose (
    const GstClSearchRequest *request, const GstClForeground *foreground, GstClCropRules rules);

/* Test-time augmentation. A network misses some objects that it finds in the mirror, so @crops
 * become @mirrored or not, and a still is searched both ways. Faces and plates are also sought at
 * other sizes.
 */
void gst_cl_crops_augment (
    GArray *crops, const GstClSearchRequest *request, GstClCropRules rules, gboolean mirrored);

/* Whether a find in @crop counts, given its longer @side in the picture's pixels. */
gboolean gst_cl_crop_accepts (const GstClCrop *crop, gdouble side, gdouble confidence);
