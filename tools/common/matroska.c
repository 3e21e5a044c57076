/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The orientation and the crop that a Matroska file states. */
#include "container.h"

#include <gst/base/gstbytereader.h>
#include <libavutil/display.h>

enum {
  SEGMENT = 0x18538067,
  CLUSTER = 0x1f43b675,
  TRACKS = 0x1654ae6b,
  TRACK_ENTRY = 0xae,
  VIDEO = 0xe0,
  CROP_BOTTOM = 0x54aa,
  CROP_TOP = 0x54bb,
  CROP_LEFT = 0x54cc,
  CROP_RIGHT = 0x54dd,
  PROJECTION = 0x7670,
  PROJECTION_TYPE = 0x7671, /* 0 for a flat picture */
  POSE_YAW = 0x7673,
  POSE_ROLL = 0x7675, /* anticlockwise, in degrees */
};

/* The first bit that is set gives the length of a number. It is part of an ID, but not of a size.
 */
static gboolean
read_number (GstByteReader *reader, gboolean is_id, guint64 *number)
{
  guint8 byte;

  if (!gst_byte_reader_get_uint8 (reader, &byte) || byte == 0)
    return FALSE;

  const guint marker = g_bit_storage (byte) - 1;

  *number = is_id ? byte : byte ^ 1U << marker;
  for (guint i = marker; i < 7; i++) {
    if (!gst_byte_reader_get_uint8 (reader, &byte))
      return FALSE;
    *number = *number << 8 | byte;
  }
  return TRUE;
}

static gdouble
read_float (const guint8 *data, guint64 size)
{
  return size == 8 ? GST_READ_DOUBLE_BE (data) : size == 4 ? GST_READ_FLOAT_BE (data) : 0;
}

static guint
read_pixels (const guint8 *data, guint64 size)
{
  guint pixels = 0;

  for (guint64 i = 0; i < size; i++)
    pixels = MIN (pixels << 8 | data[i], G_MAXUINT16);
  return pixels;
}

Presentation
container_read_matroska (const gchar *path)
{
  Presentation found = { 0 };
  gboolean is_flat = TRUE;
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);
  GstByteReader reader = { 0 };
  gdouble roll = 0, yaw = 0;
  guint videos = 0;
  guint64 id, size;

  if (file)
    gst_byte_reader_init (&reader, (guint8 *) g_mapped_file_get_contents (file),
        MIN (g_mapped_file_get_length (file), G_MAXINT));
  while (read_number (&reader, TRUE, &id) && read_number (&reader, FALSE, &size) && id != CLUSTER) {
    const guint8 *data;

    if (id == VIDEO && ++videos > 1)
      break;
    if (id == SEGMENT || id == TRACKS || id == TRACK_ENTRY || id == VIDEO || id == PROJECTION)
      continue;
    if (!gst_byte_reader_get_data (&reader, MIN (size, G_MAXUINT), &data))
      break;

    guint *margin = id == CROP_LEFT ? &found.crop.left
        : id == CROP_TOP            ? &found.crop.top
        : id == CROP_RIGHT          ? &found.crop.right
        : id == CROP_BOTTOM         ? &found.crop.bottom
                                    : NULL;

    if (margin)
      *margin = read_pixels (data, size);
    is_flat &= id != PROJECTION_TYPE || size == 0 || data[size - 1] == 0;
    roll = id == POSE_ROLL ? read_float (data, size) : roll;
    yaw = id == POSE_YAW ? read_float (data, size) : yaw;
  }

  const gboolean is_mirrored = ABS (yaw) == 180;

  found.has_matrix = is_flat && ABS (roll) <= 180 && (roll != 0 || is_mirrored);
  if (found.has_matrix) {
    /* The mirror comes first in the file, and last in the matrix. */
    av_display_rotation_set (found.matrix, is_mirrored ? roll : -roll);
    av_display_matrix_flip (found.matrix, is_mirrored, FALSE);
  }
  return found;
}
