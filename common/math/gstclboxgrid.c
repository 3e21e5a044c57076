/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Boxes sorted by their centres into square cells, about one to a cell. */
#include "gstclboxgrid.h"

/* These bound the time of a search in a heap of boxes, and beside one. */
#define MAX_FOUND 256
#define MAX_PASSED 4096

struct GstClBoxGrid {
  const GstClBox *boxes;
  gdouble cells_per_pixel;
  gint columns, rows;
  guint *starts; /* of each cell in @sorted, by rows, and the end of the last */
  guint *sorted;
  guint found[MAX_FOUND];
};

static gint
cell_at (const GstClBoxGrid *grid, gdouble position, gint cells)
{
  const gdouble cell = position * grid->cells_per_pixel;

  return cell > 0 ? (gint) MIN (cell, cells - 1) : 0;
}

static gint
cell_of (const GstClBoxGrid *grid, const GstClBox *box)
{
  return cell_at (grid, box->y, grid->rows) * grid->columns + cell_at (grid, box->x, grid->columns);
}

GstClBoxGrid *
gst_cl_box_grid_new (const GstClBox *boxes, guint count, GstClSize size)
{
  GstClBoxGrid *grid = g_new (GstClBoxGrid, 1);

  grid->boxes = boxes;
  grid->cells_per_pixel = sqrt (count / ((gdouble) size.width * size.height));
  grid->columns = (gint) (size.width * grid->cells_per_pixel) + 1;
  grid->rows = (gint) (size.height * grid->cells_per_pixel) + 1;
  grid->starts = g_new0 (guint, grid->columns * grid->rows + 1);
  grid->sorted = g_new (guint, count);

  for (guint i = 0; i < count; i++)
    grid->starts[cell_of (grid, &boxes[i])]++;
  for (gint cell = 0; cell < grid->columns * grid->rows; cell++)
    grid->starts[cell + 1] += grid->starts[cell];
  for (guint i = count; i-- > 0;)
    grid->sorted[--grid->starts[cell_of (grid, &boxes[i])]] = i;
  return grid;
}

void
gst_cl_box_grid_free (GstClBoxGrid *grid)
{
  g_free (grid->starts);
  g_free (grid->sorted);
  g_free (grid);
}

const guint *
gst_cl_box_grid_find (GstClBoxGrid *grid, const GstClBox *area, guint *count)
{
  const gdouble across = area->width / 2, down = area->height / 2;
  const gint left = cell_at (grid, area->x - across, grid->columns);
  const gint right = cell_at (grid, area->x + across, grid->columns);
  const gint bottom = cell_at (grid, area->y + down, grid->rows);
  guint found = 0, seen = 0;

  for (gint row = cell_at (grid, area->y - down, grid->rows); row <= bottom; row++) {
    const guint *starts = grid->starts + row * grid->columns;

    for (guint i = starts[left]; i < starts[right + 1] && found < MAX_FOUND && seen++ < MAX_PASSED;
         i++) {
      const GstClBox *box = &grid->boxes[grid->sorted[i]];

      grid->found[found] = grid->sorted[i];
      found += fabs (box->x - area->x) <= across && fabs (box->y - area->y) <= down;
    }
  }
  *count = found;
  return grid->found;
}
