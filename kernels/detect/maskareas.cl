/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies a mask, and makes some areas foreground, rounded outward to words of four pixels.
 * A work-item owns every n-th word of a row. The copy has a stride of whole words. */

kernel void
add_areas (global const uchar *mask, GstClLayout layout, global const GstClArea *areas, int count,
    global uint *copy)
{
  JOINABLE ();
  RETURN_IF_IDLE ();

  const int words = (layout.width + 3) / 4, y = get_global_id (1);
  const int first = get_global_id (0), step = GPU ? get_global_size (0) : 1;
  global const uint *from = (global const uint *) ROW (mask, layout, y);
  global uint *to = copy + y * words;

  for (int x = first; x < words; x += step)
    to[x] = from[x];
  for (int i = 0; i < count; i++) {
    const GstClArea area = areas[i];

    if (y < area.top || y >= area.bottom)
      continue;
    for (int x = GPU ? first : area.left / 4; 4 * x < area.right; x += step) {
      if (x >= area.left / 4)
        to[x] = UINT_MAX;
    }
  }
}
