/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sorts the rows of all videos by shape and label. */
#include "series.h"

#include <math.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static void
series_clear (Series *self)
{
  g_array_unref (self->passages);
}

static gint
by_shape_and_label (gconstpointer first, gconstpointer second)
{
  const Series *a = first, *b = second;

  return a->shape != b->shape ? COMPARE (a->shape, b->shape) : strcmp (a->label, b->label);
}

static gint
by_video_and_time (gconstpointer first, gconstpointer second)
{
  const Passage *a = first, *b = second;

  return a->video != b->video ? COMPARE (a->video, b->video) : COMPARE (a->time, b->time);
}

static Series *
find (GArray *all, guint shape, const gchar *label)
{
  Series wanted = { shape, label };
  guint index;

  if (!g_array_binary_search (all, &wanted, by_shape_and_label, &index)) {
    wanted.passages = g_array_new (FALSE, FALSE, sizeof (Passage));
    g_array_append_val (all, wanted);
    g_array_sort (all, by_shape_and_label);
    g_array_binary_search (all, &wanted, by_shape_and_label, &index);
  }
  return &g_array_index (all, Series, index);
}

static void
add (Series *series, Passage passage)
{
  g_array_append_val (series->passages, passage);
  series->totals[passage.side]++;
}

GArray *
series_list (const Survey *survey, const GPtrArray *videos)
{
  GArray *all = g_array_new (FALSE, FALSE, sizeof (Series));
  g_autofree gboolean *is_used = g_new0 (gboolean, survey->camera->shapes->len);

  g_array_set_clear_func (all, (GDestroyNotify) series_clear);
  for (guint i = 0; i < videos->len; i++) {
    const Result *result = ((const Video *) videos->pdata[i])->result;

    for (guint j = 0; result && j < result->crossings->len; j++) {
      const Crossing *row = &g_array_index (result->crossings, Crossing, j);

      add (find (all, row->shape, row->label), (Passage){ i, row->time, row->side, row->speed });
      is_used[row->shape] = TRUE;
    }
    for (guint j = 0; result && j < result->visits->len; j++) {
      const Visit *row = &g_array_index (result->visits, Visit, j);
      Series *series = find (all, row->shape, row->label);

      add (series, (Passage){ i, row->start, 0, NAN });
      add (series, (Passage){ i, row->start + row->seconds, 1, row->seconds });
      is_used[row->shape] = TRUE;
    }
  }
  for (guint i = 0; i < survey->camera->shapes->len; i++) {
    if (!is_used[i])
      find (all, i, "");
  }
  for (guint i = 0; i < all->len; i++)
    g_array_sort (g_array_index (all, Series, i).passages, by_video_and_time);
  return all;
}
