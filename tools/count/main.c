/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gst-clvision-count: from videos to tables of what crosses lines and visits zones. */
#include "batch.h"
#include "draw.h"
#include "progress.h"

#include <locale.h>

#define EXIT_USAGE 2

#define DEFAULT_FOLDER "counts"
#define DEFAULT_INTERVAL 60
#define MIN_INTERVAL 0.01
#define MAX_INTERVAL 1e9

/* A list may be given in several options. They are joined, so that none is lost. */
static gboolean
parse_list (const gchar *option, const gchar *text, gpointer data, GError **error)
{
  Survey *survey = data;
  const struct {
    const gchar *option, *separator;
    gchar **list;
  } lists[] = { { "--labels", ",", &survey->labels }, { "--lines", ";", &survey->lines },
    { "--zones", ";", &survey->zones }, { "--directions", ";", &survey->directions } };

  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++) {
    g_autofree gchar *before = NULL;

    if (!g_str_equal (option, lists[i].option))
      continue;
    before = *lists[i].list;
    *lists[i].list = before ? g_strjoin (lists[i].separator, before, text, NULL) : g_strdup (text);
  }
  return g_utf8_validate (text, -1, NULL) || REFUSE (error, "%s must be UTF-8", option);
}

static gboolean
check_options (Survey *survey, GStrv models, GError **error)
{
  static const gchar *const anchors[] = { "bottom", "center", "top", NULL };

  if (!survey->folder)
    survey->folder = g_strdup (DEFAULT_FOLDER);
  if (!survey->paths || !*survey->folder)
    return REFUSE (error, "Give the videos or folders to read, and a name for --output");
  if (!(survey->interval >= MIN_INTERVAL && survey->interval <= MAX_INTERVAL))
    return REFUSE (error, "--interval must be from %g to %g seconds", MIN_INTERVAL, MAX_INTERVAL);
  if (survey->jobs < 0 || survey->jobs > MAX_JOBS)
    return REFUSE (error, "--jobs must be from 1 to %d", MAX_JOBS);
  if (survey->anchor && !g_strv_contains (anchors, survey->anchor))
    return REFUSE (error, "--anchor must be bottom, center or top");
  if (models && models[1])
    return REFUSE (error, "Give one --model. For several detectors, use --detector");
  survey->model = models ? g_strdup (models[0]) : NULL;
  if (survey->detector && (survey->model || survey->threshold || survey->size))
    return REFUSE (error, "--detector replaces --model, --threshold and --size");
  if (survey->site_path && (survey->lines || survey->zones || survey->directions))
    return REFUSE (error, "With --site, the lines, zones and directions are those of that file");
  if (!survey->site_path && (survey->draws || survey->camera_name))
    return REFUSE (error, "--draw and --camera need --site FILE. --draw can make that file");
  return TRUE;
}

static gboolean
parse (Survey *survey, gint argc, gchar **argv, GError **error)
{
  const GOptionFlags raw = G_OPTION_FLAG_FILENAME;
  g_auto (GStrv) models = NULL;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &survey->folder,
        "Write into this folder, and resume there (" DEFAULT_FOLDER ")", "FOLDER" },
    { "site", 's', 0, G_OPTION_ARG_FILENAME, &survey->site_path,
        "Take the shapes, the ground and the model from a site file", "FILE" },
    { "camera", 0, 0, G_OPTION_ARG_FILENAME, &survey->camera_name,
        "The camera in the site file, if it has several", "NAME" },
    { "draw", 0, 0, G_OPTION_ARG_NONE, &survey->draws,
        "Do not count, but draw the site file's shapes in a browser", NULL },
    { "lines", 0, raw, G_OPTION_ARG_CALLBACK, parse_list,
        "Such as gate=430,0,430,576 (one down the middle)", "SHAPES" },
    { "zones", 0, raw, G_OPTION_ARG_CALLBACK, parse_list, "Such as yard=50,300,300,300,300,500",
        "SHAPES" },
    { "directions", 0, raw, G_OPTION_ARG_CALLBACK, parse_list,
        "Names for a line's left and right, such as gate=in,out", "NAMES" },
    { "anchor", 0, 0, G_OPTION_ARG_STRING, &survey->anchor,
        "The point of a box that counts: bottom (the default), center or top", "POINT" },
    { "model", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &models,
        "A stock name or an ONNX file (objects); none counts what moves", "MODEL" },
    { "labels", 0, raw, G_OPTION_ARG_CALLBACK, parse_list,
        "Count only these classes, such as car,truck", "LIST" },
    { "threshold", 0, 0, G_OPTION_ARG_STRING, &survey->threshold, "The least confidence",
        "NUMBER" },
    { "size", 0, 0, G_OPTION_ARG_STRING, &survey->size, "Search with the longer side at this size",
        "PIXELS" },
    { "detector", 0, 0, G_OPTION_ARG_FILENAME, &survey->detector,
        "Elements in place of the model, as in a launch line", "ELEMENTS" },
    { "interval", 0, 0, G_OPTION_ARG_DOUBLE, &survey->interval,
        "The length of a row of counts.csv (" G_STRINGIFY (DEFAULT_INTERVAL) ")", "SECONDS" },
    { "video", 0, 0, G_OPTION_ARG_NONE, &survey->annotates,
        "Also write an annotated copy of each video", NULL },
    { "jobs", 'j', 0, G_OPTION_ARG_INT, &survey->jobs, "Work on so many videos at once", "COUNT" },
    { "no-tables", 0, 0, G_OPTION_ARG_NONE, &survey->skips_tables,
        "Only count; a later run with the same --output writes the tables", NULL },
    { "force", 'f', 0, G_OPTION_ARG_NONE, &survey->force,
        "Also replace files that this command did not write", NULL },
    { "quiet", 'q', 0, G_OPTION_ARG_NONE, &survey->quiet, "Print only warnings and errors", NULL },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &survey->paths },
    { 0 },
  };
  g_autoptr (GOptionContext) options = g_option_context_new ("VIDEO|FOLDER...");
  GOptionGroup *group = g_option_group_new (NULL, NULL, NULL, survey, NULL);

  g_option_context_set_summary (options,
      "Counts what crosses lines and visits zones in the videos of a fixed camera.\n"
      "Writes crossings.csv, visits.csv, counts.csv, videos.csv and report.html.");
  g_option_context_set_description (options,
      "Get the model once, with: gst-clvision-models get objects\n"
      "Check the counts by the thumbnails in report.html.");
  g_option_group_add_entries (group, entries);
  g_option_context_set_main_group (options, group);
  g_option_context_add_group (options, gst_init_get_option_group ());
  return g_option_context_parse (options, &argc, &argv, error) &&
      check_options (survey, models, error);
}

int
main (int argc, char **argv)
{
  g_auto (Survey) survey = { .interval = DEFAULT_INTERVAL };
  g_autoptr (GError) error = NULL;

  /* Numbers are typed and written with a point. */
  (void) setlocale (LC_CTYPE, "");
  if (!parse (&survey, argc, argv, &error)) {
    g_printerr ("%s. See --help.\n", error->message);
    return EXIT_USAGE;
  }
  progress_set_quiet (survey.quiet);
  if (survey.draws ? draw_run (&survey, &error)
                   : survey_prepare (&survey, &error) && batch_run (&survey))
    return EXIT_SUCCESS;
  if (error)
    g_printerr ("%s\n", error->message);
  return EXIT_FAILURE;
}
