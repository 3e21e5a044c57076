/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a file into a tree, be it XML, YAML, JSON, a .npz, COLMAP's cameras or bare numbers. */
#pragma once

#include "gstclnode.h"

/* Returns the root, which holds the error if there is one. Its children are the file's top-level
 * entries; for XML, those of the outermost element. A bare list gives a root with numbers. All
 * numbers together may take @limit bytes, as doubles. */
GstClNode *gst_cl_tree_parse (GBytes *bytes, gsize limit);

/* Whether the numbers that this text may hold are within @limit, and fit in memory. */
gboolean gst_cl_tree_check_words (const GstClNode *root, GBytes *bytes, gsize limit);

/* The root, or else the first of its children, that has @key; or NULL. FileStorage puts a model
 * under a name of its author's choice. */
const GstClNode *gst_cl_tree_find_model (const GstClNode *root, const gchar *key);

/* Whether the tree has no error. Otherwise sets @error to it, after the file's @name. */
gboolean gst_cl_tree_check (const GstClNode *root, const gchar *name, GError **error);
