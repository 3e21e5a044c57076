/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads both of OpenCV's cascade formats, and checks all that a kernel will index by. */
#include "gstclcascademodel.h"

#include "gstclstockcascades.h"
#include "gstcltree.h"

#define MAX_FILE_SIZE (64 * GST_CL_MIB)
#define MIN_WINDOW 3 /* the normalisation leaves out a border of one pixel */
#define MAX_TREE_NODES 4096
#define LBP_GRID 3

typedef struct {
  GstClCascadeModel *model;
  GArray *stages, *trees, *nodes, *leaves, *features;
} Reader;

typedef void (*ReadTree) (Reader *reader, const GstClNode *node);

static gboolean
fits_window (const GstClCascadeModel *model, const GstClCascadeRect *rect, gboolean tilted)
{
  gint cells = model->kind == GST_CL_CASCADE_LBP ? LBP_GRID : 1;

  if (tilted)
    return rect->x >= rect->height && rect->x + rect->width <= model->width &&
        rect->y + rect->width + rect->height <= model->height;
  return rect->x + cells * rect->width <= model->width &&
      rect->y + cells * rect->height <= model->height;
}

static void
read_rect (const GstClCascadeModel *model, const GstClNode *node, GstClCascadeFeature *feature)
{
  GstClCascadeRect *rect = &feature->rects[feature->n_rects++];
  gdouble values[5] = { 0 };
  gboolean whole = TRUE;

  gst_cl_node_get_doubles (node, values, model->kind == GST_CL_CASCADE_LBP ? 4 : 5);
  for (guint i = 0; i < 4; i++)
    whole = whole && gst_cl_number_is_whole (values[i], 0, GST_CL_CASCADE_MAX_WINDOW);
  if (whole)
    *rect = (GstClCascadeRect){ values[0], values[1], values[2], values[3], values[4] };
  if (!whole || !fits_window (model, rect, feature->tilted))
    gst_cl_node_fail (node,
        "the rectangle does not lie on pixels of the %dx%d window; the file is damaged",
        model->width, model->height);
}

static void
read_feature (Reader *reader, const GstClNode *node)
{
  GstClCascadeFeature feature = { 0 };

  if (reader->model->kind == GST_CL_CASCADE_LBP) {
    read_rect (reader->model, gst_cl_node_require (node, "rect"), &feature);
  } else {
    const GstClNode *rects = gst_cl_node_require_list (node, "rects");

    feature.tilted = gst_cl_node_get_boolean (gst_cl_node_find (node, "tilted"));
    if (gst_cl_node_count_children (rects) > GST_CL_CASCADE_MAX_RECTS)
      gst_cl_node_fail (rects, "a feature has at most %d rectangles", GST_CL_CASCADE_MAX_RECTS);
    for (guint i = 0; i < MIN (gst_cl_node_count_children (rects), GST_CL_CASCADE_MAX_RECTS); i++)
      read_rect (reader->model, gst_cl_node_get_child (rects, i), &feature);
  }
  reader->model->has_tilted |= feature.tilted;
  g_array_append_val (reader->features, feature);
}

/* A branch may only lead forwards, which rules out cycles. */
static gboolean
is_branch (gdouble child, guint parent, guint n_nodes)
{
  return gst_cl_number_is_whole (child, -(gdouble) n_nodes, 0) ||
      gst_cl_number_is_whole (child, parent + 1, n_nodes - 1);
}

/* @values are left, right, feature, and then a threshold or a subset. */
static void
add_node (Reader *reader, const GstClNode *place, const gdouble *values, guint index, guint n_nodes)
{
  const gboolean lbp = reader->model->kind == GST_CL_CASCADE_LBP;

  if (!is_branch (values[0], index, n_nodes) || !is_branch (values[1], index, n_nodes))
    gst_cl_node_fail (
        place, "node %u leads to neither a leaf nor a later node; the file is damaged", index);
  if (!gst_cl_number_is_whole (values[2], 0, reader->features->len - 1))
    gst_cl_node_fail (place,
        "node %u uses a feature that is not among the file's %u; the file is damaged", index,
        reader->features->len);
  if (!lbp && !gst_cl_number_is_finite (values[3]))
    gst_cl_node_fail (place, "the threshold of node %u is not finite", index);
  for (guint i = 0; lbp && i < GST_CL_CASCADE_SUBSET_WORDS; i++) {
    if (!gst_cl_number_is_whole (values[3 + i], G_MININT32, G_MAXUINT32))
      gst_cl_node_fail (place, "the subset of node %u should be 32-bit words", index);
  }
  if (!gst_cl_node_is_ok (place))
    return;

  GstClCascadeNode node = { values[0], values[1], values[2], lbp ? 0 : values[3] };
  for (guint i = 0; lbp && i < GST_CL_CASCADE_SUBSET_WORDS; i++)
    node.subset[i] = (guint32) (gint64) values[3 + i];
  g_array_append_val (reader->nodes, node);
}

static void
read_new_tree (Reader *reader, const GstClNode *tree)
{
  const guint step =
      3 + (reader->model->kind == GST_CL_CASCADE_LBP ? GST_CL_CASCADE_SUBSET_WORDS : 1);
  const GstClNode *nodes = gst_cl_node_require (tree, "internalNodes");
  const GArray *values = gst_cl_node_get_numbers (nodes);
  const guint n_nodes = MIN (values->len / step, MAX_TREE_NODES);
  g_autofree gdouble *leaves = g_new (gdouble, n_nodes + 1);

  if (n_nodes == 0 || values->len != n_nodes * step)
    gst_cl_node_fail (nodes, "has %u numbers, but needs %u for each of 1 to %d nodes", values->len,
        step, MAX_TREE_NODES);
  for (guint i = 0; i < n_nodes; i++)
    add_node (reader, nodes, gst_cl_numbers_get (values) + i * step, i, n_nodes);
  gst_cl_node_get_doubles (gst_cl_node_require (tree, "leafValues"), leaves, n_nodes + 1);
  for (guint i = 0; i <= n_nodes; i++)
    g_array_append_vals (reader->leaves, &(gfloat){ leaves[i] }, 1);
}

static gdouble
read_old_branch (Reader *reader, const GstClNode *node, const gchar *leaf_key,
    const gchar *node_key, guint first_leaf)
{
  if (gst_cl_node_find (node, node_key))
    return gst_cl_node_read_int (node, node_key, 1, MAX_TREE_NODES - 1);
  g_array_append_vals (reader->leaves, &(gfloat){ gst_cl_node_read_double (node, leaf_key) }, 1);
  return -(gdouble) (reader->leaves->len - 1 - first_leaf);
}

static void
read_old_tree (Reader *reader, const GstClNode *tree)
{
  const guint n_nodes = gst_cl_node_count_children (tree), first_leaf = reader->leaves->len;

  if (n_nodes == 0 || n_nodes > MAX_TREE_NODES)
    gst_cl_node_fail (tree, "a tree needs 1 to %d nodes", MAX_TREE_NODES);
  for (guint i = 0; i < n_nodes; i++) {
    const GstClNode *node = gst_cl_node_get_child (tree, i);
    gdouble values[3 + GST_CL_CASCADE_SUBSET_WORDS] = { [2] = reader->features->len };

    read_feature (reader, gst_cl_node_require (node, "feature"));
    values[0] = read_old_branch (reader, node, "left_val", "left_node", first_leaf);
    values[1] = read_old_branch (reader, node, "right_val", "right_node", first_leaf);
    values[3] = gst_cl_node_read_double (node, "threshold");
    add_node (reader, node, values, i, n_nodes);
  }
  if (reader->leaves->len - first_leaf != n_nodes + 1)
    gst_cl_node_fail (
        tree, "a tree of %u nodes needs %u leaves; the file is damaged", n_nodes, n_nodes + 1);
}

static void
read_stages (Reader *reader, const GstClNode *cascade, const gchar *trees_key, ReadTree read_tree)
{
  const GstClNode *stages = gst_cl_node_require_list (cascade, "stages");

  for (guint i = 0; i < gst_cl_node_count_children (stages); i++) {
    const GstClNode *node = gst_cl_node_get_child (stages, i);
    const GstClNode *trees = gst_cl_node_require_list (node, trees_key);
    const GstClCascadeStage stage = { reader->trees->len, gst_cl_node_count_children (trees),
      gst_cl_node_read_double (node, "stageThreshold") };

    for (guint j = 0; j < stage.n_trees; j++) {
      GstClCascadeTree tree = { .first_node = reader->nodes->len,
        .first_leaf = reader->leaves->len };

      read_tree (reader, gst_cl_node_get_child (trees, j));
      tree.n_nodes = reader->nodes->len - tree.first_node;
      g_array_append_val (reader->trees, tree);
    }
    g_array_append_val (reader->stages, stage);
  }
}

static void
read_new_format (Reader *reader, const GstClNode *cascade)
{
  GstClCascadeModel *model = reader->model;
  const GstClNode *stage_type = gst_cl_node_find (cascade, "stageType");
  const GstClNode *type = gst_cl_node_require (cascade, "featureType");

  if (!gst_cl_node_says (type, "haar lbp"))
    gst_cl_node_fail (type,
        "cascades of %.40s features are not supported; use a Haar or LBP "
        "cascade, or a linear model in clhog",
        type->text ? type->text : "such");
  if (stage_type && !gst_cl_node_says (stage_type, "boost"))
    gst_cl_node_fail (stage_type, "only BOOST is supported");
  model->kind = gst_cl_node_says (type, "lbp") ? GST_CL_CASCADE_LBP : GST_CL_CASCADE_HAAR;
  model->width = gst_cl_node_read_int (cascade, "width", MIN_WINDOW, GST_CL_CASCADE_MAX_WINDOW);
  model->height = gst_cl_node_read_int (cascade, "height", MIN_WINDOW, GST_CL_CASCADE_MAX_WINDOW);

  const GstClNode *features = gst_cl_node_require_list (cascade, "features");
  for (guint i = 0; i < gst_cl_node_count_children (features); i++)
    read_feature (reader, gst_cl_node_get_child (features, i));
  read_stages (reader, cascade, "weakClassifiers", read_new_tree);
}

static void
read_cascade (Reader *reader, const GstClNode *root)
{
  const GstClNode *cascade = gst_cl_tree_find_model (root, "stages");

  if (!cascade) {
    gst_cl_node_fail (root,
        "this is not a cascade: it has no 'stages'; name a Haar or LBP file, such as "
        "opencv_traincascade's cascade.xml. A HOG model is for clhog, and a calibration for "
        "clremap");
  } else if (!gst_cl_node_find (cascade, "size")) {
    read_new_format (reader, cascade);
  } else {
    gst_cl_node_read_size (cascade, "size", MIN_WINDOW, GST_CL_CASCADE_MAX_WINDOW,
        &reader->model->width, &reader->model->height);
    read_stages (reader, cascade, "trees", read_old_tree);
  }
}

/* Puts each stump's left leaf first. In a cascade of stumps alone, OpenCV takes that for granted
 * whatever the branches say. */
static void
order_stumps (GstClCascadeModel *model)
{
  for (guint i = 0; i < model->n_trees; i++) {
    GstClCascadeNode *node = &model->nodes[model->trees[i].first_node];
    gfloat *leaves = &model->leaves[model->trees[i].first_leaf];

    if (model->trees[i].n_nodes > 1)
      continue;
    if (model->n_nodes > model->n_trees) {
      gfloat left = leaves[-node->left], right = leaves[-node->right];

      leaves[0] = left;
      leaves[1] = right;
    }
    node->left = 0;
    node->right = -1;
  }
}

static gchar *
get_label (const gchar *name)
{
  g_autofree gchar *stem = gst_cl_input_get_stem (name);
  g_autofree gchar *folded = gst_cl_fold (stem);

  return g_strdup (
      strstr (folded, "frontalface") || strstr (folded, "profileface") ? "face" : stem);
}

static gpointer
finish_array (GArray *array, guint *length)
{
  *length = array->len;
  return g_array_free (array, FALSE);
}

GstClCascadeModel *
gst_cl_cascade_model_parse (GBytes *bytes, const gchar *name, GError **error)
{
  g_autoptr (GstClCascadeModel) model = g_new0 (GstClCascadeModel, 1);
  g_autoptr (GstClNode) root = gst_cl_tree_parse (bytes, MAX_FILE_SIZE);
  Reader reader = {
    .model = model,
    .stages = g_array_new (FALSE, FALSE, sizeof (GstClCascadeStage)),
    .trees = g_array_new (FALSE, FALSE, sizeof (GstClCascadeTree)),
    .nodes = g_array_new (FALSE, FALSE, sizeof (GstClCascadeNode)),
    .leaves = g_array_new (FALSE, FALSE, sizeof (gfloat)),
    .features = g_array_new (FALSE, FALSE, sizeof (GstClCascadeFeature)),
  };

  read_cascade (&reader, root);
  model->stages = finish_array (reader.stages, &model->n_stages);
  model->trees = finish_array (reader.trees, &model->n_trees);
  model->nodes = finish_array (reader.nodes, &model->n_nodes);
  model->leaves = finish_array (reader.leaves, &model->n_leaves);
  model->features = finish_array (reader.features, &model->n_features);
  if (!gst_cl_tree_check (root, name, error))
    return NULL;
  order_stumps (model);
  model->label = get_label (name);
  return g_steal_pointer (&model);
}

GstClCascadeModel *
gst_cl_cascade_model_load (const gchar *model, GError **error)
{
  const gboolean is_path =
      strchr (model, G_DIR_SEPARATOR) || g_file_test (model, G_FILE_TEST_IS_REGULAR);
  g_autofree gchar *path = is_path ? g_strdup (model) : gst_cl_stock_cascade_find (model, error);
  g_autoptr (GBytes) bytes = path ? gst_cl_input_read (path, MAX_FILE_SIZE, error) : NULL;

  return bytes ? gst_cl_cascade_model_parse (bytes, path, error) : NULL;
}

void
gst_cl_cascade_model_free (GstClCascadeModel *model)
{
  if (!model)
    return;
  g_free (model->label);
  g_free (model->stages);
  g_free (model->trees);
  g_free (model->nodes);
  g_free (model->leaves);
  g_free (model->features);
  g_free (model);
}
