/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is read back of a network's outputs. Shared by host and kernel.
 *
 * The outputs are seen as cells: the places of a detector, the steps of a line of text, or one cell
 * for a class or a vector. Only the cells whose best class scores enough leave the device. */
#pragma once

#define GST_CL_READOUT_LEVELS 16
#define GST_CL_READOUT_FIELDS 3

/* Some of each cell's numbers. Offsets and strides are floats, as in a plan's outputs. */
typedef struct {
  int count; /* 0 if the cells have no such numbers */
  int offset, cell_stride, stride;
  int are_logits; /* of classes or objectness: the score is their sigmoid */
} GstClCellField;

typedef struct {
  int cells;
  int columns; /* for the host, where the cells are those of a picture */
  GstClCellField classes; /* without any, the score is 1 */
  GstClCellField objectness; /* one number from 0 to 1, or none */
  GstClCellField fields[GST_CL_READOUT_FIELDS];
} GstClReadoutLevel;

/* The fields of every level have the same counts. Levels that are not used have no cells. */
typedef struct {
  GstClReadoutLevel levels[GST_CL_READOUT_LEVELS];
} GstClReadout;

/* A cell that has passed. The numbers of its fields follow it, as floats. */
typedef struct {
  int crop, level, cell, best_class;
  float score; /* that class's, times the objectness */
} GstClCell;

/* The cells follow it, in no order. */
typedef struct {
  /* Of all batches so far, which saves setting it to zero for each. It wraps round. A batch's cells
   * start at the front, and may be more than there is room for. */
  unsigned count;
  int overflow; /* a result was too large for 16 bits */
} GstClCellList;

/* At most so many threads of a GPU share a cell. */
#define GST_CL_READOUT_TEAM 64
