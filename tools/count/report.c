/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* report.html. */
#include "report.h"

#include "figures.h"
#include "html.h"

#include <math.h>

/* The share of vehicles that keep to the speed by which roads are judged. */
#define PERCENTILE 85

/* The series of one shape, or some of them. */
typedef struct {
  const SiteShape *shape;
  const Series *series;
  guint count;
} Selection;

static gint
by_value (gconstpointer a, gconstpointer b)
{
  return (*(const gdouble *) a > *(const gdouble *) b) -
      (*(const gdouble *) a < *(const gdouble *) b);
}

/* The known speeds, or the lengths of the visits, sorted. */
static GArray *
list_values (Selection selection)
{
  GArray *values = g_array_new (FALSE, FALSE, sizeof (gdouble));

  for (const Series *series = selection.series; selection.count-- > 0; series++) {
    for (guint i = 0; i < series->passages->len; i++) {
      const gdouble value = g_array_index (series->passages, Passage, i).value;

      if (!isnan (value))
        g_array_append_val (values, value);
    }
  }
  g_array_sort (values, by_value);
  return values;
}

/* The least value that so many @percent do not exceed. */
static gdouble
get_percentile (const GArray *values, guint percent)
{
  return g_array_index (values, gdouble, ((guint64) values->len * percent + 99) / 100 - 1);
}

static void
print_sums (const Page *page, const gchar *name, Selection selection, gboolean has_values)
{
  g_autoptr (GArray) values = list_values (selection);
  guint totals[2] = { 0, 0 };
  gdouble sum = 0;

  for (guint i = 0; i < 2 * selection.count; i++)
    totals[i % 2] += selection.series[i / 2].totals[i % 2];
  for (guint i = 0; i < values->len; i++)
    sum += g_array_index (values, gdouble, i);
  html_print (page, "<tr><th>%s<td>%u", name, totals[0]);
  if (!selection.shape->is_zone)
    PRINT (page, "<td>%u<td>%u", totals[1], totals[0] + totals[1]);
  if (values->len > 0)
    PRINT (page, "<td>%.1f<td>%.1f", sum / values->len,
        get_percentile (values, selection.shape->is_zone ? 100 : PERCENTILE));
  else if (has_values)
    PRINT (page, "<td><td>");
  PRINT (page, "\n");
}

static void
print_direction (const Page *page, const SiteShape *shape, guint side)
{
  html_print (page, "<span class=side%u>%s</span>", side, survey_name_direction (shape, side));
}

static void
print_classes (const Page *page, Selection all, gboolean has_values)
{
  PRINT (page, "<div><h3>Classes</h3><table><thead><tr><th>");
  for (guint side = 0; !all.shape->is_zone && side < 2; side++) {
    PRINT (page, "<th>");
    print_direction (page, all.shape, side);
  }
  PRINT (page, all.shape->is_zone ? "<th>Visits<th>Mean seconds<th>Longest" : "<th>Both");
  if (has_values && !all.shape->is_zone)
    PRINT (page, "<th>Mean km/h<th>%dth percentile", PERCENTILE);
  PRINT (page, "<tbody>");
  for (guint i = 0; i < all.count; i++)
    print_sums (page, all.series[i].label, (Selection){ all.shape, &all.series[i], 1 }, has_values);
  PRINT (page, "<tfoot>");
  print_sums (page, "All", all, has_values);
  PRINT (page, "</table></div>\n");
}

/* @starts has the time at which each video starts if they are laid end to end, and then the end. */
static void
print_times (const Page *page, Selection all, const gdouble *starts)
{
  Chart chart = html_chart (starts[page->videos->len], TRUE, all.shape->is_zone ? 1 : 2);

  for (guint i = 0; i < all.count; i++) {
    for (guint j = 0; j < all.series[i].passages->len; j++) {
      const Passage *passage = &g_array_index (all.series[i].passages, Passage, j);

      if (passage->side < chart.sides)
        html_add_to_chart (&chart, starts[passage->video] + passage->time, passage->side);
    }
  }
  PRINT (page, "<div><h3>%s over time</h3><p>", all.shape->is_zone ? "Visits" : "Crossings");
  for (guint side = 0; side < chart.sides; side++)
    print_direction (page, all.shape, side);
  PRINT (page, "A bar lasts ");
  html_print_time (page, chart.step, 0);
  PRINT (page, ".%s</p>", page->videos->len > 1 ? " The videos are laid end to end." : "");
  html_print_chart (page, &chart);
  PRINT (page, "</div>");
}

static void
print_values (const Page *page, const SiteShape *shape, const GArray *values)
{
  Chart chart = html_chart (get_percentile (values, 100), shape->is_zone, 1);

  for (guint i = 0; i < values->len; i++)
    html_add_to_chart (&chart, g_array_index (values, gdouble, i), 0);
  if (shape->is_zone)
    PRINT (page, "<div class=plain><h3>Lengths of visits</h3><p>In minutes and seconds.</p>");
  else
    PRINT (page, "<div class=plain><h3>Speeds</h3><p>In km/h, of the %u crossings with one.</p>",
        values->len);
  html_print_chart (page, &chart);
  PRINT (page, "</div>");
}

static void
print_shape (const Page *page, Selection all, const gdouble *starts)
{
  g_autoptr (GArray) values = list_values (all);

  html_print (page, "<section><h2>%s <small>%s</small></h2>\n", all.shape->name,
      all.shape->is_zone ? "zone" : "line");
  if (all.series->passages->len == 0) {
    PRINT (page, "<p>Nothing was counted here.</p></section>\n");
    return;
  }
  PRINT (page, "<div class=panels>");
  print_classes (page, all, values->len > 0);
  print_times (page, all, starts);
  if (values->len > 0)
    print_values (page, all.shape, values);
  PRINT (page, "</div>\n");
  figures_print_crossings (page, all.series->shape);
  PRINT (page, "</section>\n");
}

/* Of the first video, and of each that is the first with its size. */
static void
print_scenes (const Page *page)
{
  g_autoptr (GHashTable) sizes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < page->videos->len; i++) {
    const Video *video = page->videos->pdata[i];

    if (video->result &&
        g_hash_table_add (
            sizes, g_strdup_printf ("%dx%d", video->result->width, video->result->height)))
      figures_print_scene (page, video);
  }
}

static void
print_videos (const Page *page, const gdouble *starts)
{
  PRINT (page,
      "<section id=videos><h2>Videos</h2><table><thead><tr><th><th>In the charts from<th>Length"
      "<th>Crossings<th>Visits<th class=words>Status<tbody>\n");
  for (guint i = 0; i < page->videos->len; i++) {
    const Video *video = page->videos->pdata[i];
    g_autofree gchar *remarks = video_get_remarks (video);

    html_print (page, "<tr><th>%s<td>", video->name);
    if (video->result) {
      html_print_time (page, starts[i], 0);
      PRINT (page, "<td>");
      html_print_time (page, video->result->seconds, 1);
      PRINT (page, "<td>%u<td>%u", video->result->crossings->len, video->result->visits->len);
    } else {
      PRINT (page, "<td><td><td>");
    }
    html_print (page, "<td class=\"words %s\">%s%s%s\n", video_get_status (video),
        video_get_status (video), *remarks ? ": " : "", remarks);
  }
  PRINT (page, "</table></section>\n");
}

static void
print_head (const Page *page, gdouble seconds)
{
  const Survey *survey = page->survey;
  const gchar *model = survey->detector ? survey->detector : survey->camera->model;
  g_autofree gchar *finder = survey->detector || !model ? g_strdup (model ? model : "motion")
                                                        : g_filename_display_basename (model);
  g_autoptr (GBytes) style = g_resources_lookup_data ("/clvision/count/report.css", 0, NULL);
  const gchar *title = survey->camera->name;
  guint doubtful = 0;

  if (!*title && page->videos->len == 1)
    title = ((const Video *) page->videos->pdata[0])->name;
  for (guint i = 0; i < page->videos->len; i++)
    doubtful += !g_str_equal (video_get_status (page->videos->pdata[i]), "whole");
  PRINT (page,
      "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
      "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
      "<meta http-equiv=Content-Security-Policy "
      "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
      "<style>\n%s</style>\n",
      (const gchar *) g_bytes_get_data (style, NULL));
  for (guint i = 0; i < 2; i++)
    html_print (page, "<%s>Counts%s%s</%s>\n", i ? "h1" : "title", *title ? ": " : "", title,
        i ? "h1" : "title");
  PRINT (page, "<p>");
  html_print_time (page, seconds, 0);
  html_print (
      page, " of video. Counted by gst-clvision %s, with <i>%s</i>.</p>\n", VERSION, finder);
  if (doubtful > 0)
    PRINT (page,
        "<p class=alert>These counts are not complete: %u of %u <a href=#videos>videos</a> "
        "could not be read whole.</p>\n",
        doubtful, page->videos->len);
}

void
report_write (const Page *page)
{
  const Series *series = (const Series *) page->series->data, *end = series + page->series->len;
  g_autofree gdouble *starts = g_new0 (gdouble, page->videos->len + 1);

  for (guint i = 0; i < page->videos->len; i++) {
    const Result *result = ((const Video *) page->videos->pdata[i])->result;

    starts[i + 1] = starts[i] + (result ? result->seconds : 0);
  }
  print_head (page, starts[page->videos->len]);
  print_scenes (page);
  while (series < end) {
    Selection all = { survey_get_shape (page->survey, series->shape), series };

    for (; series < end && series->shape == all.series->shape; series++)
      all.count++;
    print_shape (page, all, starts);
  }
  print_videos (page, starts);
}
