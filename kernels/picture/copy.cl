/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies a plane whose rows may start at any byte, or run upwards, to one in the default layout.
 * The padding of its rows becomes 0. If it `narrows`, it keeps the high byte of each 16-bit sample.
 *
 * A CPU work-item owns a strip of rows; a GPU thread owns four bytes. */

#define SOURCE_BYTE(x, y) ROW (source, from, y)[((x) << narrows) + narrows]

kernel void
copy_plane (global const uchar *source, GstClLayout from, global uchar *target, GstClLayout to,
    int row_size, int narrows)
{
  RETURN_IF_IDLE ();

#if GPU
  const int x = get_global_id (0) * 4, y = get_global_id (1);
  uint word = 0;

  if (x >= to.stride || y >= to.height)
    return;
  for (int i = 0; i < min (row_size - x, 4); i++)
    word |= (uint) SOURCE_BYTE (x + i, y) << (8 * i);
  *(global uint *) (ROW (target, to, y) + x) = word;
#else
  const int2 rows = own_rows (to.height);

  for (int y = rows.x; y < rows.y; y++) {
    int x = 0;

    for (; !narrows && x + 16 <= row_size; x += 16)
      vstore16 (vload16 (0, ROW (source, from, y) + x), 0, ROW (target, to, y) + x);
    for (; x < to.stride; x++)
      ROW (target, to, y)[x] = x < row_size ? SOURCE_BYTE (x, y) : 0;
  }
#endif
}
