/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What any detector is asked, and what it answers. Places are in the upright picture. */
#pragma once

#include "gstclframe.h"
#include "gstclview.h"

#define GST_CL_MAX_LANDMARKS 1024

typedef struct {
  const GstClFrame *frame;
  GstClView view;
  GArray *regions; /* GstVideoRectangle, inside the picture; each is searched alone */
  gboolean within; /* they are other objects; else the one region is the whole picture */
  GstClPlane mask; /* over the frame as it lies; if it has no memory, everything is searched */
  gdouble moving; /* the least share of foreground in a box */
  gboolean is_redacted; /* what is found will be hidden, so a miss costs more than time */
  gboolean is_still; /* the picture does not follow from the last, as far as is known */
} GstClSearchRequest;

typedef struct {
  gfloat x, y;
  gfloat confidence; /* NaN if the model gives none */
} GstClLandmark;

typedef struct {
  const gchar *label;
  GstVideoRectangle box; /* inside its region */
  gfloat confidence;
  guint region;
  gboolean unverified;
  guint n_landmarks;
  GstClLandmark *landmarks; /* they belong to the search, until its next one */
} GstClDetection;
