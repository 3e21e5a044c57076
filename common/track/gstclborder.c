/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A named line or zone: its text, and where places lie from it. */
#include "gstclborder.h"

#include <gst/gst.h>
#include <math.h>

#define MAX_BORDERS 1024
#define MAX_CORNERS 1024
#define MAX_COORDINATE 1e6

#define REFUSE(error, border, format, ...) \
  (g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, \
       "The %s \"%.60s\" " format, (border)->closed ? "zone" : "line", (border)->name, \
       ##__VA_ARGS__), \
      FALSE)

static void
clear_border (gpointer border)
{
  g_free (((GstClBoundary *) border)->corners);
}

GArray *
gst_cl_borders_new (void)
{
  GArray *borders = g_array_new (FALSE, FALSE, sizeof (GstClBoundary));

  g_array_set_clear_func (borders, clear_border);
  return borders;
}

static guint
count_legs (const GstClBoundary *border)
{
  return border->n_corners - !border->closed;
}

static GstClPosition
end_of_leg (const GstClBoundary *border, guint leg)
{
  return border->corners[leg + 1 < border->n_corners ? leg + 1 : 0];
}

/* Twice the area of the triangle; above 0 if @place is left of the way, with y pointing down. */
static gdouble
leftness (GstClPosition from, GstClPosition to, GstClPosition place)
{
  return (to.y - from.y) * (place.x - from.x) - (to.x - from.x) * (place.y - from.y);
}

static gboolean
same_place (GstClPosition a, GstClPosition b)
{
  return a.x == b.x && a.y == b.y;
}

static gboolean
parse_corners (GstClBoundary *border, const gchar *text, GError **error)
{
  g_auto (GStrv) words = g_strsplit (text, ",", 2 * MAX_CORNERS + 1);
  const guint count = g_strv_length (words), least = border->closed ? 3 : 2;
  gdouble pair[2];

  if (count > 2 * MAX_CORNERS)
    return REFUSE (error, border, "has more than the limit of %d points", MAX_CORNERS);
  border->corners = g_new0 (GstClPosition, count / 2 + 1);
  for (guint i = 0; i < count; i++) {
    gchar *end;

    pair[i % 2] = g_ascii_strtod (g_strstrip (words[i]), &end);
    if (end == words[i] || *end || !(fabs (pair[i % 2]) <= MAX_COORDINATE))
      return REFUSE (error, border,
          "has '%.40s' for a number of pixels. Part numbers with commas, and shapes with "
          "semicolons",
          words[i]);
    if (i % 2 == 0)
      continue;

    const GstClPosition corner = { pair[0], pair[1] };

    if (border->n_corners == 0 || !same_place (corner, border->corners[border->n_corners - 1]))
      border->corners[border->n_corners++] = corner;
  }
  if (border->closed && border->n_corners > 1)
    border->n_corners -= same_place (border->corners[0], border->corners[border->n_corners - 1]);
  if (count % 2 != 0)
    return REFUSE (error, border, "has %u numbers, but they must be x, y pairs", count);
  return border->n_corners >= least ||
      REFUSE (error, border, "needs at least %u different points, as x, y pairs", least);
}

static gboolean
legs_cross (const GstClBoundary *border, guint first, guint second)
{
  const GstClPosition a = border->corners[first], b = end_of_leg (border, first);
  const GstClPosition c = border->corners[second], d = end_of_leg (border, second);

  return leftness (a, b, c) * leftness (a, b, d) < 0 && leftness (c, d, a) * leftness (c, d, b) < 0;
}

static gboolean
measure (GstClBoundary *border, GError **error)
{
  gdouble area = 0, perimeter = 0;

  border->low = border->high = border->corners[0];
  for (guint i = 0; i < border->n_corners; i++) {
    const GstClPosition from = border->corners[i], to = end_of_leg (border, i);

    border->low = (GstClPosition){ MIN (border->low.x, to.x), MIN (border->low.y, to.y) };
    border->high = (GstClPosition){ MAX (border->high.x, to.x), MAX (border->high.y, to.y) };
    area += leftness (border->corners[0], from, to) / 2;
    perimeter += hypot (to.x - from.x, to.y - from.y);
    for (guint j = 0; border->closed && j < i; j++) {
      if (legs_cross (border, i, j))
        return REFUSE (error, border, "crosses itself; list its corners in order round it");
    }
  }
  border->depth = fabs (area) / perimeter;
  return !border->closed || area != 0 || REFUSE (error, border, "has no area");
}

static gboolean
parse_border (GArray *borders, gchar *text, gboolean closed, GError **error)
{
  gchar *equals = strchr (text, '=');

  if (equals)
    *equals = 0;

  g_autofree gchar *name = g_utf8_make_valid (g_strstrip (text), -1);

  g_array_append_vals (borders, &(GstClBoundary){ g_intern_string (name), closed }, 1);

  GstClBoundary *border = &g_array_index (borders, GstClBoundary, borders->len - 1);

  if (!equals || !*name)
    return REFUSE (error, border, "must be a name, = and its points, as in door=430,0,430,576");
  if (strchr (name, '|'))
    return REFUSE (error, border, "has a | in its name, which reports use to part names");
  if (borders->len > MAX_BORDERS)
    return REFUSE (error, border, "is past the limit of %d lines and zones", MAX_BORDERS);
  for (const GstClBoundary *other = (GstClBoundary *) borders->data; other < border; other++) {
    if (other->name == border->name)
      return REFUSE (error, border, "has the name of another line or zone");
  }
  return parse_corners (border, equals + 1, error) && measure (border, error);
}

gboolean
gst_cl_borders_parse (GArray *borders, const gchar *text, gboolean closed, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (text ? text : "", ";", -1);

  for (gchar **part = parts; *part; part++) {
    if (*g_strstrip (*part) && !parse_border (borders, *part, closed, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cl_border_equal (const GstClBoundary *a, const GstClBoundary *b)
{
  gboolean equal = a->name == b->name && a->closed == b->closed && a->n_corners == b->n_corners;

  for (guint i = 0; equal && i < a->n_corners; i++)
    equal = same_place (a->corners[i], b->corners[i]);
  return equal;
}

static gboolean
is_near_box (const GstClBoundary *border, GstClPosition place, gdouble margin)
{
  return place.x >= border->low.x - margin && place.x <= border->high.x + margin &&
      place.y >= border->low.y - margin && place.y <= border->high.y + margin;
}

gboolean
gst_cl_border_contains (const GstClBoundary *zone, GstClPosition place)
{
  gboolean inside = FALSE;

  if (!is_near_box (zone, place, 0))
    return FALSE;
  for (guint i = 0; i < zone->n_corners; i++) {
    const GstClPosition from = zone->corners[i], to = end_of_leg (zone, i);

    if ((from.y > place.y) != (to.y > place.y))
      inside ^= place.x < from.x + (place.y - from.y) * (to.x - from.x) / (to.y - from.y);
  }
  return inside;
}

static GstClPosition
nearest_on_leg (const GstClBoundary *border, guint leg, GstClPosition place)
{
  const GstClPosition from = border->corners[leg], to = end_of_leg (border, leg);
  const gdouble x = to.x - from.x, y = to.y - from.y;
  const gdouble along = ((place.x - from.x) * x + (place.y - from.y) * y) / (x * x + y * y);

  if (along > 0 && along < 1)
    return (GstClPosition){ from.x + along * x, from.y + along * y };
  return along >= 1 ? to : from;
}

static gdouble
squared_distance (GstClPosition a, GstClPosition b)
{
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

gboolean
gst_cl_border_is_clear (
    const GstClBoundary *border, GstClPosition place, gdouble margin, const GstClSize *frame)
{
  if (!is_near_box (border, place, margin))
    return TRUE;
  for (guint i = 0; i < count_legs (border); i++) {
    const GstClPosition near = nearest_on_leg (border, i, place);
    const gboolean at_edge = frame &&
        (MIN (near.x, near.y) <= 0 || near.x >= frame->width - 1 || near.y >= frame->height - 1);

    if (!at_edge && squared_distance (near, place) <= margin * margin)
      return FALSE;
  }
  return TRUE;
}

/* Where a corner is nearest, the leg that the place lies more squarely beside is right. */
gboolean
gst_cl_border_has_on_left (const GstClBoundary *line, GstClPosition place)
{
  gdouble least = INFINITY, side = 0;

  for (guint i = 0; i < count_legs (line); i++) {
    const GstClPosition from = line->corners[i], to = end_of_leg (line, i);
    const gdouble distance = squared_distance (nearest_on_leg (line, i, place), place);
    const gdouble beside = leftness (from, to, place) / sqrt (squared_distance (from, to));

    if (distance < least || (distance == least && fabs (beside) > fabs (side))) {
      least = distance;
      side = beside;
    }
  }
  return side > 0;
}

/* A place on a line counts as right of it, so a step through a corner crosses just one leg. */
gint
gst_cl_border_count_crossings (const GstClBoundary *line, GstClPosition from, GstClPosition to)
{
  gint count = 0;

  for (guint i = 0; i < count_legs (line); i++) {
    const GstClPosition a = line->corners[i], b = end_of_leg (line, i);

    if ((leftness (from, to, a) > 0) != (leftness (from, to, b) > 0))
      count += (leftness (a, b, to) > 0) - (leftness (a, b, from) > 0);
  }
  return count;
}
