/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scans a table once, for the order of its rows and for the runs that were appended to it. */
#include "gstclreportindex.h"

#define MAX_SECTIONS (1 << 20)

typedef struct {
  GstClReportRows *rows;
  GArray *sections;
  GHashTable *ids; /* of the runs so far */
  guint64 last; /* the frame in the row before */

  /* Of the current run: */
  const gchar *id;
  guint first_section;
  GHashTable *opening; /* the identities of the rows in its first frame */
  GHashTable *reopening; /* the same for the last section, if that may be a new run; else NULL */
} Scan;

static GstClReportSection *
section_at (const Scan *scan, guint index)
{
  return &g_array_index (scan->sections, GstClReportSection, index);
}

static GstClReportSection *
last_section (const Scan *scan)
{
  return section_at (scan, scan->sections->len - 1);
}

/* What tells a row from the others of its frame. Empty for a row that must stand alone. */
static gchar *
get_identity (const GstClReportRows *rows)
{
  const gchar *kind = gst_cl_report_rows_peek (rows, "kind");
  const gchar *id = gst_cl_report_rows_peek (rows, "id");

  if (!gst_cl_report_rows_have_kinds (rows))
    return g_strconcat (gst_cl_report_rows_peek (rows, rows->object_columns.track), " ",
        gst_cl_report_rows_peek (rows, rows->object_columns.label), NULL);
  if (g_str_equal (kind, "none"))
    return g_strdup ("");
  return *kind && *id ? g_strconcat (kind, id, NULL) : NULL;
}

static GHashTable *
new_set (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

/* Older files and other programs do not mark their runs. There, a new run shows by starting with
 * the same frame as the one before it. A table without ids does that by chance once it is sorted by
 * some other column, but then its frames have gone back before. */
static gboolean
may_start_unmarked_run (const Scan *scan, guint64 number)
{
  return !*scan->id && number == section_at (scan, scan->first_section)->number &&
      (gst_cl_report_rows_have_kinds (scan->rows) ||
          scan->first_section == scan->sections->len - 1);
}

/* Whether the two openings cannot be parts of one frame. */
static gboolean
repeats_opening (const Scan *scan)
{
  GHashTableIter identities;
  gpointer identity;

  g_hash_table_iter_init (&identities, scan->reopening);
  while (g_hash_table_iter_next (&identities, &identity, NULL)) {
    if (g_hash_table_contains (scan->opening, identity) ||
        g_hash_table_contains (scan->opening, "") || g_str_equal (identity, ""))
      return TRUE;
  }
  return FALSE;
}

/* Makes the last section the first of a new run. Takes @opening. */
static void
start_run (Scan *scan, GHashTable *opening)
{
  last_section (scan)->run++;
  scan->first_section = scan->sections->len - 1;
  g_hash_table_unref (scan->opening);
  scan->opening = opening;
}

static void
note_identity (Scan *scan, guint64 number)
{
  GHashTable *set =
      scan->first_section == scan->sections->len - 1 ? scan->opening : scan->reopening;
  gchar *identity = set && number == last_section (scan)->number ? get_identity (scan->rows) : NULL;

  if (identity)
    g_hash_table_add (set, identity);
}

static gboolean
start_section (Scan *scan, guint64 number, GError **error)
{
  const GstClLinePlace place = scan->rows->lines->place;
  const GstClReportSection section = { place, G_MAXINT64, last_section (scan)->run, number };

  if (scan->sections->len == MAX_SECTIONS)
    return GST_CL_BAD_LINE (error, place.number,
        "the frames go back more than the limit of %d times; sort the rows by frame", MAX_SECTIONS);
  last_section (scan)->end = place.offset;
  g_array_append_val (scan->sections, section);
  g_clear_pointer (&scan->reopening, g_hash_table_unref);
  return TRUE;
}

static gboolean
set_id (Scan *scan, const gchar *id, GError **error)
{
  if (*id && g_hash_table_contains (scan->ids, id))
    return GST_CL_BAD_LINE (error, scan->rows->lines->place.number,
        "the run '%.40s' goes on after another run; sort the rows by run", id);

  gchar *copy = g_strdup (id);

  g_hash_table_add (scan->ids, copy);
  scan->id = copy;
  return TRUE;
}

static gboolean
scan_row (Scan *scan, guint64 number, GError **error)
{
  const GstClReportRows *rows = scan->rows;
  const gchar *id = gst_cl_report_rows_peek (rows, "run");

  if (!scan->id) {
    last_section (scan)->number = number;
    return set_id (scan, id, error);
  }

  /* A row that was added by hand has no run, and one that was cut short has part of it. */
  if (!g_str_has_prefix (scan->id, id) || (rows->follows_header && number < scan->last) ||
      strstr (rows->lines->comments->str, GST_CL_MOT_RUN_COMMENT)) {
    if (!start_section (scan, number, error))
      return FALSE;
    start_run (scan, new_set ());
    return g_str_equal (scan->id, id) || set_id (scan, id, error);
  }
  if (number < scan->last) {
    const gboolean may_start_run = may_start_unmarked_run (scan, number);

    if (!start_section (scan, number, error))
      return FALSE;
    scan->reopening = may_start_run ? new_set () : NULL;
  } else if (number > scan->last && scan->reopening) {
    /* Only now is it more than a copy of the first frame's rows. */
    if (repeats_opening (scan))
      start_run (scan, g_steal_pointer (&scan->reopening));
    g_clear_pointer (&scan->reopening, g_hash_table_unref);
  }
  return TRUE;
}

GArray *
gst_cl_report_index_new (GstClReportRows *rows, GError **error)
{
  g_autoptr (GArray) sections = g_array_new (FALSE, FALSE, sizeof (GstClReportSection));
  g_autoptr (GHashTable) ids = new_set ();
  Scan scan = { rows, sections, ids, .opening = new_set () };
  guint64 number;

  g_array_append_vals (sections, &(GstClReportSection){ rows->first, G_MAXINT64, 1 }, 1);

  /* A bad row is left for the reader, which fails when the video comes to it. */
  for (GstClLinePlace place = rows->first; gst_cl_report_rows_seek (rows, place, error);
       place = rows->lines->next) {
    if (!gst_cl_report_rows_peek_frame (rows, &number))
      number = scan.last;
    if (!scan_row (&scan, number, error) || !rows->lines->seekable)
      break;
    note_identity (&scan, number);
    scan.last = number;
  }
  g_hash_table_unref (scan.opening);
  g_clear_pointer (&scan.reopening, g_hash_table_unref);
  return *error ? NULL : g_steal_pointer (&sections);
}
