/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cells of a row of CSV, as clreport or a spreadsheet wrote it. */
#include "gstclcsvrow.h"

#include "gstclnumbers.h"

#include <string.h>

/* Commas come late, since beside the others they are decimal. */
#define SEPARATORS ";\t, "
#define MAX_NUMBER_LENGTH 63
#define MARKS ".,"
#define DIGITS "0123456789"

void
gst_cl_csv_row_init (GstClCsvRow *row)
{
  *row = (GstClCsvRow){ ',', .cells = g_ptr_array_new (), .storage = g_string_new (NULL) };
}

void
gst_cl_csv_row_clear (GstClCsvRow *row)
{
  g_ptr_array_unref (row->cells);
  g_string_free (row->storage, TRUE);
}

/* Rewrites the cell at @at in place. Returns the next, or NULL. */
static gchar *
take_cell (GstClCsvRow *row, gchar *at)
{
  at += strspn (at, row->separator == '\t' ? " " : " \t");

  gchar *const cell = at;
  gchar *end = cell;

  if (*at == '"') {
    for (at++; *at && (*at != '"' || *++at == '"'); at++)
      *end++ = *at;
  }

  const gchar *const end_of_quote = end;

  while (*at && *at != row->separator)
    *end++ = *at++;
  while (end > end_of_quote && g_ascii_isspace (end[-1]))
    end--;

  gchar *const next = *at ? at + 1 : NULL;

  *end = 0;
  g_ptr_array_add (
      row->cells, cell + (cell[0] == '\'' && cell[1] && strchr (GST_CL_FORMULA_STARTS, cell[1])));
  return next;
}

void
gst_cl_csv_row_split (GstClCsvRow *row, const gchar *line)
{
  g_ptr_array_set_size (row->cells, 0);
  for (gchar *at = g_string_assign (row->storage, line)->str; at;)
    at = take_cell (row, at);

  guint count = row->written = row->cells->len;

  while (count > 0 && !*gst_cl_csv_row_get (row, count - 1))
    count--;
  g_ptr_array_set_size (row->cells, (gint) count);
}

gboolean
gst_cl_csv_row_find_separator (GstClCsvRow *row, const gchar *line, guint count)
{
  for (const gchar *separator = SEPARATORS; *separator; separator++) {
    row->separator = *separator;
    gst_cl_csv_row_split (row, line);
    if (row->cells->len >= count)
      return TRUE;
  }
  return FALSE;
}

/* How many times @cell's first mark is followed by a group of three digits, if it can part
 * thousands at all. Sets @rest to what comes after the groups. */
static guint
count_thousands (const gchar *cell, const gchar **rest)
{
  const gchar *digits = cell + (*cell == '-' || *cell == '+');
  const gsize leading = strspn (digits, DIGITS);
  const gchar mark = digits[leading];
  guint count = 0;

  *rest = digits + leading;
  if (leading < 1 || leading > 3 || *digits == '0' || (mark != '.' && mark != ','))
    return 0;
  for (; **rest == mark && strspn (*rest + 1, DIGITS) == 3; *rest += strlen (",000"))
    count++;
  return **rest == 0 || (**rest != mark && strchr (MARKS, **rest)) ? count : 0;
}

/* Programs that part cells with commas or spaces write decimal points. Spreadsheets use the other
 * separators in every country. */
static gchar
get_decimal_mark (const GstClCsvRow *row, gchar mark)
{
  const gboolean is_usual = mark == '.' && (row->separator == ',' || row->separator == ' ');

  return row->decimal_mark ? row->decimal_mark : is_usual ? '.' : 0;
}

GstClCellKind
gst_cl_csv_row_read_number (const GstClCsvRow *row, const gchar *cell, gdouble *number)
{
  const gchar *rest;
  const guint groups = count_thousands (cell, &rest);
  gchar thousands_mark = groups > 0 ? *strpbrk (cell, MARKS) : 0;
  gchar digits[MAX_NUMBER_LENGTH], *end = digits;

  if (groups == 1 && !*rest) {
    const gchar decimal_mark = get_decimal_mark (row, thousands_mark);

    if (!decimal_mark)
      return GST_CL_CELL_AMBIGUOUS;
    thousands_mark = decimal_mark == thousands_mark ? 0 : thousands_mark;
  }
  for (; *cell && end < digits + sizeof digits; cell++) {
    if (*cell != thousands_mark || cell >= rest)
      *end++ = *cell == ',' ? '.' : *cell;
  }
  return !*cell && gst_cl_number_scan (digits, end, number) == end ? GST_CL_CELL_NUMBER
                                                                   : GST_CL_CELL_TEXT;
}

void
gst_cl_csv_row_learn_decimal_mark (GstClCsvRow *row, const gchar *cell)
{
  const gchar *mark = strpbrk (cell, MARKS), *rest;
  gdouble number;

  if (!mark || gst_cl_csv_row_read_number (row, cell, &number) == GST_CL_CELL_TEXT)
    return;

  const guint groups = count_thousands (cell, &rest);

  if (groups == 0 || (groups == 1 && !*rest && mark - cell - (*cell == '-') == 3))
    row->decimal_mark = *mark;
  else if (*rest)
    row->decimal_mark = *rest;
}
