/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The crop that an MP4 or QuickTime file states. */
#include "container.h"

#include <gst/gst.h>
#include <math.h>

/* Bytes before the boxes inside a sample description, and inside its entry for video. */
#define DESCRIPTION_HEADER 8
#define ENTRY_HEADER 78
#define ENTRY_WIDTH 24

typedef struct {
  const guint8 *data;
  gsize size;
} Span;

static Span
skip (Span span, gsize count)
{
  return count <= span.size ? (Span){ span.data + count, span.size - count } : (Span){ 0 };
}

/* Takes boxes from @rest up to one of that @type, or of any for NULL. Returns its contents. */
static Span
take_box (Span *rest, const gchar *type)
{
  while (rest->size >= 16) {
    const guint32 stated = GST_READ_UINT32_BE (rest->data);
    const guint64 size = stated == 1 ? GST_READ_UINT64_BE (rest->data + 8)
        : stated                     ? stated
                                     : rest->size;
    const Span box = { rest->data, MIN (size, rest->size) };

    *rest = skip (*rest, MAX (box.size, 8));
    if (!type || memcmp (box.data + 4, type, 4) == 0)
      return skip (box, stated == 1 ? 16 : 8);
  }
  return (Span){ 0 };
}

static Span
find_box (Span parent, const gchar *type)
{
  return take_box (&parent, type);
}

static Span
find_track (Span movie, guint32 id)
{
  Span track;

  while ((track = take_box (&movie, "trak")).data) {
    const Span header = find_box (track, "tkhd");

    /* Two times come before the ID, of 64 bits in version 1. */
    if (header.size >= 24 && GST_READ_UINT32_BE (header.data + (header.data[0] ? 20 : 12)) == id)
      break;
  }
  return track;
}

static gdouble
read_fraction (const guint8 *data)
{
  return (gint32) GST_READ_UINT32_BE (data) / (gdouble) MAX (GST_READ_UINT32_BE (data + 4), 1);
}

static guint
to_margin (gdouble pixels)
{
  return (guint) CLAMP (pixels, 0, G_MAXUINT16);
}

Presentation
container_read_mp4 (const gchar *path, guint32 track)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);
  const Span all = { file ? (guint8 *) g_mapped_file_get_contents (file) : NULL,
    file ? g_mapped_file_get_length (file) : 0 };
  const Span media = find_box (find_track (find_box (all, "moov"), track), "mdia");
  const Span description = find_box (find_box (find_box (media, "minf"), "stbl"), "stsd");
  const Span entry = find_box (skip (description, DESCRIPTION_HEADER), NULL);
  const Span aperture = find_box (skip (entry, ENTRY_HEADER), "clap");
  guint before[2], after[2];

  if (aperture.size < 32)
    return (Presentation){ 0 };

  /* Its width and height, and then how far its centre is from the picture's. */
  for (gsize axis = 0; axis < 2; axis++) {
    const gdouble hidden = GST_READ_UINT16_BE (entry.data + ENTRY_WIDTH + 2 * axis) -
        read_fraction (aperture.data + 8 * axis);
    const gdouble start = floor (hidden / 2 + read_fraction (aperture.data + 16 + 8 * axis));

    before[axis] = to_margin (start);
    after[axis] = to_margin (round (hidden - start));
  }
  return (Presentation){ .crop = { before[0], before[1], after[0], after[1] } };
}
