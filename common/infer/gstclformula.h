/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A number of a detector's cell, as a sum of functions of some channels at that cell. */
#pragma once

#include <glib.h>

#define GST_CL_MAX_TERMS 4

typedef struct {
  gint source; /* a value of the network */
  gint channel;
} GstClChannel;

typedef enum {
  GST_CL_TERM_PLAIN, /* the channel's number */
  GST_CL_TERM_EXP,
  GST_CL_TERM_SIGMOID,
  GST_CL_TERM_SIGMOIDS, /* its sigmoid times that of `other` */
  GST_CL_TERM_DISTRIBUTION, /* the mean index under the softmax of `bins` channels from it on */
} GstClTermKind;

typedef struct {
  GstClTermKind kind;
  gfloat factor;
  GstClChannel of, other;
  gint bins;
} GstClTerm;

/* constant + steps[0] * column + steps[1] * row + the terms */
typedef struct {
  gfloat constant, steps[2];
  gint n_terms;
  GstClTerm terms[GST_CL_MAX_TERMS];
} GstClFormula;

/* Whether they differ only in their factors. */
gboolean gst_cl_term_is_like (const GstClTerm *a, const GstClTerm *b);

/* These return FALSE if the result is no formula. Only the second needs formulas without steps. */
gboolean gst_cl_formula_add (GstClFormula *sum, const GstClFormula *other, gfloat factor);
gboolean gst_cl_formula_multiply (GstClFormula *product, const GstClFormula *other);

/* Its one term, if it is nothing more and has a factor of 1; else NULL. */
const GstClTerm *gst_cl_formula_get_lone_term (const GstClFormula *formula);

/* @cell is its column and row. The terms' channels count from @numbers, whatever their sources. */
gfloat gst_cl_formula_evaluate (
    const GstClFormula *formula, const gint cell[2], const gfloat *numbers);
