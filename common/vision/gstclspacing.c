/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A set of points in a grid of square cells, each with a linked list. */
#include "gstclspacing.h"

#include <math.h>

#define CELLS_PER_POINT 4

/* Links count from 1; 0 ends a list. */
typedef struct {
  gfloat x, y;
  guint next;
} Member;

struct GstClSpacing {
  gdouble distance, cells_per_pixel;
  gint columns, rows;
  guint *cells;
  Member *members;
  guint count;
};

GstClSpacing *
gst_cl_spacing_new (gint width, gint height, gdouble min_distance, guint capacity)
{
  GstClSpacing *spacing = g_new0 (GstClSpacing, 1);
  const gdouble sparse_side = sqrt ((gdouble) width * height / CELLS_PER_POINT / MAX (capacity, 1));

  spacing->distance = min_distance;
  spacing->cells_per_pixel = 1 / MAX (2 * min_distance, sparse_side);
  spacing->columns = (gint) (width * spacing->cells_per_pixel) + 1;
  spacing->rows = (gint) (height * spacing->cells_per_pixel) + 1;
  spacing->cells = g_new0 (guint, spacing->columns * spacing->rows);
  spacing->members = g_new (Member, capacity + 1);
  return spacing;
}

void
gst_cl_spacing_free (GstClSpacing *spacing)
{
  g_free (spacing->cells);
  g_free (spacing->members);
  g_free (spacing);
}

static gint
cell_of (const GstClSpacing *spacing, gdouble position, gint cells)
{
  const gint cell = (gint) (position * spacing->cells_per_pixel);

  return CLAMP (cell, 0, cells - 1);
}

void
gst_cl_spacing_add (GstClSpacing *spacing, gfloat x, gfloat y)
{
  guint *cell = &spacing->cells[cell_of (spacing, y, spacing->rows) * spacing->columns +
      cell_of (spacing, x, spacing->columns)];

  spacing->members[++spacing->count] = (Member){ x, y, *cell };
  *cell = spacing->count;
}

gboolean
gst_cl_spacing_has_room (const GstClSpacing *spacing, gfloat x, gfloat y)
{
  const gdouble distance = spacing->distance;
  const gint left = cell_of (spacing, x - distance, spacing->columns);
  const gint right = cell_of (spacing, x + distance, spacing->columns);
  const gint bottom = cell_of (spacing, y + distance, spacing->rows);

  for (gint row = cell_of (spacing, y - distance, spacing->rows); row <= bottom; row++) {
    for (gint column = left; column <= right; column++) {
      for (guint i = spacing->cells[row * spacing->columns + column]; i;
           i = spacing->members[i].next) {
        const gdouble dx = spacing->members[i].x - x, dy = spacing->members[i].y - y;

        if (dx * dx + dy * dy < distance * distance)
          return FALSE;
      }
    }
  }
  return TRUE;
}
