/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cascade, laid out on the device as cascade.h describes. */
#include "gstclcascadenodes.h"

#include "cascade.h"

#include <math.h>

/* OpenCV lowers every stage's threshold by this. */
#define THRESHOLD_MARGIN 1e-5f

typedef struct {
  const GstClCascadeModel *model;
  gint step, pitch, plane;
  gdouble leaf_scale;
} Layout;

/* The greatest power of two by which no stage's sum overflows. */
static gdouble
leaf_scale (const GstClCascadeModel *model)
{
  gdouble greatest = 1e-20;

  for (const GstClCascadeStage *stage = model->stages; stage < model->stages + model->n_stages;
       stage++) {
    gdouble sum = 0;

    for (guint i = 0; i < stage->n_trees; i++) {
      const GstClCascadeTree *tree = &model->trees[stage->first_tree + i];
      gdouble largest = 0;

      for (guint leaf = 0; leaf <= tree->n_nodes; leaf++)
        largest = MAX (largest, fabsf (model->leaves[tree->first_leaf + leaf]));
      sum += largest;
    }
    greatest = MAX (greatest, sum);
  }
  return ldexp (1, 29 - ilogb (greatest));
}

static gint
corner (const Layout *layout, gint x, gint y)
{
  return y * layout->pitch + GST_CL_INTEGRAL_COLUMN (x, layout->step, layout->pitch);
}

static GstClBranches
branches_of (const Layout *layout, const GstClCascadeTree *tree, const GstClCascadeNode *node)
{
  const gint sides[] = { node->left, node->right };
  GstClBranches branches = { 0 };

  for (gint i = 0; i < 2; i++) {
    if (sides[i] > 0)
      branches.children[i] = (gint) tree->first_node + sides[i];
    else
      branches.leaves[i] =
          (gint) rint (layout->model->leaves[tree->first_leaf - sides[i]] * layout->leaf_scale);
  }
  return branches;
}

static GstClHaarNode
pack_haar (const Layout *layout, const GstClCascadeNode *node, GstClBranches branches)
{
  const GstClCascadeFeature *feature = &layout->model->features[node->feature];
  GstClHaarNode packed = { .threshold = node->threshold, .branches = branches, .is_small = TRUE };

  for (guint i = 0; i < feature->n_rects; i++) {
    const GstClCascadeRect *rect = &feature->rects[i];
    const gint plane = feature->tilted ? layout->plane : 0;
    /* A tilted rectangle's width runs down to the right, and its height down to the left. */
    const gint drop = feature->tilted ? rect->width : 0, back = feature->tilted ? rect->height : 0;

    packed.corners[i][0] = plane + corner (layout, rect->x, rect->y);
    packed.corners[i][1] = plane + corner (layout, rect->x + rect->width, rect->y + drop);
    packed.corners[i][2] = plane + corner (layout, rect->x - back, rect->y + rect->height);
    packed.corners[i][3] =
        plane + corner (layout, rect->x + rect->width - back, rect->y + drop + rect->height);
    packed.weights[i] = rect->weight;
    packed.is_small &=
        rect->width * rect->height * (feature->tilted ? 2 : 1) <= G_MAXUINT16 / G_MAXUINT8;
  }
  return packed;
}

static void
append_haar (
    GArray *nodes, const Layout *layout, const GstClCascadeNode *node, GstClBranches branches)
{
  const GstClHaarNode packed = pack_haar (layout, node, branches);

  g_array_append_val (nodes, packed);
}

static void
append_stump (
    GArray *nodes, const Layout *layout, const GstClCascadeNode *node, GstClBranches branches)
{
  const GstClHaarNode whole = pack_haar (layout, node, branches);
  GstClHaarStump stump = { .leaves = { branches.leaves[0], branches.leaves[1] },
    .threshold = whole.threshold };

  for (gint i = 0; i < GST_CL_CASCADE_MAX_RECTS; i++) {
    for (gint j = 0; j < 4; j++)
      stump.corners[i][j] = whole.corners[i][j] * sizeof (cl_uint);
    stump.weights[i] = whole.weights[i];
  }
  g_array_append_val (nodes, stump);
}

static void
append_lbp (
    GArray *nodes, const Layout *layout, const GstClCascadeNode *node, GstClBranches branches)
{
  const GstClCascadeRect *cell = &layout->model->features[node->feature].rects[0];
  GstClLbpNode packed = { .branches = branches };

  for (gint y = 0; y < 4; y++) {
    for (gint x = 0; x < 4; x++)
      packed.corners[y][x] = corner (layout, cell->x + x * cell->width, cell->y + y * cell->height);
  }
  memcpy (packed.subset, node->subset, sizeof packed.subset);
  g_array_append_val (nodes, packed);
}

typedef struct {
  guint size;
  void (*append) (GArray *, const Layout *, const GstClCascadeNode *, GstClBranches);
} NodeForm;

static NodeForm
form_of (const GstClCascadeNodes *self, const GstClCascadeModel *model)
{
  if (model->kind == GST_CL_CASCADE_LBP)
    return (NodeForm){ sizeof (GstClLbpNode), append_lbp };
  if (self->stumps)
    return (NodeForm){ sizeof (GstClHaarStump), append_stump };
  return (NodeForm){ sizeof (GstClHaarNode), append_haar };
}

static void
upload_nodes (GstClCascadeNodes *self, GstClQueue *queue, Layout layout)
{
  const GstClCascadeModel *model = layout.model;
  const NodeForm form = form_of (self, model);
  g_autoptr (GArray) nodes = g_array_sized_new (FALSE, FALSE, form.size, 2 * model->n_nodes);

  for (layout.step = 1; layout.step <= 2; layout.step++) {
    for (const GstClCascadeTree *tree = model->trees; tree < model->trees + model->n_trees;
         tree++) {
      for (guint i = 0; i < tree->n_nodes; i++) {
        const GstClCascadeNode *node = &model->nodes[tree->first_node + i];

        form.append (nodes, &layout, node, branches_of (&layout, tree, node));
      }
    }
  }
  gst_cl_array_write (&self->nodes, queue, nodes->data, (gsize) nodes->len * form.size);
}

void
gst_cl_cascade_nodes_init (GstClCascadeNodes *self, GstClQueue *queue,
    const GstClCascadeModel *model, gint pitch, gint plane, gboolean in_local)
{
  const gdouble scale = leaf_scale (model);
  g_autofree GstClStage *stages = g_new (GstClStage, model->n_stages);
  g_autofree gint *roots = g_new (gint, model->n_trees + 1);

  *self = (GstClCascadeNodes){ .n_stages = (gint) model->n_stages,
    .n_nodes = (gint) model->n_nodes,
    .leaf_unit = (gfloat) (1 / scale),
    .stumps = in_local && model->kind != GST_CL_CASCADE_LBP && model->n_nodes == model->n_trees };

  for (guint i = 0; i < model->n_stages; i++) {
    const GstClCascadeStage *stage = &model->stages[i];
    const gdouble threshold = ceil ((stage->threshold - THRESHOLD_MARGIN) * scale);

    stages[i] = (GstClStage){ (gint) stage->first_tree, (gint) (stage->first_tree + stage->n_trees),
      (gint) CLAMP (threshold, G_MININT, G_MAXINT) };
  }
  for (guint i = 0; i < model->n_trees; i++)
    roots[i] = (gint) model->trees[i].first_node;
  roots[model->n_trees] = self->n_nodes;

  gst_cl_array_write (&self->stages, queue, stages, model->n_stages * sizeof *stages);
  gst_cl_array_write (&self->roots, queue, roots, (model->n_trees + 1) * sizeof *roots);
  upload_nodes (self, queue, (Layout){ model, 0, pitch, plane, scale });
}

void
gst_cl_cascade_nodes_clear (GstClCascadeNodes *self)
{
  gst_cl_array_clear (&self->stages);
  gst_cl_array_clear (&self->roots);
  gst_cl_array_clear (&self->nodes);
}
