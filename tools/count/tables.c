/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CSV files. */
#include "tables.h"

#include <math.h>

/* In intervals: what rounding may have taken from a time. */
#define SLACK 1e-6

/* Each cell ends with @end, which is a comma or the end of the line. */
static void
put_text (const Page *page, const gchar *text, gchar end)
{
  const gchar *quote = strpbrk (text, ",;\"\r\n\t") ? "\"" : "";
  g_autoptr (GString) cell = g_string_new (text);

  g_string_replace (cell, "\"", "\"\"", 0);
  /* The apostrophe keeps a spreadsheet from running it. */
  PRINT (page, "%s%s%s%s%c", quote, *text && strchr ("=+-@\t\r", *text) ? "'" : "", cell->str,
      quote, end);
}

static void
put_number (const Page *page, gdouble number, gint decimals, gchar end)
{
  if (!isnan (number))
    PRINT (page, "%.*f", decimals, number);
  PRINT (page, "%c", end);
}

void
tables_write_crossings (const Page *page)
{
  PRINT (page, "video,time,frame,name,direction,label,track,speed,x,y,width,height\n");
  for (guint i = 0; i < page->videos->len; i++) {
    const Video *video = page->videos->pdata[i];

    for (guint j = 0; video->result && j < video->result->crossings->len; j++) {
      const Crossing *row = &g_array_index (video->result->crossings, Crossing, j);
      const SiteShape *line = survey_get_shape (page->survey, row->shape);

      put_text (page, video->name, ',');
      PRINT (page, "%.3f,%" G_GINT64_FORMAT ",", row->time, row->frame);
      put_text (page, line->name, ',');
      put_text (page, survey_name_direction (line, row->side), ',');
      put_text (page, row->label, ',');
      PRINT (page, "%" G_GINT64_FORMAT ",", row->track);
      put_number (page, row->speed, 1, ',');
      PRINT (page, "%d,%d,%d,%d\n", row->box.x, row->box.y, row->box.w, row->box.h);
    }
  }
}

void
tables_write_visits (const Page *page)
{
  static const gchar *const endings[] = {
    [VISIT_LEFT] = "left", [VISIT_LOST] = "lost", [VISIT_OUTLASTED_VIDEO] = "end-of-video"
  };

  PRINT (page, "video,start,end,seconds,name,label,track,loitered,ending\n");
  for (guint i = 0; i < page->videos->len; i++) {
    const Video *video = page->videos->pdata[i];

    for (guint j = 0; video->result && j < video->result->visits->len; j++) {
      const Visit *row = &g_array_index (video->result->visits, Visit, j);

      put_text (page, video->name, ',');
      PRINT (page, "%.3f,%.3f,%.3f,", row->start, row->start + row->seconds, row->seconds);
      put_text (page, survey_get_shape (page->survey, row->shape)->name, ',');
      put_text (page, row->label, ',');
      PRINT (page, "%" G_GINT64_FORMAT ",%d,%s\n", row->track, row->loitered, endings[row->ending]);
    }
  }
}

typedef struct {
  guint video;
  gdouble start, end;
  gboolean is_last;
} Interval;

/* How far a series has been written. */
typedef struct {
  guint next;
  gint inside;
} Cursor;

static void
write_interval (const Page *page, const Interval *interval, const Series *series, Cursor *cursor)
{
  const SiteShape *shape = survey_get_shape (page->survey, series->shape);
  const gdouble limit =
      interval->is_last ? INFINITY : interval->end - SLACK * page->survey->interval;
  guint counts[2] = { 0, 0 }, measured[2] = { 0, 0 };
  gdouble sums[2] = { 0, 0 };
  gint most_inside = cursor->inside;

  for (; cursor->next < series->passages->len; cursor->next++) {
    const Passage *passage = &g_array_index (series->passages, Passage, cursor->next);

    if (passage->video != interval->video || passage->time >= limit)
      break;
    counts[passage->side]++;
    measured[passage->side] += !isnan (passage->value);
    sums[passage->side] += isnan (passage->value) ? 0 : passage->value;
    cursor->inside += passage->side ? -1 : 1;
    most_inside = MAX (most_inside, cursor->inside);
  }
  for (guint side = 0; side < 2; side++) {
    const gdouble mean = measured[side] ? sums[side] / measured[side] : NAN;

    put_text (page, ((const Video *) page->videos->pdata[interval->video])->name, ',');
    PRINT (page, "%.3f,%.3f,", interval->start, interval->end);
    put_text (page, shape->name, ',');
    put_text (page, survey_name_direction (shape, side), ',');
    put_text (page, series->label, ',');
    PRINT (page, "%u,", counts[side]);
    put_number (page, shape->is_zone ? NAN : mean, 1, ',');
    put_number (page, shape->is_zone && side == 0 ? (gdouble) most_inside : NAN, 0, ',');
    put_number (page, shape->is_zone ? mean : NAN, 1, '\n');
  }
}

void
tables_write_counts (const Page *page)
{
  const gdouble length = page->survey->interval;
  g_autofree Cursor *cursors = g_new0 (Cursor, page->series->len);

  PRINT (page, "video,start,end,name,direction,label,count,mean-speed,most-inside,mean-seconds\n");
  for (guint i = 0; i < page->videos->len; i++) {
    const Result *result = ((const Video *) page->videos->pdata[i])->result;
    const gint64 count = result ? (gint64) MAX (ceil (result->seconds / length - SLACK), 1) : 0;

    for (gint64 j = 0; j < count && !ferror (page->file); j++) {
      const Interval interval = { i, j * length, MIN ((j + 1) * length, result->seconds),
        j + 1 == count };

      for (guint k = 0; k < page->series->len; k++)
        write_interval (page, &interval, &g_array_index (page->series, Series, k), &cursors[k]);
    }
  }
}

void
tables_write_videos (const Page *page)
{
  PRINT (page, "video,status,seconds,frames,crossings,visits,remarks\n");
  for (guint i = 0; i < page->videos->len; i++) {
    const Video *video = page->videos->pdata[i];
    const Result *result = video->result;
    g_autofree gchar *remarks = video_get_remarks (video);

    put_text (page, video->name, ',');
    put_text (page, video_get_status (video), ',');
    if (result)
      PRINT (page, "%.3f,%" G_GINT64_FORMAT ",%u,%u,", result->seconds, result->frames,
          result->crossings->len, result->visits->len);
    else
      PRINT (page, ",,,,");
    put_text (page, remarks, '\n');
  }
}
