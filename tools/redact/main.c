/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gst-clvision-redact: hides the faces in a video or a photo. */
#include "draft.h"
#include "pipeline.h"

#include <glib/gstdio.h>
#include <locale.h>

#define EXIT_USAGE 2

/* Below the detectors' own: a face that shows costs more than a cover over something else. */
#define DEFAULT_THRESHOLD 0.4
#define DEFAULT_MARGIN 0.2

static const Format formats[] = { { ".mp4", "mp4mux" }, { ".m4v", "mp4mux" }, { ".mov", "qtmux" },
  { ".mkv", "matroskamux" }, { ".jpg", "jpegenc quality=92 idct-method=islow", TRUE },
  { ".jpeg", "jpegenc quality=92 idct-method=islow", TRUE }, { ".png", "pngenc", TRUE } };

static void
job_clear (Job *job)
{
  g_strfreev (job->models);
  g_free (job->mode);
  g_free (job->report);
  g_free (job->from);
  g_strfreev (job->labels);
  g_array_unref (job->kept);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Job, job_clear)

static gboolean
parse_labels (const gchar *option, const gchar *text, gpointer data, GError **error)
{
  Job *job = data;
  g_autofree gchar *before = job->labels ? g_strjoinv (",", job->labels) : NULL;
  g_autofree gchar *all = g_strjoin (",", text, before, NULL);

  g_strfreev (job->labels);
  job->labels = g_strsplit (all, ",", -1);
  for (gchar **label = job->labels; *label; label++)
    g_strstrip (*label);
  return TRUE;
}

static gboolean
parse_tracks (const gchar *option, const gchar *text, gpointer data, GError **error)
{
  g_auto (GStrv) words = g_strsplit_set (text, ", #", -1);
  gint64 track;

  for (gchar **word = words; *word; word++) {
    if (!**word)
      continue;
    if (!g_ascii_string_to_signed (*word, 10, 0, G_MAXINT64, &track, NULL))
      return REFUSE (
          error, "%s takes the numbers of tracks, such as 1,4, not \"%s\"", option, text);
    g_array_append_val (((Job *) data)->kept, track);
  }
  return TRUE;
}

static gboolean
check_options (Job *job, GError **error)
{
  static const gchar *const modes[] = { "pixelate", "blur", "fill", NULL };
  g_autofree gchar *name = g_ascii_strdown (job->output, -1);

  if (!job->mode)
    job->mode = g_strdup (modes[0]);
  if (!g_strv_contains (modes, job->mode))
    return REFUSE (error, "--mode must be pixelate, blur or fill");
  if (!(job->threshold > 0 && job->threshold <= 1))
    return REFUSE (error, "--threshold must be above 0, and 1 at most");
  if (!(job->margin >= 0 && job->margin <= 4))
    return REFUSE (error, "--margin must be from 0 to 4");
  if (job->size < 0 || job->size > MAX_SEARCH_SIZE)
    return REFUSE (error, "--size must be from 0 to %d", MAX_SEARCH_SIZE);
  if (job->from && job->models)
    return REFUSE (error, "--from searches nothing, so it takes no --model");
  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++) {
    if (g_str_has_suffix (name, formats[i].ending))
      job->format = &formats[i];
  }
  return job->format || REFUSE (error, "OUT must end in .mp4, .mov, .mkv, .jpg or .png");
}

static gboolean
parse (Job *job, gint argc, gchar **argv, GError **error)
{
  const GOptionEntry entries[] = {
    { "mode", 0, 0, G_OPTION_ARG_STRING, &job->mode,
        "pixelate (the default), blur, or fill with black", "MODE" },
    { "margin", 0, 0, G_OPTION_ARG_DOUBLE, &job->margin,
        "Also cover this share of a box on each side (" G_STRINGIFY (DEFAULT_MARGIN) ")", "SHARE" },
    { "model", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job->models,
        "An ONNX detector in place of YuNet", "FILE" },
    { "labels", 0, 0, G_OPTION_ARG_CALLBACK, parse_labels,
        "Hide only these classes, such as person,car", "LIST" },
    { "threshold", 0, 0, G_OPTION_ARG_DOUBLE, &job->threshold,
        "The least confidence; lower hides more (" G_STRINGIFY (DEFAULT_THRESHOLD) ")", "NUMBER" },
    { "size", 0, 0, G_OPTION_ARG_INT, &job->size, "Search with the longer side at this size",
        "PIXELS" },
    { "keep", 0, 0, G_OPTION_ARG_CALLBACK, parse_tracks, "Leave these tracks clear, such as 1,4",
        "LIST" },
    { "show-tracks", 0, 0, G_OPTION_ARG_NONE, &job->show_tracks,
        "Draw the boxes and their track numbers", NULL },
    { "report", 0, 0, G_OPTION_ARG_FILENAME, &job->report,
        "Save the boxes, as CSV for .csv, else as JSON lines", "FILE" },
    { "from", 0, 0, G_OPTION_ARG_FILENAME, &job->from,
        "Hide the boxes of a report instead of searching", "FILE" },
    { "quiet", 'q', 0, G_OPTION_ARG_NONE, &job->quiet, "Print only warnings and errors", NULL },
    { 0 },
  };
  g_autoptr (GOptionContext) options = g_option_context_new ("IN OUT");
  GOptionGroup *group = g_option_group_new (NULL, NULL, NULL, job, NULL);

  g_option_context_set_summary (options,
      "Hides the faces in a video or a photo. Sound is copied; tags such as the location are not.\n"
      "OUT ends in .mp4, .mov, .mkv, .jpg or .png, and appears only when it is whole.");
  g_option_context_set_description (options,
      "Get the model once, with: gst-clvision-models get yunet\n"
      "A face that is never found stays visible. Look at the result before you share it.");
  g_option_group_add_entries (group, entries);
  g_option_context_set_main_group (options, group);
  g_option_context_add_group (options, gst_init_get_option_group ());
  if (!g_option_context_parse (options, &argc, &argv, error))
    return FALSE;

  /* GLib leaves it in if a name after it starts with a dash. */
  const gint first = argc > 1 && g_str_equal (argv[1], "--") ? 2 : 1;

  if (argc - first != 2)
    return REFUSE (error, "Give one file to read and one to write");
  job->input = argv[first];
  job->output = argv[first + 1];
  return check_options (job, error);
}

static gboolean
are_one_file (const gchar *a, const gchar *b)
{
  g_autofree gchar *full_a = g_canonicalize_filename (a, NULL);
  g_autofree gchar *full_b = g_canonicalize_filename (b, NULL);
  GStatBuf first, second;

  return g_str_equal (full_a, full_b) ||
      (g_stat (a, &first) == 0 && g_stat (b, &second) == 0 && first.st_dev == second.st_dev &&
          first.st_ino == second.st_ino);
}

static gboolean
is_other_than_a_file (const gchar *path)
{
  return g_file_test (path, G_FILE_TEST_EXISTS) && !g_file_test (path, G_FILE_TEST_IS_REGULAR);
}

static gboolean
check_files (const Job *job, GError **error)
{
  const gchar *paths[] = { job->output, job->report, job->input, job->from,
    job->models ? job->models[g_strv_length (job->models) - 1] : NULL };
  const gsize n_written = 2;

  for (gsize i = 0; i <= n_written; i++) {
    if (paths[i] && is_other_than_a_file (paths[i]))
      return REFUSE (error, "%s is not a plain file", paths[i]);
  }
  for (gsize i = 0; i < n_written; i++) {
    for (gsize j = i + 1; paths[i] && j < G_N_ELEMENTS (paths); j++) {
      if (paths[j] && are_one_file (paths[i], paths[j]))
        return REFUSE (
            error, "Writing %s would overwrite %s. Choose another name", paths[i], paths[j]);
    }
  }
  return TRUE;
}

static gboolean
run (const Job *job, GError **error)
{
  g_autoptr (Review) review = review_new ();
  g_autoptr (Draft) output = NULL, report = NULL;

  if (!check_files (job, error))
    return FALSE;
  output = draft_new (job->output, error);
  if (output && job->report)
    report = draft_new (job->report, error);
  if (*error ||
      !pipeline_run (
          job, draft_get_path (output), report ? draft_get_path (report) : NULL, review, error) ||
      !draft_sync (output, error) ||
      (report && (!draft_sync (report, error) || !draft_publish (report, error))) ||
      !draft_publish (output, error))
    return FALSE;
  if (!job->quiet)
    review_print (review, job->kept, job->format->is_photo);
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_auto (Job) job = { .kept = g_array_new (FALSE, FALSE, sizeof (gint64)),
    .threshold = DEFAULT_THRESHOLD,
    .margin = DEFAULT_MARGIN };
  g_autoptr (GError) error = NULL;

  /* Numbers are typed with a point, as the manual has them. */
  (void) setlocale (LC_CTYPE, "");
  if (!parse (&job, argc, argv, &error)) {
    g_printerr ("%s. See --help.\n", error->message);
    return EXIT_USAGE;
  }
  if (!run (&job, &error)) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
