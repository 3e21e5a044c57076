/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The checked values of a site file. The first error stays in the reader, and all later calls do
 * nothing. A node that is NULL or empty gives the default, or NULL. */
#pragma once

#include "gstclurl.h"
#include "yamltree.h"

typedef struct {
  gchar *folder; /* for relative paths */
  GChecksum *digest; /* of the values that were read, with their keys */
  guint n_values;
  GError *error;
} ValueReader;

/* Both are FALSE. The second takes @cause, and leaves the error alone if that is NULL. */
gboolean value_fail (ValueReader *reader, const YamlNode *node, const gchar *format, ...)
    G_GNUC_PRINTF (3, 4);
gboolean value_fail_with (ValueReader *reader, const YamlNode *node, GError *cause);

/* Whether there is something to read. */
gboolean value_is_given (const ValueReader *reader, const YamlNode *node);

/* Whether it is a map with none but these @keys, which are separated by spaces. NULL allows any. */
gboolean value_is_map (ValueReader *reader, const YamlNode *node, const gchar *keys);

gchar *value_get_text (ValueReader *reader, const YamlNode *node);
gchar *value_get_path (ValueReader *reader, const YamlNode *node);
GstClUrl *value_get_url (ValueReader *reader, const YamlNode *node, const gchar *const *schemes);

/* A list, or words with commas between them. Never NULL. */
GStrv value_get_words (ValueReader *reader, const YamlNode *node);

/* Leaves @number alone if none is given. */
void value_read_number (
    ValueReader *reader, const YamlNode *node, gdouble least, gdouble most, gdouble *number);

/* Appends a list of lists of @width numbers each. @example is such a list, for the error. */
void value_read_rows (
    ValueReader *reader, const YamlNode *node, guint width, const gchar *example, GArray *numbers);
