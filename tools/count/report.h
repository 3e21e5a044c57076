/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* report.html: one file with no script, by which a person can check the counts. */
#pragma once

#include "page.h"

void report_write (const Page *page);
