/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the command line asks for. */
#include "job.h"

#include "inputs.h"
#include "receipt.h"

const Format *
job_find_format (const gchar *path)
{
  static const Format formats[] = {
    { "mp4 m4v", .muxer = "mp4", .sound = "aac", .has_edit_lists = TRUE },
    { "mov", .muxer = "mov", .sound = "pcm_s16le", .deep_sound = "pcm_s24le",
        .has_edit_lists = TRUE },
    { "mkv", .muxer = "matroska", .sound = "flac" },
    { "jpg jpeg", .is_photo = TRUE },
    { "png", .is_photo = TRUE, .has_alpha = TRUE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++) {
    if (inputs_has_ending (path, formats[i].endings))
      return &formats[i];
  }
  return NULL;
}

gchar *
job_get_recipe (const Job *job)
{
  GString *recipe = g_string_new (NULL);

  g_string_printf (recipe, "%s %s %a %a %d %d\n", VERSION, job->mode, job->threshold, job->margin,
      job->size, job->show_tracks);
  for (GStrv label = job->labels; label && *label; label++)
    g_string_append_printf (recipe, "label %s\n", *label);
  for (guint i = 0; i < job->kept->len; i++)
    g_string_append_printf (
        recipe, "keep %" G_GINT64_FORMAT "\n", g_array_index (job->kept, gint64, i));
  for (GStrv model = job->models; model && *model; model++)
    receipt_add_input (recipe, *model);
  if (job->from) {
    g_string_append_printf (
        recipe, "from %d %d %d\n", job->first_frame, job->run, job->all_searched);
    receipt_add_input (recipe, job->from);
  }
  receipt_add_input (recipe, job->input);
  return g_string_free (recipe, FALSE);
}
