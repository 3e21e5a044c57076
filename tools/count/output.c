/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes all tables and the report as drafts, and then gives them their names. */
#include "output.h"

#include "report.h"
#include "tables.h"

#include <errno.h>

static const struct {
  const gchar *name;
  void (*write) (const Page *page);
} files[] = {
  { "crossings.csv", tables_write_crossings },
  { "visits.csv", tables_write_visits },
  { "counts.csv", tables_write_counts },
  { "videos.csv", tables_write_videos },
  { "report.html", report_write },
};

static GPtrArray *
make_drafts (const Survey *survey, GError **error)
{
  g_autoptr (GPtrArray) drafts = g_ptr_array_new_with_free_func ((GDestroyNotify) draft_free);

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++) {
    g_autofree gchar *path = g_build_filename (survey->folder, files[i].name, NULL);
    Draft *draft = draft_new (path, survey->force, error);

    if (!draft)
      return NULL;
    g_ptr_array_add (drafts, draft);
  }
  return g_steal_pointer (&drafts);
}

gboolean
output_check (const Survey *survey, GError **error)
{
  g_autoptr (GPtrArray) drafts = make_drafts (survey, error);

  return drafts != NULL;
}

static gboolean
fill (Draft *draft, guint index, Page *page, GError **error)
{
  gboolean failed = !(page->file = fopen (draft_get_path (draft), "we"));

  if (!failed) {
    files[index].write (page);
    failed = ferror (page->file);
    failed |= fclose (page->file) != 0;
  }
  if (failed)
    return REFUSE (error, "Cannot write %s in %s: %s", files[index].name, page->survey->folder,
        g_strerror (errno));
  return draft_sync (draft, error);
}

gboolean
output_write (const Survey *survey, const GPtrArray *videos, const GArray *series, GError **error)
{
  g_autoptr (GPtrArray) drafts = make_drafts (survey, error);
  Page page = { survey, videos, series };
  gboolean is_well = drafts != NULL;

  for (guint i = 0; is_well && i < drafts->len; i++)
    is_well = fill (drafts->pdata[i], i, &page, error);
  for (guint i = 0; is_well && i < drafts->len; i++)
    is_well = draft_publish (drafts->pdata[i], survey->recipe, error);
  return is_well;
}
