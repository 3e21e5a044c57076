/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The characters of a model that reads text by connectionist temporal classification (CTC).
 *
 * An alphabet has the text that each class writes. That of the blank is empty. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* From the `character` lines of a model's metadata, by PaddleOCR's rule: the blank comes before
 * them, and perhaps a space after them. */
GStrv gst_cl_alphabet_parse (const gchar *text, guint n_classes, GError **error);

/* From a file with a line for each class, one of which is <blank>; or from PaddleOCR's dictionary.
 */
GStrv gst_cl_alphabet_load (const gchar *path, guint n_classes, GError **error);

/* Lets it write only @characters, such as A-Z0-9. Small letters that are not among them become
 * capitals if those are, and all other classes write nothing. */
gboolean gst_cl_alphabet_restrict (GStrv alphabet, const gchar *characters, GError **error);

G_END_DECLS
