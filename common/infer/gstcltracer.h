/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Traces one element of a network back to the pictures that it is decoded from. */
#pragma once

#include "gstclformula.h"
#include "gstclnet.h"

typedef struct GstClTracer GstClTracer;

/* @net comes from a file, has not been fused, and outlives the tracer. */
GstClTracer *gst_cl_tracer_new (const GstClNet *net);
void gst_cl_tracer_free (GstClTracer *tracer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClTracer, gst_cl_tracer_free)

/* A pixel of the sources that have this size. It is { 0 } while it is not known. */
typedef struct {
  gint columns, rows, index;
} GstClPixel;

/* The formula, without steps, of the element of @value that is number @index in the order of rows.
 * FALSE if it has none, or if it reads any other pixel than @pixel, which it sets if that is not
 * known. */
gboolean gst_cl_tracer_trace (
    GstClTracer *tracer, gint value, gint index, GstClFormula *formula, GstClPixel *pixel);
