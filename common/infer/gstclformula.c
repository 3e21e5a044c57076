/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A number of a detector's cell. */
#include "gstclformula.h"

#include <math.h>

static gboolean
is_same_channel (GstClChannel a, GstClChannel b)
{
  return a.source == b.source && a.channel == b.channel;
}

gboolean
gst_cl_term_is_like (const GstClTerm *a, const GstClTerm *b)
{
  return a->kind == b->kind && a->bins == b->bins && is_same_channel (a->of, b->of) &&
      is_same_channel (a->other, b->other);
}

static gboolean
add_term (GstClFormula *sum, GstClTerm term)
{
  gint index = 0;

  while (index < sum->n_terms && !gst_cl_term_is_like (&sum->terms[index], &term))
    index++;
  if (index < sum->n_terms) {
    term.factor += sum->terms[index].factor;
    sum->terms[index] = sum->terms[--sum->n_terms];
  }
  if (term.factor != 0 && sum->n_terms == GST_CL_MAX_TERMS)
    return FALSE;
  if (term.factor != 0)
    sum->terms[sum->n_terms++] = term;
  return TRUE;
}

gboolean
gst_cl_formula_add (GstClFormula *sum, const GstClFormula *other, gfloat factor)
{
  sum->constant += factor * other->constant;
  for (gint axis = 0; axis < 2; axis++)
    sum->steps[axis] += factor * other->steps[axis];
  for (gint i = 0; i < other->n_terms; i++) {
    GstClTerm term = other->terms[i];

    term.factor *= factor;
    if (!add_term (sum, term))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cl_formula_multiply (GstClFormula *product, const GstClFormula *other)
{
  GstClFormula terms = *product;
  const gfloat constant = terms.constant;

  terms.constant = 0;
  *product = (GstClFormula){ 0 };
  for (const GstClTerm *a = terms.terms; a < terms.terms + terms.n_terms; a++) {
    for (const GstClTerm *b = other->terms; b < other->terms + other->n_terms; b++) {
      if (a->kind != GST_CL_TERM_SIGMOID || b->kind != GST_CL_TERM_SIGMOID ||
          !add_term (
              product, (GstClTerm){ GST_CL_TERM_SIGMOIDS, a->factor * b->factor, a->of, b->of }))
        return FALSE;
    }
  }
  return gst_cl_formula_add (product, &terms, other->constant) &&
      gst_cl_formula_add (product, other, constant);
}

const GstClTerm *
gst_cl_formula_get_lone_term (const GstClFormula *formula)
{
  return formula->n_terms == 1 && formula->terms[0].factor == 1 && formula->constant == 0 &&
          formula->steps[0] == 0 && formula->steps[1] == 0
      ? formula->terms
      : NULL;
}

static gfloat
sigmoid (gfloat x)
{
  return 1 / (1 + expf (-x));
}

static gfloat
mean_index (const gfloat *logits, gint count)
{
  gfloat peak = -INFINITY, total = 0, moment = 0;

  for (gint i = 0; i < count; i++)
    peak = MAX (peak, logits[i]);
  for (gint i = 0; i < count; i++) {
    const gfloat weight = expf (logits[i] - peak);

    total += weight;
    moment += weight * (gfloat) i;
  }
  return moment / total;
}

static gfloat
evaluate_term (const GstClTerm *term, const gfloat *numbers)
{
  const gfloat *own = numbers + term->of.channel;

  switch (term->kind) {
    case GST_CL_TERM_PLAIN:
      return *own;
    case GST_CL_TERM_EXP:
      return expf (*own);
    case GST_CL_TERM_SIGMOID:
      return sigmoid (*own);
    case GST_CL_TERM_SIGMOIDS:
      return sigmoid (*own) * sigmoid (numbers[term->other.channel]);
    default:
      return mean_index (own, term->bins);
  }
}

gfloat
gst_cl_formula_evaluate (const GstClFormula *formula, const gint cell[2], const gfloat *numbers)
{
  gfloat sum = formula->constant + formula->steps[0] * (gfloat) cell[0] +
      formula->steps[1] * (gfloat) cell[1];

  for (gint i = 0; i < formula->n_terms; i++)
    sum += formula->terms[i].factor * evaluate_term (&formula->terms[i], numbers);
  return sum;
}
