/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tables and the report, which reach the output folder together. */
#pragma once

#include "series.h"

/* Whether the files may be written, so that this is known before the long work. */
gboolean output_check (const Survey *survey, GError **error);

/* Replaces none of them unless all could be written. */
gboolean output_write (
    const Survey *survey, const GPtrArray *videos, const GArray *series, GError **error);
