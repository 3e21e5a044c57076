/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A set of points in a grid of square cells, each with a linked list of the points that may be too
 * near to it. So a point is on up to four lists, and a question needs only one.
 *
 * Corners come in clusters, where those lists grow long. So a point that lies on a pixel is instead
 * stamped into a bitmap, as a disc, if that is small enough and within the picture. */
#include "gstclpointgrid.h"

#include <math.h>

#define CELLS_PER_POINT 4
#define STRIP 64 /* the pixels in a word */

/* Links count from 1; 0 ends a list. */
typedef struct {
  gfloat x, y;
  guint next;
} Member;

struct GstClPointGrid {
  gdouble distance, cells_per_pixel;
  gint columns, rows;
  guint *cells;
  Member *members;
  guint count;

  gint width, height;
  guint64 *covered; /* for each strip of columns, a word for each row */
  guint64 disc[STRIP];
  gint reach; /* of the disc, either side of its middle */
};

static gboolean
is_near (const GstClPointGrid *grid, gdouble dx, gdouble dy)
{
  return dx * dx + dy * dy < grid->distance * grid->distance;
}

GstClPointGrid *
gst_cl_point_grid_new (gint width, gint height, gdouble min_distance, guint capacity)
{
  GstClPointGrid *grid = g_new0 (GstClPointGrid, 1);
  const gdouble sparse_side = sqrt ((gdouble) width * height / CELLS_PER_POINT / MAX (capacity, 1));

  grid->distance = min_distance;
  grid->cells_per_pixel = 1 / MAX (2 * min_distance + 1, sparse_side);
  grid->columns = (gint) (width * grid->cells_per_pixel) + 1;
  grid->rows = (gint) (height * grid->cells_per_pixel) + 1;
  grid->cells = g_new0 (guint, grid->columns * grid->rows);
  grid->members = g_new (Member, 4 * (gsize) capacity + 1);

  grid->width = width;
  grid->height = height;
  grid->covered = g_new0 (guint64, (gsize) (width / STRIP + 1) * height);
  grid->reach = (gint) min_distance;
  for (gint y = 0, side = 2 * grid->reach + 1; y < side && side <= STRIP; y++) {
    for (gint x = 0; x < side; x++)
      grid->disc[y] |= (guint64) is_near (grid, x - grid->reach, y - grid->reach) << x;
  }
  return grid;
}

void
gst_cl_point_grid_free (GstClPointGrid *grid)
{
  g_free (grid->cells);
  g_free (grid->members);
  g_free (grid->covered);
  g_free (grid);
}

static gint
cell_of (const GstClPointGrid *grid, gdouble position, gint cells)
{
  const gint cell = (gint) (position * grid->cells_per_pixel);

  return CLAMP (cell, 0, cells - 1);
}

static gboolean
try_stamp (GstClPointGrid *grid, gint x, gint y)
{
  const gint side = 2 * grid->reach + 1, left = x - grid->reach, top = y - grid->reach;

  if (side > STRIP || left < 0 || top < 0 || left + side > grid->width || top + side > grid->height)
    return FALSE;

  guint64 *words = grid->covered + left / STRIP * grid->height + top;
  const gint shift = left % STRIP;

  for (gint row = 0; row < side; row++)
    words[row] |= grid->disc[row] << shift;
  for (gint row = 0; row < side && shift + side > STRIP; row++)
    words[grid->height + row] |= grid->disc[row] >> (STRIP - shift);
  return TRUE;
}

void
gst_cl_point_grid_add (GstClPointGrid *grid, gfloat x, gfloat y)
{
  if (x == (gint) x && y == (gint) y && try_stamp (grid, (gint) x, (gint) y))
    return;

  const gint left = cell_of (grid, x - grid->distance, grid->columns);
  const gint right = cell_of (grid, x + grid->distance, grid->columns);
  const gint top = cell_of (grid, y - grid->distance, grid->rows);
  const gint bottom = cell_of (grid, y + grid->distance, grid->rows);
  const gint corners[] = { top * grid->columns + left, top * grid->columns + right,
    bottom * grid->columns + left, bottom * grid->columns + right };

  /* All lists are read before any is changed, so a cell that comes twice gains one member. */
  for (guint i = 0; i < 4; i++)
    grid->members[grid->count + 1 + i] = (Member){ x, y, grid->cells[corners[i]] };
  for (guint i = 0; i < 4; i++)
    grid->cells[corners[i]] = ++grid->count;
}

gboolean
gst_cl_point_grid_has_room (const GstClPointGrid *grid, guint x, guint y)
{
  if (grid->covered[x / STRIP * grid->height + y] >> x % STRIP & 1)
    return FALSE;

  const gint cell =
      cell_of (grid, y, grid->rows) * grid->columns + cell_of (grid, x, grid->columns);

  for (guint i = grid->cells[cell]; i; i = grid->members[i].next) {
    if (is_near (grid, grid->members[i].x - (gfloat) x, grid->members[i].y - (gfloat) y))
      return FALSE;
  }
  return TRUE;
}
