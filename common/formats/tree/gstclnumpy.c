/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NumPy's files. libzip unpacks the archives; nothing in them is ever unpickled. */
#include "gstclnumpy.h"

#include <zip.h>

#define MAX_HEADER 4096
#define MAX_ARRAYS 100000
#define MAX_TEXT 256

G_DEFINE_AUTOPTR_CLEANUP_FUNC (zip_t, zip_discard)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (zip_file_t, zip_fclose)

/* The start of @key's value in the header's Python dictionary; "" if it has none. */
static const gchar *
find_value (const gchar *dictionary, const gchar *key)
{
  const gchar *at = strstr (dictionary, key);

  return at ? at + strlen (key) + strspn (at + strlen (key), "'\": ") : "";
}

static void
read_dictionary (GstClNpyHeader *header, const gchar *dictionary)
{
  static const gchar *const types[][2] = { { "f4", "f" }, { "f8", "d" }, { "i1", "c" },
    { "u1", "u" }, { "b1", "u" }, { "i2", "s" }, { "u2", "w" }, { "i4", "i" }, { "i8", "l" } };
  const gchar *type = find_value (dictionary, "descr"), *shape = find_value (dictionary, "shape");
  g_autoptr (GArray) sizes = gst_cl_numbers_new ();

  memcpy (header->description, type, MIN (strcspn (type, "'\""), sizeof header->description - 1));
  for (guint i = 0; i < G_N_ELEMENTS (types); i++) {
    if (g_str_equal (header->description + 1, types[i][0]))
      header->type = *types[i][1];
  }
  header->big_endian = *type == '>';
  header->by_columns = g_str_has_prefix (find_value (dictionary, "fortran_order"), "True");

  /* Python 2 wrote "480L". */
  gboolean closed = *gst_cl_numbers_scan (sizes, shape, shape + strlen (shape), "(,L", ")") == ')';
  header->rank = closed ? sizes->len : G_MAXUINT;
  for (guint i = 0; i < GST_CL_NPY_MAX_RANK; i++)
    header->shape[i] = i < sizes->len ? gst_cl_numbers_get (sizes)[i] : 1;
}

gboolean
gst_cl_npy_read_header (
    const GstClNode *node, GstClNpyHeader *header, const gchar *text, const gchar *end)
{
  if (end - text < 12)
    return gst_cl_node_fail (node, GST_CL_TRUNCATED);

  gboolean version_1 = text[6] == 1;
  const gchar *start = text + (version_1 ? 10 : 12);
  gssize length = gst_cl_element_read ((const guint8 *) text + 8, version_1 ? 'w' : 'i', FALSE);
  if (length < 0 || length > end - start)
    return gst_cl_node_fail (node, GST_CL_TRUNCATED);

  g_autofree gchar *dictionary = g_strndup (start, MIN (length, MAX_HEADER));
  *header = (GstClNpyHeader){ .data = start + length };
  read_dictionary (header, dictionary);
  return TRUE;
}

/* Only ASCII has a meaning here, and in UTF-32 its other bytes are zero. */
static gchar *
read_text (const gchar *data, const gchar *end)
{
  GString *text = g_string_new (NULL);

  for (; data < end && text->len < MAX_TEXT; data++) {
    if (*data)
      g_string_append_c (text, *data);
  }
  return g_string_free (text, FALSE);
}

/* Where the element that is number @index by rows lies in the data. */
static gsize
locate (const GstClNpyHeader *header, gsize index)
{
  gsize by_columns = 0;

  if (!header->by_columns)
    return index;
  for (guint axis = header->rank; axis-- > 0; index /= (gsize) header->shape[axis])
    by_columns = by_columns * (gsize) header->shape[axis] + index % (gsize) header->shape[axis];
  return by_columns;
}

static gboolean
add_numbers (GstClNode *node, const GstClNpyHeader *header, const gchar *end, gsize *room)
{
  const gsize step = gst_cl_element_get_size (header->type), count = (end - header->data) / step;
  gdouble promised = 1;

  for (guint i = 0; i < header->rank; i++)
    promised *= gst_cl_number_is_whole (header->shape[i], 0, G_MAXINT) ? header->shape[i] : -0.5;
  if (promised != (gdouble) count)
    return gst_cl_node_fail (node, "its data do not fit its shape; save the file again");
  if (count > *room / sizeof (gdouble))
    return gst_cl_node_fail (node, "takes the archive past its limit on numbers");
  if (!gst_cl_numbers_have_room (count))
    return gst_cl_node_fail (node, GST_CL_NO_ROOM);
  *room -= count * sizeof (gdouble);

  GArray *numbers = g_array_set_size (gst_cl_numbers_new (), count);
  for (gsize i = 0; i < count; i++)
    g_array_index (numbers, gdouble, i) =
        gst_cl_element_read ((const guint8 *) header->data + locate (header, i) * step,
            header->type, header->big_endian);
  if (header->rank < 2 || header->rank > 3) {
    node->numbers = numbers;
    return TRUE;
  }
  gst_cl_node_add_numbers (node, "sizes", header->shape, 3);
  gst_cl_node_add (node, "dt", 0)->text = g_strndup (&header->type, 1);
  gst_cl_node_add (node, "data", 0)->numbers = numbers;
  return TRUE;
}

/* An array that cannot be read becomes the name of its type, and so fails only if it is needed. */
static gboolean
add_array (GstClNode *root, zip_t *archive, const zip_stat_t *entry, gsize *room)
{
  g_autofree gchar *key = g_strndup (entry->name, strlen (entry->name) - strlen (".npy"));
  GstClNode *node = gst_cl_node_add (root, key, 0);
  GstClNpyHeader header = { 0 };

  if (entry->size > *room)
    return gst_cl_node_fail (node, "takes the archive past its limit on size");

  g_autofree gchar *text = g_try_malloc (entry->size + 1);
  g_autoptr (zip_file_t) file = zip_fopen_index (archive, entry->index, 0);
  if (!text)
    return gst_cl_node_fail (node, GST_CL_NO_ROOM);
  /* libzip compares the checksum when it is asked for more than there is. */
  if (!file || zip_fread (file, text, entry->size) != (zip_int64_t) entry->size ||
      zip_fread (file, text + entry->size, 1) != 0)
    return gst_cl_node_fail (node, "cannot be unpacked; copy or save the file again");

  const gchar *end = text + entry->size;
  if (!gst_cl_npy_read_header (node, &header, text, end))
    return FALSE;
  if (header.type && header.rank <= GST_CL_NPY_MAX_RANK)
    return add_numbers (node, &header, end, room);
  *room -= entry->size;
  node->text = header.description[1] == 'U' || header.description[1] == 'S'
      ? read_text (header.data, end)
      : g_strdup_printf ("dtype(%s)", header.description);
  return TRUE;
}

void
gst_cl_npz_read (GstClNode *root, const gchar *data, gsize size, gsize limit)
{
  zip_source_t *source = zip_source_buffer_create (data, size, 0, NULL);
  g_autoptr (zip_t) archive = source ? zip_open_from_source (source, ZIP_RDONLY, NULL) : NULL;
  zip_stat_t entry;

  if (!archive) {
    zip_source_free (source);
    gst_cl_node_fail (root, "a damaged ZIP or .npz archive, or " GST_CL_TRUNCATED);
  } else if (zip_get_num_entries (archive, 0) > MAX_ARRAYS) {
    gst_cl_node_fail (root, "more than %d arrays, which is the limit", MAX_ARRAYS);
  }
  for (guint i = 0; gst_cl_node_is_ok (root) && zip_stat_index (archive, i, 0, &entry) == 0; i++) {
    if (g_str_has_suffix (entry.name, ".npy"))
      add_array (root, archive, &entry, &limit);
    else
      gst_cl_node_fail (root, "this ZIP archive is not a .npz; unpack it, and name one file");
  }
}
