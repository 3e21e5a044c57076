/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Running counts for each line or zone, and each label. */
#include "gstclcounts.h"

typedef struct {
  guint64 of[GST_CL_N_COUNTS];
} Totals;

typedef struct {
  const gchar *name;
  gboolean closed;
  Totals total;
  GTree *by_label; /* Totals */
} Table;

struct GstClCounts {
  GMutex lock;
  GArray *tables;
};

static void
clear_table (gpointer table)
{
  g_clear_pointer (&((Table *) table)->by_label, g_tree_unref);
}

static GArray *
new_tables (void)
{
  GArray *tables = g_array_new (FALSE, FALSE, sizeof (Table));

  g_array_set_clear_func (tables, clear_table);
  return tables;
}

GstClCounts *
gst_cl_counts_new (void)
{
  GstClCounts *counts = g_new (GstClCounts, 1);

  g_mutex_init (&counts->lock);
  counts->tables = new_tables ();
  return counts;
}

void
gst_cl_counts_free (GstClCounts *counts)
{
  g_mutex_clear (&counts->lock);
  g_array_unref (counts->tables);
  g_free (counts);
}

static Table *
table_at (const GstClCounts *counts, guint index)
{
  return &g_array_index (counts->tables, Table, index);
}

static gint
compare_labels (gconstpointer first, gconstpointer second, gpointer unused)
{
  return strcmp (first, second);
}

static Table
take_table (GstClCounts *counts, const GstClZoneShape *shape)
{
  for (guint i = 0; i < counts->tables->len; i++) {
    Table *old = table_at (counts, i);

    if (old->name == shape->name && old->closed == shape->closed)
      return (Table){ old->name, old->closed, old->total, g_steal_pointer (&old->by_label) };
  }
  return (Table){ shape->name, shape->closed,
    .by_label = g_tree_new_full (compare_labels, NULL, NULL, g_free) };
}

void
gst_cl_counts_set_shapes (GstClCounts *counts, const GArray *shapes)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&counts->lock);
  GArray *tables = new_tables ();

  for (guint i = 0; i < shapes->len; i++) {
    const Table table = take_table (counts, &g_array_index (shapes, GstClZoneShape, i));

    g_array_append_val (tables, table);
  }
  g_array_unref (counts->tables);
  counts->tables = tables;
}

static void
add (Totals *totals, GstClCountKind what)
{
  totals->of[what]++;
  totals->of[GST_CL_COUNT_OCCUPANCY] += (what == GST_CL_COUNT_ENTER) - (what == GST_CL_COUNT_LEAVE);
}

static Totals *
totals_of (const Table *table, const gchar *label)
{
  Totals *totals = g_tree_lookup (table->by_label, label);

  if (!totals)
    g_tree_insert (table->by_label, (gpointer) label, totals = g_new0 (Totals, 1));
  return totals;
}

/* After a reset there may be nothing to move. */
static void
move_one (Totals *from, Totals *to, GstClCountKind what)
{
  if (from->of[what] > 0) {
    from->of[what]--;
    to->of[what]++;
  }
}

guint64
gst_cl_counts_relabel (
    GstClCounts *counts, guint index, const gchar *from, const gchar *to, gboolean loitering)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&counts->lock);
  Totals *before = totals_of (table_at (counts, index), from),
         *after = totals_of (table_at (counts, index), to);

  move_one (before, after, GST_CL_COUNT_ENTER);
  move_one (before, after, GST_CL_COUNT_OCCUPANCY);
  if (loitering)
    move_one (before, after, GST_CL_COUNT_LOITER);
  return after->of[GST_CL_COUNT_OCCUPANCY];
}

guint64
gst_cl_counts_add (GstClCounts *counts, guint index, const gchar *label, GstClCountKind what)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&counts->lock);
  Table *table = table_at (counts, index);
  Totals *totals = totals_of (table, label);

  add (&table->total, what);
  add (totals, what);
  return totals->of[GST_CL_COUNT_OCCUPANCY];
}

guint64
gst_cl_counts_get_total (GstClCounts *counts, guint index, GstClCountKind what)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&counts->lock);

  return table_at (counts, index)->total.of[what];
}

static gboolean
reset_counts (gpointer label, gpointer totals, gpointer unused)
{
  memset (((Totals *) totals)->of, 0, GST_CL_COUNT_OCCUPANCY * sizeof (guint64));
  return FALSE;
}

void
gst_cl_counts_reset (GstClCounts *counts)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&counts->lock);

  for (guint i = 0; i < counts->tables->len; i++) {
    reset_counts (NULL, &table_at (counts, i)->total, NULL);
    g_tree_foreach (table_at (counts, i)->by_label, reset_counts, NULL);
  }
}

static gboolean
describe_label (gpointer label, gpointer totals, gpointer shape)
{
  static const gchar *const names[] = { "left", "right", "enter", "leave", "loiter", "occupancy" };
  const gboolean closed = gst_structure_has_name (shape, "zone");
  g_autoptr (GstStructure) fields = gst_structure_new_empty ("label");
  g_autofree gchar *valid = g_utf8_make_valid (label, -1);

  for (guint i = 0; i < GST_CL_N_COUNTS; i++) {
    if (closed == (i >= GST_CL_COUNT_ENTER))
      gst_structure_set (fields, names[i], G_TYPE_UINT64, ((Totals *) totals)->of[i], NULL);
  }
  gst_structure_set (shape, valid, GST_TYPE_STRUCTURE, fields, NULL);
  return FALSE;
}

GstStructure *
gst_cl_counts_describe (GstClCounts *counts)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&counts->lock);
  GstStructure *all = gst_structure_new_empty ("counts");

  for (guint i = 0; i < counts->tables->len; i++) {
    const Table *table = table_at (counts, i);
    g_autoptr (GstStructure) shape = gst_structure_new_empty (table->closed ? "zone" : "line");

    g_tree_foreach (table->by_label, describe_label, shape);
    gst_structure_set (all, table->name, GST_TYPE_STRUCTURE, shape, NULL);
  }
  return all;
}
