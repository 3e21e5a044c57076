/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gst-clvision-redact: hides the faces in videos and photos. */
#include "batch.h"
#include "progress.h"

#include <locale.h>

#define EXIT_USAGE 2

/* Below the detectors' own: a face that shows costs more than a cover over something else. */
#define DEFAULT_THRESHOLD 0.4
#define DEFAULT_MARGIN 0.2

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
  if (!job->from && (job->first_frame != -1 || job->run || job->all_searched))
    return REFUSE (
        error, "--first-frame, --run and --all-searched say how to read the report of --from");
  if (job->first_frame < -1 || job->run < 0)
    return REFUSE (error, "--first-frame and --run must not be negative");
  return TRUE;
}

static gboolean
check_two_files (Job *job, GStrv paths, GError **error)
{
  if (!paths || g_strv_length (paths) != 2)
    return REFUSE (error,
        "Give one file to read and one to write; or any number to read, and --output FOLDER");
  job->input = paths[0];
  job->output = paths[1];
  job->format = job_find_format (job->output);
  return job->format ||
      REFUSE (error,
          "OUT must end in .mp4, .mov, .mkv, .jpg or .png. For a folder, give --output FOLDER");
}

static gboolean
parse (Job *job, GStrv *paths, gchar **folder, gint argc, gchar **argv, GError **error)
{
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, folder,
        "Redact all named files and folders into this one, and resume there", "FOLDER" },
    { "force", 'f', 0, G_OPTION_ARG_NONE, &job->force,
        "Also replace files that this command did not write", NULL },
    { "mode", 0, 0, G_OPTION_ARG_STRING, &job->mode,
        "pixelate (the default), blur, or fill with black", "MODE" },
    { "margin", 0, 0, G_OPTION_ARG_DOUBLE, &job->margin,
        "Also cover this share of a box on each side (" G_STRINGIFY (DEFAULT_MARGIN) ")", "SHARE" },
    { "model", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job->models,
        "A detector in place of YuNet; may be given several times", "FILE" },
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
    { "all-searched", 0, 0, G_OPTION_ARG_NONE, &job->all_searched,
        "Leave frames clear that have no row in that report", NULL },
    { "first-frame", 0, 0, G_OPTION_ARG_INT, &job->first_frame,
        "That report's number for the first frame, if its format does not say", "NUMBER" },
    { "run", 0, 0, G_OPTION_ARG_INT, &job->run, "Use this run of an appended report, from 1",
        "NUMBER" },
    { "quiet", 'q', 0, G_OPTION_ARG_NONE, &job->quiet, "Print only warnings and errors", NULL },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, paths },
    { 0 },
  };
  g_autoptr (GOptionContext) options = g_option_context_new ("IN OUT | IN... --output FOLDER");
  GOptionGroup *group = g_option_group_new (NULL, NULL, NULL, job, NULL);

  g_option_context_set_summary (options,
      "Hides the faces in videos and photos. Sound is kept; tags such as the location are not.\n"
      "OUT ends in .mp4, .mov, .mkv, .jpg or .png, and appears only when it is whole.");
  g_option_context_set_description (options,
      "Get the model once, with: gst-clvision-models get yunet\n"
      "A face that is never found stays visible. Look at the result before you share it.");
  g_option_group_add_entries (group, entries);
  g_option_context_set_main_group (options, group);
  g_option_context_add_group (options, gst_init_get_option_group ());
  if (!g_option_context_parse (options, &argc, &argv, error) || !check_options (job, error))
    return FALSE;
  if (!*folder)
    return check_two_files (job, *paths, error);
  return (*paths && **folder) ||
      REFUSE (error, "Give the files or folders to read, and a name for --output");
}

int
main (int argc, char **argv)
{
  g_auto (Job) job = { .kept = g_array_new (FALSE, FALSE, sizeof (gint64)),
    .threshold = DEFAULT_THRESHOLD,
    .margin = DEFAULT_MARGIN,
    .first_frame = -1 };
  g_auto (GStrv) paths = NULL;
  g_autofree gchar *folder = NULL;
  g_autoptr (GError) error = NULL;

  /* Numbers are typed with a point, as the manual has them. */
  (void) setlocale (LC_CTYPE, "");
  if (!parse (&job, &paths, &folder, argc, argv, &error)) {
    g_printerr ("%s. See --help.\n", error->message);
    return EXIT_USAGE;
  }
  progress_set_quiet (job.quiet);
  return (folder ? batch_run (&job, paths, folder) : batch_run_one (&job)) ? EXIT_SUCCESS
                                                                           : EXIT_FAILURE;
}
