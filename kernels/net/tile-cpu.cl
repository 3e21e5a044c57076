/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The core of every product of matrices on a CPU: a tile of sums that stays in registers. A row of
 * it is a pixel, and its columns are filters. */
#pragma once

#include "share-cpu.cl"

#define TILE_ROWS 6
#define TILE_REGISTERS 2
#define TILE_COLUMNS (TILE_REGISTERS * REGISTER_LANES)

/* With fewer, each sum would wait for its own last step. */
#define LEAST_TILE_ROWS 4

typedef Register Tile[TILE_ROWS][TILE_REGISTERS];

/* Over a tile that uses only its first @rows and @registers, which are constants. */
#define FOR_TILE(row, column, rows, registers) \
  UNROLL \
  for (int row = 0; row < TILE_ROWS; row++) \
    UNROLL \
  for (int column = 0; column < TILE_REGISTERS; column++) \
    if (row < (rows) && column < (registers))

/* Adds one term to each sum: a number of its row times a register of its column. It is a macro
 * because those lie in any address space. */
#define ADD_TERMS(sums, rows, registers, inputs, row_step, weights, register_step) \
  FOR_TILE (row_, column_, rows, registers) \
  sums[row_][column_] = fma ((Register) ((inputs)[row_ * (row_step)]), \
      load_register ((weights) + column_ * (register_step)), sums[row_][column_])

/* The whole tiles to take when so many rows are @left. Two spare rows would be slow, so they and
 * the last tile make two of the least. */
INLINE int
count_whole_tiles (int left)
{
  return (left % TILE_ROWS == 0 ? left : left - LEAST_TILE_ROWS) / TILE_ROWS;
}

/* Those that the filters of a tile from @first need. */
INLINE int
count_registers (const Share *share, int first)
{
  return first + REGISTER_LANES < share->channels.y ? TILE_REGISTERS : 1;
}
