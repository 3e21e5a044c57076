/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NumPy's files: the header of a .npy array, and a .npz archive of those as a tree. */
#pragma once

#include "gstclnode.h"

#define GST_CL_NPY_MAGIC "\x93NUMPY"
#define GST_CL_NPZ_MAGIC "PK\3\4"
#define GST_CL_NPY_MAX_RANK 4

typedef struct {
  gchar description[8]; /* NumPy's name of the type, such as "<f4" */
  gchar type; /* for gst_cl_element_read(); 0 if that cannot read it */
  gboolean big_endian, by_columns;
  guint rank; /* above GST_CL_NPY_MAX_RANK if the shape cannot be read */
  gdouble shape[GST_CL_NPY_MAX_RANK]; /* 1 past the rank */
  const gchar *data; /* its length is not checked */
} GstClNpyHeader;

/* An error is recorded at @node. */
gboolean gst_cl_npy_read_header (
    const GstClNode *node, GstClNpyHeader *header, const gchar *text, const gchar *end);

/* Gives @root each array under its name: as one of FileStorage's matrices, or as text. They may
 * take @limit bytes in all, as doubles. */
void gst_cl_npz_read (GstClNode *root, const gchar *data, gsize size, gsize limit);
