/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the decoded frames of a video alike: upright, of one size, and in 8-bit YUV. */
#pragma once

#include "libav.h"

typedef struct Canvas Canvas;

/* For @stream in @format, which is the file at @path. None of them is kept. */
Canvas *canvas_new (const gchar *path, const AVFormatContext *format, const AVStream *stream);
void canvas_free (Canvas *canvas);

/* Grows the canvas so that it holds @frame. Call it on a sample of the frames, before any is drawn.
 */
void canvas_fit (Canvas *canvas, const AVFrame *frame);

/* A frame without pixels that describes those that are drawn. NULL until one was fitted. */
const AVFrame *canvas_get_model (const Canvas *canvas);

/* Replaces @frame with its picture on the canvas. What is transparent becomes black, and a picture
 * of another size is scaled to fit, between black borders. */
gboolean canvas_draw (Canvas *canvas, AVFrame *frame, GError **error);
