/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a command knows the files that it wrote, and what it made them from.
 *
 * A receipt holds a file's size and time, and a hash of its recipe: any text that stands for the
 * inputs and options. It lies outside the file's contents, in an extended attribute; or where the
 * file system has none, in the user's state folder. A file that has changed since has no receipt.
 */
#pragma once

#include <glib.h>

/* For the file at @path, which is or will be named @final_path. A failure only means that the file
 * will not be known. */
void receipt_write (const gchar *path, const gchar *final_path, const gchar *recipe);

/* Whether the file has a receipt: for @recipe, or for any if that is NULL. */
gboolean receipt_matches (const gchar *path, const gchar *recipe);

/* Adds what tells the file at @path, as it is now, from others. */
void receipt_add_input (GString *recipe, const gchar *path);
