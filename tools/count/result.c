/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A video's result, and its file, which is one GVariant. */
#include "result.h"

#define CROSSING "(dxxuusd(iiii)(iiii)ay)"
#define VISIT "(ddxusbu)"
#define RESULT "(ayiidxdbaya" CROSSING "a" VISIT "as)"

static void
crossing_clear (Crossing *crossing)
{
  g_bytes_unref (crossing->thumbnail);
}

Result *
result_new (void)
{
  Result *self = g_new0 (Result, 1);

  self->crossings = g_array_new (FALSE, FALSE, sizeof (Crossing));
  self->visits = g_array_new (FALSE, FALSE, sizeof (Visit));
  self->warnings = g_ptr_array_new_with_free_func (g_free);
  g_array_set_clear_func (self->crossings, (GDestroyNotify) crossing_clear);
  return self;
}

void
result_free (Result *self)
{
  g_bytes_unref (self->scene);
  g_array_unref (self->crossings);
  g_array_unref (self->visits);
  g_ptr_array_unref (self->warnings);
  g_free (self);
}

static GVariant *
pack (GBytes *bytes)
{
  return g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, bytes, TRUE);
}

/* Takes @packed. */
static GBytes *
unpack (GVariant *packed)
{
  g_autoptr (GVariant) owned = packed;

  return g_variant_get_data_as_bytes (owned);
}

gboolean
result_save (const Result *self, const gchar *path, const gchar *recipe, GError **error)
{
  GVariantBuilder crossings, visits;

  g_variant_builder_init (&crossings, G_VARIANT_TYPE ("a" CROSSING));
  g_variant_builder_init (&visits, G_VARIANT_TYPE ("a" VISIT));
  for (guint i = 0; i < self->crossings->len; i++) {
    const Crossing *row = &g_array_index (self->crossings, Crossing, i);

    g_variant_builder_add (&crossings, "(dxxuusd(iiii)(iiii)@ay)", row->time, row->frame,
        row->track, row->shape, row->side, row->label, row->speed, row->box.x, row->box.y,
        row->box.w, row->box.h, row->view.x, row->view.y, row->view.w, row->view.h,
        pack (row->thumbnail));
  }
  for (guint i = 0; i < self->visits->len; i++) {
    const Visit *row = &g_array_index (self->visits, Visit, i);

    g_variant_builder_add (&visits, VISIT, row->start, row->seconds, row->track, row->shape,
        row->label, row->loitered, row->ending);
  }

  g_autoptr (GVariant) all =
      g_variant_ref_sink (g_variant_new ("(^ayiidxdb@aya" CROSSING "a" VISIT "@as)", recipe,
          self->width, self->height, self->pixel_shape, self->frames, self->seconds,
          self->is_damaged, pack (self->scene), &crossings, &visits,
          g_variant_new_strv ((const gchar *const *) self->warnings->pdata, self->warnings->len)));

  return g_file_set_contents_full (path, g_variant_get_data (all),
      (gssize) g_variant_get_size (all),
      G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0666, error);
}

static gboolean
is_within (const Result *self, gdouble time)
{
  return time >= 0 && time <= self->seconds;
}

static gboolean
load_crossings (Result *self, GVariantIter *rows, guint n_shapes)
{
  GVariant *thumbnail;
  Crossing row;

  while (g_variant_iter_next (rows, "(dxxuu&sd(iiii)(iiii)@ay)", &row.time, &row.frame, &row.track,
      &row.shape, &row.side, &row.label, &row.speed, &row.box.x, &row.box.y, &row.box.w, &row.box.h,
      &row.view.x, &row.view.y, &row.view.w, &row.view.h, &thumbnail)) {
    row.label = g_intern_string (row.label);
    row.thumbnail = unpack (thumbnail);
    g_array_append_val (self->crossings, row);
    if (row.shape >= n_shapes || row.side > 1 || !is_within (self, row.time))
      return FALSE;
  }
  return TRUE;
}

static gboolean
load_visits (Result *self, GVariantIter *rows, guint n_shapes)
{
  Visit row;

  while (g_variant_iter_next (rows, "(ddxu&sbu)", &row.start, &row.seconds, &row.track, &row.shape,
      &row.label, &row.loitered, &row.ending)) {
    row.label = g_intern_string (row.label);
    g_array_append_val (self->visits, row);
    if (row.shape >= n_shapes || row.ending > VISIT_OUTLASTED_VIDEO || !is_within (self, row.start))
      return FALSE;
  }
  return TRUE;
}

/* Both kinds of row start with their time. */
static gint
by_time (gconstpointer a, gconstpointer b)
{
  return (*(const gdouble *) a > *(const gdouble *) b) -
      (*(const gdouble *) a < *(const gdouble *) b);
}

Result *
result_load (const gchar *path, const gchar *recipe, guint n_shapes)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);

  if (!file)
    return NULL;

  g_autoptr (GBytes) bytes = g_mapped_file_get_bytes (file);
  g_autoptr (GVariant) all =
      g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE (RESULT), bytes, FALSE));
  g_autoptr (Result) self = result_new ();
  g_autoptr (GVariantIter) crossings = NULL, visits = NULL, warnings = NULL;
  const gchar *stored_recipe;
  GVariant *scene;

  g_variant_get (all, "(^&ayiidxdb@aya" CROSSING "a" VISIT "as)", &stored_recipe, &self->width,
      &self->height, &self->pixel_shape, &self->frames, &self->seconds, &self->is_damaged, &scene,
      &crossings, &visits, &warnings);
  self->scene = unpack (scene);
  if (!g_str_equal (stored_recipe, recipe) || !g_variant_is_normal_form (all) ||
      g_bytes_get_size (self->scene) == 0 || !load_crossings (self, crossings, n_shapes) ||
      !load_visits (self, visits, n_shapes))
    return NULL;
  for (gchar *warning; g_variant_iter_next (warnings, "s", &warning);)
    g_ptr_array_add (self->warnings, warning);
  g_array_sort (self->crossings, by_time);
  g_array_sort (self->visits, by_time);
  return g_steal_pointer (&self);
}
