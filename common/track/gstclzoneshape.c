/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A named line or zone: its text, and its geometry. */
#include "gstclzoneshape.h"

#include <gst/gst.h>
#include <math.h>

#define MAX_SHAPES 1024
#define MAX_CORNERS 1024
#define MAX_COORDINATE 1e6

#define REFUSE(error, shape, format, ...) \
  (g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, \
       "The %s \"%.60s\" " format, (shape)->closed ? "zone" : "line", (shape)->name, \
       ##__VA_ARGS__), \
      FALSE)

static void
clear_shape (gpointer shape)
{
  g_free (((GstClZoneShape *) shape)->corners);
}

GArray *
gst_cl_zone_shapes_new (void)
{
  GArray *shapes = g_array_new (FALSE, FALSE, sizeof (GstClZoneShape));

  g_array_set_clear_func (shapes, clear_shape);
  return shapes;
}

static guint
count_edges (const GstClZoneShape *shape)
{
  return shape->n_corners - !shape->closed;
}

static GstClPosition
end_of_edge (const GstClZoneShape *shape, guint edge)
{
  return shape->corners[edge + 1 < shape->n_corners ? edge + 1 : 0];
}

/* Twice the area of the triangle; above 0 if @position is left of the way, with y pointing down. */
static gdouble
leftness (GstClPosition from, GstClPosition to, GstClPosition position)
{
  return (to.y - from.y) * (position.x - from.x) - (to.x - from.x) * (position.y - from.y);
}

static gboolean
same_position (GstClPosition a, GstClPosition b)
{
  return a.x == b.x && a.y == b.y;
}

static gboolean
parse_corners (GstClZoneShape *shape, const gchar *text, GError **error)
{
  g_auto (GStrv) words = g_strsplit (text, ",", 2 * MAX_CORNERS + 1);
  const guint count = g_strv_length (words), least = shape->closed ? 3 : 2;
  gdouble pair[2];

  if (count > 2 * MAX_CORNERS)
    return REFUSE (error, shape, "has more than the limit of %d points", MAX_CORNERS);
  shape->corners = g_new0 (GstClPosition, count / 2 + 1);
  for (guint i = 0; i < count; i++) {
    gchar *end;

    pair[i % 2] = g_ascii_strtod (g_strstrip (words[i]), &end);
    if (end == words[i] || *end || !(fabs (pair[i % 2]) <= MAX_COORDINATE))
      return REFUSE (error, shape,
          "has '%.40s' for a number of pixels. Part numbers with commas, and shapes with "
          "semicolons",
          words[i]);
    if (i % 2 == 0)
      continue;

    const GstClPosition corner = { pair[0], pair[1] };

    if (shape->n_corners == 0 || !same_position (corner, shape->corners[shape->n_corners - 1]))
      shape->corners[shape->n_corners++] = corner;
  }
  if (shape->closed && shape->n_corners > 1)
    shape->n_corners -= same_position (shape->corners[0], shape->corners[shape->n_corners - 1]);
  if (count % 2 != 0)
    return REFUSE (error, shape, "has %u numbers, but they must be x, y pairs", count);
  return shape->n_corners >= least ||
      REFUSE (error, shape, "needs at least %u different points, as x, y pairs", least);
}

static gboolean
edges_cross (const GstClZoneShape *shape, guint first, guint second)
{
  const GstClPosition a = shape->corners[first], b = end_of_edge (shape, first);
  const GstClPosition c = shape->corners[second], d = end_of_edge (shape, second);

  return leftness (a, b, c) * leftness (a, b, d) < 0 && leftness (c, d, a) * leftness (c, d, b) < 0;
}

static gboolean
measure (GstClZoneShape *shape, GError **error)
{
  gdouble area = 0, perimeter = 0;

  shape->low = shape->high = shape->corners[0];
  for (guint i = 0; i < shape->n_corners; i++) {
    const GstClPosition from = shape->corners[i], to = end_of_edge (shape, i);

    shape->low = (GstClPosition){ MIN (shape->low.x, to.x), MIN (shape->low.y, to.y) };
    shape->high = (GstClPosition){ MAX (shape->high.x, to.x), MAX (shape->high.y, to.y) };
    area += leftness (shape->corners[0], from, to) / 2;
    perimeter += hypot (to.x - from.x, to.y - from.y);
    for (guint j = 0; shape->closed && j < i; j++) {
      if (edges_cross (shape, i, j))
        return REFUSE (error, shape, "crosses itself; list its corners in order round it");
    }
  }
  shape->depth = fabs (area) / perimeter;
  return !shape->closed || area != 0 || REFUSE (error, shape, "has no area");
}

static gboolean
parse_shape (GArray *shapes, gchar *text, gboolean closed, GError **error)
{
  gchar *equals = strchr (text, '=');

  if (equals)
    *equals = 0;

  g_autofree gchar *name = g_utf8_make_valid (g_strstrip (text), -1);

  g_array_append_vals (shapes, &(GstClZoneShape){ g_intern_string (name), closed }, 1);

  GstClZoneShape *shape = &g_array_index (shapes, GstClZoneShape, shapes->len - 1);

  if (!equals || !*name)
    return REFUSE (error, shape, "must be a name, = and its points, as in door=430,0,430,576");
  if (strchr (name, '|'))
    return REFUSE (error, shape, "has a | in its name, which reports use to part names");
  if (shapes->len > MAX_SHAPES)
    return REFUSE (error, shape, "is past the limit of %d lines and zones", MAX_SHAPES);
  for (const GstClZoneShape *other = (GstClZoneShape *) shapes->data; other < shape; other++) {
    if (other->name == shape->name)
      return REFUSE (error, shape, "has the name of another line or zone");
  }
  return parse_corners (shape, equals + 1, error) && measure (shape, error);
}

gboolean
gst_cl_zone_shapes_parse (GArray *shapes, const gchar *text, gboolean closed, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (text ? text : "", ";", -1);

  for (gchar **part = parts; *part; part++) {
    if (*g_strstrip (*part) && !parse_shape (shapes, *part, closed, error))
      return FALSE;
  }
  return TRUE;
}

static GstClZoneShape *
find_line (GArray *shapes, const gchar *name)
{
  for (guint i = 0; i < shapes->len; i++) {
    GstClZoneShape *shape = &g_array_index (shapes, GstClZoneShape, i);

    if (!shape->closed && g_str_equal (shape->name, name))
      return shape;
  }
  return NULL;
}

static gboolean
parse_directions (GArray *shapes, const gchar *text, GError **error)
{
  g_auto (GStrv) sides = g_strsplit (text, "=", 2);
  g_auto (GStrv) names = g_strsplit (sides[1] ? sides[1] : "", ",", 3);
  GstClZoneShape *line = find_line (shapes, g_strstrip (sides[0]));

  if (!line)
    return REFUSE (
        error, &(GstClZoneShape){ sides[0] }, "is named in directions, but not in lines");
  if (line->directions[0])
    return REFUSE (error, line, "is named twice in directions");
  if (g_strv_length (names) != 2 || !*g_strstrip (names[0]) || !*g_strstrip (names[1]) ||
      g_str_equal (names[0], names[1]))
    return REFUSE (
        error, line, "needs two different directions, for left and right, as in door=in,out");
  for (guint i = 0; i < 2; i++)
    line->directions[i] = g_intern_string (names[i]);
  return TRUE;
}

gboolean
gst_cl_zone_shapes_parse_directions (GArray *shapes, const gchar *text, GError **error)
{
  g_autofree gchar *valid = g_utf8_make_valid (text ? text : "", -1);
  g_auto (GStrv) parts = g_strsplit (valid, ";", -1);

  for (gchar **part = parts; *part; part++) {
    if (*g_strstrip (*part) && !parse_directions (shapes, *part, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cl_zone_shape_equal (const GstClZoneShape *a, const GstClZoneShape *b)
{
  gboolean equal = a->name == b->name && a->closed == b->closed && a->n_corners == b->n_corners;

  for (guint i = 0; equal && i < a->n_corners; i++)
    equal = same_position (a->corners[i], b->corners[i]);
  return equal;
}

static gboolean
is_near_box (const GstClZoneShape *shape, GstClPosition position, gdouble margin)
{
  return position.x >= shape->low.x - margin && position.x <= shape->high.x + margin &&
      position.y >= shape->low.y - margin && position.y <= shape->high.y + margin;
}

gboolean
gst_cl_zone_shape_contains (const GstClZoneShape *zone, GstClPosition position)
{
  gboolean inside = FALSE;

  if (!is_near_box (zone, position, 0))
    return FALSE;
  for (guint i = 0; i < zone->n_corners; i++) {
    const GstClPosition from = zone->corners[i], to = end_of_edge (zone, i);

    if ((from.y > position.y) != (to.y > position.y))
      inside ^= position.x < from.x + (position.y - from.y) * (to.x - from.x) / (to.y - from.y);
  }
  return inside;
}

static GstClPosition
nearest_on_edge (const GstClZoneShape *shape, guint edge, GstClPosition position)
{
  const GstClPosition from = shape->corners[edge], to = end_of_edge (shape, edge);
  const gdouble x = to.x - from.x, y = to.y - from.y;
  const gdouble along = ((position.x - from.x) * x + (position.y - from.y) * y) / (x * x + y * y);

  if (along > 0 && along < 1)
    return (GstClPosition){ from.x + along * x, from.y + along * y };
  return along >= 1 ? to : from;
}

static gdouble
squared_distance (GstClPosition a, GstClPosition b)
{
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

gdouble
gst_cl_zone_shape_distance (
    const GstClZoneShape *shape, GstClPosition position, gdouble limit, const GstClSize *frame)
{
  gdouble least = INFINITY;

  if (!is_near_box (shape, position, limit))
    return least;
  for (guint i = 0; i < count_edges (shape); i++) {
    const GstClPosition near = nearest_on_edge (shape, i, position);
    const gboolean on_rim = frame &&
        (MIN (near.x, near.y) <= 0 || near.x >= frame->width - 1 || near.y >= frame->height - 1);

    if (!on_rim)
      least = MIN (least, squared_distance (near, position));
  }
  return sqrt (least);
}

/* Where a corner is nearest, the edge that the position lies more squarely beside is right. */
gboolean
gst_cl_zone_shape_has_on_left (const GstClZoneShape *line, GstClPosition position)
{
  gdouble least = INFINITY, side = 0;

  for (guint i = 0; i < count_edges (line); i++) {
    const GstClPosition from = line->corners[i], to = end_of_edge (line, i);
    const gdouble distance = squared_distance (nearest_on_edge (line, i, position), position);
    const gdouble beside = leftness (from, to, position) / sqrt (squared_distance (from, to));

    if (distance < least || (distance == least && fabs (beside) > fabs (side))) {
      least = distance;
      side = beside;
    }
  }
  return side > 0;
}

static gint
compare_intersections (gconstpointer first, gconstpointer second)
{
  const GstClIntersection *a = first, *b = second;

  return (a->share > b->share) - (a->share < b->share);
}

/* A position on an edge counts as right of it, so a step through a corner crosses just one. */
void
gst_cl_zone_shape_intersect (
    const GstClZoneShape *shape, GstClPosition from, GstClPosition to, GArray *intersections)
{
  g_array_set_size (intersections, 0);
  if (!is_near_box (shape, to, fabs (to.x - from.x) + fabs (to.y - from.y)))
    return;
  for (guint i = 0; i < count_edges (shape); i++) {
    const GstClPosition a = shape->corners[i], b = end_of_edge (shape, i);
    const gdouble before = leftness (a, b, from), after = leftness (a, b, to);

    if ((before > 0) == (after > 0) || (leftness (from, to, a) > 0) == (leftness (from, to, b) > 0))
      continue;

    const gdouble length = sqrt (squared_distance (a, b));
    const GstClIntersection found = { before / (before - after), after > 0,
      { (b.x - a.x) / length, (b.y - a.y) / length } };

    g_array_append_val (intersections, found);
  }
  if (intersections->len > 1)
    g_array_sort (intersections, compare_intersections);
}

GstClPosition
gst_cl_keep_in_frame (GstClPosition anchor, GstClSize size)
{
  return (GstClPosition){ MAX (MIN (anchor.x, size.width - 1.5), 0.5),
    MAX (MIN (anchor.y, size.height - 1.5), 0.5) };
}

static gboolean
check_size (const GstClZoneShape *shape, GstClSize size, GError **error)
{
  const GstClPosition low = gst_cl_keep_in_frame ((GstClPosition){ 0, 0 }, size);
  const GstClPosition high =
      gst_cl_keep_in_frame ((GstClPosition){ size.width, size.height }, size);
  const GstClPosition rim[] = { low, { high.x, low.y }, high, { low.x, high.y }, low };
  g_autoptr (GArray) intersections = g_array_new (FALSE, FALSE, sizeof (GstClIntersection));

  for (guint i = 0; i < 4 && intersections->len == 0; i++)
    gst_cl_zone_shape_intersect (shape, rim[i], rim[i + 1], intersections);

  /* If they do not intersect, one lies inside the other, or they lie apart. */
  return intersections->len > 0 ||
      same_position (gst_cl_keep_in_frame (shape->corners[0], size), shape->corners[0]) ||
      (shape->closed && gst_cl_zone_shape_contains (shape, low)) ||
      REFUSE (error, shape,
          "lies outside the frame of %dx%d, or on its very edge, so nothing could be counted "
          "there. Give its points in this frame's pixels",
          size.width, size.height);
}

gboolean
gst_cl_zone_shape_fit (GstClZoneShape *shape, GstClSize drawn_on, GstClSize size, GError **error)
{
  if (!check_size (shape, drawn_on, error))
    return FALSE;
  if (gst_cl_size_equal (drawn_on, size))
    return TRUE;

  /* A corner on the last column or row must stay on the frame's rim. */
  for (GstClPosition *at = shape->corners; at < shape->corners + shape->n_corners; at++) {
    at->x = (at->x + (at->x == drawn_on.width - 1)) * size.width / drawn_on.width;
    at->y = (at->y + (at->y == drawn_on.height - 1)) * size.height / drawn_on.height;
  }
  return measure (shape, error);
}
