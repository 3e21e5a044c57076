/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the headers of .npy, .flo and PGM files and of FileStorage's matrices. */
#include "gstclmapplane.h"

#include "gstclnumpy.h"
#include "gstcltree.h"

#define FLO_MAGIC "PIEH"
#define FLO_HEADER_SIZE 12

/* @plane has its type, and either its numbers or data that run to @end. */
static void
set_shape (GstClMapPlane *plane, const GstClNode *node, gdouble width, gdouble height,
    gdouble channels, const gchar *end)
{
  const gsize found = plane->numbers ? plane->numbers->len : (gsize) (end - (gchar *) plane->data);
  const gdouble wanted = width * height * channels *
      (plane->numbers ? 1 : (gdouble) gst_cl_element_get_size (plane->type));

  if (channels != 1 && channels != 2)
    gst_cl_node_fail (node,
        "a map's shape is (height, width, 2), or (height, width) for x or y alone; stack x and y "
        "on the last axis");
  if (!gst_cl_number_is_whole (width, 1, GST_CL_MAP_MAX_SIDE) ||
      !gst_cl_number_is_whole (height, 1, GST_CL_MAP_MAX_SIDE) ||
      width * height > GST_CL_MAP_MAX_PIXELS)
    gst_cl_node_fail (node, "a map of %.0fx%.0f is past the limits of 1 to %d a side and %d pixels",
        width, height, GST_CL_MAP_MAX_SIDE, GST_CL_MAP_MAX_PIXELS);
  if ((gdouble) found != wanted)
    gst_cl_node_fail (node, "%" G_GSIZE_FORMAT " %s where a %.0fx%.0f map has %.0f: %s", found,
        plane->numbers ? "numbers" : "bytes", width, height, wanted,
        (gdouble) found < wanted ? GST_CL_TRUNCATED : "the file is damaged; write it again");
  if (!gst_cl_node_is_ok (node))
    return;
  plane->width = width;
  plane->height = height;
  plane->channels = channels;
}

static void
read_flo (GstClMapPlane *plane, const GstClNode *node, const gchar *text, const gchar *end)
{
  const guint8 *header = (const guint8 *) text;

  if (end - text < FLO_HEADER_SIZE) {
    gst_cl_node_fail (node, GST_CL_TRUNCATED);
    return;
  }
  *plane = (GstClMapPlane){
    .type = 'f', .meaning = GST_CL_PLANE_FLOW, .data = header + FLO_HEADER_SIZE
  };
  set_shape (plane, node, gst_cl_element_read (header + 4, 'i', FALSE),
      gst_cl_element_read (header + 8, 'i', FALSE), 2, end);
}

static void
read_npy (GstClMapPlane *plane, const GstClNode *node, const gchar *text, const gchar *end)
{
  GstClNpyHeader header = { 0 };

  if (!gst_cl_npy_read_header (node, &header, text, end))
    return;
  if (!header.type)
    gst_cl_node_fail (
        node, "arrays of '%s' are not read; save the map as float32", header.description);
  *plane = (GstClMapPlane){ .type = header.type,
    .data = (const guint8 *) header.data,
    .big_endian = header.big_endian,
    .by_columns = header.by_columns };
  set_shape (plane, node, header.shape[1], header.shape[0],
      header.rank == 2 || header.rank == 3 ? header.shape[2] : 0, end);
}

static void
read_pgm (GstClMapPlane *plane, GstClNode *node, const gchar *text, const gchar *end)
{
  const gboolean plain = text[1] == '2';
  gdouble fields[3] = { 0 };
  guint line = 1;

  text += 2;
  for (guint i = 0; text && i < G_N_ELEMENTS (fields); i++)
    text = gst_cl_number_scan (gst_cl_text_skip_comments (text, end, &line), end, &fields[i]);
  if (!text || text == end) {
    gst_cl_node_fail (node, "a damaged PGM header, or " GST_CL_TRUNCATED);
    return;
  }
  if (fields[2] != G_MAXUINT16)
    gst_cl_node_fail (node,
        "a PGM map has the maximum value 65535, and this has %.0f; is it a picture?", fields[2]);

  node->numbers = plain ? gst_cl_numbers_new () : NULL;

  /* One byte ends the header; the samples' even length shows where it was a CR LF. */
  const gboolean crlf = gst_cl_text_starts_with (text, end, "\r\n") && (end - text) % 2 == 0;
  *plane = (GstClMapPlane){ .type = 'w',
    .meaning = GST_CL_PLANE_PGM,
    .numbers = node->numbers,
    .data = (const guint8 *) text + 1 + crlf,
    .big_endian = TRUE };
  if (plain && gst_cl_numbers_scan (node->numbers, text, end, "", "") != end)
    gst_cl_node_fail (node, "value %u is not a number", plane->numbers->len + 1);
  set_shape (plane, node, fields[0], fields[1], 1, end);
}

gboolean
gst_cl_map_is_array (GBytes *bytes)
{
  gsize size;
  const gchar *text = g_bytes_get_data (bytes, &size);

  /* "P2: ..." starts a calibration, and not a PGM. */
  return size >= 3 &&
      (gst_cl_text_starts_with (text, text + size, GST_CL_NPY_MAGIC) ||
          gst_cl_text_starts_with (text, text + size, FLO_MAGIC) ||
          (text[0] == 'P' && strchr ("25", text[1]) &&
              (g_ascii_isspace (text[2]) || text[2] == '#')));
}

void
gst_cl_map_plane_init_from_array (GstClMapPlane *plane, GBytes *bytes, GstClNode *node)
{
  gsize size;
  const gchar *text = g_bytes_get_data (bytes, &size);

  if (gst_cl_text_starts_with (text, text + size, GST_CL_NPY_MAGIC))
    read_npy (plane, node, text, text + size);
  else if (gst_cl_text_starts_with (text, text + size, FLO_MAGIC))
    read_flo (plane, node, text, text + size);
  else if (text[1] != '2' || gst_cl_tree_check_words (node, bytes, GST_CL_MAP_MAX_FILE_SIZE))
    read_pgm (plane, node, text, text + size);
}

void
gst_cl_map_plane_init_from_matrix (GstClMapPlane *plane, const GstClNode *matrix)
{
  const GstClNode *dt = gst_cl_node_require (matrix, "dt");
  g_autofree gchar *format = gst_cl_fold (dt->text ? dt->text : "");
  const gchar *type = format + (*format == '1' || *format == '2');
  gdouble sizes[3] = { 0, 0, 1 };

  if (gst_cl_element_get_size (*type) == 0 || type[1] != '\0')
    gst_cl_node_fail (dt, "a map's type is f, 2f, 2s or w; convert it to float32");
  if (gst_cl_node_find (matrix, "sizes")) {
    /* An opencv-nd-matrix. */
    gst_cl_node_get_doubles (gst_cl_node_require (matrix, "sizes"), sizes, 3);
  } else {
    sizes[0] = gst_cl_node_read_double (matrix, "rows");
    sizes[1] = gst_cl_node_read_double (matrix, "cols");
  }

  plane->type = *type;
  plane->numbers = gst_cl_node_get_numbers (gst_cl_node_require (matrix, "data"));
  set_shape (plane, matrix, sizes[1], sizes[0], sizes[2] * (*format == '2' ? 2 : 1), NULL);
}
