/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Running counts for each line or zone, and each label. */
#include "gstcltally.h"

typedef struct {
  guint64 of[GST_CL_N_COUNTS];
} Counts;

typedef struct {
  const gchar *name;
  gboolean closed;
  Counts total;
  GTree *by_label; /* Counts */
} Sheet;

struct GstClTally {
  GMutex lock;
  GArray *sheets;
};

static void
clear_sheet (gpointer sheet)
{
  g_clear_pointer (&((Sheet *) sheet)->by_label, g_tree_unref);
}

static GArray *
new_sheets (void)
{
  GArray *sheets = g_array_new (FALSE, FALSE, sizeof (Sheet));

  g_array_set_clear_func (sheets, clear_sheet);
  return sheets;
}

GstClTally *
gst_cl_tally_new (void)
{
  GstClTally *tally = g_new (GstClTally, 1);

  g_mutex_init (&tally->lock);
  tally->sheets = new_sheets ();
  return tally;
}

void
gst_cl_tally_free (GstClTally *tally)
{
  g_mutex_clear (&tally->lock);
  g_array_unref (tally->sheets);
  g_free (tally);
}

static Sheet *
sheet_at (const GstClTally *tally, guint index)
{
  return &g_array_index (tally->sheets, Sheet, index);
}

static gint
compare_labels (gconstpointer first, gconstpointer second, gpointer unused)
{
  return strcmp (first, second);
}

static Sheet
take_sheet (GstClTally *tally, const GstClBoundary *border)
{
  for (guint i = 0; i < tally->sheets->len; i++) {
    Sheet *old = sheet_at (tally, i);

    if (old->name == border->name && old->closed == border->closed)
      return (Sheet){ old->name, old->closed, old->total, g_steal_pointer (&old->by_label) };
  }
  return (Sheet){ border->name, border->closed,
    .by_label = g_tree_new_full (compare_labels, NULL, NULL, g_free) };
}

void
gst_cl_tally_set_borders (GstClTally *tally, const GArray *borders)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&tally->lock);
  GArray *sheets = new_sheets ();

  for (guint i = 0; i < borders->len; i++) {
    const Sheet sheet = take_sheet (tally, &g_array_index (borders, GstClBoundary, i));

    g_array_append_val (sheets, sheet);
  }
  g_array_unref (tally->sheets);
  tally->sheets = sheets;
}

static void
add (Counts *counts, GstClCount what)
{
  counts->of[what]++;
  counts->of[GST_CL_COUNT_OCCUPANCY] += (what == GST_CL_COUNT_ENTER) - (what == GST_CL_COUNT_LEAVE);
}

guint64
gst_cl_tally_add (GstClTally *tally, guint index, const gchar *label, GstClCount what)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&tally->lock);
  Sheet *sheet = sheet_at (tally, index);
  Counts *counts = g_tree_lookup (sheet->by_label, label);

  if (!counts)
    g_tree_insert (sheet->by_label, (gpointer) label, counts = g_new0 (Counts, 1));
  add (&sheet->total, what);
  add (counts, what);
  return counts->of[GST_CL_COUNT_OCCUPANCY];
}

guint64
gst_cl_tally_get_total (GstClTally *tally, guint index, GstClCount what)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&tally->lock);

  return sheet_at (tally, index)->total.of[what];
}

static gboolean
reset_counts (gpointer label, gpointer counts, gpointer unused)
{
  memset (((Counts *) counts)->of, 0, GST_CL_COUNT_OCCUPANCY * sizeof (guint64));
  return FALSE;
}

void
gst_cl_tally_reset (GstClTally *tally)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&tally->lock);

  for (guint i = 0; i < tally->sheets->len; i++) {
    reset_counts (NULL, &sheet_at (tally, i)->total, NULL);
    g_tree_foreach (sheet_at (tally, i)->by_label, reset_counts, NULL);
  }
}

static gboolean
describe_label (gpointer label, gpointer counts, gpointer border)
{
  static const gchar *const names[] = { "left", "right", "enter", "leave", "loiter", "occupancy" };
  const gboolean closed = gst_structure_has_name (border, "zone");
  g_autoptr (GstStructure) fields = gst_structure_new_empty ("label");
  g_autofree gchar *valid = g_utf8_make_valid (label, -1);

  for (guint i = 0; i < GST_CL_N_COUNTS; i++) {
    if (closed == (i >= GST_CL_COUNT_ENTER))
      gst_structure_set (fields, names[i], G_TYPE_UINT64, ((Counts *) counts)->of[i], NULL);
  }
  gst_structure_set (border, valid, GST_TYPE_STRUCTURE, fields, NULL);
  return FALSE;
}

GstStructure *
gst_cl_tally_describe (GstClTally *tally)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&tally->lock);
  GstStructure *all = gst_structure_new_empty ("counts");

  for (guint i = 0; i < tally->sheets->len; i++) {
    const Sheet *sheet = sheet_at (tally, i);
    g_autoptr (GstStructure) border = gst_structure_new_empty (sheet->closed ? "zone" : "line");

    g_tree_foreach (sheet->by_label, describe_label, border);
    gst_structure_set (all, sheet->name, GST_TYPE_STRUCTURE, border, NULL);
  }
  return all;
}
