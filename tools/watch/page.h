/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The web page, and what it asks for. For the main thread. */
#pragma once

#include "watch.h"

typedef struct Page Page;

/* Listens where @site says. @saved is called with @data when shapes have been written to its file.
 */
Page *page_new (
    const Site *site, const Watch *watch, GSourceFunc saved, gpointer data, GError **error);
void page_free (Page *page);

/* Takes the password and the hosts of @site. */
void page_update (Page *page, const Site *site);
