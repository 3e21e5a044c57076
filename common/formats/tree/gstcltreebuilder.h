/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the syntaxes share.
 *
 * FileStorage's XML and YAML are not standard, so each is first copied as standard text with the
 * same line numbers. Long lists of numbers are read during that copy, and leave a placeholder: they
 * are nearly all of a large file, and the libraries would spend an allocation on each number. */
#pragma once

#include "gstclnode.h"

#define GST_CL_TREE_MAX_TEXT (128 * GST_CL_MIB)

typedef struct {
  GstClNode *root;
  GString *standard; /* the copy; copying can stop once it is past GST_CL_TREE_MAX_TEXT */
  GPtrArray *lifted; /* the lists taken out of it; NULL once in the tree */
} GstClTreeBuilder;

/* Copies only the line breaks of the comment at @text, which ends with @closing. Returns its end.
 */
const gchar *gst_cl_tree_skip (
    GstClTreeBuilder *builder, const gchar *text, const gchar *end, const gchar *closing);

/* If a long list of numbers runs from @text up to @closing, writes its placeholder and returns
 * where @closing starts. Otherwise returns @text. */
const gchar *gst_cl_tree_lift (GstClTreeBuilder *builder, const gchar *text, const gchar *end,
    const gchar *separators, const gchar *closing);

/* Ends the copy: checks its size and makes it valid UTF-8. FALSE if the tree has an error. */
gboolean gst_cl_tree_seal (GstClTreeBuilder *builder);

/* Gives @node its value: numbers where @text spells any, else the text. */
void gst_cl_tree_set_value (
    GstClTreeBuilder *builder, GstClNode *node, const gchar *text, gboolean base64);

/* For a node that has all its children. If they are rows of numbers, gives it those numbers. */
void gst_cl_tree_join_rows (GstClNode *node);

void gst_cl_tree_builder_clear (GstClTreeBuilder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstClTreeBuilder, gst_cl_tree_builder_clear)

void gst_cl_tree_read_colmap (GstClNode *root, const gchar *text, const gchar *end);
void gst_cl_tree_read_xml (GstClTreeBuilder *builder, const gchar *text, const gchar *end);
void gst_cl_tree_read_yaml (GstClTreeBuilder *builder, const gchar *text, const gchar *end);
void gst_cl_tree_read_json (GstClTreeBuilder *builder, const gchar *text, const gchar *end);
