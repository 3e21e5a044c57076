/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Dense convolutions on NVIDIA's matrix units, from Ampere on, in tiles that net-gpu.h lists.
 * Inputs and weights are 16-bit floats, and sums are 32-bit.
 *
 * Steps are copied to local memory several ahead of the one that is multiplied. A stage there is a
 * row of 64 bytes for each pixel, and then one for each filter. The weights have such a row for
 * each step and filter. In each block of 16 their order is such that a thread's sums are four
 * filters in a row.
 *
 * Option: with PTX=0, plain C stands in for the instructions, so that any device can test the rest.
 */
#include "convolution-gpu.cl"

#define THREADS GST_CL_NET_MATRIX_GROUP
#define WARP 32
#define BLOCK 16 /* pixels, filters and channels of one product */
#define STEP GST_CL_NET_MATRIX_STEP
#define VECTOR_BYTES 16
#define ROW_BYTES (STEP * VECTOR_BYTES)
#define ROWS_AT_ONCE (THREADS / STEP) /* that the group copies */

/* Of any tile. */
#define MAX_PIXEL_BLOCKS 4
#define MAX_FILTER_BLOCKS 5
#define MAX_COPIES 4

typedef struct {
  int pixels, filters, down, pixel_blocks, filter_blocks, stages;
} Shape;

/* Of each block, a thread has the pixels lane / 4 and 8 after it, and the filters from
 * 4 * (lane % 4). */
typedef Floats Sums[MAX_PIXEL_BLOCKS][MAX_FILTER_BLOCKS][2];

#define FOR(index, count, most) \
  _Pragma ("unroll") for (int index = 0; index < (most); index++) if (index < (count))

/* Bytes into a stage. A row's vectors are shuffled, so that eight rows of one lie in all banks. */
INLINE uint
place_of (uint row, uint vector)
{
  return row * ROW_BYTES + (vector ^ (row >> 1 & 3)) * VECTOR_BYTES;
}

#if PTX

typedef uint Stage; /* an address in local memory */
#define STAGE_AT(pointer) ((Stage) (size_t) (pointer))

/* Starts to copy the first @bytes of a vector. The rest become zeros. */
INLINE void
start_copy (Stage to, global const void *from, int bytes)
{
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes));
}

#define END_STEP() asm volatile("cp.async.commit_group;")
#define WAIT_FOR_ALL_STEPS_BUT(count) \
  asm volatile("cp.async.wait_group %0;" ::"n"(count) : "memory")

/* Four matrices of 8x8. Each lane names one row, and gets two numbers of each matrix. */
INLINE uint4
load_block (Stage row)
{
  uint a, b, c, d;

  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
               : "r"(row));
  return (uint4) (a, b, c, d);
}

/* Adds 16 pixels by 8 filters: two sums of the upper pixel, and two of the lower. */
INLINE float4
multiply_half_block (uint4 inputs, uint2 filters, float4 sums)
{
  float a = sums.x, b = sums.y, c = sums.z, d = sums.w;

  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
      : "r"(inputs.x), "r"(inputs.y), "r"(inputs.z), "r"(inputs.w), "r"(filters.x), "r"(filters.y));
  return (float4) (a, b, c, d);
}

/* @pixel and @filter are the warp's first rows in @stage. */
INLINE void
multiply_step (Shape shape, Stage stage, int pixel, int filter, Sums sums)
{
  const uint lane = get_local_id (0) % WARP;

#pragma unroll
  for (int vector = 0; vector < STEP; vector += 2) {
    const Stage inputs = stage + place_of (pixel + lane % 16, vector + lane / 16);
    const Stage filters =
        stage + place_of (filter + lane % 8 + lane / 16 * 8, vector + lane / 8 % 2);
    uint4 pixels[MAX_PIXEL_BLOCKS];

    FOR (p, shape.pixel_blocks, MAX_PIXEL_BLOCKS)
    pixels[p] = load_block (inputs + p * BLOCK * ROW_BYTES);
    FOR (f, shape.filter_blocks, MAX_FILTER_BLOCKS)
    {
      const uint4 block = load_block (filters + f * BLOCK * ROW_BYTES);

      FOR (p, shape.pixel_blocks, MAX_PIXEL_BLOCKS)
      {
        Floats *own = sums[p][f];
        const float4 left =
            multiply_half_block (pixels[p], block.lo, (float4) (own[0].lo, own[1].lo));
        const float4 right =
            multiply_half_block (pixels[p], block.hi, (float4) (own[0].hi, own[1].hi));

        own[0] = (Floats) (left.lo, right.lo);
        own[1] = (Floats) (left.hi, right.hi);
      }
    }
  }
}

#else

typedef local uchar *Stage;
#define STAGE_AT(pointer) ((Stage) (pointer))

INLINE void
start_copy (Stage to, global const void *from, int bytes)
{
  for (int i = 0; i < VECTOR_BYTES; i++)
    to[i] = i < bytes ? ((global const uchar *) from)[i] : 0;
}

#define END_STEP()
#define WAIT_FOR_ALL_STEPS_BUT(count)

INLINE float
multiply_rows (Stage stage, int first, int second)
{
  float sum = 0.0f;

  for (int vector = 0; vector < STEP; vector++) {
    const float8 products =
        vload_half8 (0, (local const half *) (stage + place_of (first, vector))) *
        vload_half8 (0, (local const half *) (stage + place_of (second, vector)));

    sum += dot (products.lo + products.hi, (float4) 1.0f);
  }
  return sum;
}

INLINE void
multiply_step (Shape shape, Stage stage, int pixel, int filter, Sums sums)
{
  const uint lane = get_local_id (0) % WARP;

#pragma unroll 1
  for (int i = 0; i < 2 * shape.pixel_blocks * shape.filter_blocks; i++) {
    const int p = i / 2 / shape.filter_blocks, f = i / 2 % shape.filter_blocks;
    const int row = pixel + p * BLOCK + lane / 4 + i % 2 * 8;
    const int column = filter + f * BLOCK + lane % 4 * 2;

    sums[p][f][i % 2] +=
        (Floats) (multiply_rows (stage, row, column), multiply_rows (stage, row, column + 1),
            multiply_rows (stage, row, column + 8), multiply_rows (stage, row, column + 9));
  }
}

#endif

/* What a thread copies in each step: one vector of some pixels' rows, and of some filters'. */
typedef struct {
  Gather gather;
  int3 windows[MAX_COPIES];
  global const ushort *input;
  global const uchar *weights;
  int weights_in_a_step; /* bytes */
} Copier;

INLINE void
start_step (Shape shape, const Copier *copier, Stage stage, int step)
{
  const int row = get_local_id (0) / STEP, column = get_local_id (0) % STEP;
  const int4 vector = find_vector (&copier->gather, step * STEP + column, GST_CL_NET_MATRIX_LANES);
  const int bytes = min (vector.w * (int) sizeof (ushort), VECTOR_BYTES);

  stage += place_of (row, column);
  FOR (i, shape.pixels / ROWS_AT_ONCE, MAX_COPIES)
  {
    const bool inside = bytes > 0 && is_in_picture (&copier->gather, copier->windows[i], vector);

    start_copy (stage + i * ROWS_AT_ONCE * ROW_BYTES,
        copier->input + (inside ? copier->windows[i].z + vector.z : 0), inside ? bytes : 0);
  }
  FOR (i, (shape.filters + ROWS_AT_ONCE - 1) / ROWS_AT_ONCE, MAX_COPIES)
  {
    if ((i + 1) * ROWS_AT_ONCE <= shape.filters || row + i * ROWS_AT_ONCE < shape.filters)
      start_copy (stage + (shape.pixels + i * ROWS_AT_ONCE) * ROW_BYTES,
          copier->weights + step * copier->weights_in_a_step + i * ROWS_AT_ONCE * ROW_BYTES,
          VECTOR_BYTES);
  }
}

INLINE void
finish_tile (Shape shape, Task task, int pixel, int filter, Sums sums)
{
  const Epilogue end = describe_epilogue (task.layer);

  FOR (row, 2 * shape.pixel_blocks, 2 * MAX_PIXEL_BLOCKS)
  {
    const int2 at = locate_pixel (task.layer, pixel + 8 * row);

    FOR (f, shape.filter_blocks, MAX_FILTER_BLOCKS)
    {
      if (at.x < task.layer->dims[0] && filter + f * BLOCK < end.channels)
        finish (task, &end, sums[row / 2][f][row % 2], at.x, at.y, filter + f * BLOCK);
    }
  }
}

/* The instruction takes its count as a constant. */
INLINE void
wait_for_oldest_step (int stages)
{
  if (stages == 3)
    WAIT_FOR_ALL_STEPS_BUT (1);
  if (stages == 4)
    WAIT_FOR_ALL_STEPS_BUT (2);
  if (stages == 5)
    WAIT_FOR_ALL_STEPS_BUT (3);
  if (stages == 6)
    WAIT_FOR_ALL_STEPS_BUT (4);
  if (stages == 8)
    WAIT_FOR_ALL_STEPS_BUT (6);
  barrier (CLK_LOCAL_MEM_FENCE);
}

INLINE void
convolve_tile (Shape shape, Task task, global const float *weights, Stage memory)
{
  const Tile tile = find_tile (task, shape.pixels, shape.filters);
  const int warp = get_local_id (0) / WARP, lane = get_local_id (0) % WARP;
  const int pixel = warp % shape.down * shape.pixel_blocks * BLOCK;
  const int filter = warp / shape.down * shape.filter_blocks * BLOCK;
  const int own_filter = tile.first_filter + filter + lane % 4 * LANES;
  const int size = (shape.pixels + shape.filters) * ROW_BYTES, last = (shape.stages - 1) * size;
  Copier copier = { describe_gather (task.layer), .input = (global const ushort *) task.item,
    .weights = (global const uchar *) (weights + task.layer->weights) +
        tile.first_filter * ROW_BYTES + get_local_id (0) * VECTOR_BYTES,
    .weights_in_a_step = padded_filters (task.layer) * ROW_BYTES };
  const int steps = (copier.gather.count + STEP - 1) / STEP;
  Sums sums;

  FOR (i, shape.pixels / ROWS_AT_ONCE, MAX_COPIES)
  copier.windows[i] =
      find_window (task.layer, tile.first_pixel + get_local_id (0) / STEP + i * ROWS_AT_ONCE);
#pragma unroll 1
  for (int step = 0; step < shape.stages - 1; step++) {
    if (step < steps)
      start_step (shape, &copier, memory + step * size, step);
    END_STEP ();
  }
  FOR (f, shape.filter_blocks, MAX_FILTER_BLOCKS)
  {
    const Floats biases =
        *(global const Floats *) (weights + task.layer->biases + own_filter + f * BLOCK);

    FOR (p, shape.pixel_blocks, MAX_PIXEL_BLOCKS)
    sums[p][f][0] = sums[p][f][1] = biases;
  }

  /* The barrier also tells that all have multiplied the stage that is filled next. */
#pragma unroll 1
  for (int step = 0, current = 0, vacant = last; step < steps; step++) {
    wait_for_oldest_step (shape.stages);
    if (step + shape.stages - 1 < steps)
      start_step (shape, &copier, memory + vacant, step + shape.stages - 1);
    END_STEP ();
    multiply_step (shape, memory + current, pixel, shape.pixels + filter, sums);
    vacant = current;
    current = current == last ? 0 : current + size;
  }
  finish_tile (shape, task, tile.first_pixel + pixel + lane / 4, own_filter, sums);
}

#define TILE(pixels, filters, down, pixel_blocks, filter_blocks, stages) \
  kernel GROUPS_OF (THREADS, 1) void convolve_##pixels##x##filters (LAUNCH_PARAMETERS) \
  { \
    local uint4 memory[(stages) * ((pixels) + (filters)) * STEP]; \
\
    convolve_tile ((Shape){ pixels, filters, down, pixel_blocks, filter_blocks, stages }, TASK, \
        weights, STAGE_AT (memory)); \
  }

GST_CL_NET_MATRIX_TILES (TILE)
