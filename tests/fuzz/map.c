/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fuzzes the map reader, with the input as one file and with its halves as a pair. */
#include "fuzz.h"
#include "gstclmapfile.h"

static void
check_map (const guint8 *data, gsize x_size, gsize y_size)
{
  /* Copies, so that a read past the first half is seen. */
  g_autoptr (GBytes) x = g_bytes_new (data, x_size);
  g_autoptr (GBytes) y = y_size ? g_bytes_new (data + x_size, y_size) : NULL;
  g_autoptr (GError) error = NULL;
  g_autoptr (GstClMapFile) map = gst_cl_map_file_parse (x, "input", y, y ? "input" : NULL, &error);

  if (!check_outcome (map != NULL, error))
    return;
  g_assert (map->width > 0 && map->height > 0);
  for (gint i = 0; i < map->width * map->height; i++) {
    const gfloat *point = map->coordinates + 2 * i;

    g_assert (
        (isnan (point[0]) && isnan (point[1])) || (isfinite (point[0]) && isfinite (point[1])));
  }
}

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  check_map (data, size, 0);
  check_map (data, size / 2, size - size / 2);
  return 0;
}
