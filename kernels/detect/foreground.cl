/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts the foreground in each square of @side pixels of a mask, a multiple of four.
 * A work-item takes every so-manieth square of a row. */

kernel void
count_foreground (global const uchar *mask, GstClLayout layout, int side, global ushort *counts)
{
  JOINABLE ();

  const int columns = (layout.width + side - 1) / side, row = get_global_id (1);

  for (int column = get_global_id (0); column < columns; column += get_global_size (0)) {
    const int left = column * side, right = min (left + side, layout.width);
    uint count = 0;

    for (int y = row * side; y < min (row * side + side, layout.height); y++) {
      global const uchar *pixels = ROW (mask, layout, y);
      int x = left;

      /* The top bit of each byte that is not zero. */
      for (; x + 4 <= right; x += 4) {
        const uint word = *(global const uint *) (pixels + x);

        count +=
            (((((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) >> 7 & 0x01010101) * 0x01010101) >> 24;
      }
      for (; x < right; x++)
        count += pixels[x] != 0;
    }
    counts[row * columns + column] = count;
  }
}
