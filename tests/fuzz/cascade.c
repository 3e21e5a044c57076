/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fuzzes the cascade reader, and follows every index as a kernel would. */
#include "fuzz.h"
#include "gstclcascademodel.h"

static void
check_corner (const GstClCascadeModel *model, gint x, gint y)
{
  g_assert (x >= 0 && x <= model->width && y >= 0 && y <= model->height);
}

static void
check_feature (const GstClCascadeModel *model, const GstClCascadeFeature *feature)
{
  gint cells = model->kind == GST_CL_CASCADE_LBP ? 3 : 1;

  for (guint i = 0; i < GST_CL_CASCADE_MAX_RECTS; i++) {
    const GstClCascadeRect *r = &feature->rects[i];

    g_assert (isfinite (r->weight));
    check_corner (model, r->x, r->y);
    if (feature->tilted) {
      check_corner (model, r->x - r->height, r->y + r->height);
      check_corner (model, r->x + r->width, r->y + r->width);
      check_corner (model, r->x + r->width - r->height, r->y + r->width + r->height);
    } else {
      check_corner (model, r->x + cells * r->width, r->y + cells * r->height);
    }
  }
}

static void
check_branch (const GstClCascadeModel *model, const GstClCascadeTree *tree, gint parent, gint child)
{
  if (child > 0)
    g_assert (child > parent && (guint) child < tree->n_nodes);
  else
    g_assert (
        (guint) -child <= tree->n_nodes && isfinite (model->leaves[tree->first_leaf - child]));
}

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstClCascadeModel) model = gst_cl_cascade_model_parse (bytes, "input", &error);

  if (!check_outcome (model != NULL, error))
    return 0;
  for (guint i = 0; i < model->n_trees; i++) {
    const GstClCascadeTree *tree = &model->trees[i];

    g_assert (tree->first_node + tree->n_nodes <= model->n_nodes);
    g_assert (tree->first_leaf + tree->n_nodes < model->n_leaves);
    for (guint j = 0; j < tree->n_nodes; j++) {
      const GstClCascadeNode *node = &model->nodes[tree->first_node + j];

      g_assert (node->feature < model->n_features && isfinite (node->threshold));
      check_feature (model, &model->features[node->feature]);
      check_branch (model, tree, j, node->left);
      check_branch (model, tree, j, node->right);
    }
  }
  return 0;
}
