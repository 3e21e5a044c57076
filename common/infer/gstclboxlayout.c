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
  for (guint i = 0; term->kind == GST_CL_TERM_PLAIN && i < evidence->net->ops->len; i++) {
    const GstClOp *op = gst_cl_net_op (evidence->net, i);

    if (op->output == term->of.source)
      return op->activation.kind == GST_CL_ACTIVATION_HARD_SIGMOID ||
          (op->activation.kind == GST_CL_ACTIVATION_CLIP && op->activation.alpha >= 0 &&
              op->activation.beta <= 1);
  }
  return term->kind == GST_CL_TERM_SIGMOID;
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
