/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the frames of CSV or MOT in order, by merging the table's sections. */
#include "gstclreporttable.h"

#include "gstclreportindex.h"

typedef struct {
  gint64 track;
  const gchar *label; /* it belongs to the frame */
  goffset section; /* its end */
  guint64 line;
} TrackedRow;

struct GstClReportTable {
  GstClReportRows *rows;
  guint run;
  GArray *sections;
  GSequence *waiting; /* what is left of each section, the lowest frame first */
  GArray *tracked; /* the TrackedRow of the frame that is being read */
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static gint
compare_sections (gconstpointer first, gconstpointer second, gpointer unused)
{
  const GstClReportSection *a = first, *b = second;

  if (a->run != b->run)
    return COMPARE (a->run, b->run);
  return a->number != b->number ? COMPARE (a->number, b->number) : COMPARE (a->end, b->end);
}

static const GstClReportSection *
section_at (const GstClReportTable *table, guint index)
{
  return &g_array_index (table->sections, GstClReportSection, index);
}

guint
gst_cl_report_table_count_runs (const GstClReportTable *table)
{
  return section_at (table, table->sections->len - 1)->run;
}

gboolean
gst_cl_report_table_has_frame_zero (const GstClReportTable *table)
{
  for (guint i = 0; i < table->sections->len; i++) {
    if (section_at (table, i)->number == 0)
      return TRUE;
  }
  return FALSE;
}

/* Runs can follow each other only if their lengths are known. */
static gboolean
check_single_run (const GstClReportTable *table, GError **error)
{
  for (guint i = 0; i < table->sections->len; i++) {
    if (section_at (table, i)->run > 1)
      return GST_CL_BAD_LINE (error, section_at (table, i)->place.number,
          "a second run starts here, and the file does not say how many frames the first had. Set "
          "run to the one that is for this video; or, if all rows are for it, sort them by frame");
  }
  return TRUE;
}

GstClReportTable *
gst_cl_report_table_new (GstClReportRows *rows, guint run, GError **error)
{
  GArray *sections = gst_cl_report_index_new (rows, error);

  if (!sections)
    return NULL;

  GstClReportTable *table = g_new (GstClReportTable, 1);

  *table = (GstClReportTable){ rows, run, sections, g_sequence_new (g_free),
    g_array_new (FALSE, FALSE, sizeof (TrackedRow)) };
  if (run == 0 && !gst_cl_report_rows_have_kinds (rows) && !check_single_run (table, error))
    g_clear_pointer (&table, gst_cl_report_table_free);
  return table;
}

void
gst_cl_report_table_free (GstClReportTable *table)
{
  g_array_unref (table->sections);
  g_sequence_free (table->waiting);
  g_array_unref (table->tracked);
  g_free (table);
}

void
gst_cl_report_table_rewind (GstClReportTable *table)
{
  g_sequence_remove_range (
      g_sequence_get_begin_iter (table->waiting), g_sequence_get_end_iter (table->waiting));
  for (guint i = 0; i < table->sections->len; i++) {
    const GstClReportSection *section = section_at (table, i);

    if (table->run == 0 || section->run == table->run)
      g_sequence_insert_sorted (
          table->waiting, g_memdup2 (section, sizeof *section), compare_sections, NULL);
  }
}

static gint
compare_tracked_rows (gconstpointer first, gconstpointer second)
{
  const TrackedRow *a = first, *b = second;

  return a->track != b->track ? COMPARE (a->track, b->track) : strcmp (a->label, b->label);
}

/* One track cannot be in two places. If two sections say so, they are runs that nothing marks. */
static gboolean
check_tracks (GArray *tracked, GError **error)
{
  g_array_sort (tracked, compare_tracked_rows);
  for (guint i = 1; i < tracked->len; i++) {
    const TrackedRow *row = &g_array_index (tracked, TrackedRow, i), *before = row - 1;

    if (compare_tracked_rows (before, row) == 0 && before->section != row->section)
      return GST_CL_BAD_LINE (error, row->line,
          "line %" G_GUINT64_FORMAT " has the same frame and track, as if a second run had been "
          "added. Split the file; or, if all rows are for this video, sort them by frame",
          before->line);
  }
  return TRUE;
}

/* Takes the current row into @frame, which it starts if that is NULL. */
static gboolean
take_row (
    GstClReportTable *table, GstClReportSection *section, GstClReportFrame **frame, GError **error)
{
  g_autoptr (GstClReportFrame) row = gst_cl_report_rows_parse (table->rows, error);

  if (!row)
    return FALSE;
  if (row->number != section->number)
    return GST_CL_BAD_LINE (error, row->line, GST_CL_FRAME_TOO_LATE);
  row->run = section->run;
  section->place = table->rows->lines->next;

  const GstClReportObject *found = (GstClReportObject *) row->objects->data;

  if (table->sections->len > 1 && !gst_cl_report_rows_have_kinds (table->rows) &&
      row->objects->len > 0 && found->object.track != GST_CL_NO_ID)
    g_array_append_vals (table->tracked,
        &(TrackedRow){ found->object.track, found->object.label, section->end, row->line }, 1);
  if (*frame)
    return gst_cl_report_frame_merge (*frame, row, error);
  *frame = g_steal_pointer (&row);
  return TRUE;
}

GstClReportFrame *
gst_cl_report_table_read (GstClReportTable *table, GError **error)
{
  g_autoptr (GstClReportFrame) frame = NULL;
  GstClReportRows *rows = table->rows;
  guint64 number;

  g_array_set_size (table->tracked, 0);
  while (!*error && !g_sequence_is_empty (table->waiting)) {
    GSequenceIter *lowest = g_sequence_get_begin_iter (table->waiting);
    GstClReportSection *section = g_sequence_get (lowest);

    if (frame && (section->run != frame->run || section->number != frame->number))
      break;
    if (!gst_cl_report_rows_seek (rows, section->place, error) ||
        rows->lines->place.offset >= section->end) {
      g_sequence_remove (lowest);
    } else if (gst_cl_report_rows_peek_frame (rows, &number) && number > section->number) {
      section->place = rows->lines->place;
      section->number = number;
      g_sequence_sort_changed (lowest, compare_sections, NULL);
    } else {
      take_row (table, section, &frame, error);
    }
  }
  return !*error && check_tracks (table->tracked, error) ? g_steal_pointer (&frame) : NULL;
}
