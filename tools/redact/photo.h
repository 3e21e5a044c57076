/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Redacts a photo. */
#pragma once

#include "job.h"
#include "review.h"

/* Writes to the files at @output and @report, which may be NULL. */
gboolean photo_redact (
    const Job *job, const gchar *output, const gchar *report, Review *review, GError **error);
