/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names of the command's files, and their removal by age and size.
 *
 * A name ends in a checksum of itself and of its camera's name. So the command knows its own files
 * without a list that a crash could spoil, and a file that is renamed is never removed. */
#pragma once

#include "site.h"

/* The path, in the camera's @folder, of a file of this moment; or if @is_daily, of this day. */
gchar *storage_make_path (const gchar *folder, gboolean is_daily, const gchar *extension);

/* For any thread: whether the file at @path is in use, and must not be removed. */
void storage_set_in_use (const gchar *path, gboolean in_use);

/* A thread that removes old files, as the latest site that it was given says. */
typedef struct Retention Retention;

Retention *retention_new (Site *site);
void retention_set_site (Retention *retention, Site *site);

/* This does not wait for the thread, which a stalled disk may hold. */
void retention_stop (Retention *retention);
