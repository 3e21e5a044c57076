/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves metas to where a scaler's borders have put the picture. */
#include "gstclborders.h"

#include "gstclsearchrecord.h"
#include "gstclupstream.h"

static gboolean
get_info (GstElement *element, const gchar *pad_name, GstVideoInfo *info)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, pad_name);
  g_autoptr (GstCaps) caps = pad ? gst_pad_get_current_caps (pad) : NULL;

  return caps && gst_video_info_from_caps (info, caps);
}

/* FALSE if no scaler before @sink makes this @reshaping. */
static gboolean
ask_scaler (GstPad *sink, gdouble reshaping, gboolean *adds_borders)
{
  g_autoptr (GPtrArray) scalers = gst_cl_list_upstream (sink, "add-borders", G_TYPE_BOOLEAN);
  GstVideoInfo from, to;

  for (guint i = 0; i < scalers->len; i++) {
    if (get_info (scalers->pdata[i], "sink", &from) && get_info (scalers->pdata[i], "src", &to) &&
        gst_cl_meta_measure_reshaping (&from, &to) == reshaping) {
      g_object_get (scalers->pdata[i], "add-borders", adds_borders, NULL);
      return TRUE;
    }
  }
  return FALSE;
}

/* From the stretched picture to the one between borders. */
static GstClMetaChange
letterbox (GstClSize size, gdouble reshaping)
{
  const gdouble across = MIN (1 / reshaping, 1), down = MIN (reshaping, 1);

  return (GstClMetaChange){ size.width, size.height, size.width, size.height,
    { { across, 0, size.width * (1 - across) / 2 }, { 0, down, size.height * (1 - down) / 2 } },
    .upright = TRUE, .kept = { 0, 0, size.width, size.height } };
}

static GstBuffer *
move_metas (GstBuffer *frame, GstClMetaChange change)
{
  GstBuffer *moved = gst_buffer_copy_region (
      frame, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS | GST_BUFFER_COPY_MEMORY, 0, -1);
  GstMetaTransformCopy whole = { FALSE, 0, (gsize) -1 };
  gpointer state = NULL;
  GstMeta *meta;
  guint count;

  while ((meta = gst_buffer_iterate_meta (frame, &state))) {
    const GstMetaTransformFunction transform = meta->info->transform_func;

    if (transform && !transform (moved, meta, frame, GST_CL_META_TRANSFORM_CROP, &change))
      transform (moved, meta, frame, g_quark_from_static_string ("gst-copy"), &whole);
  }

  GstClSearchRecord *records = gst_cl_buffer_get_search_records (moved, &count);

  for (guint i = 0; i < count; i++) {
    records[i].history.reshaping = 0;
    records[i].history.misplaced = FALSE;
  }
  gst_buffer_unref (frame);
  return moved;
}

GstBuffer *
gst_cl_borders_correct (GstPad *sink, GstBuffer *frame, gboolean *warned)
{
  guint count;
  const GstClSearchRecord *records = gst_cl_buffer_get_search_records (frame, &count);
  gboolean adds_borders;

  if (count == 0 || records[0].history.reshaping == 0)
    return frame;

  const GstClPictureHistory *history = &records[0].history;
  gboolean is_even = TRUE;

  for (guint i = 0; i < count; i++)
    is_even &= !records[i].history.misplaced && records[i].history.reshaping == history->reshaping;
  if (is_even && ask_scaler (sink, history->reshaping, &adds_borders))
    return adds_borders ? move_metas (frame, letterbox (history->size, history->reshaping)) : frame;
  if (!*warned)
    GST_ELEMENT_WARNING (GST_PAD_PARENT (sink), STREAM, FAILED,
        ("A scaler after the detector has changed the shape of the picture. Unless it has "
         "add-borders=false, the boxes are not on their objects. Scale before the detector"),
        (NULL));
  *warned = TRUE;
  return frame;
}
