/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The Hungarian method, by shortest augmenting paths. A path is searched only as far as it could
 * pay, so the work for a row depends on the crowd around it and not on the number of rows.
 *
 * Each column has a price, and each row holds the column that leaves it the most gain, or none if
 * that is not above 0. A new row starts a chain of takings, which ends at a free column or with a
 * row that goes without. Dijkstra's search finds the chain that loses least. */
#include "gstclassignment.h"

typedef struct {
  guint row; /* that holds it */
  gdouble price, surplus; /* the surplus is its holder's gain, less the price */

  /* Of the search that last reached it. */
  guint search;
  guint from; /* the row that would take it */
  gdouble loss, gain;
  gboolean settled;
} Column;

typedef struct {
  const GstClPair *pairs;
  const guint *first_pairs;
  Column *columns;
  guint *chosen;

  guint search;
  guint *reached; /* columns, the settled ones first */
  guint n_reached, n_settled;
} Solver;

/* @loss is what the chain has lost once @row has nothing. */
static void
reach_from (Solver *solver, guint row, gdouble loss)
{
  for (guint i = solver->first_pairs[row]; i < solver->first_pairs[row + 1]; i++) {
    const GstClPair *pair = &solver->pairs[i];
    Column *column = &solver->columns[pair->column];
    const gdouble total = loss - pair->gain + column->price;

    if (column->search != solver->search) {
      column->search = solver->search;
      column->settled = FALSE;
      solver->reached[solver->n_reached++] = pair->column;
    } else if (column->settled || column->loss <= total) {
      continue;
    }
    column->from = row;
    column->loss = total;
    column->gain = pair->gain;
  }
}

/* The reached column of least loss, a free one before others; none if that is @limit or more. */
static guint
settle_next (Solver *solver, gdouble limit)
{
  guint *best = NULL;

  for (guint *at = solver->reached + solver->n_settled; at < solver->reached + solver->n_reached;
       at++) {
    const Column *column = &solver->columns[*at];

    if (column->loss < limit ||
        (best && column->loss == limit && column->row == GST_CL_UNASSIGNED)) {
      limit = column->loss;
      best = at;
    }
  }
  if (!best)
    return GST_CL_UNASSIGNED;

  const guint index = *best;

  *best = solver->reached[solver->n_settled];
  solver->reached[solver->n_settled++] = index;
  solver->columns[index].settled = TRUE;
  return index;
}

static void
add_row (Solver *solver, guint new_row)
{
  guint index, quitter = new_row;
  gdouble least_loss = 0;

  solver->search = new_row + 1;
  solver->n_reached = solver->n_settled = 0;
  reach_from (solver, new_row, 0);
  while ((index = settle_next (solver, least_loss)) != GST_CL_UNASSIGNED) {
    const Column *column = &solver->columns[index];
    const gdouble loss = column->loss + column->surplus;

    if (loss < least_loss) {
      least_loss = loss;
      quitter = column->row;
    }
    if (column->row == GST_CL_UNASSIGNED)
      break;
    reach_from (solver, column->row, loss);
  }

  /* At the new prices, every row again holds what is best for it. */
  for (guint i = 0; i < solver->n_settled; i++) {
    Column *column = &solver->columns[solver->reached[i]];

    column->price += least_loss - column->loss;
    column->surplus -= least_loss - column->loss;
  }
  if (index == GST_CL_UNASSIGNED) {
    index = solver->chosen[quitter];
    solver->chosen[quitter] = GST_CL_UNASSIGNED;
  }
  while (index != GST_CL_UNASSIGNED) {
    Column *column = &solver->columns[index];
    const guint given_up = solver->chosen[column->from];

    column->row = column->from;
    column->surplus = column->gain - column->price;
    solver->chosen[column->row] = index;
    index = given_up;
  }
}

guint *
gst_cl_assign (const GArray *pairs, guint n_rows, guint n_columns)
{
  g_autofree guint *first_pairs = g_new (guint, n_rows + 1);
  g_autofree guint *reached = g_new (guint, n_columns + 1);
  g_autofree Column *columns = g_new (Column, n_columns + 1);
  Solver solver = { (GstClPair *) pairs->data, first_pairs, columns, g_new (guint, n_rows + 1),
    .reached = reached };

  for (guint row = 0, i = 0; row <= n_rows; row++) {
    while (i < pairs->len && solver.pairs[i].row < row)
      i++;
    first_pairs[row] = i;
    solver.chosen[row] = GST_CL_UNASSIGNED;
  }
  for (guint i = 0; i <= n_columns; i++)
    columns[i] = (Column){ .row = GST_CL_UNASSIGNED };
  for (guint row = 0; row < n_rows; row++)
    add_row (&solver, row);
  return solver.chosen;
}
