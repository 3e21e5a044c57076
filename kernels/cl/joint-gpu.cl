/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a joint batch needs beside the streams' own kernels. */
#include "joint.h"

/* One thread. */
kernel void
locate_buffer (global uchar *buffer, global ulong *addresses, int index)
{
  addresses[index] = (size_t) buffer;
}

/* A group owns a GstClMove. Its offsets and size are whole words. */
kernel void
move_words (global uchar *table, int first, int results)
{
  const GstClMove move = ((global const GstClMove *) (table + first))[get_group_id (0)];
  global uint *buffer = (global uint *) (size_t) (move.address + move.offset);
  global uint *staged =
      (global uint *) (table + move.place + (move.kind == GST_CL_MOVE_OUT ? results : 0));

  for (int i = get_local_id (0); i < move.size / 4; i += get_local_size (0)) {
    if (move.kind == GST_CL_MOVE_OUT)
      staged[i] = buffer[i];
    else
      buffer[i] = move.kind == GST_CL_MOVE_IN ? staged[i] : 0;
  }
}
