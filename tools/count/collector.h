/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the events on a video's frames into the rows and the pictures of its result. */
#pragma once

#include "result.h"
#include "survey.h"

typedef struct Collector Collector;

/* Make it before the elements start. @survey and @result must outlive it. The frame with the number
 * @scene shows the scene. */
Collector *collector_new (
    const Survey *survey, const GstVideoInfo *info, gint64 scene, Result *result);
void collector_free (Collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Collector, collector_free)

gboolean collector_add_frame (Collector *collector, GstBuffer *frame, GError **error);

/* After the end of the stream. */
gboolean collector_finish (Collector *collector, GError **error);
