/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changes values in YAML text, and keeps all else as it was typed. No comment is lost, not even one
 * inside a value that is removed. */
#pragma once

#include "yamltree.h"

/* The text of @tree with the values of @patch. In the first @depth levels of maps, keys that @patch
 * lacks stay, and null removes a key. Deeper values become equal to those of @patch, whose text
 * holds no variables.
 *
 * An alias is replaced like any value, but a change under an anchor also reaches its aliases. So
 * parse the result, and check it. */
gchar *yaml_edit (const YamlTree *tree, const YamlNode *patch, guint depth);
