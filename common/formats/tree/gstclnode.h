/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one tree that XML, YAML and JSON become, and checked ways to read it.
 *
 * A tree keeps its first error. A read that fails records one and returns a harmless value, so a
 * reader is a plain list of reads, with one call of gst_cl_tree_check() at its end. */
#pragma once

#include "gstclinput.h"
#include "gstclnumbers.h"

/* A node holds text, or numbers, or children, or nothing. A list whose items are numbers, or rows
 * of equal length, has both: its numbers are those of all its children. */
typedef struct _GstClNode GstClNode;
struct _GstClNode {
  GstClNode *root, *parent;
  gchar *key; /* as written; NULL for the root and for items of a list */
  gchar *name; /* the key, folded */
  guint line; /* from 1; 0 if unknown */
  guint depth;
  gchar *text;
  GArray *numbers;
  GPtrArray *children;

  /* Of the root only. */
  GError *error;
  guint n_nodes;
};

/* These record an error with @node's line and key, unless the tree has one, and return FALSE.
 * The first blames the file, and the second the element's properties. */
#define gst_cl_node_fail(node, ...) \
  gst_cl_node_set_error (node, GST_RESOURCE_ERROR_READ, __VA_ARGS__)
#define gst_cl_node_fail_settings(node, ...) \
  gst_cl_node_set_error (node, GST_RESOURCE_ERROR_SETTINGS, __VA_ARGS__)
gboolean gst_cl_node_set_error (const GstClNode *node, gint code, const gchar *format, ...)
    G_GNUC_PRINTF (3, 4);

static inline gboolean
gst_cl_node_is_ok (const GstClNode *node)
{
  return node->root->error == NULL;
}

/* Keeps letters, in lower case, and digits: "Camera_Matrix" and "cameraMatrix" fold alike. */
gchar *gst_cl_fold (const gchar *text);

/* Whether @folded is one of @words, which are separated by single spaces. */
gboolean gst_cl_is_among (const gchar *folded, const gchar *words);

/* Gives @parent a last child, or makes a root if @parent is NULL. Too many nodes are an error. */
GstClNode *gst_cl_node_add (GstClNode *parent, const gchar *key, guint line);
void gst_cl_node_add_numbers (
    GstClNode *parent, const gchar *key, const gdouble *values, guint count);
void gst_cl_node_free (GstClNode *root);

static inline guint
gst_cl_node_count_children (const GstClNode *node)
{
  return node->children ? node->children->len : 0;
}

static inline const GstClNode *
gst_cl_node_get_child (const GstClNode *node, guint index)
{
  return g_ptr_array_index (node->children, index);
}

/* These record no error. Keys match in any spelling that folds alike. */
const GstClNode *gst_cl_node_find (const GstClNode *node, const gchar *key);
gboolean gst_cl_node_says (const GstClNode *node, const gchar *words);
const GArray *gst_cl_node_peek_numbers (const GstClNode *node); /* empty if it has none */
gdouble gst_cl_node_peek_double (const GstClNode *node, const gchar *key, gdouble fallback);
gboolean gst_cl_node_is_nonzero (const GstClNode *node);

/* The one child with @key, or else an empty node. The second wants that child to have children. */
const GstClNode *gst_cl_node_require (const GstClNode *node, const gchar *key);
const GstClNode *gst_cl_node_require_list (const GstClNode *node, const gchar *key);

/* A number, a flat or nested list, or a matrix with its data, by rows. */
const GArray *gst_cl_node_get_numbers (const GstClNode *node);

/* Exactly @count finite numbers. They are 0 after an error. */
void gst_cl_node_get_doubles (const GstClNode *node, gdouble *values, guint count);
gdouble gst_cl_node_read_double (const GstClNode *node, const gchar *key);

/* Whole numbers from @min to @max. They are @min after an error. */
gint gst_cl_node_read_int (const GstClNode *node, const gchar *key, gint min, gint max);
void gst_cl_node_read_size (
    const GstClNode *node, const gchar *key, gint min, gint max, gint *width, gint *height);

/* A number, or a word such as "true". FALSE if @node is NULL. */
gboolean gst_cl_node_get_boolean (const GstClNode *node);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClNode, gst_cl_node_free)
