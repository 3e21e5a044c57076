/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames that an element holds back so as to look ahead: their latency, and when they must leave.
 */
#pragma once

#include "gstclelements.h"

#define GST_CL_MAX_LOOKAHEAD 300

/* It starts as { 0 }. */
typedef struct {
  gint lookahead; /* the field of the setting of that name */
  GQueue frames; /* GstBuffer, oldest first */
  GstClockTime announced_latency;
} GstClDelay;

/* Keeps a copy of @buffer, which is open as @frame. */
void gst_cl_delay_hold (
    GstClDelay *delay, GstClQueue *queue, GstBuffer *buffer, const GstClFrame *frame);

void gst_cl_delay_drop (GstClDelay *delay);

/* Posts a message if the latency has changed. @sink is the element's pad. */
void gst_cl_delay_announce (GstClDelay *delay, GstPad *sink);

/* Adds the element's latency to upstream's answer. For any thread. */
void gst_cl_delay_add_latency (GstPad *sink, GstQuery *query);

/* Whether the frames before @event would mean something else, or be lost, after it. */
gboolean gst_cl_delay_must_drain (GstPad *sink, GstEvent *event);
