/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the levels of each output, from the formulas of single elements. */
#include "gstcltrace.h"

#include "gstcltracer.h"

#include <math.h>

#define MAX_ANCHORS 4

/* Constants of 16 bits are this exact. */
#define TOLERANCE 1e-3F

typedef struct {
  GstClTracer *tracer;
  gint value, n_cells, n_numbers;
  gboolean numbers_last;
} Table;

/* Where a level's cells lie among those of its table. */
typedef struct {
  gint first, step;
} Span;

static gboolean
trace (const Table *table, gint cell, gint number, GstClFormula *formula, GstClPixel *pixel)
{
  return cell < table->n_cells &&
      gst_cl_tracer_trace (table->tracer, table->value,
          table->numbers_last ? cell * table->n_numbers + number : number * table->n_cells + cell,
          formula, pixel);
}

static gboolean
is_near (gfloat a, gfloat b)
{
  return fabsf (a - b) <= TOLERANCE * MAX (fabsf (a), 1);
}

static gboolean
have_same_terms (const GstClFormula *a, const GstClFormula *b)
{
  for (gint i = 0; i < MIN (a->n_terms, b->n_terms); i++) {
    if (!gst_cl_term_is_like (&a->terms[i], &b->terms[i]) ||
        !is_near (a->terms[i].factor, b->terms[i].factor))
      return FALSE;
  }
  return a->n_terms == b->n_terms;
}

/* The formula of a @number at a cell of the level, if it reads no other cell. */
static gboolean
trace_at (const Table *table, const GstClTracedLevel *level, Span span, const gint cell[2],
    gint number, GstClFormula *formula)
{
  const gint index = cell[1] * level->columns + cell[0];
  GstClPixel pixel = { level->columns, level->rows, index };

  return trace (table, span.first + index * span.step, number, formula, &pixel);
}

static gboolean
is_inside_run (const GstClTracedLevel *level, gint number, gint count)
{
  if (number == 0 || number == count - 1)
    return FALSE;
  for (const GstClFormula *near = level->numbers + number - 1; near <= level->numbers + number + 1;
       near++) {
    if (!gst_cl_formula_get_lone_term (near))
      return FALSE;
  }
  return TRUE;
}

/* Unless @all, it passes over the numbers in the middle of a run of scores. */
static gboolean
check_cell (
    const Table *table, const GstClTracedLevel *level, Span span, const gint cell[2], gboolean all)
{
  GstClFormula found;

  for (gint i = 0; i < table->n_numbers; i++) {
    const GstClFormula *own = &level->numbers[i];

    if ((all || !is_inside_run (level, i, table->n_numbers)) &&
        !(trace_at (table, level, span, cell, i, &found) && have_same_terms (own, &found) &&
            is_near (found.constant,
                own->constant + own->steps[0] * (gfloat) cell[0] +
                    own->steps[1] * (gfloat) cell[1])))
      return FALSE;
  }
  return TRUE;
}

static gboolean
trace_level (const Table *table, GstClTracedLevel *level, Span span)
{
  const gint last[] = { level->columns - 1, level->rows - 1 };
  GstClFormula next;

  level->numbers = g_new0 (GstClFormula, table->n_numbers);
  for (gint i = 0; i < table->n_numbers; i++) {
    GstClFormula *own = &level->numbers[i];

    if (!trace_at (table, level, span, (gint[]){ 0, 0 }, i, own))
      return FALSE;
    for (gint axis = 0; axis < 2; axis++) {
      if (last[axis] == 0)
        continue;
      if (!trace_at (table, level, span, (gint[]){ axis == 0, axis == 1 }, i, &next))
        return FALSE;
      own->steps[axis] = next.constant - own->constant;
    }
  }
  for (gint i = 0; i < MAX (level->columns, level->rows); i++) {
    if (!check_cell (
            table, level, span, (gint[]){ last[0] - i % level->columns, i % level->rows }, FALSE))
      return FALSE;
  }
  return check_cell (table, level, span, last, TRUE);
}

/* The power of two that takes the input's sides to the level's; 0 if there is none. */
static gint
find_stride (GstClDims input, GstClPixel pixel)
{
  const gint stride = 1 << MAX (lrint (log2 ((gdouble) input.dims[3] / pixel.columns)), 0);

  return ABS (pixel.columns * stride - input.dims[3]) < stride &&
          ABS (pixel.rows * stride - input.dims[2]) < stride
      ? stride
      : 0;
}

/* Adds the levels that start at the cell @first, and returns how many cells they have; or 0. The
 * anchors of a pixel may stand together. */
static gint
add_levels (const Table *table, GstClTracedTable *traced, gint first, GstClDims input)
{
  GstClFormula formula = { 0 };
  GstClPixel pixel = { 0 }, next;
  gint number = table->n_numbers, anchors = 1;

  while (formula.n_terms == 0) {
    if (--number < 0 || !trace (table, first, number, &formula, &pixel))
      return 0;
  }

  const gint cells = pixel.columns * pixel.rows, stride = find_stride (input, pixel);

  for (next = pixel; cells > 1 && anchors < MAX_ANCHORS &&
       trace (table, first + anchors, number, &formula, &next);)
    anchors++;
  for (gint i = 0; i < anchors; i++) {
    if (stride == 0 || traced->n_levels == GST_CL_MAX_TRACED_LEVELS)
      return 0;

    GstClTracedLevel *level = &traced->levels[traced->n_levels++];

    *level = (GstClTracedLevel){ pixel.columns, pixel.rows, stride };
    if (!trace_level (table, level, (Span){ first + i, anchors }))
      return 0;
  }
  return anchors * cells;
}

void
gst_cl_traced_table_free (GstClTracedTable *table)
{
  for (gint i = 0; table && i < table->n_levels; i++)
    g_free (table->levels[i].numbers);
  g_free (table);
}

static GstClTracedTable *
trace_table (GstClTracer *tracer, const GstClNet *net, gint value, gboolean numbers_last)
{
  const GstClDims shape = gst_cl_net_shape (net, value);
  const gint n_numbers = shape.rank < 2 ? 0 : shape.dims[numbers_last ? shape.rank - 1 : 1];
  g_autoptr (GstClTracedTable) traced = g_new0 (GstClTracedTable, 1);

  if (n_numbers < 1 || n_numbers > GST_CL_MAX_TRACED_NUMBERS ||
      (!numbers_last && shape.dims[0] != 1))
    return NULL;

  const Table table = { tracer, value, (gint) gst_cl_dims_count (&shape) / n_numbers, n_numbers,
    numbers_last };

  *traced = (GstClTracedTable){ numbers_last, n_numbers };
  for (gint first = 0, count; first < table.n_cells; first += count) {
    if (!(count = add_levels (&table, traced, first, gst_cl_net_shape (net, GST_CL_NET_INPUT))))
      return NULL;
  }
  return traced->n_levels ? g_steal_pointer (&traced) : NULL;
}

GPtrArray *
gst_cl_trace_outputs (const GstClNet *net)
{
  g_autoptr (GstClTracer) tracer = gst_cl_tracer_new (net);
  GPtrArray *tables = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_traced_table_free);

  for (guint i = 0; i < net->outputs->len; i++) {
    const gint value = g_array_index (net->outputs, gint, i);
    GstClTracedTable *table = trace_table (tracer, net, value, TRUE);

    g_ptr_array_add (tables, table ? table : trace_table (tracer, net, value, FALSE));
  }
  return tables;
}
