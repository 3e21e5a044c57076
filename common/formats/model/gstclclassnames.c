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

/* A number or a quoted text, and the colon that makes it a key. */
#define TOKEN "(?s)(?:([-0-9]+)|(['\"])((?:\\\\.|(?!\\2).)*+)\\2?)\\s*(:?)"

/* JSON writes a character beyond 16 bits as two escapes in a row. */
#define ESCAPE "(?s)(?:\\\\u[[:xdigit:]]{4})+|\\\\x[[:xdigit:]]{2}|\\\\."

/* Puts each of @names at its index in @numbers. NULL unless those count from 0. */
static GStrv
put_in_order (const GPtrArray *names, const GArray *numbers, GError **error)
{
  g_autofree gchar **ordered = g_new0 (gchar *, names->len + 1);

  for (guint i = 0; i < names->len; i++) {
    const gint64 index = g_array_index (numbers, gint64, i);

    if (index >= names->len || ordered[index]) {
      (void) GST_CL_BAD_FILE (error,
          "the numbers of its %u class names must be those from 0 to %u, each once, but \"%.100s\" "
          "has the number %" G_GINT64_FORMAT,
          names->len, names->len - 1, (gchar *) names->pdata[i], index);
      return NULL;
    }
    ordered[index] = names->pdata[i];
  }
  return g_strdupv (ordered);
}

static gboolean
append_escaped (const GMatchInfo *escape, GString *name, gpointer unused)
{
  g_autofree gchar *text = g_match_info_fetch (escape, 0);
  g_autofree gunichar2 *units = g_new0 (gunichar2, strlen (text));
  const gboolean is_code = g_ascii_isxdigit (text[2]);
  gchar *at = text;

  for (guint i = 0; is_code && *at; i++)
    units[i] = g_ascii_strtoull (at + strlen ("\\u"), &at, 16);

  g_autofree gchar *plain =
      is_code ? g_utf16_to_utf8 (units, -1, NULL, NULL, NULL) : g_strcompress (text);

  g_string_append (name, plain ? plain : "\ufffd");
  return FALSE;
}

gboolean
gst_cl_class_names_parse (const gchar *text, GStrv *names, GError **error)
{
  g_autoptr (GRegex) token = g_regex_new (TOKEN, G_REGEX_RAW, 0, NULL);
  g_autoptr (GRegex) escape = g_regex_new (ESCAPE, 0, 0, NULL);
  g_autoptr (GPtrArray) found = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GArray) numbers = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (GMatchInfo) match = NULL;
  gint64 number = 0;

  for (g_regex_match (token, text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL)) {
    g_auto (GStrv) parts = g_match_info_fetch_all (match);
    const gchar *word = *parts[1] ? parts[1] : parts[3];

    if (!*parts[4]) {
      g_ptr_array_add (
          found, g_regex_replace_eval (escape, word, -1, 0, 0, append_escaped, NULL, NULL));
      g_array_append_val (numbers, number);
      number = found->len;
    } else if (!g_ascii_string_to_signed (word, 10, 0, G_MAXINT, &number, NULL)) {
      return GST_CL_BAD_FILE (
          error, "its class names have the key \"%.100s\", which is not a class's number", word);
    }
  }
  *names = found->len ? put_in_order (found, numbers, error) : NULL;
  return *names || found->len == 0;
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
read_numbered (const GPtrArray *lines, GPtrArray *names, GArray *numbers)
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
    g_ptr_array_add (names, copy_name (name));
    g_array_append_val (numbers, number);
  }
  return 2 * g_hash_table_size (seen) > lines->len;
}

static GStrv
parse_file (const gchar *text, GError **error)
{
  g_auto (GStrv) all = g_strsplit_set (text, "\r\n", -1);
  g_autoptr (GPtrArray) lines = g_ptr_array_new ();
  g_autoptr (GPtrArray) found = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GArray) numbers = g_array_new (FALSE, FALSE, sizeof (gint64));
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
  if (read_numbered (lines, found, numbers))
    return put_in_order (found, numbers, error);
  names = g_new0 (gchar *, lines->len + 1);
  for (guint i = 0; i < lines->len; i++)
    names[i] = copy_name (lines->pdata[i]);
  return names;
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
