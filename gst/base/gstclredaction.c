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
gst_cl_redaction_ask (GstPad *source, const gchar *labels)
{
  g_autoptr (GstQuery) query = gst_query_new_custom (
      GST_QUERY_CUSTOM, gst_structure_new (QUESTION, "labels", G_TYPE_STRING, labels, NULL));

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

static gboolean
is_list_of (const GstStructure *list, GstPad *pad)
{
  g_autofree gchar *stream = gst_pad_get_stream_id (pad);

  return g_strcmp0 (gst_structure_get_string (list, "stream-id"), stream) == 0;
}

/* The event with the list of the current stream of @pad, or NULL. */
static GstEvent *
ref_list (GstPad *pad)
{
  for (guint i = 0;; i++) {
    g_autoptr (GstEvent) event =
        gst_pad_get_sticky_event (pad, GST_EVENT_CUSTOM_DOWNSTREAM_STICKY, i);

    if (!event ||
        (gst_event_has_name (event, DETECTORS) &&
            is_list_of (gst_event_get_structure (event), pad)))
      return g_steal_pointer (&event);
  }
}

static GstStructure *
copy_list (GstPad *pad)
{
  g_autoptr (GstEvent) event = ref_list (pad);
  g_autofree gchar *stream = gst_pad_get_stream_id (pad);

  return event ? gst_structure_copy (gst_event_get_structure (event))
               : gst_structure_new (DETECTORS, "stream-id", G_TYPE_STRING, stream, NULL);
}

static gchar *
name_detector (gconstpointer detector)
{
  return g_strdup_printf (DETECTOR_PREFIX "%" G_GSIZE_MODIFIER "x", GPOINTER_TO_SIZE (detector));
}

/* A list from upstream replaces ours on the source pad, and a new stream outdates it. */
void
gst_cl_detector_list_join (gpointer detector, const gchar *labels)
{
  GstPad *source = GST_BASE_TRANSFORM_SRC_PAD (detector);
  g_autoptr (GstEvent) sent = ref_list (source);
  g_autofree gchar *name = name_detector (detector);

  if (sent && !g_strcmp0 (gst_structure_get_string (gst_event_get_structure (sent), name), labels))
    return;

  GstStructure *list = copy_list (GST_BASE_TRANSFORM_SINK_PAD (detector));

  gst_structure_set (list, name, G_TYPE_STRING, labels, NULL);
  gst_pad_push_event (source, gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM_STICKY, list));
}

static gboolean
is_detector (GQuark field)
{
  return g_str_has_prefix (g_quark_to_string (field), DETECTOR_PREFIX);
}

/* Leaves a detector the labels that @selection does not select, and is FALSE if there are none. */
static gboolean
keep_uncovered (GQuark field, GValue *value, gpointer selection)
{
  if (!is_detector (field))
    return TRUE;

  g_auto (GStrv) labels = gst_cl_labels_parse (g_value_get_string (value));
  g_autofree const gchar **left = g_new0 (const gchar *, g_strv_length (labels) + 1);

  for (guint i = 0, count = 0; labels[i]; i++) {
    if (!gst_cl_labels_select (selection, labels[i]))
      left[count++] = labels[i];
  }
  g_value_take_string (value, gst_cl_labels_to_string (left));
  return left[0] != NULL;
}

static GstEvent *
without_covered (GstEvent *event, const gchar *const *selection)
{
  event = gst_event_make_writable (event);
  gst_structure_filter_and_map_in_place (
      gst_event_writable_structure (event), keep_uncovered, (gpointer) selection);
  return event;
}

static gboolean
copy_detector (GQuark field, const GValue *value, gpointer list)
{
  if (is_detector (field))
    gst_structure_id_set_value (list, field, value);
  return TRUE;
}

/* A mixer passes on the list of each input, perhaps before it starts its own stream. Each replaces
 * the last on the pad, so they are gathered as they come. */
GstEvent *
gst_cl_detector_list_receive (
    GstPad *sink, GstEvent *event, const gchar *const *selection, GstStructure **mixed)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START) {
    g_autofree gchar *ended = gst_pad_get_stream_id (sink);
    const gchar *started;

    gst_event_parse_stream_start (event, &started);
    if (ended && !g_str_equal (ended, started))
      gst_clear_structure (mixed);
  }
  if (!gst_event_has_name (event, DETECTORS))
    return event;
  if (!is_list_of (gst_event_get_structure (event), sink)) {
    *mixed = *mixed ? *mixed : gst_structure_new_empty (DETECTORS);
    gst_structure_foreach (gst_event_get_structure (event), copy_detector, *mixed);
  }
  return without_covered (event, selection);
}

void
gst_cl_detector_list_send_again (gpointer redactor, const gchar *const *selection)
{
  GstEvent *event = ref_list (GST_BASE_TRANSFORM_SINK_PAD (redactor));

  if (event)
    gst_pad_push_event (GST_BASE_TRANSFORM_SRC_PAD (redactor), without_covered (event, selection));
}

gboolean
gst_cl_detector_list_is_missing_one (
    GstPad *sink, const GstStructure *mixed, const gchar *const *selection, GstBuffer *frame)
{
  g_autoptr (GstStructure) list = copy_list (sink);
  guint count;
  const GstClSearchRecord *records = gst_cl_buffer_get_search_records (frame, &count);

  if (mixed)
    gst_structure_foreach (mixed, copy_detector, list);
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
