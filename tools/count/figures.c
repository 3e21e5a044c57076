/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The report's pictures. Each is a JPEG under an SVG of the same size. */
#include "figures.h"

#include "html.h"

#include <math.h>

/* The scene's overlay is so wide, whatever the video's size. Its marks have the same units. */
#define SCENE_WIDTH 1000.0
#define ARROW 46.0
#define LETTER 11.0

/* Browsers lay out only the groups that are open. */
#define GROUP 200

typedef struct {
  gdouble x, y;
} Point;

/* Corner @index, in an overlay on which the whole frame has the size @frame. */
static Point
get_corner (
    const Page *page, const Result *result, const SiteShape *shape, guint index, Point frame)
{
  const SiteCamera *camera = page->survey->camera;
  const gdouble *place = &g_array_index (shape->points, gdouble, 2 * index);

  return (Point){ place[0] * frame.x / (camera->width ? camera->width : result->width),
    place[1] * frame.y / (camera->width ? camera->height : result->height) };
}

static void
print_outline (const Page *page, const Result *result, const SiteShape *shape, Point frame)
{
  PRINT (page, "<path class=%s d=\"M", shape->is_zone ? "zone" : "line");
  for (guint i = 0; i < shape->points->len / 2; i++) {
    const Point corner = get_corner (page, result, shape, i, frame);

    PRINT (page, " %.1f %.1f", corner.x, corner.y);
  }
  PRINT (page, "%s\"/>", shape->is_zone ? "z" : "");
}

static gdouble
half_width (const gchar *text)
{
  return LETTER * (gdouble) g_utf8_strlen (text, -1) / 2;
}

/* Centred on @at, but inside the picture. */
static void
print_name (const Page *page, const gchar *text, Point at, Point frame)
{
  const gdouble margin = MIN (half_width (text) + LETTER, frame.x / 2);

  html_print (page, "<text x=%.0f y=%.0f>%s</text>", CLAMP (at.x, margin, frame.x - margin),
      CLAMP (at.y, 2 * LETTER, frame.y - 2 * LETTER), text);
}

/* An arrow to each side of the line from @a to @b. */
static void
print_directions (const Page *page, const SiteShape *line, Point a, Point b, Point frame)
{
  const gdouble length = MAX (hypot (b.x - a.x, b.y - a.y), 1e-9);
  const Point middle = { (a.x + b.x) / 2, (a.y + b.y) / 2 };

  for (guint side = 0; side < 2; side++) {
    const gchar *name = survey_name_direction (line, side);
    const gdouble sign = side ? -1 : 1;
    const Point way = { sign * (b.y - a.y) / length, sign * (a.x - b.x) / length };
    const gdouble reach = ARROW + 1.5 * LETTER + fabs (way.x) * half_width (name);

    PRINT (page,
        "<path class=\"arrow side%u\" transform=\"translate(%.1f %.1f) rotate(%.1f)\" "
        "d=\"M4 -4H%.0fv-9L%.0f 0l-18 13v-9H4z\"/>",
        side, middle.x, middle.y, atan2 (way.y, way.x) * 180 / G_PI, ARROW - 18, ARROW);
    print_name (page, name, (Point){ middle.x + reach * way.x, middle.y + reach * way.y }, frame);
  }
}

static void
print_shape (const Page *page, const Result *result, const SiteShape *shape, Point frame)
{
  const guint count = shape->points->len / 2;
  Point place = get_corner (page, result, shape, 0, frame);

  print_outline (page, result, shape, frame);
  for (guint i = 1; shape->is_zone && i < count; i++) {
    const Point corner = get_corner (page, result, shape, i, frame);

    place.x += (corner.x - place.x) / (i + 1);
    place.y += (corner.y - place.y) / (i + 1);
  }
  if (!shape->is_zone) {
    place.y -= 1.5 * LETTER;
    print_directions (page, shape, get_corner (page, result, shape, count / 2 - 1, frame),
        get_corner (page, result, shape, count / 2, frame), frame);
  }
  print_name (page, shape->name, place, frame);
}

void
figures_print_scene (const Page *page, const Video *video)
{
  const Result *result = video->result;
  const Point frame = { SCENE_WIDTH,
    SCENE_WIDTH * result->height / result->width / result->pixel_shape };

  PRINT (page, "<figure class=scene><div style=\"aspect-ratio:%.4f;max-width:%.0fvh\">",
      frame.x / frame.y, 70 * frame.x / frame.y);
  html_print_picture (page, result->scene, "The scene");
  PRINT (page, "<svg viewBox=\"0 0 %.1f %.1f\">", frame.x, frame.y);
  for (guint i = 0; i < page->survey->camera->shapes->len; i++)
    print_shape (page, result, survey_get_shape (page->survey, i), frame);
  html_print (page, "</svg></div><figcaption>%s, %d × %d</figcaption></figure>\n", video->name,
      result->width, result->height);
}

static void
print_crossing (const Page *page, const Result *result, const Crossing *row)
{
  const SiteShape *line = survey_get_shape (page->survey, row->shape);

  PRINT (page, "<figure class=side%u><div>", row->side);
  html_print_picture (page, row->thumbnail, row->label);
  PRINT (page, "<svg viewBox=\"%d %d %d %d\" preserveAspectRatio=none>", row->view.x, row->view.y,
      row->view.w, row->view.h);
  print_outline (page, result, line, (Point){ result->width, result->height });
  PRINT (page, "<rect x=%d y=%d width=%d height=%d /></svg></div><figcaption>", row->box.x,
      row->box.y, row->box.w, row->box.h);
  html_print (page, "<b>%s</b> #%" G_GINT64_FORMAT "<br><span>%s</span><br>", row->label,
      row->track, survey_name_direction (line, row->side));
  html_print_time (page, row->time, 1);
  if (!isnan (row->speed))
    PRINT (page, " · %.0f km/h", row->speed);
  PRINT (page, "</figcaption></figure>\n");
}

void
figures_print_crossings (const Page *page, guint shape)
{
  guint shown = 0;

  for (guint i = 0; i < page->videos->len; i++) {
    const Video *video = page->videos->pdata[i];
    guint count = 0;

    for (guint j = 0; video->result && j < video->result->crossings->len; j++) {
      const Crossing *row = &g_array_index (video->result->crossings, Crossing, j);

      if (row->shape != shape)
        continue;
      if (count++ % GROUP == 0) {
        PRINT (page, "%s<details%s><summary>", count > 1 ? "</div></details>" : "",
            shown < GROUP ? " open" : "");
        html_print (page, "Crossings in %s, from ", video->name);
        html_print_time (page, floor (row->time), 0);
        PRINT (page, "</summary><div class=crossings>\n");
      }
      print_crossing (page, video->result, row);
      shown++;
    }
    if (count > 0)
      PRINT (page, "</div></details>\n");
  }
}
