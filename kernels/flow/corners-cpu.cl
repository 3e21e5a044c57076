/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The search of corners.cl for a CPU: a work-item owns a tile and goes down its rows, keeping the
 * last three of each stage, so that all it works on stays in the first cache. */

#define TILE_WIDTH GST_CL_CORNER_CPU_TILE_WIDTH
#define TILE_HEIGHT GST_CL_CORNER_CPU_TILE_HEIGHT

/* Products start two columns left of the tile, sums and responses one. */
#define COLUMNS (TILE_WIDTH + 16)
#define VECTORS (COLUMNS / 8)

/* Candidates are handed over in batches, since atomics between cores are slow. */
#define BATCH 256

typedef struct {
  float coarse[3][COLUMNS], fine[3][COLUMNS];
} Products;

INLINE void
multiply_row (global const uchar *row, GstClLayout layout, int left, int width, Products *products)
{
  for (int column = 0; column < width + 4; column += 8) {
    global const uchar *at = row + left - 2 + column;
    float8 pixels[3][3], own[3];

#pragma unroll
    for (int i = 0; i < 9; i++)
      pixels[i / 3][i % 3] =
          convert_float8 (convert_int8 (vload8 (0, at + (i / 3 - 1) * layout.stride + i % 3 - 1)));
    multiply_gradients (pixels, own);
#pragma unroll
    for (int i = 0; i < 3; i++) {
      const Split parts = split (own[i]);

      vstore8 (parts.coarse, 0, products->coarse[i] + column);
      vstore8 (parts.fine, 0, products->fine[i] + column);
    }
  }
}

/* At the picture's edge the products are reflected, which is not the same as the pixels. */
INLINE void
reflect_product (Products *products, int from, int to)
{
  for (int i = 0; i < 3; i++) {
    products->coarse[i][to] = products->coarse[i][from];
    products->fine[i][to] = products->fine[i][from];
  }
}

INLINE Split
load_product (const Products *products, int i, int column)
{
  return (
      Split){ vload8 (0, products->coarse[i] + column), vload8 (0, products->fine[i] + column) };
}

/* Replaces the horizontal sums @oldest by those of @products, and gives the responses of the row
 * between the two, whose sums are @middle. */
INLINE void
respond_row (const Products *products, Split (*oldest)[3], Split (*middle)[3], int width,
    int harris, float *responses)
{
  for (int v = 0; 8 * v < width + 2; v++) {
    float8 sums[3];

#pragma unroll
    for (int i = 0; i < 3; i++) {
      const Split newest = add_three (load_product (products, i, 8 * v),
          load_product (products, i, 8 * v + 1), load_product (products, i, 8 * v + 2));

      sums[i] = join (add_three (oldest[v][i], middle[v][i], newest));
      oldest[v][i] = newest;
    }
    vstore8 (respond (sums[0], sums[1], sums[2], harris), 0, responses + 8 * v);
  }
}

INLINE int8
tops_three (float8 response, const float *at)
{
  return (response >= vload8 (0, at)) & (response >= vload8 (0, at + 1)) &
      (response >= vload8 (0, at + 2));
}

INLINE void
hand_over (const ulong *keys, uint count, global GstClCornerCounters *counters,
    global ulong *candidates, uint room)
{
  const uint first = atomic_add (&counters->found, count);

  for (uint i = 0; i < count && first + i < room; i++)
    candidates[first + i] = keys[i];
}

/* Of an initialiser, Mesa makes a store for each element, and compiles those for minutes. */
INLINE void
clear (float *values, int bytes)
{
#pragma unroll 1
  for (int i = 0; i < bytes / sizeof (float); i += 8)
    vstore8 ((float8) 0, 0, values + i);
}

kernel void
find_candidates (global const uchar *gray, GstClLayout layout, int harris, float quality,
    global const GstClArea *ignored, int n_ignored, global GstClCornerCounters *counters,
    global ulong *candidates, uint room)
{
  const int left = get_global_id (0) * TILE_WIDTH, top = get_global_id (1) * TILE_HEIGHT;
  const int width = min (TILE_WIDTH, layout.width - left);
  const int height = min (TILE_HEIGHT, layout.height - top);
  Products products;
  Split sums[2][VECTORS][3];
  float responses[4][COLUMNS];
  ulong keys[BATCH + TILE_WIDTH];
  uint count = 0;
  float highest = as_float (atomic_max (&counters->maximum, 0));

  clear ((float *) &products, sizeof products);
  clear ((float *) sums, sizeof sums);
  clear (responses[0], sizeof responses);
  for (int row = -2; row < height + 2; row++) {
    multiply_row (
        ROW (gray, layout, reflect101 (top + row, layout.height)), layout, left, width, &products);
    if (left == 0)
      reflect_product (&products, 3, 1);
    if (left + width == layout.width)
      reflect_product (&products, width, width + 2);
    respond_row (&products, sums[row & 1], sums[~row & 1], width, harris, responses[(row - 1) & 3]);
    if (row < 2)
      continue;

    const float *above = responses[(row - 3) & 3], *here = responses[(row - 2) & 3];
    const float *below = responses[(row - 1) & 3];
    const int y = top + row - 2;

    for (int column = 0; column < width; column += 8) {
      const float8 response = vload8 (0, here + column + 1);
      const int8 strong = response > highest * quality;

      if (!lane_bits (strong))
        continue;

      const int peaks = lane_bits (strong & tops_three (response, above + column) &
          tops_three (response, here + column) & tops_three (response, below + column));

      for (int lanes = peaks | lane_bits (response > highest); lanes; lanes &= lanes - 1) {
        const int lane = 31 - clz (lanes & -lanes), x = left + column + lane;
        const float value = here[column + lane + 1];

        if (x >= layout.width || is_ignored (x, y, ignored, n_ignored))
          continue;
        highest = max (highest, value);
        if (peaks >> lane & 1 && is_interior (x, y, layout))
          keys[count++] = key_of (value, x, y);
      }
    }
    if (count >= BATCH) {
      hand_over (keys, count, counters, candidates, room);
      count = 0;
    }
  }
  hand_over (keys, count, counters, candidates, room);
  atomic_max (&counters->maximum, as_uint (highest));
}
