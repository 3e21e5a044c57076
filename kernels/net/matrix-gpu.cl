/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Dense convolutions on NVIDIA's matrix units, from Ampere on, in tiles that net-gpu.h lists.
 * Inputs and weights are 16-bit floats, and sums are 32-bit.
 *
 * Stages are copied to local memory ahead of the one that is multiplied. A stage is rows of 64
 * bytes: one for each step and pixel, then one for each step and filter, and then the summands for
 * the copies that start when it is multiplied. The weights have such a row for each step and
 * filter. In each block of 16 their order is such that a thread's sums are four filters in a row.
 *
 * In a sliding tile, a stage's three steps are the left, middle and right taps of the window. So
 * its pixels are copied only once, with one more at each end and then a row of zeros.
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
#define LINE 32 /* floats of the cache */

/* Of any tile. */
#define MAX_PIXEL_BLOCKS 4
#define MAX_FILTER_BLOCKS 3
#define MAX_STEPS 3
#define MAX_STAGES 5
#define MAX_COPIES 5

/* Each part starts at a multiple of eight rows. */
#define SLIDES(steps) ((steps) == GST_CL_NET_SLIDING_STEPS)
#define INPUT_ROWS(pixels, steps) (SLIDES (steps) ? (pixels) + 8 : (steps) * (pixels))
#define SUMMANDS_ROW(pixels, filters, steps) (INPUT_ROWS (pixels, steps) + (steps) * (filters))
#define STAGE_SIZE(pixels, filters, steps) ((SUMMANDS_ROW (pixels, filters, steps) + 2) * ROW_BYTES)

typedef struct {
  int pixels, filters, down, pixel_blocks, filter_blocks, steps, stages;
} Shape;

/* Of each block, a thread has the pixels lane / 4 and 8 after it, and the filters from
 * 4 * (lane % 4). */
typedef Floats Sums[MAX_FILTER_BLOCKS][2 * MAX_PIXEL_BLOCKS];

/* Bytes into a stage. A row's vectors are shuffled, so that eight rows of one lie in all banks. */
INLINE uint
place_of (uint row, uint vector)
{
  return row * ROW_BYTES + (vector ^ (row >> 1 & 3)) * VECTOR_BYTES;
}

/* The row of a stage that has the input of the tile's pixel @index in a @step. */
INLINE int
find_row (Shape shape, Task task, Tile tile, int step, int index)
{
  if (!SLIDES (shape.steps))
    return step * shape.pixels + index;

  const uint x = locate_pixel (task.layer, tile.first_pixel + index).y + step - 1;

  return x < task.layer->dims[1] ? index + step : shape.pixels + 2;
}

#if PTX

typedef uint Stage; /* an address in local memory */

/* The compiler must not see through this, or it works the address out anew in every step. */
INLINE Stage
stage_at (local void *pointer)
{
  Stage address;

  asm volatile("mov.u32 %0, %1;" : "=r"(address) : "r"((uint) (size_t) pointer));
  return address;
}

/* Starts to copy the first @bytes of a vector. The rest become zeros. */
INLINE void
start_copy (Stage to, global const void *from, int bytes)
{
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes));
}

#define FETCH_TO_CACHE(address) asm volatile("prefetch.global.L2 [%0];" ::"l"(address))
#define END_STAGE() asm volatile("cp.async.commit_group;")
#define WAIT_FOR_ALL_STAGES_BUT(count) \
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

/* Where the row lies that this thread names in each block of pixels, in each step. */
typedef uint Rows[MAX_STEPS][MAX_PIXEL_BLOCKS];

INLINE void
find_rows (Shape shape, Task task, Tile tile, int pixel, Rows rows)
{
  const uint lane = get_local_id (0) % WARP;

  FOR (step, shape.steps, MAX_STEPS)
    FOR (p, shape.pixel_blocks, MAX_PIXEL_BLOCKS)
      rows[step][p] = SLIDES (shape.steps)
          ? place_of (
                find_row (shape, task, tile, step, pixel + p * BLOCK + lane % BLOCK), lane / BLOCK)
          : place_of (pixel + lane % BLOCK, lane / BLOCK) +
              (step * shape.pixels + p * BLOCK) * ROW_BYTES;
}

/* @filter is the warp's first row of weights in @stage. */
INLINE void
multiply_step (Shape shape, Stage stage, const uint *rows, int filter, Sums sums)
{
  const uint lane = get_local_id (0) % WARP;

#pragma unroll
  for (int vector = 0; vector < STEP; vector += 2) {
    const Stage filters =
        stage + place_of (lane % 8 + lane / 16 * 8, vector + lane / 8 % 2) + filter * ROW_BYTES;
    uint4 pixels[MAX_PIXEL_BLOCKS];

    FOR (p, shape.pixel_blocks, MAX_PIXEL_BLOCKS)
      pixels[p] = load_block (stage +
          (SLIDES (shape.steps) ? rows[p] ^ vector * VECTOR_BYTES
                                : (rows[0] ^ vector * VECTOR_BYTES) + p * BLOCK * ROW_BYTES));
    FOR (f, shape.filter_blocks, MAX_FILTER_BLOCKS) {
      const uint4 block = load_block (filters + f * BLOCK * ROW_BYTES);

      FOR (p, shape.pixel_blocks, MAX_PIXEL_BLOCKS) {
        Floats *own = &sums[f][2 * p];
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

INLINE Stage
stage_at (local void *pointer)
{
  return pointer;
}

INLINE void
start_copy (Stage to, global const void *from, int bytes)
{
  for (int i = 0; i < VECTOR_BYTES; i++)
    to[i] = i < bytes ? ((global const uchar *) from)[i] : 0;
}

#define FETCH_TO_CACHE PREFETCH
#define END_STAGE()
#define WAIT_FOR_ALL_STAGES_BUT(count)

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

/* Those of this thread's pixels, in each step. */
typedef uint Rows[MAX_STEPS][2 * MAX_PIXEL_BLOCKS];

INLINE void
find_rows (Shape shape, Task task, Tile tile, int pixel, Rows rows)
{
  FOR (step, shape.steps, MAX_STEPS)
    FOR (i, 2 * shape.pixel_blocks, MAX_COLUMN)
      rows[step][i] =
          find_row (shape, task, tile, step, pixel + 8 * i + get_local_id (0) % WARP / 4);
}

INLINE void
multiply_step (Shape shape, Stage stage, const uint *rows, int filter, Sums sums)
{
#pragma unroll 1
  for (int i = 0; i < 2 * shape.pixel_blocks * shape.filter_blocks; i++) {
    const int p = i / shape.filter_blocks, f = i % shape.filter_blocks, row = rows[p];
    const int column = filter + f * BLOCK + get_local_id (0) % 4 * 2;

    sums[f][p] +=
        (Floats) (multiply_rows (stage, row, column), multiply_rows (stage, row, column + 1),
            multiply_rows (stage, row, column + 8), multiply_rows (stage, row, column + 9));
  }
}

#endif

/* The threads are divided among so many steps of a stage. */
INLINE int
steps_at_once (Shape shape)
{
  return SLIDES (shape.steps) ? 1 : shape.steps;
}

INLINE int
rows_at_once (Shape shape)
{
  return THREADS / STEP / steps_at_once (shape);
}

/* What a thread copies of each stage: one vector of some pixels' rows, and of some filters'. */
typedef struct {
  Sum sum;
  int3 windows[MAX_COPIES];
  global const ushort *input;
  global const uchar *weights; /* of the next stage */
  int weights_in_a_step; /* bytes */
  int step, row, column; /* its first */
  int index; /* of its next summand */
} Copier;

INLINE int
count_input_rows (Shape shape)
{
  return shape.pixels + (SLIDES (shape.steps) ? 3 : 0);
}

/* For each of this thread's rows, of @count in a step. */
#define FOR_COPIES(index, count) \
  FOR (index, ((count) + rows - 1) / rows, MAX_COPIES) \
    if ((index + 1) * rows <= (count) || copier->row + index * rows < (count))

INLINE void
start_copier (Copier *copier, Shape shape, Task task, Tile tile, global const void *plan,
    global const float *weights)
{
  const int rows = rows_at_once (shape), slides = SLIDES (shape.steps);

  copier->column = get_local_id (0) % STEP;
  copier->row = get_local_id (0) / STEP % rows;
  copier->step = slides ? 0 : get_local_id (0) / STEP / rows;
  copier->sum = describe_sum (task.layer, plan);
  copier->index = (copier->step + slides) * STEP + copier->column;
  copier->input = (global const ushort *) task.item;
  copier->weights_in_a_step = padded_filters (task.layer) * ROW_BYTES;
  copier->weights = (global const uchar *) (weights + task.layer->weights) +
      (copier->step * copier->weights_in_a_step + (tile.first_filter + copier->row) * ROW_BYTES +
          copier->column * VECTOR_BYTES);
  FOR (i, (count_input_rows (shape) + rows - 1) / rows, MAX_COPIES) {
    const int index = copier->row + i * rows - slides;

    copier->windows[i] = find_window (task.layer, max (tile.first_pixel + index, 0));
    if (slides && index > shape.pixels)
      copier->windows[i].x = NOWHERE;
  }
}

INLINE int
place_of_summand (const Copier *copier, Shape shape)
{
  return (SUMMANDS_ROW (shape.pixels, shape.filters, shape.steps) + copier->step) * ROW_BYTES +
      copier->column * VECTOR_BYTES;
}

/* The weights end with a whole step. Further steps of the last stage get zeros. */
INLINE void
copy_next_stage (Copier *copier, Shape shape, Stage stage, int4 summand)
{
  const int rows = rows_at_once (shape), summands = shape.steps * STEP;
  const bool has_weights =
      steps_at_once (shape) == 1 || (copier->index & -STEP) < copier->sum.count;
  const Stage own = stage + place_of (copier->row, copier->column);

  FOR_COPIES (i, count_input_rows (shape))
    start_copy (own + (copier->step * shape.pixels + i * rows) * ROW_BYTES,
        copier->input + (copier->windows[i].z + summand.z),
        is_in_picture (&copier->sum, copier->windows[i], summand) ? summand.w * sizeof (ushort)
                                                                  : 0);
  FOR (step, shape.steps / steps_at_once (shape), MAX_STEPS)
    FOR_COPIES (i, shape.filters)
      start_copy (own +
              (INPUT_ROWS (shape.pixels, shape.steps) + (copier->step + step) * shape.filters +
                  i * rows) *
                  ROW_BYTES,
          copier->weights + step * copier->weights_in_a_step + i * rows * ROW_BYTES,
          has_weights ? VECTOR_BYTES : 0);
  if (copier->row == 0)
    start_copy (stage + place_of_summand (copier, shape),
        copier->sum.summands +
            min (copier->index + (shape.stages - 1) * summands, copier->sum.count),
        VECTOR_BYTES);
  copier->index += summands;
  copier->weights += shape.steps * copier->weights_in_a_step;
}

INLINE void
start_sums (Shape shape, global const float *biases, Sums sums)
{
  FOR (f, shape.filter_blocks, MAX_FILTER_BLOCKS)
    FOR (i, 2 * shape.pixel_blocks, MAX_COLUMN)
      sums[f][i] = *(global const Floats *) (biases + f * BLOCK);
}

INLINE void
finish_tile (Shape shape, Task task, int pixel, int filter, Sums sums)
{
  const Epilogue end = describe_epilogue (task.layer);
  Column column = { 2 * shape.pixel_blocks };

  FOR (i, column.count, MAX_COLUMN)
    column.pixels[i] = locate_pixel (task.layer, pixel + 8 * i);
  FOR (f, shape.filter_blocks, MAX_FILTER_BLOCKS)
    finish_column (task, &end, &column, filter + f * BLOCK, sums[f]);
}

/* The instruction takes its count as a constant. */
INLINE void
wait_for_oldest_stage (int stages)
{
  if (stages == 2)
    WAIT_FOR_ALL_STAGES_BUT (0);
  if (stages == 3)
    WAIT_FOR_ALL_STAGES_BUT (1);
  if (stages == 4)
    WAIT_FOR_ALL_STAGES_BUT (2);
  if (stages == 5)
    WAIT_FOR_ALL_STAGES_BUT (3);
  barrier (CLK_LOCAL_MEM_FENCE);
}

INLINE void
copy_first_stages (Copier *copier, Shape shape, Stage memory, int stages)
{
  int4 summands[MAX_STAGES];

  FOR (i, shape.stages - 1, MAX_STAGES)
    summands[i] = get_summand (&copier->sum, copier->index + i * shape.steps * STEP);
  FOR (i, shape.stages - 1, MAX_STAGES) {
    if (i < stages)
      copy_next_stage (copier, shape,
          memory + i * STAGE_SIZE (shape.pixels, shape.filters, shape.steps), summands[i]);
    END_STAGE ();
  }
}

/* A large network's weights do not stay in the cache from one frame to the next. */
INLINE void
prefetch_next_weights (Task task, global const float *weights)
{
  const int at = (task.group * THREADS + get_local_id (0)) * LINE;

  if (get_group_id (1) == 0 && at < task.layer->next_size)
    FETCH_TO_CACHE (weights + task.layer->next_weights + at);
}

INLINE void
convolve_tile (Shape shape, Task task, global const void *plan, global const float *weights,
    local int4 *vectors)
{
  const Stage memory = stage_at (vectors);
  const Tile tile = find_tile (task, shape.pixels, shape.filters);
  const int warp = get_local_id (0) / WARP, lane = get_local_id (0) % WARP;
  const int pixel = warp % shape.down * shape.pixel_blocks * BLOCK;
  const int filter = warp / shape.down * shape.filter_blocks * BLOCK;
  const int own_filter = tile.first_filter + filter + lane % 4 * LANES;
  const int size = STAGE_SIZE (shape.pixels, shape.filters, shape.steps),
            last = (shape.stages - 1) * size;
  const int stages = (task.layer->n_summands + shape.steps * STEP - 1) / (shape.steps * STEP);
  Copier copier;
  Rows rows;
  Sums sums;

  start_copier (&copier, shape, task, tile, plan, weights);
  copy_first_stages (&copier, shape, memory, stages);
  start_sums (shape, weights + task.layer->biases + own_filter, sums);
  find_rows (shape, task, tile, pixel, rows);
  prefetch_next_weights (task, weights);

  /* The barrier also tells that all have multiplied the stage that is filled next. */
#pragma unroll 1
  for (int left = stages, current = 0, vacant = last; left > 0; left--) {
    wait_for_oldest_stage (shape.stages);
    if (left >= shape.stages)
      copy_next_stage (&copier, shape, memory + vacant,
          vectors[(uint) (current + place_of_summand (&copier, shape)) / VECTOR_BYTES]);
    END_STAGE ();
    FOR (step, shape.steps, MAX_STEPS)
      multiply_step (shape, memory + current, rows[step],
          INPUT_ROWS (shape.pixels, shape.steps) + step * shape.filters + filter, sums);
    vacant = current;
    current = current == last ? 0 : current + size;
  }
  finish_tile (shape, task, tile.first_pixel + pixel + lane / 4, own_filter, sums);
}

#define TILE(pixels, filters, down, pixel_blocks, filter_blocks, steps, stages) \
  kernel GROUPS_OF (THREADS, 1) void convolve_##pixels##x##filters##x##steps (LAUNCH_PARAMETERS) \
  { \
    local int4 memory[(stages) *STAGE_SIZE (pixels, filters, steps) / VECTOR_BYTES]; \
\
    convolve_tile ((Shape){ pixels, filters, down, pixel_blocks, filter_blocks, steps, stages }, \
        TASK, plan, weights, memory); \
  }

GST_CL_NET_MATRIX_TILES (TILE)
