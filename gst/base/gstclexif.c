/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The orientation in the Exif data of a JPEG or PNG file. GStreamer's parser of Exif reads every
 * field, and has had overflows in some; this reads one. */
#include "gstclexif.h"

/* The inline readers load numbers from any address, which C does not allow. */
#define GST_BYTE_READER_DISABLE_INLINES
#include <gst/base/gstbytereader.h>
#include <stdio.h>

/* Exif comes before the pixels, after at most a colour profile and a few small records. */
#define HEAD_SIZE (1 << 20)

#define JPEG_MAGIC "\xff\xd8"
#define JPEG_APP1 0xffe1
#define PNG_MAGIC "\x89PNG\r\n\x1a\n"
#define PNG_CHECKSUM_SIZE 4
#define TIFF_ENTRY_SIZE 12
#define TIFF_VALUE_OFFSET 8
#define TIFF_ORIENTATION 0x112

static gboolean
skip_text (GstByteReader *reader, const gchar *text, guint size)
{
  const guint8 *data;

  return gst_byte_reader_peek_data (reader, size, &data) && memcmp (data, text, size) == 0 &&
      gst_byte_reader_skip (reader, size);
}

static gboolean
find_in_jpeg (GstByteReader *file, GstByteReader *tiff)
{
  guint16 marker, size;

  while (gst_byte_reader_get_uint16_be (file, &marker) && marker > 0xff00 &&
      gst_byte_reader_get_uint16_be (file, &size) && size >= sizeof size &&
      gst_byte_reader_get_sub_reader (file, tiff, size - sizeof size)) {
    if (marker == JPEG_APP1 && skip_text (tiff, "Exif\0", sizeof "Exif\0"))
      return TRUE;
  }
  return FALSE;
}

static gboolean
find_in_png (GstByteReader *file, GstByteReader *tiff)
{
  guint32 size, type;

  while (gst_byte_reader_get_uint32_be (file, &size) &&
      gst_byte_reader_get_uint32_le (file, &type) &&
      gst_byte_reader_get_sub_reader (file, tiff, size) &&
      gst_byte_reader_skip (file, PNG_CHECKSUM_SIZE)) {
    if (type == GST_MAKE_FOURCC ('e', 'X', 'I', 'f'))
      return TRUE;
  }
  return FALSE;
}

/* The number of @length bytes at @offset of a TIFF structure; 0 past its end. */
static guint
read_number (const GstByteReader *tiff, guint64 offset, guint length)
{
  const guint8 *start = tiff->data + tiff->byte;
  guint number = 0;

  if (offset + length > gst_byte_reader_get_remaining (tiff))
    return 0;
  for (guint i = 0; i < length; i++)
    number = number << 8 | start[offset + (*start == 'I' ? length - 1 - i : i)];
  return number;
}

static GstVideoOrientationMethod
read_tiff (const GstByteReader *tiff)
{
  static const GstVideoOrientationMethod rotations[] = { [1] = GST_VIDEO_ORIENTATION_IDENTITY,
    GST_VIDEO_ORIENTATION_HORIZ,
    GST_VIDEO_ORIENTATION_180,
    GST_VIDEO_ORIENTATION_VERT,
    GST_VIDEO_ORIENTATION_UL_LR,
    GST_VIDEO_ORIENTATION_90R,
    GST_VIDEO_ORIENTATION_UR_LL,
    GST_VIDEO_ORIENTATION_90L };
  const guint64 directory = read_number (tiff, 4, 4);

  for (guint64 i = 0; i < read_number (tiff, directory, 2); i++) {
    const guint64 entry = directory + 2 + i * TIFF_ENTRY_SIZE;
    const guint value = read_number (tiff, entry + TIFF_VALUE_OFFSET, 2);

    if (read_number (tiff, entry, 2) == TIFF_ORIENTATION && value < G_N_ELEMENTS (rotations))
      return rotations[value];
  }
  return GST_VIDEO_ORIENTATION_IDENTITY;
}

GstVideoOrientationMethod
gst_cl_exif_read_orientation (const gchar *path)
{
  /* Reading a pipe would take bytes from the source. */
  FILE *stream = g_file_test (path, G_FILE_TEST_IS_REGULAR) ? fopen (path, "rbe") : NULL;

  if (!stream)
    return GST_VIDEO_ORIENTATION_IDENTITY;

  g_autofree guint8 *head = g_malloc (HEAD_SIZE);
  GstByteReader file = GST_BYTE_READER_INIT (head, fread (head, 1, HEAD_SIZE, stream)), tiff;

  (void) fclose (stream);
  return (skip_text (&file, JPEG_MAGIC, strlen (JPEG_MAGIC)) && find_in_jpeg (&file, &tiff)) ||
          (skip_text (&file, PNG_MAGIC, strlen (PNG_MAGIC)) && find_in_png (&file, &tiff))
      ? read_tiff (&tiff)
      : GST_VIDEO_ORIENTATION_IDENTITY;
}
