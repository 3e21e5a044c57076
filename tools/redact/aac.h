/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes the coded sound out of AAC packets, bit for bit, and leaves behind the fill and data
 * elements around it, in which encoders and cameras put text. For AAC-LC in mono or stereo. */
#pragma once

#include "libav.h"

#define AAC_FRAME 1024 /* samples */

typedef struct Aac Aac;

/* The lowest rate of AAC that holds @rate, or else its highest. */
gint aac_choose_rate (gint rate);

/* For the stream that @decoder has begun to decode. NULL if that is of another kind. */
Aac *aac_new (const AVCodecContext *decoder);
void aac_free (Aac *aac);

/* Whether the stream is still what it was. */
gboolean aac_suits (const Aac *aac, const AVCodecContext *decoder);

/* Describes the packets that it gives, with a header that is written anew. */
const AVCodecContext *aac_get_codec (const Aac *aac);

/* A packet, without times, that holds only the channel element of @packet. NULL if it has none
 * that decodes. */
AVPacket *aac_extract (Aac *aac, const AVPacket *packet);
