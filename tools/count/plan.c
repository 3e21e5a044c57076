/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The videos of a command line. */
#include "plan.h"

#include "inputs.h"
#include "receipt.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib/gstdio.h>

#define COPIES "annotated"

/* Each result is mapped, and Linux allows a process about 65,000 mappings. */
#define MAX_VIDEOS 50000

typedef struct {
  const Survey *survey;
  gchar *copies;
  GPtrArray *videos;
  GHashTable *files; /* that are read, by their keys */
  GHashTable *names, *copy_names; /* that are taken */
} Plan;

static void
plan_clear (Plan *self)
{
  g_free (self->copies);
  g_clear_pointer (&self->videos, g_ptr_array_unref);
  g_hash_table_unref (self->files);
  g_hash_table_unref (self->names);
  g_hash_table_unref (self->copy_names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Plan, plan_clear)

/* Some file systems do not tell the cases apart. */
static gboolean
claim (GHashTable *taken, const gchar *name)
{
  return g_hash_table_add (taken, g_ascii_strdown (name, -1));
}

/* Its path from the working folder, which is the same whether the file or its folder was named. */
static gchar *
choose_name (Plan *self, const Input *input)
{
  g_autoptr (GFile) here = g_file_new_for_path ("."), file = g_file_new_for_path (input->path);
  g_autofree gchar *name = g_file_get_relative_path (here, file);

  if (!name)
    name = g_strdup (input->name);
  return claim (self->names, name) ? g_steal_pointer (&name) : g_file_get_path (file);
}

/* road.mp4 keeps its name, and road.avi becomes road.avi.mp4. */
static gchar *
place_copy (Plan *self, const gchar *name)
{
  g_autoptr (GString) copy = g_string_new (name);

  while (!inputs_has_ending (copy->str, "mp4") || !claim (self->copy_names, copy->str))
    g_string_append (copy, ".mp4");
  return g_build_filename (self->copies, copy->str, NULL);
}

static void
add_video (Plan *self, const Input *input)
{
  const Survey *survey = self->survey;
  g_autofree gchar *name = choose_name (self, input),
                   *whole_path = g_canonicalize_filename (input->path, NULL),
                   *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, whole_path, -1);
  GString *recipe = g_string_new (survey->recipe);
  Video *video = g_new (Video, 1);
  GStatBuf file;

  receipt_add_input (recipe, input->path);
  *video = (Video){ g_strdup (input->path), g_filename_display_name (name),
    g_string_free (recipe, FALSE), g_build_filename (survey->folder, STORE, hash, NULL),
    survey->annotates ? place_copy (self, name) : NULL };
  g_ptr_array_add (self->videos, video);
  if (g_stat (video->path, &file) != 0) {
    (void) REFUSE (&video->error, "%s", g_strerror (errno));
  } else if (!S_ISREG (file.st_mode)) {
    (void) REFUSE (&video->error, "It is not a plain file");
  } else {
    video->bytes = file.st_size;
    if (!video->copy || receipt_matches (video->copy, video->recipe))
      video->result = result_load (video->store, video->recipe, survey->camera->shapes->len);
  }
}

static gboolean
check_copies (const Plan *self, GError **error)
{
  for (guint i = 0; self->survey->annotates && i < self->videos->len; i++) {
    const gchar *copy = ((const Video *) self->videos->pdata[i])->copy;
    g_autofree gchar *key = inputs_identify (copy);

    if (g_hash_table_contains (self->files, key))
      return REFUSE (error, "The copy %s would overwrite an input. Choose another --output", copy);
  }
  return TRUE;
}

static GHashTable *
new_set (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

static gboolean
is_wanted (const Input *input)
{
  return input->was_named || inputs_has_ending (input->name, VIDEO_ENDINGS);
}

static gboolean
add_inputs (Plan *self, const GArray *inputs, GError **error)
{
  const gchar *other = NULL;
  guint others = 0;

  for (guint i = 0; i < inputs->len; i++) {
    const Input *input = &g_array_index (inputs, Input, i);

    if (is_wanted (input) && g_hash_table_add (self->files, inputs_identify (input->path)))
      add_video (self, input);
    else if (!is_wanted (input) && !receipt_matches (input->path, NULL) && others++ == 0)
      other = input->path;
    if (self->videos->len > MAX_VIDEOS)
      return REFUSE (error, "One run takes %d videos at most", MAX_VIDEOS);
  }
  if (others > 0 && !self->survey->quiet)
    g_print ("Passed over, by their endings: %u, such as %s\n", others, other);
  return self->videos->len > 0 || REFUSE (error, "There is no video in %s", self->survey->paths[0]);
}

GPtrArray *
plan_list_videos (const Survey *survey, GError **error)
{
  g_auto (Plan) self = { survey, g_build_filename (survey->folder, COPIES, NULL),
    g_ptr_array_new_with_free_func ((GDestroyNotify) video_free), new_set (), new_set (),
    new_set () };
  g_autoptr (GArray) inputs = inputs_list (survey->paths, self.copies, error);

  return inputs && add_inputs (&self, inputs, error) && check_copies (&self, error)
      ? g_steal_pointer (&self.videos)
      : NULL;
}
