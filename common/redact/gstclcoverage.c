/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rule by which a frame may leave without being wholly covered. */
#include "gstclcoverage.h"

#include "gstcllabels.h"

typedef struct {
  GstClSearchRecord record;
  guint64 frame;
} Search;

struct GstClCoverage {
  GHashTable *searches; /* the last Search of each detector for each label */
  GHashTable *stalest; /* for each label of this frame's records, the oldest of those, or NULL */
  guint64 frame;
};

static guint
hash_record (gconstpointer data)
{
  const GstClSearchRecord *record = data;

  return g_direct_hash (record->detector) ^ g_direct_hash (record->label);
}

static gboolean
are_of_one_search (gconstpointer first, gconstpointer second)
{
  const GstClSearchRecord *a = first, *b = second;

  return a->detector == b->detector && a->label == b->label;
}

/* Of the ASCII letters, which are all that it can put in one case by itself. */
static guint
hash_label (gconstpointer label)
{
  guint hash = 0;

  for (const gchar *letter = label; *letter; letter++)
    hash = g_ascii_isalnum (*letter) ? 33 * hash + (guchar) g_ascii_tolower (*letter) : hash;
  return hash;
}

static gboolean
are_one_label (gconstpointer a, gconstpointer b)
{
  return gst_cl_label_equal (a, b);
}

GstClCoverage *
gst_cl_coverage_new (void)
{
  GstClCoverage *self = g_new0 (GstClCoverage, 1);

  self->searches = g_hash_table_new_full (hash_record, are_of_one_search, g_free, NULL);
  self->stalest = g_hash_table_new (hash_label, are_one_label);
  return self;
}

void
gst_cl_coverage_free (GstClCoverage *self)
{
  g_hash_table_unref (self->searches);
  g_hash_table_unref (self->stalest);
  g_free (self);
}

void
gst_cl_coverage_forget (GstClCoverage *self)
{
  g_hash_table_remove_all (self->searches);
  g_hash_table_remove_all (self->stalest);
}

static guint64
frame_of (const Search *search)
{
  return search ? search->frame : 0;
}

void
gst_cl_coverage_note (
    GstClCoverage *self, const GstClSearchRecord *records, guint count, guint64 number)
{
  self->frame = number;
  g_hash_table_remove_all (self->stalest);
  for (const GstClSearchRecord *record = records; record < records + count; record++) {
    Search *search = g_hash_table_lookup (self->searches, record);
    gpointer other;

    if (record->searched && !record->partial) {
      if (!search)
        g_hash_table_add (
            self->searches, search = g_memdup2 (&(Search){ *record }, sizeof *search));
      *search = (Search){ *record, number };
    }
    if (!g_hash_table_lookup_extended (self->stalest, record->label, NULL, &other) ||
        frame_of (search) < frame_of (other))
      g_hash_table_insert (self->stalest, (gpointer) record->label, search);
  }
}

GstClSearchState
gst_cl_coverage_get_state (
    const GstClCoverage *self, const GstClSearchRecord *record, GstClSize size)
{
  const Search *search = g_hash_table_lookup (self->searches, record);

  if (record->history.misplaced || !gst_cl_picture_history_fits (&record->history, size))
    return GST_CL_SEARCH_MISPLACED;
  if (record->partial || !search || search->record.serial != record->serial)
    return GST_CL_SEARCH_MISSING;
  if (!gst_cl_picture_history_equal (&search->record.history, &record->history))
    return GST_CL_SEARCH_OF_OTHER_VIEW;
  return GST_CL_SEARCH_VALID;
}

guint64
gst_cl_coverage_get_searched_since (const GstClCoverage *self, const gchar *label)
{
  gpointer search;

  return g_hash_table_lookup_extended (self->stalest, label, NULL, &search) ? frame_of (search)
                                                                            : self->frame;
}
