/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files that get their names only when they are whole. Until then a signal that ends the program
 * removes them; what SIGKILL leaves is removed by the next draft in that folder. Only for the main
 * thread. */
#pragma once

#include <glib.h>

typedef struct Draft Draft;

/* An empty, hidden file in the folder of @path. Unless @force is set, it is an error if @path has
 * contents without a receipt (receipt.h), now or when the draft is published. */
Draft *draft_new (const gchar *path, gboolean force, GError **error);

const gchar *draft_get_path (const Draft *draft);

/* Waits until the disk has all of it. */
gboolean draft_sync (Draft *draft, GError **error);

/* Gives it its name, and a receipt for @recipe. */
gboolean draft_publish (Draft *draft, const gchar *recipe, GError **error);

/* Removes it, unless it was published. */
void draft_free (Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Draft, draft_free)
