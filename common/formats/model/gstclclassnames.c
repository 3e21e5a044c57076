/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a neural detector's classes are called. */
#include "gstclclassnames.h"

#include "gstclinput.h"

#define DIGITS "0123456789"

static const gchar *const coco[] = { "person", "bicycle", "car", "motorcycle", "airplane", "bus",
  "train", "truck", "boat", "traffic light", "fire hydrant", "stop sign", "parking meter", "bench",
  "bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe", "backpack",
  "umbrella", "handbag", "tie", "suitcase", "frisbee", "skis", "snowboard", "sports ball", "kite",
  "baseball bat", "baseball glove", "skateboard", "surfboard", "tennis racket", "bottle",
  "wine glass", "cup", "fork", "knife", "spoon", "bowl", "banana", "apple", "sandwich", "orange",
  "broccoli", "carrot", "hot dog", "pizza", "donut", "cake", "chair", "couch", "potted plant",
  "bed", "dining table", "toilet", "tv", "laptop", "mouse", "remote", "keyboard", "cell phone",
  "microwave", "oven", "toaster", "sink", "refrigerator", "book", "clock", "vase", "scissors",
  "teddy bear", "hair drier", "toothbrush", NULL };

/* A name, and the number that stood before it. */
typedef struct {
  gchar *name;
  gint64 number; /* negative if it had none */
} Entry;

static void
entry_clear (gpointer entry)
{
  g_free (((Entry *) entry)->name);
}

static GArray *
entries_new (void)
{
  GArray *entries = g_array_new (FALSE, FALSE, sizeof (Entry));

  g_array_set_clear_func (entries, entry_clear);
  return entries;
}

/* The names in the order of their numbers, if they have any. NULL unless those count from 0. */
static GStrv
put_in_order (const GArray *entries, GError **error)
{
  g_autofree gchar **names = g_new0 (gchar *, entries->len + 1);

  for (guint i = 0; i < entries->len; i++) {
    const Entry *entry = &g_array_index (entries, Entry, i);
    const gint64 index = entry->number < 0 ? i : entry->number;

    if (index >= entries->len || names[index]) {
      (void) GST_CL_BAD_FILE (error,
          "the numbers of its %u class names must be those from 0 to %u, each once, but \"%.100s\" "
          "has the number %" G_GINT64_FORMAT,
          entries->len, entries->len - 1, entry->name, index);
      return NULL;
    }
    names[index] = entry->name;
  }
  return g_strdupv (names);
}

/* The character of @count hexadecimal digits at @text, or 0. */
static gunichar
read_digits (const gchar *text, gsize count)
{
  g_autofree gchar *digits = g_strndup (text, count);
  guint64 code = 0;

  return strlen (digits) == count &&
          g_ascii_string_to_unsigned (digits, 16, 0, G_MAXUINT16, &code, NULL)
      ? (gunichar) code
      : 0;
}

/* @text is after a backslash. Returns the last character of the escape. */
static const gchar *
read_escape (const gchar *text, GString *name)
{
  const gsize count = *text == 'u' ? 4 : *text == 'x' ? 2 : 0;
  const gunichar code = count ? read_digits (text + 1, count) : 0;

  if (!code) {
    g_string_append_c (name, *text);
    return text;
  }
  g_string_append_unichar (name, g_unichar_validate (code) ? code : 0xfffd);
  return text + count;
}

/* @text is at the opening quote, and ends up after the closing one. */
static gchar *
read_quoted (const gchar **text)
{
  const gchar quote = **text, *at = *text + 1;
  GString *name = g_string_new (NULL);

  for (; *at && *at != quote; at++) {
    if (at[0] == '\\' && at[1])
      at = read_escape (at + 1, name);
    else
      g_string_append_c (name, *at);
  }
  *text = at + (*at != '\0');
  return g_string_free (name, FALSE);
}

gboolean
gst_cl_class_names_parse (const gchar *text, GStrv *names, GError **error)
{
  g_autoptr (GArray) entries = entries_new ();
  gint64 number = -1;

  while ((text = strpbrk (text, "'\"-" DIGITS))) {
    const gsize digits = strspn (text, "-" DIGITS);
    g_autofree gchar *word = digits ? g_strndup (text, digits) : read_quoted (&text);

    text += digits;
    text += strspn (text, " \t\r\n");
    if (*text == ':' && !g_ascii_string_to_signed (word, 10, 0, G_MAXINT, &number, NULL))
      return GST_CL_BAD_FILE (
          error, "its class names have the key \"%.100s\", which is not a class's number", word);
    if (*text != ':') {
      g_array_append_vals (entries, &(Entry){ g_steal_pointer (&word), number }, 1);
      number = -1;
    }
  }
  *names = entries->len ? put_in_order (entries, error) : NULL;
  return *names || entries->len == 0;
}

/* A name may be quoted, as in YAML or CSV. */
static gchar *
copy_name (const gchar *text)
{
  const gsize length = strlen (text);

  return length > 2 && strchr ("'\"", *text) && text[length - 1] == *text
      ? g_strndup (text + 1, length - 2)
      : g_strdup (text);
}

/* Whether the lines are numbered, as "0 person" and "0: person" are. Names such as "20 km/h" also
 * start with numbers, but those lie far apart or repeat. */
static gboolean
read_numbered (const GPtrArray *lines, GArray *entries)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < lines->len; i++) {
    const gchar *line = lines->pdata[i], *gap = line + strspn (line, DIGITS);
    const gchar *name = gap + strspn (gap, " \t:,;=.");
    const gint64 number = g_ascii_strtoll (line, NULL, 10);

    if (gap == line || name == gap || !*name || (*gap == '.' && g_ascii_isdigit (gap[1])) ||
        number > 2 * (gint64) lines->len)
      return FALSE;
    g_hash_table_add (seen, GINT_TO_POINTER (number));
    g_array_append_vals (entries, &(Entry){ copy_name (name), number }, 1);
  }
  return 2 * g_hash_table_size (seen) > lines->len;
}

static GStrv
parse_file (const gchar *text, GError **error)
{
  g_auto (GStrv) all = g_strsplit_set (text, "\r\n", -1);
  g_autoptr (GPtrArray) lines = g_ptr_array_new ();
  g_autoptr (GArray) entries = entries_new ();
  g_autoptr (GString) joined = g_string_new (NULL);
  GStrv names = NULL;

  for (gchar **line = all; *line; line++) {
    if (*g_strstrip (*line) && **line != '#' && !g_str_has_prefix (*line, "```")) {
      g_ptr_array_add (lines, *line);
      g_string_append (joined, *line);
    }
  }
  if (g_regex_match_simple ("^\\s*(\\[\\s*['\"]|\\{\\s*['\"0-9])", joined->str, 0, 0) &&
      (!gst_cl_class_names_parse (joined->str, &names, error) || names))
    return names;
  if (!read_numbered (lines, entries)) {
    g_array_set_size (entries, 0);
    for (guint i = 0; i < lines->len; i++)
      g_array_append_vals (entries, &(Entry){ copy_name (lines->pdata[i]), -1 }, 1);
  }
  return put_in_order (entries, error);
}

GStrv
gst_cl_class_names_load (const gchar *path, GError **error)
{
  g_autofree gchar *text = gst_cl_input_read_lines (path, error);
  GStrv names = text ? parse_file (text, error) : NULL;

  if (text && !names)
    gst_cl_input_blame (path, error);
  return names;
}

GStrv
gst_cl_class_names_new_default (gint count, const gchar *subject)
{
  if (count == G_N_ELEMENTS (coco) - 1)
    return g_strdupv ((GStrv) coco);

  GStrv names = g_new0 (gchar *, count + 1);

  for (gint i = 0; i < count; i++)
    names[i] = subject ? g_strdup (subject) : g_strdup_printf ("%d", i);
  return names;
}
