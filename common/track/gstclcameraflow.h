/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The camera's motion, from the flow of a fixed grid of points. Unlike gstclegomotion.h it needs no
 * pyramid, search or wait of its own, and it is only as exact as boxes need. */
#pragma once

#include "flow.h"
#include "gstclbox.h"

/* Appends the GstClMotions of the points that lie in none of @boxes. */
void gst_cl_camera_flow_request (GstClSize size, const GArray *boxes, GArray *motions);

/* FALSE if the @count answered @motions show a still camera, or too little to tell. */
gboolean gst_cl_camera_flow_measure (
    GstClSize size, const GstClMotion *motions, guint count, GstClMatrix *camera);
