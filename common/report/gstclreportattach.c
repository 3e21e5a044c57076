/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts what a report says of a frame back on its buffer. */
#include "gstclreportattach.h"

#include "gstcllinereader.h"
#include "gstclobjectprivate.h"

#include <math.h>

#define OTHER_SIZE "; put clreplay before any scaling or cropping, or scale to the report's size"

static gboolean
check_size (const GstClReportFrame *frame, gint width, gint height, GError **error)
{
  if (frame->width > 0 && frame->height > 0)
    return (frame->width == width && frame->height == height) ||
        GST_CL_BAD_LINE (error, frame->line,
            "the report is for frames of %dx%d, but these are %dx%d" OTHER_SIZE, frame->width,
            frame->height, width, height);

  /* Labellers follow an object a little way out of the picture, but no further. */
  for (guint i = 0; i < frame->objects->len; i++) {
    const GstClReportObject *found = &g_array_index (frame->objects, GstClReportObject, i);

    if (!found->normalized &&
        (2 * found->left - found->right > width || 2 * found->top - found->bottom > height))
      return GST_CL_BAD_LINE (error, found->line,
          "the box at %.0f,%.0f is far outside these frames of %dx%d, so the report is for another "
          "size" OTHER_SIZE,
          found->left, found->top, width, height);
  }
  return TRUE;
}

/* Rounds the edges, so that neither moves by more than half a pixel, and cuts them to @limit. FALSE
 * if the span lies outside. */
static gboolean
place_span (gdouble from, gdouble to, gboolean normalized, gint limit, gint *start, gint *length)
{
  const gdouble scale = normalized ? limit : 1;
  const gint first = (gint) lround (from * scale), end = (gint) lround (to * scale);
  const gboolean was_empty = first == end;

  *start = MAX (first, 0);
  *length = MIN (end, limit) - *start;
  return *length > 0 || (was_empty && *length == 0);
}

/* Rows that were copied or added by hand repeat an id or have none; they get a new one. */
static void
attach_objects (const GArray *list, GstBuffer *buffer, gint width, gint height)
{
  g_autoptr (GArray) objects = gst_cl_buffer_peek_objects (buffer);
  g_autoptr (GHashTable) ids = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();
  const guint first = objects->len;
  const gint first_id = gst_cl_objects_next_id (objects);

  for (guint i = 0; i < list->len; i++) {
    GstClReportObject *found = &g_array_index (list, GstClReportObject, i);
    GstClObject object = found->object;

    if (!place_span (
            found->left, found->right, found->normalized, width, &object.x, &object.width) ||
        !place_span (
            found->top, found->bottom, found->normalized, height, &object.y, &object.height))
      continue;
    object.id = object.id != GST_CL_NO_ID && g_hash_table_add (ids, GINT_TO_POINTER (object.id))
        ? first_id + object.id
        : GST_CL_NO_ID;
    g_array_append_val (objects, object);
    g_ptr_array_add (sources, found);
  }

  gint next_id = gst_cl_objects_next_id (objects);

  for (guint i = first; i < objects->len; i++) {
    GstClObject *object = &g_array_index (objects, GstClObject, i);

    object->id = object->id == GST_CL_NO_ID ? next_id++ : object->id;
    object->parent = g_hash_table_contains (ids, GINT_TO_POINTER (object->parent))
        ? first_id + object->parent
        : GST_CL_NO_ID;
  }
  gst_cl_buffer_set_objects (buffer, (GstClObject *) objects->data, objects->len);
  for (guint i = 0; i < sources->len; i++) {
    const GstClReportObject *found = g_ptr_array_index (sources, i);
    const gint id = g_array_index (objects, GstClObject, first + i).id;

    gst_cl_buffer_set_tracklet (buffer, id, found->tracklet);
    gst_cl_buffer_set_speed (buffer, id, found->speed);
    for (guint j = 0; found->attributes && j < found->attributes->len; j++)
      gst_cl_buffer_put_attribute (buffer, id, found->attributes->pdata[j]);
    if (found->zones)
      gst_cl_buffer_set_zones (buffer, id, (const gchar *const *) found->zones);
    if (found->landmarks)
      gst_cl_buffer_set_landmarks (
          buffer, id, (gfloat *) found->landmarks->data, found->landmarks->len / 2);
    if (found->landmark_confidences)
      gst_cl_buffer_set_landmark_confidences (buffer, id,
          (gfloat *) found->landmark_confidences->data, found->landmark_confidences->len);
  }
}

static gint
compare_points (gconstpointer first, gconstpointer second)
{
  const GstClPoint *a = first, *b = second;

  return (a->id > b->id) - (a->id < b->id);
}

gboolean
gst_cl_report_frame_attach (
    const GstClReportFrame *frame, GstBuffer *buffer, gint width, gint height, GError **error)
{
  if (!check_size (frame, width, height, error))
    return FALSE;
  if (frame->objects->len > 0)
    attach_objects (frame->objects, buffer, width, height);
  g_array_sort (frame->points, compare_points);
  if (frame->points->len > 0)
    gst_cl_buffer_set_points (buffer, (GstClPoint *) frame->points->data, frame->points->len);
  if (frame->camera)
    gst_cl_buffer_set_camera_motion (buffer, frame->camera);
  return TRUE;
}
