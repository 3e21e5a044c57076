/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What has been done to a picture's geometry since a detector had it. Not installed.
 *
 * The latest changes are one matrix. A change that no matrix describes, such as a lens, starts a
 * new matrix, and all before it becomes a hash. In positions, whole numbers are edges of pixels. */
#pragma once

#include "gstclmatrix.h"
#include "gstclmetachange.h"

typedef struct {
  GstClSize source, size; /* before and after @matrix; 0 if it is not known */
  GstClMatrix matrix;
  guint64 earlier; /* the hash */
  gdouble reshaping; /* the factor by which a scaler changed the displayed width over height, with
                        borders or by stretching; 0 if none did */
  gboolean misplaced; /* the picture may show an object where no box is */

  /* After a change of method, videoflip moves the pixels of one frame in the new way and its metas
   * in the old way. That frame is the first from a new buffer pool. */
  guint flip_pools; /* the sum of the serial numbers of all flips' pools; 0 without a flip */
  gboolean has_idle_flip; /* one claims to have moved nothing, and yet made a new frame */
} GstClPictureHistory;

static inline GstClPictureHistory
gst_cl_picture_history_new (GstClSize size)
{
  return (GstClPictureHistory){ size, size, GST_CL_MATRIX_IDENTITY };
}

/* Whether the boxes are for a picture of @size. */
static inline gboolean
gst_cl_picture_history_fits (const GstClPictureHistory *history, GstClSize size)
{
  return history->size.width == 0 || gst_cl_size_equal (history->size, size);
}

/* @to is the frame that the change makes. */
void gst_cl_picture_history_add_change (
    GstClPictureHistory *history, const GstClMetaChange *change, const GstBuffer *to);

void gst_cl_picture_history_add_matrix (
    GstClPictureHistory *history, GstClSize from, GstClSize to, GstClMatrix matrix);

/* @identity tells the mapping from any other. */
void gst_cl_picture_history_add_mapping (
    GstClPictureHistory *history, GstClSize from, GstClSize to, guint64 identity);

/* Whether two frames show the detector's picture in the same way. */
gboolean gst_cl_picture_history_equal (const GstClPictureHistory *a, const GstClPictureHistory *b);

/* Sets @step to lead from the pixels of one frame to those of a later one, given their histories
 * and sizes. FALSE if that cannot be known; @step then only stretches the frame. */
gboolean gst_cl_picture_history_get_step (const GstClPictureHistory *before, GstClSize size_before,
    const GstClPictureHistory *after, GstClSize size_after, GstClMatrix *step);
