/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What detectors and clredact tell each other. */
#include "gstclredaction.h"

#include "gstcllabels.h"
#include "gstclsearchrecord.h"

#include <gst/base/gstbasetransform.h>

#define QUESTION "GstClRedactionQuery"
#define CHANGED "GstClRedactionChanged"

/* It has `stream-id`, and for each detector a field with its labels, named by its address. */
#define DETECTORS "GstClDetectors"
#define DETECTOR_PREFIX "detector-"

/* As text, since gdppay and ipcpipeline serialise what passes them. */
static void
set_labels (GstStructure *fields, const gchar *name, const gchar *const *labels)
{
  g_autofree gchar *text = gst_cl_labels_to_string (labels);

  gst_structure_set (fields, name, G_TYPE_STRING, text, NULL);
}

static gboolean
selects_any (const gchar *const *selection, const GstStructure *fields, const gchar *name)
{
  g_auto (GStrv) labels = gst_cl_labels_parse (gst_structure_get_string (fields, name));

  for (guint i = 0; labels && labels[i]; i++) {
    if (g_str_equal (labels[i], GST_CL_UNKNOWN_LABEL) ||
        gst_cl_labels_select (selection, labels[i]))
      return TRUE;
  }
  return FALSE;
}

gboolean
gst_cl_redaction_ask (GstPad *source, const gchar *const *labels)
{
  g_autoptr (GstQuery) query =
      gst_query_new_custom (GST_QUERY_CUSTOM, gst_structure_new_empty (QUESTION));

  set_labels (gst_query_writable_structure (query), "labels", labels);
  return gst_pad_peer_query (source, query);
}

gboolean
gst_cl_redaction_query_selects (GstQuery *query, const gchar *const *selection)
{
  const GstStructure *fields = gst_query_get_structure (query);

  return GST_QUERY_TYPE (query) == GST_QUERY_CUSTOM && fields &&
      gst_structure_has_name (fields, QUESTION) && selects_any (selection, fields, "labels");
}

GstEvent *
gst_cl_redaction_event_new_changed (void)
{
  return gst_event_new_custom (GST_EVENT_CUSTOM_UPSTREAM, gst_structure_new_empty (CHANGED));
}

gboolean
gst_cl_redaction_event_changes_answer (GstEvent *event)
{
  return GST_EVENT_TYPE (event) == GST_EVENT_RECONFIGURE || gst_event_has_name (event, CHANGED);
}

gboolean
gst_cl_detector_list_is_outdated_by (GstEvent *event)
{
  return GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START || gst_event_has_name (event, DETECTORS);
}

/* A mixer passes on the lists of its inputs, but makes a stream of its own. */
static GstStructure *
copy_list (GstPad *sink)
{
  g_autofree gchar *stream = gst_pad_get_stream_id (sink);

  for (guint i = 0;; i++) {
    g_autoptr (GstEvent) event =
        gst_pad_get_sticky_event (sink, GST_EVENT_CUSTOM_DOWNSTREAM_STICKY, i);

    if (!event)
      return gst_structure_new (DETECTORS, "stream-id", G_TYPE_STRING, stream, NULL);

    const GstStructure *list = gst_event_get_structure (event);

    if (gst_event_has_name (event, DETECTORS) &&
        g_strcmp0 (gst_structure_get_string (list, "stream-id"), stream) == 0)
      return gst_structure_copy (list);
  }
}

static gchar *
name_detector (gconstpointer detector)
{
  return g_strdup_printf (DETECTOR_PREFIX "%" G_GSIZE_MODIFIER "x", GPOINTER_TO_SIZE (detector));
}

void
gst_cl_detector_list_join (gpointer detector, const gchar *const *labels, gboolean *is_listed)
{
  if (*is_listed)
    return;

  GstStructure *list = copy_list (GST_BASE_TRANSFORM_SINK_PAD (detector));
  g_autofree gchar *name = name_detector (detector);

  set_labels (list, name, labels);
  gst_pad_push_event (GST_BASE_TRANSFORM_SRC_PAD (detector),
      gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM_STICKY, list));
  *is_listed = TRUE;
}

gboolean
gst_cl_detector_list_is_missing_one (GstPad *sink, const gchar *const *selection, GstBuffer *frame)
{
  g_autoptr (GstStructure) list = copy_list (sink);
  guint count;
  const GstClSearchRecord *records = gst_cl_buffer_get_search_records (frame, &count);

  for (guint i = 0; i < count; i++) {
    if (i > 0 && records[i].detector == records[i - 1].detector)
      continue;

    g_autofree gchar *name = name_detector (records[i].detector);

    gst_structure_remove_field (list, name);
  }
  for (gint i = 0; i < gst_structure_n_fields (list); i++) {
    const gchar *name = gst_structure_nth_field_name (list, i);

    if (g_str_has_prefix (name, DETECTOR_PREFIX) && selects_any (selection, list, name))
      return TRUE;
  }
  return FALSE;
}
