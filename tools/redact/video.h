/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Redacts a video. */
#pragma once

#include "job.h"
#include "review.h"

/* Writes to the files at @output and @report, which may be NULL, and shows its progress. */
gboolean video_redact (
    const Job *job, const gchar *output, const gchar *report, Review *review, GError **error);
