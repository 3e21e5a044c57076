/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One array of a map, as it lies in a file: x, y, both, or the fractions of fixed-point x and y. */
#pragma once

#include "gstclnode.h"

#define GST_CL_MAP_MAX_FILE_SIZE (1024 * GST_CL_MIB)
#define GST_CL_MAP_MAX_SIDE 65535
#define GST_CL_MAP_MAX_PIXELS (1 << 26)

typedef enum {
  GST_CL_PLANE_ABSOLUTE,
  GST_CL_PLANE_FLOW, /* displacements; huge ones mean unknown */
  GST_CL_PLANE_PGM, /* whole pixels; 65535 means none */
} GstClMapPlaneMeaning;

typedef struct {
  gint width, height, channels;
  gchar type; /* as the file declares it; see gst_cl_element_get_size() */
  GstClMapPlaneMeaning meaning;

  const GArray *numbers; /* the elements of a text file, or else: */
  const guint8 *data; /* borrowed from the file's bytes */
  gboolean big_endian, by_columns;
} GstClMapPlane;

/* Whether @bytes start as a .npy, .flo or PGM file does. */
gboolean gst_cl_map_is_array (GBytes *bytes);

/* @plane borrows from the other arguments. Errors are recorded at @node and @matrix. */
void gst_cl_map_plane_init_from_array (GstClMapPlane *plane, GBytes *bytes, GstClNode *node);
void gst_cl_map_plane_init_from_matrix (GstClMapPlane *plane, const GstClNode *matrix);

static inline gdouble
gst_cl_map_plane_get (const GstClMapPlane *plane, gsize x, gsize y, gsize channel)
{
  gsize index = plane->by_columns ? (channel * plane->width + x) * plane->height + y
                                  : (y * plane->width + x) * plane->channels + channel;

  if (plane->numbers)
    return gst_cl_numbers_get (plane->numbers)[index];
  return gst_cl_element_read (
      plane->data + index * gst_cl_element_get_size (plane->type), plane->type, plane->big_endian);
}
