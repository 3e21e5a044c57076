/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gathers the times at which a person should look at the result. */
#pragma once

#include <gst/cl/cl.h>

typedef struct Review Review;

Review *review_new (void);
void review_free (Review *review);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Review, review_free)

/* Each frame, with its objects. */
void review_add_frame (Review *review, GstClockTime time, GstBuffer *frame);

/* A track that was to be left clear is covered from the last frame on. */
void review_cover_track (Review *review, gint64 id);

/* For any thread: how many frames have come, and the last one's time. */
guint review_get_progress (Review *review, gdouble *seconds);

/* Prints the findings, after the last frame. @kept has the gint64 tracks that were to be clear. */
void review_print (Review *review, const GArray *kept, gboolean is_photo);
