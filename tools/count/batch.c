/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts the videos of a command line. Each has a thread while it is counted; drafts, progress and
 * messages stay in the main thread. */
#include "batch.h"

#include "chain.h"
#include "libav.h"
#include "output.h"
#include "plan.h"
#include "progress.h"

#include <errno.h>
#include <glib/gstdio.h>

/* Without --jobs. More would take memory, and gain little. */
#define USUAL_MAX_JOBS 8

typedef struct {
  const Survey *survey;
  GPtrArray *videos;
  GPtrArray *due; /* those that this run counts */
  GAsyncQueue *finished;
  Chain *idle; /* it gets no frame, but keeps the model loaded between videos */
} Batch;

static void
batch_clear (Batch *self)
{
  g_clear_pointer (&self->idle, chain_free);
  g_ptr_array_unref (self->due);
  g_clear_pointer (&self->videos, g_ptr_array_unref);
  g_async_queue_unref (self->finished);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Batch, batch_clear)

static void
print_remarks (const Video *video)
{
  g_autofree gchar *remarks = video_get_remarks (video);

  if (*remarks)
    g_printerr ("%s%s: %s\n", video->result ? "Warning: " : "", video->path, remarks);
}

static gboolean
make_folder (const gchar *path, GError **error)
{
  return g_mkdir_with_parents (path, 0777) == 0 ||
      REFUSE (error, "Cannot make the folder %s: %s", path, g_strerror (errno));
}

static void
count_in_thread (gpointer data, gpointer batch)
{
  const Batch *self = batch;
  Video *video = data;

  if (!video->error)
    video_count (video, self->survey);
  g_async_queue_push (self->finished, video);
}

static void
start (const Batch *self, GThreadPool *threads, Video *video)
{
  g_autofree gchar *folder = video->copy ? g_path_get_dirname (video->copy) : NULL;

  if (folder && make_folder (folder, &video->error))
    video->draft = draft_new (video->copy, self->survey->force, &video->error);
  g_thread_pool_push (threads, video, NULL);
}

static void
finish (const Batch *self, Video *video, guint number)
{
  if (video->result && video->draft &&
      !(draft_sync (video->draft, &video->error) &&
          draft_publish (video->draft, video->recipe, &video->error)))
    g_clear_pointer (&video->result, result_free);
  g_clear_pointer (&video->draft, draft_free);
  progress_end ();
  if (video->result && !self->survey->quiet)
    g_print ("[%u/%u] %s: %" G_GINT64_FORMAT " frames, %u crossings, %u visits\n", number,
        self->due->len, video->path, video->result->frames, video->result->crossings->len,
        video->result->visits->len);
  print_remarks (video);
}

/* The videos that are not yet open are taken to have as many frames a byte as the others. */
static void
show_progress (const Batch *self)
{
  gdouble frames = 0, open_bytes = 0, bytes = 0;
  gint64 done = 0;

  for (guint i = 0; i < self->due->len; i++) {
    Video *video = self->due->pdata[i];
    const gint known = g_atomic_int_get (&video->frames);

    done += g_atomic_int_get (&video->frames_done);
    frames += known;
    open_bytes += known > 0 ? video->bytes : 0;
    bytes += video->bytes;
  }
  if (done > 0)
    progress_show (done, (gint64) (frames * bytes / MAX (open_bytes, 1)));
}

/* An error is one that every video would meet. */
static gboolean
count_due (Batch *self, GError **error)
{
  const guint jobs = self->survey->jobs ? (guint) self->survey->jobs
                                        : MIN (g_get_num_processors (), USUAL_MAX_JOBS);
  GstElement *vision = survey_make_vision (self->survey, NULL, error);

  if (!vision || !(self->idle = chain_new (vision, NULL, NULL, error)))
    return FALSE;

  GThreadPool *threads = g_thread_pool_new (count_in_thread, self, (gint) jobs, FALSE, NULL);

  for (guint started = 0, finished = 0; finished < self->due->len;) {
    while (started < MIN (finished + jobs, self->due->len))
      start (self, threads, self->due->pdata[started++]);

    Video *video = g_async_queue_timeout_pop (self->finished, PROGRESS_PERIOD);

    if (video)
      finish (self, video, ++finished);
    else
      show_progress (self);
  }
  g_thread_pool_free (threads, FALSE, TRUE);
  return TRUE;
}

/* A line for each result that the tables would hold. */
static GString *
list_results (const Batch *self)
{
  GString *list = g_string_new (NULL);

  for (guint i = 0; i < self->videos->len; i++) {
    const Video *video = self->videos->pdata[i];
    g_autofree gchar *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, video->recipe, -1);

    if (video->result)
      g_string_append_printf (list, "%s %a\n", hash, self->survey->interval);
  }
  return list;
}

/* Whether @list has all that the tables in the folder hold, which the file at @path lists. */
static gboolean
loses_nothing (const Batch *self, const gchar *path, const GString *list)
{
  g_autofree gchar *earlier = NULL,
                   *table = g_build_filename (self->survey->folder, "counts.csv", NULL);
  g_autoptr (GHashTable) held = g_hash_table_new (g_str_hash, g_str_equal);

  if (!g_file_test (table, G_FILE_TEST_EXISTS))
    return TRUE;
  if (!g_file_get_contents (path, &earlier, NULL, NULL))
    return FALSE;

  g_auto (GStrv) old = g_strsplit (earlier, "\n", -1), new = g_strsplit (list->str, "\n", -1);

  for (gchar **line = new; *line; line++)
    g_hash_table_add (held, *line);
  for (gchar **line = old; *line; line++) {
    if (!g_hash_table_contains (held, *line))
      return FALSE;
  }
  return TRUE;
}

static void
print_totals (const Survey *survey, const GArray *all)
{
  for (guint i = 0; i < all->len; i++) {
    const Series *series = &g_array_index (all, Series, i);
    const SiteShape *shape = survey_get_shape (survey, series->shape);

    if (series->passages->len == 0)
      g_print ("%s: nothing counted\n", shape->name);
    else if (shape->is_zone)
      g_print ("%s, %s: %u visits\n", shape->name, series->label, series->totals[0]);
    else
      g_print ("%s, %s: %u %s, %u %s\n", shape->name, series->label, series->totals[0],
          survey_name_direction (shape, 0), series->totals[1], survey_name_direction (shape, 1));
  }
  g_print ("The tables and report.html are in %s\n", survey->folder);
}

static gboolean
write_tables (const Batch *self, guint failed, GError **error)
{
  const Survey *survey = self->survey;
  g_autofree gchar *path = g_build_filename (survey->folder, STORE, "tables", NULL);
  g_autoptr (GString) list = list_results (self);
  g_autoptr (GArray) series = series_list (survey, self->videos);

  if (failed == self->videos->len)
    return REFUSE (error, "Nothing was counted, and no table was written");
  if (failed > 0 && !loses_nothing (self, path, list))
    return REFUSE (error,
        "The tables in %s stay as they were, since a video has failed. Replace it or leave it out, "
        "and run this again",
        survey->folder);
  if (!output_write (survey, self->videos, series, error))
    return FALSE;
  if (!g_file_set_contents (path, list->str, -1, NULL))
    g_unlink (path);
  if (!survey->quiet)
    print_totals (survey, series);
  return failed == 0 ||
      REFUSE (error, "The tables lack %u of %u videos, which have failed. See videos.csv", failed,
          self->videos->len);
}

static gboolean
run (Batch *self, GError **error)
{
  const Survey *survey = self->survey;
  g_autofree gchar *store = g_build_filename (survey->folder, STORE, NULL);
  guint before = 0, failed = 0, damaged = 0;

  if (!(self->videos = plan_list_videos (survey, error)) || !make_folder (store, error) ||
      !(survey->skips_tables || output_check (survey, error)))
    return FALSE;
  for (guint i = 0; i < self->videos->len; i++) {
    Video *video = self->videos->pdata[i];

    before += video->result != NULL;
    if (video->result || video->error)
      print_remarks (video);
    else
      g_ptr_array_add (self->due, video);
  }
  if (before > 0 && !survey->quiet)
    g_print ("Counted before: %u of %u\n", before, self->videos->len);
  if (self->due->len > 0 && !count_due (self, error))
    return FALSE;
  for (guint i = 0; i < self->videos->len; i++) {
    const Result *result = ((const Video *) self->videos->pdata[i])->result;

    failed += !result;
    damaged += result && result->is_damaged;
  }
  return (survey->skips_tables || write_tables (self, failed, error)) && failed + damaged == 0;
}

gboolean
batch_run (const Survey *survey)
{
  g_auto (Batch) self = { survey, .due = g_ptr_array_new (), .finished = g_async_queue_new () };
  g_autoptr (GError) error = NULL;

  libav_init ();

  const gboolean is_whole = run (&self, &error);

  if (error)
    g_printerr ("%s\n", error->message);
  return is_whole;
}
