/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers as FileStorage, Python and people write them, in text and in base64. */
#pragma once

#include <glib.h>

/* Lists of numbers are GArrays of gdouble. */
static inline GArray *
gst_cl_numbers_new (void)
{
  return g_array_new (FALSE, FALSE, sizeof (gdouble));
}

/* Whether lists of @count numbers in all can be allocated. GArray aborts where they cannot. */
gboolean gst_cl_numbers_have_room (gsize count);

static inline const gdouble *
gst_cl_numbers_get (const GArray *numbers)
{
  return (const gdouble *) (gconstpointer) numbers->data;
}

static inline gboolean
gst_cl_number_is_whole (gdouble value, gdouble min, gdouble max)
{
  return value >= min && value <= max && value == (gdouble) (gint64) value;
}

/* Whether it stays finite as a gfloat. */
static inline gboolean
gst_cl_number_is_finite (gdouble value)
{
  return value >= -G_MAXFLOAT && value <= G_MAXFLOAT;
}

/* Returns the end of the decimal number, NaN or infinity at @text, or NULL if there is none. */
const gchar *gst_cl_number_scan (const gchar *text, const gchar *end, gdouble *value);

/* Appends the numbers at @text that white space or @separators part. Returns @end, or the first
 * word that is no number. One of @terminators may touch the last number. */
const gchar *gst_cl_numbers_scan (GArray *numbers, const gchar *text, const gchar *end,
    const gchar *separators, const gchar *terminators);

/* The size of an element of FileStorage's @type, one of "ucwsifd", or of 'l' for int64; else 0. */
gsize gst_cl_element_get_size (gchar type);
gdouble gst_cl_element_read (const guint8 *data, gchar type, gboolean big_endian);

/* Decodes a list that FileStorage wrote in base64. NULL if @text is something else. */
GArray *gst_cl_numbers_decode (const gchar *text);
