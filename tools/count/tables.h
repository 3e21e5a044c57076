/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CSV files. docs/counting.md describes their columns. */
#pragma once

#include "page.h"

void tables_write_crossings (const Page *page);
void tables_write_visits (const Page *page);
void tables_write_counts (const Page *page);
void tables_write_videos (const Page *page);
