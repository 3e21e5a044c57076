/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes photos. */
#include "still.h"

#include "inputs.h"
#include "profile.h"
#include "progress.h"

#include <gst/base/base.h>

#define MAX_PIXELS (1 << 28)
#define JPEG_QUALITY 92
#define CHROMA_FIELD "jpeg-chroma-subsample"
#define TYPE_BYTES (1 << 16)

/* Under this share of full alpha, a pixel keeps only as much of its colour as can be seen. */
#define FAINT 0.125

/* libvips would read only the small preview of these. */
#define RAW_ENDINGS "dng cr2 nef nrw arw pef srw"

#define PNG_HEADER 33 /* bytes of the signature and the first chunk */
#define PNG_CHUNK_FRAME 12 /* a chunk's length, type and checksum */

#define UNREADABLE "It is damaged, or of a kind that cannot be read"

void
still_clear (Still *self)
{
  g_clear_object (&self->image);
  g_clear_pointer (&self->profile, g_bytes_unref);
}

gboolean
still_check (gint status, const gchar *what, GError **error)
{
  g_autofree gchar *log = vips_error_buffer_copy ();

  return status == 0 || REFUSE (error, "%s: %.*s", what, (gint) strcspn (log, "\n"), log);
}

gint
still_replace (VipsImage **image, VipsImage **result, gint status)
{
  if (status == 0) {
    g_object_unref (*image);
    *image = *result;
  }
  return status;
}

static gdouble
full_scale (const VipsImage *image)
{
  return vips_image_get_format (image) == VIPS_FORMAT_UCHAR ? G_MAXUINT8 : G_MAXUINT16;
}

gint
still_flatten (VipsImage **image, gdouble level)
{
  VipsArrayDouble *background = vips_array_double_newv (1, level * full_scale (*image));
  const gint status = vips_image_hasalpha (*image)
      ? APPLY (
            vips_flatten, image, "background", background, "max_alpha", full_scale (*image), NULL)
      : 0;

  vips_area_unref (VIPS_AREA (background));
  return status;
}

static void
log_quietly (const gchar *domain, GLogLevelFlags level, const gchar *message, gpointer unused)
{
  GST_WARNING ("libvips: %s", message);
}

static gboolean
start (GError **error)
{
  static gboolean has_started;

  if (has_started)
    return TRUE;
  g_log_set_handler ("VIPS", G_LOG_LEVEL_WARNING, log_quietly, NULL);
  if (!still_check (VIPS_INIT (g_get_prgname ()), "libvips does not start", error))
    return FALSE;
  /* Those readers draw documents, or run other programs. */
  vips_block_untrusted_set (TRUE);
  vips_cache_set_max (0);
  return has_started = TRUE;
}

/* The place of a PNG's chunk of @type; 0 if it has none, or is no PNG. */
static gsize
find_chunk (const guint8 *data, gsize size, const gchar *type)
{
  if (size < PNG_HEADER || memcmp (data, "\x89PNG", 4) != 0)
    return 0;
  for (gsize at = PNG_HEADER, next; at + PNG_CHUNK_FRAME <= size; at = next) {
    next = at + PNG_CHUNK_FRAME + GST_READ_UINT32_BE (data + at);
    if (next <= size && memcmp (data + at + 4, type, 4) == 0)
      return at;
  }
  return 0;
}

/* ImageMagick writes a PNG's Exif after the pixels, where libvips does not look. Takes @file. */
static GBytes *
move_exif_forward (GBytes *file)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (file, &size);
  const gsize at = find_chunk (data, size, "eXIf");

  if (at <= find_chunk (data, size, "IDAT"))
    return file;

  const gsize length = PNG_CHUNK_FRAME + GST_READ_UINT32_BE (data + at);
  guint8 *moved = g_memdup2 (data, size);

  memcpy (moved + PNG_HEADER, data + at, length);
  memcpy (moved + PNG_HEADER + length, data + PNG_HEADER, at - PNG_HEADER);
  g_bytes_unref (file);
  return g_bytes_new_take (moved, size);
}

static gboolean
refuse_by_type (const guint8 *data, gsize size, GError **error)
{
  g_autoptr (GstCaps) caps =
      size > 0 ? gst_type_find_helper_for_data (NULL, data, MIN (size, TYPE_BYTES), NULL) : NULL;
  const gchar *type = caps ? gst_structure_get_name (gst_caps_get_structure (caps, 0)) : "";

  vips_error_clear ();
  if (g_str_equal (type, "image/tiff"))
    return REFUSE (error, UNREADABLE);
  if (g_str_has_prefix (type, "video/"))
    return REFUSE (error, "It is %s, which cannot become a photo", type);
  return REFUSE (error,
      "It is %s, and only photos in JPEG, PNG, WebP, TIFF, HEIC, AVIF and GIF are read",
      *type          ? type
          : size > 0 ? "of an unknown kind"
                     : "empty");
}

static gboolean
check_pages (VipsImage *image, const gchar *loader, const Job *job, GError **error)
{
  const gint pages = vips_image_get_n_pages (image);

  if (pages > 1 && strstr (loader, "Webp"))
    return REFUSE (error, "It is an animated WebP, which cannot be read");
  if (pages > 1 && strstr (loader, "gif"))
    return REFUSE (error, "It is an animated GIF. Let OUT end in .mp4");
  if (pages > 1)
    progress_warn ("%s: Only the main one of its %d pictures is read", job->input, pages);
  return (gint64) vips_image_get_width (image) * vips_image_get_height (image) <= MAX_PIXELS ||
      REFUSE (error, "It has more than %d million pixels", MAX_PIXELS / 1000000);
}

/* Rows are decoded as they are asked for, unless the picture must be rotated. Then it is decoded
 * first, into memory: by default a large one would lie uncovered in a temporary file. */
static VipsImage *
open_image (const guint8 *data, gsize size)
{
  VipsImage *image = vips_image_new_from_buffer (
      data, size, "", "access", VIPS_ACCESS_SEQUENTIAL, "fail_on", VIPS_FAIL_ON_ERROR, NULL);

  if (!image || vips_image_get_orientation (image) == 1)
    return image;
  g_object_unref (image);
  return vips_image_new_from_buffer (
      data, size, "", "memory", TRUE, "fail_on", VIPS_FAIL_ON_ERROR, NULL);
}

/* @file must outlive the result. */
static VipsImage *
load (GBytes *file, const Job *job, GError **error)
{
  g_autoptr (OwnedImage) image = NULL;
  gsize size;
  const guint8 *data = g_bytes_get_data (file, &size);
  const gchar *loader = size > 0 ? vips_foreign_find_load_buffer (data, size) : NULL;
  const GType type = loader ? g_type_from_name (loader) : 0;

  if (inputs_has_ending (job->input, RAW_ENDINGS))
    (void) REFUSE (error, "It is a camera's raw file. Develop it first");
  else if (find_chunk (data, size, "acTL"))
    (void) REFUSE (error, "It is an animated PNG. Let OUT end in .mp4");
  else if (!type ||
      (VIPS_OPERATION_CLASS (g_type_class_peek (type))->flags & VIPS_OPERATION_UNTRUSTED))
    refuse_by_type (data, size, error);
  else
    image = open_image (data, size);
  return !*error && still_check (!image, UNREADABLE, error) &&
          check_pages (image, loader, job, error)
      ? g_steal_pointer (&image)
      : NULL;
}

/* To gray or RGB of 8 or 16 bits. Values under a plain profile stay as they are. */
static gint
convert_colors (VipsImage **image, GBytes **profile)
{
  const gboolean is_cmyk = vips_image_guess_interpretation (*image) == VIPS_INTERPRETATION_CMYK;
  const gboolean is_deep = vips_image_get_format (*image) != VIPS_FORMAT_UCHAR;
  gint channels = is_cmyk ? 4 : vips_image_get_bands (*image) < 3 ? 1 : 3;
  ProfileKind kind = PROFILE_INVALID;
  gconstpointer data;
  gsize size;

  if (vips_image_get_typeof (*image, VIPS_META_ICC_NAME) &&
      vips_image_get_blob (*image, VIPS_META_ICC_NAME, &data, &size) == 0)
    kind = profile_read (data, size, channels, profile);
  if (kind == PROFILE_OTHER || is_cmyk) {
    channels = 3;
    if (APPLY (vips_icc_transform, image, "srgb", "embedded", kind == PROFILE_OTHER,
            "input_profile", "cmyk", "depth", is_deep ? 16 : 8, NULL))
      return -1;
  }

  const VipsInterpretation gray = is_deep ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W;
  const VipsInterpretation rgb = is_deep ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_sRGB;

  /* A TIFF may have further channels after its alpha. */
  return APPLY (vips_colourspace, image, channels == 1 ? gray : rgb, NULL) ||
      APPLY (vips_extract_band, image, 0, "n", MIN (vips_image_get_bands (*image), channels + 1),
          NULL) ||
      APPLY (vips_cast, image, is_deep ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR, NULL);
}

/* What a transparent pixel hides cannot be searched, so it must go. */
static void
clear_hidden (gpointer samples, gsize count, gint bands, gboolean is_deep)
{
  const guint full = is_deep ? G_MAXUINT16 : G_MAXUINT8;
  guint16 *deep = samples;
  guint8 *shallow = samples;

  for (gsize end = bands - 1; end < count; end += bands) {
    const guint alpha = is_deep ? deep[end] : shallow[end];
    /* Steps of 8 bits, since that is what a search sees. */
    const guint steps = alpha * G_MAXUINT8 / full;

    for (gsize i = end + 1 - bands; alpha < FAINT * full && i < end; i++) {
      const guint value = is_deep ? deep[i] : shallow[i];
      const guint seen = steps ? (value * steps + full / 2) / full * full / steps : 0;

      if (is_deep)
        deep[i] = seen;
      else
        shallow[i] = seen;
    }
  }
}

/* An image of only the pixels of @image. */
static VipsImage *
take_pixels (VipsImage *image)
{
  const gint bands = vips_image_get_bands (image);
  gsize size;
  gpointer samples = vips_image_write_to_memory (image, &size);

  if (!samples)
    return NULL;
  if (vips_image_hasalpha (image))
    clear_hidden (
        samples, size / VIPS_IMAGE_SIZEOF_ELEMENT (image), bands, full_scale (image) > G_MAXUINT8);

  VipsImage *pixels = vips_image_new_from_memory (samples, size, vips_image_get_width (image),
      vips_image_get_height (image), bands, vips_image_get_format (image));

  g_object_set_data_full (G_OBJECT (pixels), "samples", samples, g_free);
  g_object_set (pixels, "interpretation", vips_image_get_interpretation (image), NULL);
  return pixels;
}

gboolean
still_read (Still *self, const Job *job, GError **error)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new (job->input, FALSE, error);
  g_autoptr (GBytes) contents = file ? move_exif_forward (g_mapped_file_get_bytes (file)) : NULL;
  g_autoptr (OwnedImage) image = contents && start (error) ? load (contents, job, error) : NULL;
  const gchar *chroma = "";

  if (!image)
    return FALSE;
  if (vips_image_get_typeof (image, CHROMA_FIELD))
    vips_image_get_string (image, CHROMA_FIELD, &chroma);
  self->has_halved_chroma = g_str_equal (chroma, "4:2:0");
  return still_check (APPLY (vips_autorot, &image, NULL) ||
          convert_colors (&image, &self->profile) ||
          (!job->format->has_alpha && still_flatten (&image, 1)) ||
          !(self->image = take_pixels (image)),
      UNREADABLE, error);
}

/* libvips writes a profile into a JPEG only together with Exif, so that is done here. */
static gint
write_jpeg (const Still *self, VipsTarget *target)
{
  static const gchar name[] = "ICC_PROFILE\0\1\1"; /* the first segment of one */
  g_autofree guint8 *jpeg = NULL;
  gsize size, profile_size = 0;
  gconstpointer profile = self->profile ? g_bytes_get_data (self->profile, &profile_size) : NULL;
  guint8 start[] = { 0xff, 0xd8, 0xff, 0xe2, 0, 0 }; /* of the image, and of an APP2 segment */

  GST_WRITE_UINT16_BE (start + 4, 2 + sizeof name - 1 + profile_size);
  return vips_jpegsave_buffer (self->image, (gpointer *) &jpeg, &size, "Q", JPEG_QUALITY,
             "subsample_mode",
             self->has_halved_chroma ? VIPS_FOREIGN_SUBSAMPLE_ON : VIPS_FOREIGN_SUBSAMPLE_OFF,
             "strip", TRUE, NULL) ||
      vips_target_write (target, start, profile ? sizeof start : 2) ||
      (profile &&
          (vips_target_write (target, name, sizeof name - 1) ||
              vips_target_write (target, profile, profile_size))) ||
      vips_target_write (target, jpeg + 2, size - 2) || vips_target_end (target);
}

static gint
write_png (const Still *self, VipsTarget *target)
{
  g_autoptr (OwnedImage) image = NULL;

  if (vips_copy (self->image, &image, NULL))
    return -1;
  if (self->profile)
    vips_image_set_blob_copy (image, VIPS_META_ICC_NAME, g_bytes_get_data (self->profile, NULL),
        g_bytes_get_size (self->profile));
#if VIPS_MAJOR_VERSION > 8 || VIPS_MINOR_VERSION >= 15
  /* These versions would make up Exif. */
  return vips_pngsave_target (image, target, "keep", VIPS_FOREIGN_KEEP_ICC, NULL);
#else
  return vips_pngsave_target (image, target, NULL);
#endif
}

gboolean
still_write (const Still *self, const Job *job, const gchar *path, GError **error)
{
  g_autoptr (OwnedTarget) target = vips_target_new_to_file (path);
  g_autofree gchar *failure = g_strdup_printf ("Cannot write %s", job->output);

  return still_check (
      !target || (job->format->has_alpha ? write_png : write_jpeg) (self, target), failure, error);
}
