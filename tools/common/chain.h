/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs frames that the program has through elements, and gives it the results. The program, the
 * elements and the receiver each work in a thread of their own. */
#pragma once

#include <gst/video/video.h>

typedef struct Chain Chain;

/* @frame is mapped for reading. */
typedef gboolean (*ResultFunc) (const GstVideoFrame *frame, gpointer data, GError **error);

/* Takes @elements, which has a sink and a source pad, and starts it. So its models are loaded, and
 * other chains share them for as long as this one exists. */
Chain *chain_new (GstElement *elements, ResultFunc on_result, gpointer data, GError **error);
void chain_free (Chain *chain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Chain, chain_free)

/* Before the first frame. */
void chain_begin (Chain *chain, GstCaps *caps);

/* Takes @frame. An error may be that of an earlier one. The elements' warnings are printed. */
gboolean chain_push (Chain *chain, GstBuffer *frame, GError **error);

/* Waits for the last result. */
gboolean chain_finish (Chain *chain, GError **error);
