/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of a pipeline that finds and covers. */
#pragma once

#include "job.h"
#include "review.h"

/* A bin, with a floating reference, that takes upright raw frames and gives each one back covered.
 * It writes the boxes to the file at @report, unless that is NULL. @job and @review must outlive
 * it. */
GstElement *vision_new (const Job *job, const gchar *report, Review *review, GError **error);
