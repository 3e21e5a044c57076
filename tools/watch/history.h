/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The latest events of all cameras, with their snapshots, for the web page. For any thread. */
#pragma once

#include <json-glib/json-glib.h>

typedef struct History History;

History *history_new (void);
void history_free (History *history);

/* @json is an object as it is published. @jpeg may be NULL. */
void history_add (History *history, const gchar *json, GBytes *jpeg);

/* Those objects, the newest first, each with an `id` and with `snapshot` as a truth value. */
JsonArray *history_list (History *history);

/* NULL if there is none. */
GBytes *history_dup_snapshot (History *history, gint64 id);
