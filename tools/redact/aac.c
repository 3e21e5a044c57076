/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes the coded sound out of AAC packets.
 *
 * A packet is a row of elements (ISO/IEC 14496-3, raw_data_block). Fill and data elements state
 * their lengths, but a channel element must be decoded to find its end. So the places from which
 * such elements lead exactly to the packet's end are tried on a decoder: it takes only a whole
 * channel element. */
#include "aac.h"

#include <libavutil/intreadwrite.h>

#define ID_BITS 3
#define ADTS_HEADER 7 /* bytes, and 2 more with a checksum */
#define OBJECT_TYPE_LC 2

enum {
  ID_SINGLE_CHANNEL = 0,
  ID_CHANNEL_PAIR = 1,
  ID_DATA = 4,
  ID_FILL = 6,
  ID_END = 7
};

struct Aac {
  AVCodecContext *judge;
  gint rate, channels;
};

typedef struct {
  const guint8 *data;
  gsize end; /* in bits. Those after it read as 0 */
} Bits;

static const gint rates[] = { 96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000,
  11025, 8000, 7350 };

static guint
find_rate (gint rate)
{
  guint index = 0;

  while (index + 1 < G_N_ELEMENTS (rates) && rates[index + 1] >= rate)
    index++;
  return index;
}

gint
aac_choose_rate (gint rate)
{
  return rates[find_rate (rate)];
}

static gboolean
is_plain (const AVCodecContext *decoder)
{
  return decoder->codec_id == AV_CODEC_ID_AAC && decoder->profile + 1 == OBJECT_TYPE_LC &&
      decoder->frame_size == AAC_FRAME && decoder->ch_layout.nb_channels <= 2;
}

Aac *
aac_new (const AVCodecContext *decoder)
{
  const gint channels = decoder->ch_layout.nb_channels;
  const guint index = find_rate (decoder->sample_rate);

  if (!is_plain (decoder) || rates[index] != decoder->sample_rate)
    return NULL;

  g_autoptr (AVCodecContext) judge = libav_need (avcodec_alloc_context3 (decoder->codec));
  Aac aac = { NULL, decoder->sample_rate, channels };

  /* An AudioSpecificConfig. */
  judge->extradata_size = 2;
  judge->extradata = libav_need (av_mallocz (2 + AV_INPUT_BUFFER_PADDING_SIZE));
  AV_WB16 (judge->extradata, OBJECT_TYPE_LC << 11 | index << 7 | channels << 3);
  if (avcodec_open2 (judge, NULL, NULL) < 0)
    return NULL;
  aac.judge = g_steal_pointer (&judge);
  return g_memdup2 (&aac, sizeof aac);
}

void
aac_free (Aac *self)
{
  avcodec_free_context (&self->judge);
  g_free (self);
}

gboolean
aac_suits (const Aac *self, const AVCodecContext *decoder)
{
  return is_plain (decoder) && decoder->sample_rate == self->rate &&
      decoder->ch_layout.nb_channels == self->channels;
}

const AVCodecContext *
aac_get_codec (const Aac *self)
{
  return self->judge;
}

/* Up to 8 bits, from within a packet or the padding after it. */
static guint
peek (Bits bits, gsize at, guint count)
{
  return at >= bits.end
      ? 0
      : (AV_RB16 (bits.data + at / 8) >> (16 - at % 8 - count)) & ((1U << count) - 1);
}

/* The place after all fill and data elements at @at. */
static gsize
skip_fillers (Bits bits, gsize at)
{
  for (;;) {
    const guint id = peek (bits, at, ID_BITS);
    gsize bytes;

    if (id == ID_FILL) {
      bytes = peek (bits, at + 3, 4);
      /* The second count includes its own byte. */
      at += 7 + 8 * (bytes == 15 ? bytes + peek (bits, at + 7, 8) : bytes);
    } else if (id == ID_DATA) {
      const gboolean is_aligned = peek (bits, at + 7, 1) != 0;

      bytes = peek (bits, at + 8, 8);
      at += 16 + 8 * (bytes == 255 ? bytes + 1 + peek (bits, at + 16, 8) : bytes);
      at = is_aligned ? GST_ROUND_UP_8 (at) : at;
    } else {
      return at;
    }
  }
}

/* The elements of @packet: after any ADTS header, and before the one that ends them. */
static Bits
find_elements (const AVPacket *packet)
{
  Bits bits = { packet->data, 8 * (gsize) packet->size };

  if (packet->size > ADTS_HEADER && AV_RB16 (bits.data) >> 4 == 0xfff) {
    const gsize header = bits.data[1] & 1 ? ADTS_HEADER : ADTS_HEADER + 2;
    const gsize length = MIN (AV_RB32 (bits.data + 3) >> 13 & 0x1fff, (guint) packet->size);

    bits = (Bits){ bits.data + header, length > header ? 8 * (length - header) : 0 };
  }
  while (bits.end > 0 && peek (bits, bits.end - 1, 1) == 0)
    bits.end--;
  bits.end = bits.end > ID_BITS && peek (bits, bits.end - ID_BITS, ID_BITS) == ID_END
      ? bits.end - ID_BITS
      : 0;
  return bits;
}

/* A packet of the bits from @first to @end. */
static AVPacket *
make_packet (Bits bits, gsize first, gsize end)
{
  AVPacket *packet = libav_need (av_packet_alloc ());
  const gsize count = end - first, rest = count % 8;

  av_new_packet (packet, (gint) ((count + ID_BITS + 7) / 8));

  guint8 *data = libav_need (packet->data);

  for (gsize i = 0; i < count / 8; i++)
    data[i] = peek (bits, first + 8 * i, 8);
  AV_WB16 (data + count / 8,
      (peek (bits, end - rest, rest) << ID_BITS | ID_END) << (16 - rest - ID_BITS));
  packet->flags = AV_PKT_FLAG_KEY;
  return packet;
}

static gboolean
is_one_frame (Aac *self, const AVPacket *packet)
{
  g_autoptr (AVFrame) frame = libav_need (av_frame_alloc ());
  const gboolean is_one = avcodec_send_packet (self->judge, packet) >= 0 &&
      avcodec_receive_frame (self->judge, frame) >= 0 &&
      avcodec_receive_frame (self->judge, frame) == AVERROR (EAGAIN);

  if (!is_one)
    avcodec_flush_buffers (self->judge);
  return is_one && aac_suits (self, self->judge);
}

AVPacket *
aac_extract (Aac *self, const AVPacket *packet)
{
  const Bits bits = find_elements (packet);
  const gsize first = skip_fillers (bits, 0);

  if (peek (bits, first, ID_BITS) != (self->channels == 1 ? ID_SINGLE_CHANNEL : ID_CHANNEL_PAIR))
    return NULL;
  for (gsize end = first + ID_BITS; end <= bits.end; end++) {
    g_autoptr (AVPacket) trial =
        skip_fillers (bits, end) == bits.end ? make_packet (bits, first, end) : NULL;

    if (trial && is_one_frame (self, trial))
      return g_steal_pointer (&trial);
  }
  return NULL;
}
