/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The top field of an interlaced grey picture, at the picture's full height: each odd row becomes
 * the mean of the rows beside it. The work-items of a row share its words among them. */

kernel void
top_field (global const uchar *gray, GstClLayout from, global uchar *field, GstClLayout to)
{
  JOINABLE ();

  const int y = get_global_id (1);
  global const uchar *above = ROW (gray, from, y & ~1);
  global const uchar *below = ROW (gray, from, min (y + 1, from.height - 1) & ~1);

  for (int word = get_global_id (0); 4 * word < to.width; word += get_global_size (0))
    vstore4 (rhadd (vload4 (word, above), vload4 (word, below)), word, ROW (field, to, y));
}
