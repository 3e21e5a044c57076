/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes a camera's frames in the thread that brings them. */
#pragma once

#include <gst/gst.h>

typedef struct Decoder Decoder;

/* Takes the installed decoder of the highest rank that can decode @key_frame, and decodes it. */
Decoder *decoder_new (GstSample *key_frame, GError **error);
void decoder_free (Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Decoder, decoder_free)

gboolean decoder_push (Decoder *decoder, GstSample *frame, GError **error);

/* Makes it give up the pictures that it holds. Nothing may be pushed after this. */
void decoder_finish (Decoder *decoder);

/* The next picture, or NULL if there is none yet. */
GstSample *decoder_pop (Decoder *decoder);
