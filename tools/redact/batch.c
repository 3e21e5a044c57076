/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Does the jobs of a command line. */
#include "batch.h"

#include "chain.h"
#include "draft.h"
#include "inputs.h"
#include "photo.h"
#include "progress.h"
#include "receipt.h"
#include "video.h"
#include "vision.h"

#include <errno.h>
#include <glib/gstdio.h>

/* Photos whose own format is not written. The first kind has lost detail already. */
#define TO_JPEG "heic heif hif avif jfif jpe mpo"
#define TO_PNG "webp tif tiff"

typedef struct {
  const Job *options;
  GArray *inputs;
  GPtrArray *outputs; /* for each input, a path; NULL if it is passed over */
  guint count; /* of those paths */
  GHashTable *read; /* the path of each file that is read, by its key */

  /* Elements that get no frame, but keep the models loaded between files. */
  Job idle_job;
  Review *idle_review;
  Chain *idle;

  guint written, kept;
  GPtrArray *failed;
} Batch;

static void
note_read (GHashTable *read, const gchar *path)
{
  if (path)
    g_hash_table_insert (read, inputs_identify (path), (gpointer) path);
}

/* The files that the options name. */
static GHashTable *
list_read (const Job *job)
{
  GHashTable *read = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  note_read (read, job->from);
  for (GStrv model = job->models; model && *model; model++)
    note_read (read, *model);
  return read;
}

static gboolean
check_unread (GHashTable *read, const gchar *path, GError **error)
{
  g_autofree gchar *key = path ? inputs_identify (path) : NULL;
  const gchar *other = key ? g_hash_table_lookup (read, key) : NULL;

  return !other ||
      REFUSE (error, "Writing %s would overwrite %s. Choose another name", path, other);
}

static gboolean
check_input (const gchar *path, GError **error)
{
  GStatBuf file;

  if (g_stat (path, &file) != 0)
    return REFUSE (error, "%s: %s", path, g_strerror (errno));
  if (S_ISDIR (file.st_mode))
    return REFUSE (error, "%s is a folder. Say where its files go, with --output FOLDER", path);
  return S_ISREG (file.st_mode) || REFUSE (error, "%s is not a plain file", path);
}

static gboolean
check_files (const Job *job, GHashTable *read, GError **error)
{
  if (!check_input (job->input, error) || !check_unread (read, job->output, error))
    return FALSE;
  if (job->report)
    note_read (read, job->output);
  return check_unread (read, job->report, error);
}

static gboolean
run (const Job *job, GHashTable *read, GError **error)
{
  g_autofree gchar *recipe = job_get_recipe (job);
  g_autoptr (Review) review = review_new ();
  g_autoptr (Draft) output =
      check_files (job, read, error) ? draft_new (job->output, job->force, error) : NULL;
  g_autoptr (Draft) report =
      output && job->report ? draft_new (job->report, job->force, error) : NULL;

  if (*error)
    return FALSE;
  (job->format->is_photo ? photo_redact : video_redact) (
      job, draft_get_path (output), report ? draft_get_path (report) : NULL, review, error);
  progress_end ();
  g_prefix_error (error, "%s: ", job->input);
  if (*error || !draft_sync (output, error) ||
      (report && (!draft_sync (report, error) || !draft_publish (report, recipe, error))) ||
      !draft_publish (output, recipe, error))
    return FALSE;
  if (!job->quiet)
    review_print (review, job->kept, job->format->is_photo);
  return TRUE;
}

static gboolean
print_failure (const GError *error)
{
  if (error)
    g_printerr ("%s\n", error->message);
  return !error;
}

/* A pattern such as *.jpg may give two earlier results. The second is no place for the first. */
static gboolean
check_not_two_results (const Job *job, GError **error)
{
  g_autofree gchar *recipe = job_get_recipe (job);

  return job->force || !receipt_matches (job->input, NULL) ||
      !receipt_matches (job->output, NULL) || receipt_matches (job->output, recipe) ||
      REFUSE (error, "%s and %s are both earlier results. Give --force to replace the second",
          job->input, job->output);
}

gboolean
batch_run_one (const Job *job)
{
  g_autoptr (GHashTable) read = list_read (job);
  g_autoptr (GError) error = NULL;

  note_read (read, job->input);
  if (check_unread (read, job->output, &error) && check_not_two_results (job, &error))
    run (job, read, &error);
  return print_failure (error);
}

static void
batch_clear (Batch *self)
{
  g_clear_pointer (&self->idle, chain_free);
  g_clear_pointer (&self->idle_review, review_free);
  g_clear_pointer (&self->inputs, g_array_unref);
  g_ptr_array_unref (self->outputs);
  g_ptr_array_unref (self->failed);
  g_hash_table_unref (self->read);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Batch, batch_clear)

/* The ending for an input whose own is not written; NULL if it is no photo or video. */
static const gchar *
choose_ending (const Input *input)
{
  if (inputs_has_ending (input->name, TO_JPEG))
    return "jpg";
  if (inputs_has_ending (input->name, TO_PNG))
    return "png";
  return input->was_named || inputs_has_ending (input->name, VIDEO_ENDINGS) ? "mp4" : NULL;
}

/* Takes @name, unless another output has it. Some file systems do not tell the cases apart. */
static gboolean
claim (GHashTable *names, const gchar *name)
{
  return g_hash_table_add (names, g_ascii_strdown (name, -1));
}

/* a.heic becomes a.jpg; beside another a.jpg, it becomes a.heic.jpg. */
static gchar *
claim_renamed (GHashTable *names, const gchar *name, const gchar *ending)
{
  const gchar *dot = strrchr (name, '.');
  g_autofree gchar *stem = g_strndup (name, dot ? (gsize) (dot - name) : strlen (name));
  g_autofree gchar *replaced = g_strjoin (".", stem, ending, NULL);
  g_autofree gchar *appended = g_strjoin (".", name, ending, NULL);

  if (claim (names, replaced))
    return g_steal_pointer (&replaced);
  return claim (names, appended) ? g_steal_pointer (&appended) : NULL;
}

/* The inputs that can keep their names come first. */
static gboolean
name_outputs (Batch *self, const gchar *folder, GError **error)
{
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  g_ptr_array_set_size (self->outputs, (gint) self->inputs->len);
  for (gint renaming = FALSE; renaming <= TRUE; renaming++) {
    for (guint i = 0; i < self->inputs->len; i++) {
      const Input *input = &g_array_index (self->inputs, Input, i);
      const gchar *ending = choose_ending (input);
      g_autofree gchar *name = NULL;

      if (renaming != !job_find_format (input->name) || (renaming && !ending))
        continue;
      if (renaming)
        name = claim_renamed (names, input->name, ending);
      else if (claim (names, input->name))
        name = g_strdup (input->name);
      if (!name)
        return REFUSE (error,
            "%s and another input would get one name in %s. Give the folder that holds both",
            input->path, folder);
      self->outputs->pdata[i] = g_build_filename (folder, name, NULL);
      self->count++;
    }
  }
  return TRUE;
}

static gboolean
plan (Batch *self, GStrv paths, const gchar *folder, GError **error)
{
  const Job *job = self->options;

  if (!(self->inputs = inputs_list (paths, folder, error)) || !name_outputs (self, folder, error))
    return FALSE;
  for (guint i = 0; i < self->inputs->len; i++)
    note_read (self->read, g_array_index (self->inputs, Input, i).path);
  for (guint i = 0; i < self->inputs->len; i++) {
    if (!check_unread (self->read, self->outputs->pdata[i], error))
      return FALSE;
  }
  if (self->count > 1 && (job->from || job->report || job->kept->len > 0))
    return REFUSE (
        error, "--report, --from and --keep are for one file, but there are %u", self->count);
  return self->count > 0 || REFUSE (error, "There is no photo or video in %s", paths[0]);
}

static gboolean
load_models (Batch *self, const Job *job, GError **error)
{
  if (self->idle || self->count == 1)
    return TRUE;
  self->idle_job = *job;
  self->idle_review = review_new ();

  GstElement *vision = vision_new (&self->idle_job, NULL, self->idle_review, error);

  return vision && (self->idle = chain_new (vision, NULL, NULL, error));
}

/* An error is one that every file would meet. */
static gboolean
run_next (Batch *self, const gchar *input, const gchar *output, GError **error)
{
  g_autofree gchar *folder = g_path_get_dirname (output);
  g_autoptr (GError) failure = NULL;
  Job job = *self->options;

  job.input = input;
  job.output = output;
  job.format = job_find_format (output);

  g_autofree gchar *recipe = job_get_recipe (&job);

  if (receipt_matches (output, recipe) && (!job.report || receipt_matches (job.report, recipe))) {
    self->kept++;
    return TRUE;
  }
  if (!load_models (self, &job, error))
    return FALSE;
  if (!job.quiet)
    g_print ("[%u/%u] %s -> %s\n", self->written + self->kept + self->failed->len + 1, self->count,
        input, output);
  /* If that fails, so will the draft, which says why. */
  g_mkdir_with_parents (folder, 0777);
  if (run (&job, self->read, &failure))
    self->written++;
  else
    g_ptr_array_add (self->failed, (gpointer) input);
  if (!print_failure (failure) && receipt_matches (output, NULL))
    progress_warn ("%s is still that of another input or other options", output);
  return TRUE;
}

static void
print_summary (const Batch *self)
{
  g_print ("Written: %u. Done before: %u. Failed: %u. Passed over: %u.\n", self->written,
      self->kept, self->failed->len, self->inputs->len - self->count);
  for (guint i = 0; i < self->failed->len; i++)
    g_print ("  Failed: %s\n", (gchar *) self->failed->pdata[i]);
  for (guint i = 0; i < self->inputs->len; i++) {
    if (!self->outputs->pdata[i])
      g_print ("  Passed over, by its ending: %s\n", g_array_index (self->inputs, Input, i).path);
  }
}

gboolean
batch_run (const Job *job, GStrv paths, const gchar *folder)
{
  g_auto (Batch) self = { job, .outputs = g_ptr_array_new_with_free_func (g_free),
    .read = list_read (job), .failed = g_ptr_array_new () };
  g_autoptr (GError) error = NULL;

  plan (&self, paths, folder, &error);
  for (guint i = 0; !error && i < self.inputs->len; i++) {
    if (self.outputs->pdata[i])
      run_next (&self, g_array_index (self.inputs, Input, i).path, self.outputs->pdata[i], &error);
  }
  if (!error && !job->quiet)
    print_summary (&self);
  return print_failure (error) && self.failed->len == 0;
}
