/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fuzzes the report reader: its frames must rise, and be the same after a rewind. */
#include "fuzz.h"
#include "gstclreportreader.h"

/* Returns how many objects there were before the end or the first error. */
static guint
read_all (GstClReportReader *reader)
{
  g_autoptr (GError) error = NULL;
  guint64 least = 0;
  guint count = 0;

  for (GstClReportFrame *frame; (frame = gst_cl_report_reader_read (reader, &error));) {
    g_assert (!error && frame->number >= least);
    least = frame->number + 1;
    for (guint i = 0; i < frame->objects->len; i++, count++) {
      const GstClReportObject *found = &g_array_index (frame->objects, GstClReportObject, i);

      g_assert (found->right >= found->left && found->bottom >= found->top);
      g_assert (g_utf8_validate (found->object.label, -1, NULL));
    }
    gst_cl_report_frame_free (frame);
  }
  check_outcome (error == NULL, error);
  return count;
}

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  if (!gst_is_initialized ()) {
    g_setenv ("GST_REGISTRY_DISABLE", "yes", TRUE);
    gst_init (NULL, NULL);
  }

  const GstClReportOptions options = { "person", .first_frame = -1, .run = size % 3 };
  g_autoptr (GError) error = NULL;
  g_autoptr (GstClReportReader) reader = gst_cl_report_reader_new (
      gst_cl_line_reader_new (fmemopen ((gpointer) data, size, "r")), "input", &options, &error);

  if (!check_outcome (reader != NULL, error))
    return 0;

  const guint count = read_all (reader);

  gst_cl_report_reader_rewind (reader);
  g_assert (read_all (reader) == count);
  return 0;
}
