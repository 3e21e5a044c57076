/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What has been done to a picture's geometry since a detector had it. */
#include "gstclpicturehistory.h"

#define FNV_PRIME 0x100000001b3

static guint64
hash_bytes (guint64 hash, gconstpointer bytes, gsize size)
{
  for (gsize i = 0; i < size; i++)
    hash = (hash + ((const guint8 *) bytes)[i] + 1) * FNV_PRIME;
  return hash;
}

/* @from is 0 if it is not known. */
static void
append (GstClPictureHistory *self, GstClSize from, GstClSize to, GstClMatrix matrix)
{
  self->misplaced |= from.width > 0 && !gst_cl_picture_history_fits (self, from);
  if (self->size.width == 0)
    self->source = from;
  self->size = to;
  self->matrix = gst_cl_matrix_multiply (matrix, self->matrix);
}

static void
start_new_matrix (GstClPictureHistory *self, guint64 identity)
{
  self->earlier = hash_bytes (self->earlier + identity, &self->matrix, sizeof self->matrix);
  self->earlier = hash_bytes (self->earlier, &self->source, sizeof self->source);
  self->source = self->size;
  self->matrix = GST_CL_MATRIX_IDENTITY;
}

/* Higher for each pool that is met. Addresses and names of pools repeat. */
static guint
get_pool_serial (GstBufferPool *pool)
{
  static guint pools;
  const GQuark key = g_quark_from_static_string ("gst-cl-pool-serial");

  if (!g_object_get_qdata (G_OBJECT (pool), key))
    g_object_set_qdata (G_OBJECT (pool), key, GUINT_TO_POINTER (g_atomic_int_add (&pools, 1) + 1));
  return GPOINTER_TO_UINT (g_object_get_qdata (G_OBJECT (pool), key));
}

void
gst_cl_picture_history_add_change (
    GstClPictureHistory *self, const GstClMetaChange *change, const GstBuffer *to)
{
  const gdouble *across = change->matrix[0], *down = change->matrix[1];
  const GstClMatrix matrix = { { across[0], across[1], across[2], down[0], down[1], down[2], 0, 0,
      1 } };
  const GstClSize from = { change->from_width, change->from_height };
  const GstClSize size = { change->to_width, change->to_height };
  const gboolean is_copy = gst_cl_size_equal (from, size) && change->whole && change->upright;
  const gboolean is_crop = !change->whole && from.width == 1 && size.width == 1;

  if (change->is_flip) {
    self->flip_pools += to->pool ? get_pool_serial (to->pool) : 1;
    self->has_idle_flip |= is_copy;
  }

  /* Borders can be allowed for only while they lie evenly around the picture. */
  self->misplaced |=
      self->reshaping > 0 && (change->reshaping > 0 || !change->whole || across[0] == 0);
  if (is_crop)
    append (self, (GstClSize){ 0 }, (GstClSize){ change->kept.w, change->kept.h }, matrix);
  else if (!is_copy)
    append (self, from, size, matrix);
  if (change->reshaping > 0) {
    self->reshaping = change->reshaping;
    start_new_matrix (self, hash_bytes (0, &self->reshaping, sizeof self->reshaping));
  }
}

void
gst_cl_picture_history_add_matrix (
    GstClPictureHistory *self, GstClSize from, GstClSize to, GstClMatrix matrix)
{
  self->misplaced |= self->reshaping > 0;
  append (self, from, to, matrix);
}

void
gst_cl_picture_history_add_mapping (
    GstClPictureHistory *self, GstClSize from, GstClSize to, guint64 identity)
{
  gst_cl_picture_history_add_matrix (self, from, to, GST_CL_MATRIX_IDENTITY);
  start_new_matrix (self, identity);
}

gboolean
gst_cl_picture_history_equal (const GstClPictureHistory *a, const GstClPictureHistory *b)
{
  return a->earlier == b->earlier && gst_cl_size_equal (a->source, b->source) &&
      gst_cl_matrix_equal (a->matrix, b->matrix);
}

static GstClMatrix
stretch (GstClSize from, GstClSize to)
{
  return (GstClMatrix){ { (gdouble) to.width / from.width, 0, 0, 0,
      (gdouble) to.height / from.height, 0, 0, 0, 1 } };
}

gboolean
gst_cl_picture_history_get_step (const GstClPictureHistory *before, GstClSize size_before,
    const GstClPictureHistory *after, GstClSize size_after, GstClMatrix *step)
{
  const GstClSize from = before->size.width > 0 ? before->source : size_before;
  const GstClSize to = after->size.width > 0 ? after->source : size_after;
  const gboolean is_sized = from.width > 0 && to.width > 0;
  const GstClMatrix resize = is_sized ? stretch (from, to) : GST_CL_MATRIX_IDENTITY;
  GstClMatrix back;

  *step = stretch (size_before, size_after);
  if (before->misplaced || after->misplaced || !gst_cl_picture_history_fits (before, size_before) ||
      !gst_cl_picture_history_fits (after, size_after))
    return FALSE;
  if (gst_cl_picture_history_equal (before, after) && gst_cl_size_equal (size_before, size_after))
    return TRUE;
  if (before->earlier != after->earlier ||
      (is_sized && !gst_cl_sizes_show_same_view (from, to, 1)) ||
      !gst_cl_matrix_invert (before->matrix, &back))
    return FALSE;
  *step = gst_cl_matrix_multiply (after->matrix, gst_cl_matrix_multiply (resize, back));
  return TRUE;
}
