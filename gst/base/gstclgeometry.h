/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements that move the picture: sampling properties, output size and metadata.
 *
 * A subclass gives a mapping in its prepare function, and the inherited process function applies it
 * to every frame. Or it has its own process function, which gives a mapping for each frame and then
 * calls gst_cl_geometry_warp(). One that has a stop function must chain up. */
#pragma once

#include "gstclfilter.h"
#include "gstclforwardmap.h"
#include "gstclsampler.h"

#define GST_TYPE_CL_GEOMETRY (gst_cl_geometry_get_type ())
#define GST_CL_GEOMETRY(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CL_GEOMETRY, GstClGeometry)

/* Every format that can be warped. */
#define GST_CL_GEOMETRY_CAPS GST_CL_CAPS (GST_CL_FORMATS ", " GST_CL_SAMPLER_FORMATS)

typedef struct {
  GstClFilter parent;

  /*< private >*/
  GstClSampling sampling;
  GstClSampler sampler;
  GstClForwardMap *forward;
  GstVideoOrientationMethod rotation; /* the nearest to what the mapping does */
  GstClSize preferred_size; /* under the object lock */
  gint square_pixels; /* atomic */
} GstClGeometry;

typedef struct {
  GstClFilterClass parent_class;
} GstClGeometryClass;

GType gst_cl_geometry_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClGeometry, gst_object_unref)

/* As negotiated. */
GstClSize gst_cl_geometry_get_input_size (GstClGeometry *geometry);
GstClSize gst_cl_geometry_get_output_size (GstClGeometry *geometry);

gboolean gst_cl_geometry_antialiases (GstClGeometry *geometry);

/* For the configure function: before the next frame, negotiates this output size if downstream
 * takes it. 0x0, as at first, stands for the size of the input. */
void gst_cl_geometry_prefer_size (GstClGeometry *geometry, GstClSize size);

/* Likewise: whether the output's pixels are square, whatever the input's are. */
void gst_cl_geometry_make_square_pixels (GstClGeometry *geometry, gboolean square);

/* @mapping has the output's size. Giving an equal one again costs nothing. */
void gst_cl_geometry_set_mapping (GstClGeometry *geometry, GstClMapping *mapping);

/* Replaces @buffer by its warped picture, with its metadata. It is any writable resident frame of
 * the input's caps, such as one that was held back, and is open as @frame. */
void gst_cl_geometry_warp (GstClGeometry *geometry, GstBuffer **buffer, const GstClFrame *frame);
