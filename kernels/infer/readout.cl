/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists the cells of a batch whose best class scores enough. readout.h describes them.
 *
 * The second dimension is the item of the batch. On a GPU a team owns a cell; it is one
 * thread if there are few classes. On a CPU a work-item takes every so-manieth run of cells. */
#include "net.h"
#include "readout.h"

#define READOUT_PARAMETERS \
  global float *arena, int item_size, global const GstClReadout *readout, float least_score, \
      int first_crop, global GstClCellList *list, uint earlier, uint capacity, int team

#define ITEM (arena + (GST_CL_NET_HEADER + get_global_id (1) * item_size) / sizeof (float))

INLINE global const float *
numbers_of (global const float *item, global const GstClCellField *field, int cell)
{
  return item + field->offset + cell * field->cell_stride;
}

INLINE float
score_of (global const GstClCellField *field, float number)
{
  return field->are_logits ? 1.0f / (1.0f + exp (-number)) : number;
}

INLINE void
append (global GstClCellList *list, uint earlier, uint capacity, global const float *item,
    global const GstClReadoutLevel *level, GstClCell found)
{
  const uint slot = atomic_inc (&list->count) - earlier;
  int size = sizeof found / sizeof (float);

  if (slot >= capacity)
    return;
  for (int i = 0; i < GST_CL_READOUT_FIELDS; i++)
    size += level->fields[i].count;

  global GstClCell *cell = (global GstClCell *) ((global float *) (list + 1) + slot * size);
  global float *to = (global float *) (cell + 1);

  *cell = found;
  for (global const GstClCellField *field = level->fields;
       field < level->fields + GST_CL_READOUT_FIELDS; field++) {
    for (int i = 0; i < field->count; i++)
      *to++ = numbers_of (item, field, found.cell)[i * field->stride];
  }
}

/* Also makes the arena ready for the next batch. */
INLINE void
pass_overflow_on (global float *arena, global GstClCellList *list)
{
  if (get_global_id (0) == 0 && get_global_id (1) == 0 && *(global int *) arena) {
    list->overflow = 1;
    *(global int *) arena = 0;
  }
}

#if GPU

kernel
GROUPS_OF (GST_CL_READOUT_TEAM, 1) void select_cells (READOUT_PARAMETERS)
{
  local float scores[GST_CL_READOUT_TEAM];
  local int classes[GST_CL_READOUT_TEAM];
  const int thread = get_local_id (0), member = thread & (team - 1);
  global const GstClReadoutLevel *level = readout->levels;
  int cell = (int) get_global_id (0) >> (31 - clz (team)), best = 0;

  pass_overflow_on (arena, list);
  for (; level < readout->levels + GST_CL_READOUT_LEVELS - 1 && cell >= level->cells; level++)
    cell -= level->cells;

  global const GstClCellField *gate = &level->objectness;
  const float objectness = cell >= level->cells ? NAN
      : gate->count                             ? score_of (gate, *numbers_of (ITEM, gate, cell))
                                                : 1.0f;
  const int count = level->classes.count, stride = level->classes.stride;
  float highest = count ? -INFINITY : 1.0f;

  if (objectness >= least_score) {
    global const float *own = numbers_of (ITEM, &level->classes, cell);

#pragma unroll 8
    for (int i = member; i < count; i += team) {
      const float score = own[i * stride];

      best = score > highest ? i : best;
      highest = score > highest ? score : highest;
    }
  }
  scores[thread] = highest;
  classes[thread] = best;
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int i = thread + 1; member == 0 && i < thread + team; i++) {
    if (scores[i] > highest || (scores[i] == highest && classes[i] < best)) {
      highest = scores[i];
      best = classes[i];
    }
  }
  highest = score_of (&level->classes, highest);
  if (member == 0 && objectness >= least_score && highest * objectness >= least_score)
    append (list, earlier, capacity, ITEM, level,
        (GstClCell){ first_crop + get_global_id (1), level - readout->levels, cell, best,
            highest * objectness });
}

#else

#define RUN 256

/* Numbers below this cannot score enough. Most cells end here, without the cost of a sigmoid. */
INLINE float
least_number (global const GstClCellField *field, float least_score)
{
  return field->are_logits ? log (least_score / (1.0f + 1e-5f - least_score)) - 1e-3f : least_score;
}

INLINE float
highest_score (global const float *scores, int stride, int count)
{
  float8 lanes = count ? -INFINITY : 1.0f;
  int i = 0;

  for (; stride == 1 && i + 8 <= count; i += 8) {
    const float8 more = vload8 (0, scores + i);

    lanes = more > lanes ? more : lanes;
  }

  const float4 four = max (lanes.lo, lanes.hi);
  float highest = max (max (four.x, four.y), max (four.z, four.w));

#pragma unroll 8
  for (; i < count; i++)
    highest = scores[i * stride] > highest ? scores[i * stride] : highest;
  return highest;
}

kernel void
select_cells (READOUT_PARAMETERS)
{
  pass_overflow_on (arena, list);
  for (int index = 0; index < GST_CL_READOUT_LEVELS; index++) {
    global const GstClReadoutLevel *level = readout->levels + index;
    global const GstClCellField *gate = &level->objectness;
    const int count = level->classes.count, stride = level->classes.stride;

    if (level->cells == 0)
      break;

    const float least_gate = least_number (gate, least_score);
    const float least_class = least_number (&level->classes, least_score);

    for (int start = get_global_id (0) * RUN; start < level->cells;
         start += get_global_size (0) * RUN) {
      for (int cell = start; cell < min (start + RUN, level->cells); cell++) {
        const float objectness = gate->count ? *numbers_of (ITEM, gate, cell) : 1.0f;

        if (!(objectness >= least_gate))
          continue;

        global const float *scores = numbers_of (ITEM, &level->classes, cell);
        const float highest = highest_score (scores, stride, count);

        if (!(highest >= least_class))
          continue;

        const float score = score_of (&level->classes, highest) * score_of (gate, objectness);
        int best = 0;

        if (!(score >= least_score))
          continue;
        while (best + 1 < count && scores[best * stride] != highest)
          best++;
        append (list, earlier, capacity, ITEM, level,
            (GstClCell){ first_crop + get_global_id (1), index, cell, best, score });
      }
    }
  }
}

#endif
