/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clreport
 * @title: clreport
 *
 * Writes each frame's objects and points as JSON lines, CSV or MOT, and posts them on the bus if
 * asked. It never touches pixels, and needs no OpenCL device.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 filesrc location=street.avi ! decodebin ! clhog \
 *     ! clreport location=people.jsonl ! fakesink
 * ]|
 */
#include "gstclelements.h"
#include "gstcllinefile.h"
#include "gstclrecord.h"
#include "gstclsettings.h"

#include <gst/base/gstbasetransform.h>

GST_DEBUG_CATEGORY_STATIC (gst_cl_report_debug);
#define GST_CAT_DEFAULT gst_cl_report_debug

G_DECLARE_FINAL_TYPE (GstClReport, gst_cl_report, GST_CL, REPORT, GstBaseTransform)

struct _GstClReport {
  GstBaseTransform parent;

  const gchar *location;
  GstClRecordFormat format;
  gboolean append, post_messages;
  GstClRecordFrame frame;

  GstClLineFile *file;
  GstClRecordFormat file_format;
  GHashTable *written; /* the locations of this run, which are never overwritten */
};

G_DEFINE_TYPE (GstClReport, gst_cl_report, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (clreport, "clreport", GST_RANK_NONE, gst_cl_report_get_type ())

static const GEnumValue formats[] = {
  { GST_CL_RECORD_JSONL, "A line of JSON for each frame", "jsonl" },
  { GST_CL_RECORD_CSV, "A row for each object or point", "csv" },
  { GST_CL_RECORD_MOT, "MOTChallenge rows of tracked objects", "mot" },
  { 0 },
};

/* Files are opened late, so that a pipeline that fails to start leaves them alone. */
static gboolean
open_file (GstClReport *self, GError **error)
{
  if (!self->written) {
    self->written = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
    gst_cl_settings_touch_all (self);
  }
  if (gst_cl_settings_are_pending (self)) {
    if (!gst_cl_settings_apply (self, error))
      return FALSE;
    if (gst_cl_settings_changed (self, "location"))
      g_clear_pointer (&self->file, gst_cl_line_file_close);
  }
  if (self->file || !self->location)
    return TRUE;

  const gboolean append = self->append || g_hash_table_contains (self->written, self->location);
  g_autoptr (GString) header = g_string_new (NULL);

  GST_INFO_OBJECT (self, "writing to %s", self->location);
  self->file = gst_cl_line_file_open (self->location, append, error);
  if (!self->file)
    return FALSE;
  self->file_format = self->format;
  g_hash_table_add (self->written, g_strdup (self->location));
  if (self->format == GST_CL_RECORD_CSV && gst_cl_line_file_is_empty (self->file))
    gst_cl_record_append_csv_header (header);
  return gst_cl_line_file_write (self->file, header, error);
}

static gboolean
report (GstClReport *self, GstBuffer *buffer, GError **error)
{
  const gboolean needs_record =
      self->post_messages || (self->file && self->file_format != GST_CL_RECORD_MOT);
  g_autoptr (GstStructure) record = needs_record ? gst_cl_record_new (buffer, &self->frame) : NULL;
  g_autoptr (GString) text = g_string_new (NULL);

  if (self->file) {
    if (self->file_format == GST_CL_RECORD_JSONL)
      gst_cl_record_append_json (text, record);
    else if (self->file_format == GST_CL_RECORD_CSV)
      gst_cl_record_append_csv (text, record);
    else
      gst_cl_record_append_mot (text, buffer, self->frame.number);
    if (!gst_cl_line_file_write (self->file, text, error))
      return FALSE;
  }
  if (self->post_messages)
    gst_element_post_message (
        GST_ELEMENT (self), gst_message_new_element (GST_OBJECT (self), g_steal_pointer (&record)));
  self->frame.number++;
  return TRUE;
}

static GstFlowReturn
gst_cl_report_transform_ip (GstBaseTransform *transform, GstBuffer *buffer)
{
  GstClReport *self = GST_CL_REPORT (transform);
  g_autoptr (GError) error = NULL;

  if (GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size (buffer) == 0)
    return GST_FLOW_OK;
  if (open_file (self, &error) && report (self, buffer, &error))
    return GST_FLOW_OK;
  gst_cl_element_post_error (self, error);
  return GST_FLOW_ERROR;
}

static gboolean
gst_cl_report_set_caps (GstBaseTransform *transform, GstCaps *input, GstCaps *output)
{
  GstClRecordFrame *frame = &GST_CL_REPORT (transform)->frame;

  return gst_structure_get (gst_caps_get_structure (input, 0), "width", G_TYPE_INT, &frame->width,
      "height", G_TYPE_INT, &frame->height, NULL);
}

static gboolean
gst_cl_report_stop (GstBaseTransform *transform)
{
  GstClReport *self = GST_CL_REPORT (transform);

  g_clear_pointer (&self->file, gst_cl_line_file_close);
  g_clear_pointer (&self->written, g_hash_table_unref);
  self->frame.number = 0;
  return TRUE;
}

static void
gst_cl_report_class_init (GstClReportClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  transform_class->stop = gst_cl_report_stop;
  transform_class->set_caps = gst_cl_report_set_caps;
  transform_class->transform_ip = gst_cl_report_transform_ip;

  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClReport, location),
      g_param_spec_string ("location", "Location",
          "The file to write; - for standard output, empty for none. Setting it while playing "
          "starts a new file",
          "-", GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClReport, format),
      gst_cl_param_spec_enum ("format", "Format", "The format of the next file that is opened",
          "GstClReportFormat", formats, GST_CL_RECORD_JSONL));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClReport, append),
      g_param_spec_boolean ("append", "Append", "Add to an existing file instead of replacing it",
          FALSE, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClReport, frame.source),
      g_param_spec_string ("source", "Source", "A name to put on each line, such as the camera's",
          NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClReport, frame.wall_clock),
      g_param_spec_boolean ("wall-clock", "Wall clock",
          "Put the time of writing, in UTC, on each line", FALSE, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClReport, post_messages),
      g_param_spec_boolean ("post-messages", "Post messages",
          "Post each frame's results on the bus, as cl-report", FALSE, GST_CL_SETTING));

  gst_cl_element_class_describe (klass, "Vision report", "Filter/Analyzer/Video",
      "Writes objects and points as JSON lines, CSV or MOT", "ANY", "ANY");
  GST_DEBUG_CATEGORY_INIT (gst_cl_report_debug, "clreport", 0, "Vision report");
}

static void
gst_cl_report_init (GstClReport *self)
{
  gst_base_transform_set_passthrough (GST_BASE_TRANSFORM (self), TRUE);
}
