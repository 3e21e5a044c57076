/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads numbers without regard to the locale, quickly enough for maps of millions of them. */
#include "gstclnumbers.h"

#include "gstclinput.h"

#include <math.h>

#define MAX_NUMBER_LENGTH 400
#define MAX_EXACT_DIGITS 15
#define BASE64_HEADER_SIZE 24

gboolean
gst_cl_numbers_have_room (gsize count)
{
  /* An array grows by doubling. */
  g_autofree gpointer trial = g_try_malloc_n (count + 1, 2 * sizeof (gdouble));

  return trial != NULL;
}

static const gchar *
scan_special (const gchar *text, const gchar *end, gdouble *value)
{
  if (text < end && *text == '.')
    text++;
  if (gst_cl_text_starts_with (text, end, "nan")) {
    *value = NAN;
    return text + strlen ("nan");
  }
  *value = INFINITY;
  if (gst_cl_text_starts_with (text, end, "infinity"))
    return text + strlen ("infinity");
  return gst_cl_text_starts_with (text, end, "inf") ? text + strlen ("inf") : NULL;
}

/* Appends digits to @value, which wraps if there are many. */
static inline const gchar *
scan_digits (const gchar *text, const gchar *end, guint64 *value)
{
  for (; text < end && *text >= '0' && *text <= '9'; text++)
    *value = *value * 10 + (*text - '0');
  return text;
}

static const gchar *
scan_unsigned (const gchar *text, const gchar *end, gdouble *value)
{
  static const gdouble powers[] = { 1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22 };
  guint64 mantissa = 0;
  const gchar *next = scan_digits (text, end, &mantissa);
  gssize n_digits = next - text, exponent = 0;

  if (next < end && *next == '.') {
    const gchar *fraction = next + 1;

    next = scan_digits (fraction, end, &mantissa);
    exponent = fraction - next;
    n_digits -= exponent;
  }
  if (n_digits == 0)
    return scan_special (text, end, value);

  gboolean exact = n_digits <= MAX_EXACT_DIGITS;
  if (end - next >= 2 && (*next == 'e' || *next == 'E')) {
    const gchar *digits = next + 1 + (next[1] == '-' || next[1] == '+');
    guint64 power = 0;
    const gchar *after = scan_digits (digits, end, &power);

    if (after - digits > 3)
      exact = FALSE;
    else
      exponent += next[1] == '-' ? -(gssize) power : (gssize) power;
    if (after > digits)
      next = after;
  }

  /* Both operands are exact doubles, so one operation rounds as strtod() does, at a fraction of its
   * cost. */
  if (exact && ABS (exponent) < (gssize) G_N_ELEMENTS (powers)) {
    *value = exponent < 0 ? (gdouble) mantissa / powers[-exponent]
                          : (gdouble) mantissa * powers[exponent];
    return next;
  }

  gchar word[MAX_NUMBER_LENGTH + 1];
  if (next - text > MAX_NUMBER_LENGTH)
    return NULL;
  memcpy (word, text, next - text);
  word[next - text] = '\0';
  *value = g_ascii_strtod (word, NULL);
  return next;
}

const gchar *
gst_cl_number_scan (const gchar *text, const gchar *end, gdouble *value)
{
  if (text == end)
    return NULL;

  const gchar *next = scan_unsigned (text + (*text == '-' || *text == '+'), end, value);
  if (next && *text == '-')
    *value = -*value;
  return next;
}

static inline gboolean
is_one_of (gchar c, const gchar *set)
{
  while (*set && *set != c)
    set++;
  return *set != '\0';
}

const gchar *
gst_cl_numbers_scan (GArray *numbers, const gchar *text, const gchar *end, const gchar *separators,
    const gchar *terminators)
{
  gdouble batch[256];
  guint count = 0;

  for (;;) {
    while (text < end && (g_ascii_isspace (*text) || is_one_of (*text, separators)))
      text++;

    const gchar *next = gst_cl_number_scan (text, end, &batch[count]);
    if (!next ||
        (next < end && !g_ascii_isspace (*next) && !is_one_of (*next, separators) &&
            !is_one_of (*next, terminators)))
      break;
    text = next;
    if (++count == G_N_ELEMENTS (batch)) {
      g_array_append_vals (numbers, batch, count);
      count = 0;
    }
  }
  g_array_append_vals (numbers, batch, count);
  return text;
}

gsize
gst_cl_element_get_size (gchar type)
{
  static const guint8 sizes[G_MAXUINT8 + 1] = {
    ['u'] = 1, ['c'] = 1, ['w'] = 2, ['s'] = 2, ['i'] = 4, ['f'] = 4, ['l'] = 8, ['d'] = 8
  };

  return sizes[(guchar) type];
}

/* By bytes, since elements lie at any address and GST_READ_UINT32_LE() and its kin load them whole.
 */
static inline guint64
read_bits (const guint8 *data, guint size, gboolean big_endian)
{
  guint64 bits = 0;

  for (guint i = 0; i < size; i++)
    bits |= (guint64) data[i] << 8 * (big_endian ? size - 1 - i : i);
  return bits;
}

gdouble
gst_cl_element_read (const guint8 *data, gchar type, gboolean big_endian)
{
  union {
    guint32 bits32;
    guint64 bits64;
    gfloat as_float;
    gdouble as_double;
  } element;

  switch (type) {
    case 'u':
      return *data;
    case 'c':
      return (gint8) *data;
    case 'w':
      return read_bits (data, 2, big_endian);
    case 's':
      return (gint16) read_bits (data, 2, big_endian);
    case 'i':
      return (gint32) read_bits (data, 4, big_endian);
    case 'l':
      return (gint64) read_bits (data, 8, big_endian);
    case 'f':
      element.bits32 = read_bits (data, 4, big_endian);
      return element.as_float;
    default:
      element.bits64 = read_bits (data, 8, big_endian);
      return element.as_double;
  }
}

/* The data starts with its type, such as "2f", padded with spaces. */
GArray *
gst_cl_numbers_decode (const gchar *text)
{
  gsize size;
  g_autofree guint8 *data = g_base64_decode (text, &size);

  if (size < BASE64_HEADER_SIZE)
    return NULL;

  guint at = 0;
  while (at < 3 && g_ascii_isdigit (data[at]))
    at++;

  gchar type = data[at];
  gsize step = gst_cl_element_get_size (type);
  if (step == 0 || data[at + 1] != ' ' || !gst_cl_numbers_have_room (size / step))
    return NULL;

  GArray *numbers = g_array_set_size (gst_cl_numbers_new (), (size - BASE64_HEADER_SIZE) / step);
  for (guint i = 0; i < numbers->len; i++)
    g_array_index (numbers, gdouble, i) =
        gst_cl_element_read (data + BASE64_HEADER_SIZE + i * step, type, FALSE);
  return numbers;
}
