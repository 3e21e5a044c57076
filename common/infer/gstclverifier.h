/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A second look at doubtful detections: each is cut out, mirrored, and searched again at the size
 * that the network knows best. A true object is found again, and a chance pattern seldom is. */
#pragma once

#include "gstclcrops.h"

typedef struct GstClVerifier GstClVerifier;

GstClVerifier *gst_cl_verifier_new (void);
void gst_cl_verifier_free (GstClVerifier *verifier);

/* A GstClCrop for each of @detections that needs a second look. Its region is that one's index. An
 * object that passed in the last search needs none. @mirrored is how they were found. */
GArray *gst_cl_verifier_choose (GstClVerifier *verifier, const GstClSearchRequest *request,
    const GArray *detections, GstClCropRules rules, gboolean mirrored);

/* The least confidence that matters in those crops, for a search at @threshold. */
gdouble gst_cl_verifier_get_threshold (gdouble threshold);

/* Takes the GstClDetections that were found in the @crops. Those of @detections that were not found
 * again become unverified; the large and weak among them are removed. */
void gst_cl_verifier_judge (GstClVerifier *verifier, GArray *detections, const GArray *crops,
    const GArray *found, gdouble threshold);
