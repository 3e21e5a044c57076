/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a detector's cells mean. */
#include "gstclboxlayout.h"

GstClBoxLevel *
gst_cl_box_layout_add_level (GstClBoxLayout *layout)
{
  if (layout->n_levels == GST_CL_MAX_TRACED_LEVELS)
    return NULL;
  layout->levels[layout->n_levels].numbers =
      g_new0 (GstClFormula, gst_cl_box_layout_count_numbers (layout));
  return &layout->levels[layout->n_levels++];
}

void
gst_cl_box_layout_clear (GstClBoxLayout *layout)
{
  for (gint i = 0; i < layout->n_levels; i++)
    g_free (layout->levels[i].numbers);
  *layout = (GstClBoxLayout){ 0 };
}

gboolean
gst_cl_evidence_is_score (const GstClEvidence *evidence, const GstClTerm *term)
{
  if (term->kind != GST_CL_TERM_PLAIN)
    return term->kind == GST_CL_TERM_SIGMOID;

  const GstClOp *op = gst_cl_net_find_maker (evidence->net, term->of.source);
  const GstClActivation last = op ? op->activation : (GstClActivation){ 0 };

  return last.kind == GST_CL_ACTIVATION_HARD_SIGMOID ||
      (last.kind == GST_CL_ACTIVATION_CLIP && last.alpha >= 0 && last.beta <= 1);
}

gboolean
gst_cl_evidence_find_scores (const GstClEvidence *evidence, const GstClFormula *numbers, gint count,
    gboolean trusted, GstClChannels *scores)
{
  const GstClTerm *first = count > 0 ? gst_cl_formula_get_lone_term (numbers) : NULL;

  if (!first ||
      !(gst_cl_evidence_is_score (evidence, first) ||
          (trusted && first->kind == GST_CL_TERM_PLAIN)))
    return FALSE;
  for (gint i = 1; i < count; i++) {
    const GstClTerm *term = gst_cl_formula_get_lone_term (&numbers[i]);

    if (!term || term->kind != first->kind || term->of.source != first->of.source ||
        term->of.channel != first->of.channel + i)
      return FALSE;
  }
  *scores = (GstClChannels){ first->of, count, first->kind == GST_CL_TERM_SIGMOID };
  return TRUE;
}
