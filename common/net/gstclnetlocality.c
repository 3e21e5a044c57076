/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares two networks operation by operation. The side that differs between their pictures shows
 * in each value as the one axis whose length differs. */
#include "gstclnetlocality.h"

#include "gstclnetfuse.h"

#define NO_AXIS (-1)
#define UNRELATED (-2)

typedef struct {
  const GstClNet *net;
  gint *uses;
  guint next;
  const GstClOp *op;
} Walk;

/* To the next operation that is needed, or to NULL. */
static void
advance (Walk *walk)
{
  for (walk->op = NULL; !walk->op && walk->next < walk->net->ops->len; walk->next++) {
    if (walk->uses[gst_cl_net_op (walk->net, walk->next)->output])
      walk->op = gst_cl_net_op (walk->net, walk->next);
  }
}

static gint
find_axis (GstClDims a, GstClDims b)
{
  gint axis = NO_AXIS;

  for (gint i = 0; i < a.rank; i++) {
    if (a.dims[i] != b.dims[i])
      axis = axis == NO_AXIS ? i : UNRELATED;
  }
  return a.rank == b.rank ? axis : UNRELATED;
}

static gint64
count_before (GstClDims shape, gint axis)
{
  shape.rank = axis;
  return gst_cl_dims_count (&shape);
}

static gboolean
have_same_settings (const GstClOp *a, const GstClOp *b)
{
  for (gint i = 0; i < 2; i++) {
    if (a->resampling.scale[i] != b->resampling.scale[i] ||
        a->resampling.shift[i] != b->resampling.shift[i])
      return FALSE;
  }
  return a->node == b->node && a->kind == b->kind && a->layer == b->layer &&
      a->n_inputs == b->n_inputs && a->axis == b->axis && a->start == b->start &&
      a->step == b->step && a->activation.alpha == b->activation.alpha &&
      a->activation.beta == b->activation.beta &&
      memcmp (&a->window, &b->window, sizeof a->window) == 0;
}

/* Whether @op keeps the places along axis @from of its @input apart, and in order along @to. */
static gboolean
keeps_places (const GstClOp *op, GstClDims input, gint from, GstClDims output, gint to)
{
  if (op->kind == GST_CL_OP_RESHAPE)
    return count_before (input, from) == count_before (output, to);
  if (op->kind == GST_CL_OP_CONCAT ||
      (op->kind == GST_CL_OP_LAYER && op->layer > GST_CL_LAYER_PRODUCT))
    return op->axis != from;
  return op->kind != GST_CL_OP_LAYER || op->layer != GST_CL_LAYER_PRODUCT;
}

static gboolean
is_same_step (const Walk *a, const Walk *b)
{
  const GstClDims output = gst_cl_net_shape (a->net, a->op->output);
  const gint to = find_axis (output, gst_cl_net_shape (b->net, b->op->output));

  if (to < 0 || !have_same_settings (a->op, b->op))
    return FALSE;
  for (gint i = 0; i < a->op->n_inputs; i++) {
    const GstClTensor *ours = gst_cl_net_value (a->net, a->op->inputs[i]);
    const GstClTensor *theirs = gst_cl_net_value (b->net, b->op->inputs[i]);
    const gint from = find_axis (ours->shape, theirs->shape);

    if (ours->data ? from != NO_AXIS || !theirs->data || !g_bytes_equal (ours->data, theirs->data)
                   : from < 0 || !keeps_places (a->op, ours->shape, from, output, to))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cl_net_is_local (const GstClNet *declared, const GstClNet *other)
{
  g_autofree gint *our_uses = gst_cl_net_count_uses (declared);
  g_autofree gint *their_uses = gst_cl_net_count_uses (other);
  Walk ours = { declared, our_uses }, theirs = { other, their_uses };

  do {
    advance (&ours);
    advance (&theirs);
  } while (ours.op && theirs.op && is_same_step (&ours, &theirs));
  return !ours.op && !theirs.op;
}
