/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rule for a property that names labels of upstream objects. */
#include "gstcllabelcheck.h"

#include "gstclobjectprivate.h"
#include "gstclsearches.h"
#include "gstclsearchrecord.h"
#include "gstclsettings.h"

/* Labels that a message lists. */
#define MAX_LISTED 12

gchar *
gst_cl_describe_searches (GstBuffer *frame)
{
  g_autoptr (GArray) searches = gst_cl_buffer_get_searches (frame);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < MIN (searches->len, MAX_LISTED); i++)
    g_string_append_printf (
        text, "%s%s", i > 0 ? ", " : "", g_array_index (searches, GstClSearch, i).label);
  if (searches->len > MAX_LISTED)
    g_string_append_printf (text, " and %u more", searches->len - MAX_LISTED);
  return g_utf8_make_valid (text->str, -1);
}

void
gst_cl_label_check_configure (GstClLabelCheck *self, gpointer element)
{
  if (self->field && gst_cl_settings_changed (element, self->field))
    g_clear_pointer (&self->unmatched, g_ptr_array_unref);
}

static void
match (GstClLabelCheck *self, const gchar *label)
{
  for (guint i = self->unmatched->len; i-- > 0;) {
    if (gst_cl_label_equal (self->unmatched->pdata[i], label))
      g_ptr_array_remove_index (self->unmatched, i);
  }
}

/* Returns whether the frame's detectors have all said what they look for. */
static gboolean
match_frame (GstClLabelCheck *self, GstBuffer *frame, const GstClSearchRecord *records, guint count)
{
  g_autoptr (GArray) objects = gst_cl_buffer_peek_objects (frame);
  g_autoptr (GArray) searches = gst_cl_buffer_get_searches (frame);

  for (guint i = 0; i < count; i++) {
    match (self, records[i].label);
    /* The first detector of ours has its parents from somebody else. */
    self->has_silent_detector |= records[i].finds_others || records[0].within;
  }
  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    match (self, object->label);
    if (object->detected_label)
      match (self, object->detected_label);
    self->has_silent_detector |= !gst_cl_find_search (searches, object->label);
  }
  return count > 0 && !self->has_silent_detector;
}

static gchar *
describe_unmatched (const GstClLabelCheck *self, gpointer element)
{
  g_autoptr (GString) text = g_string_new (gst_cl_settings_name (element, self->field));

  for (guint i = 0; i < self->unmatched->len; i++)
    g_string_append_printf (
        text, "%s \"%s\"", i > 0 ? "," : " has", (gchar *) self->unmatched->pdata[i]);
  return g_utf8_make_valid (text->str, -1);
}

gboolean
gst_cl_label_check_frame (GstClLabelCheck *self, gpointer element, GstBuffer *frame, GError **error)
{
  const gchar *const *labels = self->field ? *self->field : NULL;
  const gboolean is_first = !self->started;
  guint count;
  const GstClSearchRecord *records = gst_cl_buffer_get_search_records (frame, &count);
  gsize detectors = 0;

  self->started = TRUE;
  if (!labels || !labels[0])
    return TRUE;
  for (guint i = 0; i < count; i++)
    detectors += GPOINTER_TO_SIZE (records[i].label);
  if (!self->unmatched || (detectors != self->detectors && !self->has_silent_detector)) {
    g_clear_pointer (&self->unmatched, g_ptr_array_unref);
    self->unmatched = g_ptr_array_new ();
    for (guint i = 0; labels[i]; i++)
      g_ptr_array_add (self->unmatched, (gpointer) labels[i]);
    match (self, GST_CL_ANY_LABEL);
  }
  self->detectors = detectors;
  if (self->unmatched->len == 0 || !match_frame (self, frame, records, count) ||
      self->unmatched->len == 0)
    return TRUE;

  g_autofree gchar *unmatched = describe_unmatched (self, element);
  g_autofree gchar *known = gst_cl_describe_searches (frame);
  g_autofree gchar *message =
      g_strdup_printf ("%s, but the detectors upstream look only for: %s", unmatched, known);

  /* Later, a program may be halfway through changing the labels of several elements. */
  if (is_first && self->unmatched->len == g_strv_length ((GStrv) labels)) {
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, message);
    return FALSE;
  }
  GST_ELEMENT_WARNING (element, RESOURCE, SETTINGS, ("%s", message), (NULL));
  g_ptr_array_set_size (self->unmatched, 0);
  return TRUE;
}

void
gst_cl_label_check_end_of_stream (GstClLabelCheck *self, gpointer element)
{
  if (!self->unmatched || self->unmatched->len == 0)
    return;

  g_autofree gchar *unmatched = describe_unmatched (self, element);

  GST_ELEMENT_WARNING (element, RESOURCE, SETTINGS,
      ("%s, but no such object came, and no detector said that it looks for one", unmatched),
      (NULL));
  g_ptr_array_set_size (self->unmatched, 0);
}

void
gst_cl_label_check_stop (GstClLabelCheck *self)
{
  g_clear_pointer (&self->unmatched, g_ptr_array_unref);
  *self = (GstClLabelCheck){ self->field };
}
