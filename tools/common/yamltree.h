/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* YAML as a tree whose nodes know their place in the text. Aliases and `<<` are resolved, and a
 * value may hold ${NAME}, also between braces. */
#pragma once

#include <glib.h>

typedef enum {
  YAML_KIND_EMPTY,
  YAML_KIND_TEXT,
  YAML_KIND_LIST,
  YAML_KIND_MAP,
} YamlKind;

typedef struct YamlNode YamlNode;

struct YamlNode {
  YamlKind kind;
  const YamlNode *key; /* in a map */
  gchar *text;
  GPtrArray *children; /* of a list or a map, with those that `<<` adds */
  GPtrArray *written; /* the children that stand in its own text; NULL for an alias */
  gboolean is_flow; /* it stands in brackets or braces */
  guint line; /* from 1 */
  gsize start, end; /* bytes */
};

typedef struct {
  gchar *text;
  const YamlNode *root;

  /*< private >*/
  GPtrArray *nodes;
} YamlTree;

/* Errors, here and below, start with their line and quote no value. */
YamlTree *yaml_tree_parse (const gchar *text, gsize size, GError **error);
void yaml_tree_free (YamlTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (YamlTree, yaml_tree_free)

static inline guint
yaml_count (const YamlNode *node)
{
  return node && node->children ? node->children->len : 0;
}

static inline const YamlNode *
yaml_child (const YamlNode *node, guint index)
{
  g_assert (node && node->children);
  return g_ptr_array_index (node->children, index);
}

/* NULL if there is no such key, or no @map. */
const YamlNode *yaml_find (const YamlNode *map, const gchar *key);

/* The text of @node, with each ${NAME} replaced from the environment and each $${ by ${. In an
 * address, a variable that stands for the user or the password is percent-encoded. */
gchar *yaml_expand (const YamlNode *node, GError **error);

/* FALSE unless @text is a decimal number. */
gboolean yaml_parse_number (const gchar *text, gdouble *number);
