/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The strongest corners of a picture. The device finds the candidates and shortlists the
 * strongest; only those are fetched, put in order and thinned out, which is a serial job. */
#include "gstclcorners.h"

#include "corners.h"
#include "gstclpointgrid.h"

#include <stdlib.h>
#include <string.h>

/* Real pictures have fewer; one of plateaus makes the array grow. */
#define PIXELS_PER_CANDIDATE 12

/* The first guess at how many candidates thinning takes to leave one corner. */
#define CANDIDATES_PER_CORNER 3

#define AXIS_MASK ((1 << GST_CL_CORNER_AXIS_BITS) - 1)
#define DIGIT_BITS 10

/* The counters as they are fetched: without the histogram, and with the shortlist. */
typedef struct {
  gfloat maximum;
  guint found, listed, lowest_bin;
  guint64 keys[];
} Shortlist;

#define SHORTLIST_OFFSET G_STRUCT_OFFSET (GstClCornerCounters, maximum)
G_STATIC_ASSERT (SHORTLIST_OFFSET + sizeof (Shortlist) == sizeof (GstClCornerCounters));

static gfloat
float_of (guint32 bits)
{
  gfloat value;

  memcpy (&value, &bits, sizeof value);
  return value;
}

static guint
candidate_room (const GstClCorners *corners)
{
  return corners->candidates.size / sizeof (guint64);
}

static void
find_candidates (GstClCorners *corners, GstClQueue *queue, GstClProgram *program)
{
  const GstClCornerSearch *search = &corners->search;
  const GstClPlane *gray = &corners->gray;
  const gint width = gray->layout.width, height = gray->layout.height;
  const gint group = gst_cl_program_get_group (program);
  const gint columns = GST_CL_CORNER_GPU_TILE_WIDTH + 4, runs = group / columns;
  const GstClGrid grid = gst_cl_queue_is_gpu (queue)
      ? gst_cl_grid (gst_cl_divide_up (width, GST_CL_CORNER_GPU_TILE_WIDTH) * columns,
            gst_cl_divide_up (height, GST_CL_CORNER_GPU_TILE_HEIGHT (group)) * runs, columns, runs)
      : gst_cl_grid (gst_cl_divide_up (width, GST_CL_CORNER_CPU_TILE_WIDTH),
            gst_cl_divide_up (height, GST_CL_CORNER_CPU_TILE_HEIGHT), 1, 1);

  gst_cl_array_zero (&corners->counters, queue, sizeof (GstClCornerCounters));
  /* The device's threshold stays below the exact one, however it rounds. */
  gst_cl_queue_run (queue, program, "find_candidates", grid, GST_CL_PLANE (gray),
      GST_CL_INT (search->measure == GST_CL_CORNERS_HARRIS), GST_CL_FLOAT (search->quality * 0.999),
      GST_CL_AREAS (&search->ignored), GST_CL_ARRAY (&corners->counters),
      GST_CL_ARRAY (&corners->candidates), GST_CL_INT (candidate_room (corners)));
}

/* Shortlists the @wanted strongest, and any that are as good as those, with room for @at_least. */
static void
enqueue_round (GstClCorners *corners, GstClQueue *queue, guint wanted, guint at_least)
{
  GstClProgram *program = gst_cl_queue_load (queue, "corners.cl", NULL);
  const GstClGrid grid = gst_cl_groups (
      program, gst_cl_queue_is_gpu (queue) ? gst_cl_queue_get_compute_units (queue) : 1, 1);
  const gboolean first = corners->room == 0;

  corners->wanted = MAX (wanted, 64);
  corners->room = MAX (corners->wanted + corners->wanted / 4, at_least);

  const gsize size = corners->room * sizeof (guint64);
  const gboolean emptied =
      gst_cl_array_reserve (&corners->candidates, queue, corners->needed * sizeof (guint64)) |
      gst_cl_array_reserve (&corners->counters, queue, sizeof (GstClCornerCounters) + size);

  if (first || emptied) {
    find_candidates (corners, queue, program);
    corners->listed = 0;
  }
  gst_cl_queue_run (queue, program, "list_strongest", grid, GST_CL_ARRAY (&corners->counters),
      GST_CL_ARRAY (&corners->candidates), GST_CL_INT (candidate_room (corners)),
      GST_CL_INT (corners->wanted), GST_CL_INT (corners->listed), GST_CL_INT (corners->room));
  corners->read = gst_cl_queue_read (
      queue, corners->counters.memory, SHORTLIST_OFFSET, sizeof (Shortlist) + size);
}

static gint
compare_keys (gconstpointer a, gconstpointer b)
{
  return (*(const guint64 *) a > *(const guint64 *) b) -
      (*(const guint64 *) a < *(const guint64 *) b);
}

/* One pass of a radix sort, on the distance from @least. */
static void
sort_by_digit (const guint64 *from, guint64 *to, guint count, guint64 least, guint shift)
{
  guint starts[(1 << DIGIT_BITS) + 1] = { 0 };
  const guint mask = (1 << DIGIT_BITS) - 1;

  for (guint i = 0; i < count; i++)
    starts[((from[i] - least) >> shift & mask) + 1]++;
  for (guint digit = 0; digit < mask; digit++)
    starts[digit + 1] += starts[digit];
  for (guint i = 0; i < count; i++)
    to[starts[(from[i] - least) >> shift & mask]++] = from[i];
}

/* Ascending. qsort() alone would take longer than all the work of a GPU, so it gets only the few
 * keys that the top two digits do not tell apart. */
static guint64 *
sort_keys (const guint64 *keys, guint count)
{
  g_autofree guint64 *spare = g_new (guint64, count);
  guint64 *sorted = g_new (guint64, count), least = G_MAXUINT64, most = 0;
  guint shift = 0;

  for (guint i = 0; i < count; i++) {
    least = MIN (least, keys[i]);
    most = MAX (most, keys[i]);
  }
  while ((most - least) >> shift >> 2 * DIGIT_BITS)
    shift++;
  sort_by_digit (keys, spare, count, least, shift);
  sort_by_digit (spare, sorted, count, least, shift + DIGIT_BITS);
  for (guint first = 0, end = 1; first < count; first = end++) {
    while (end < count && (sorted[end] - least) >> shift == (sorted[first] - least) >> shift)
      end++;
    if (end - first > 1)
      qsort (sorted + first, end - first, sizeof *sorted, compare_keys);
  }
  return sorted;
}

/* Appends the candidates that keep their distance. Returns how many it looked at. */
static guint
thin_out (const guint64 *keys, guint count, gfloat threshold, const GstClLayout *layout,
    const GstClCornerSearch *search, GArray *list)
{
  g_autofree guint64 *sorted = sort_keys (keys, count);
  const guint most = MIN (search->max_corners, list->len + count);
  guint taken = list->len, examined = 0;
  GstClCorner *all = (GstClCorner *) g_array_set_size (list, MAX (most, taken))->data;
  g_autoptr (GstClPointGrid) grid =
      gst_cl_point_grid_new (layout->width, layout->height, search->min_distance, most);

  for (guint i = 0; i < taken; i++)
    gst_cl_point_grid_add (grid, all[i].x, all[i].y);
  for (; examined < count && taken < most; examined++) {
    const guint64 key = sorted[count - 1 - examined];
    const guint x = key & AXIS_MASK, y = key >> GST_CL_CORNER_AXIS_BITS & AXIS_MASK;
    const gfloat strength = float_of (key >> 2 * GST_CL_CORNER_AXIS_BITS);

    if (strength <= threshold)
      break;
    if (gst_cl_point_grid_has_room (grid, x, y)) {
      gst_cl_point_grid_add (grid, x, y);
      all[taken++] = (GstClCorner){ x, y, strength };
    }
  }
  g_array_set_size (list, taken);
  return examined;
}

void
gst_cl_corners_enqueue (GstClCorners *corners, GstClQueue *queue, const GstClPyramid *picture,
    const GstClCornerSearch *search)
{
  const GstClLayout *layout = &picture->levels[0];

  corners->search = *search;
  corners->gray = gst_cl_pyramid_base (picture);
  corners->needed = layout->width * layout->height / PIXELS_PER_CANDIDATE + 1;
  corners->room = 0;
  if (MIN (layout->width, layout->height) >= 3)
    enqueue_round (corners, queue,
        corners->examined ? corners->examined + corners->examined / 8
                          : MIN (search->max_corners, corners->needed / 4) * CANDIDATES_PER_CORNER,
        0);
}

/* The sizes come from the last search, so one round is the rule. */
gboolean
gst_cl_corners_collect (GstClCorners *corners, GstClQueue *queue, GArray *list)
{
  const GstClCornerSearch *search = &corners->search;
  const guint taken = list->len;

  while (corners->room > 0) {
    const Shortlist *shortlist = gst_cl_queue_collect (queue, corners->read);

    if (!shortlist)
      return FALSE;

    const guint in_whole_bins = shortlist->listed - corners->listed;
    const gfloat threshold = (gfloat) (shortlist->maximum * search->quality);
    guint wanted = corners->wanted;

    corners->listed = shortlist->listed;
    corners->needed = MAX (corners->needed, shortlist->found);
    if (corners->needed <= candidate_room (corners) && in_whole_bins <= corners->room) {
      corners->examined =
          thin_out (shortlist->keys, in_whole_bins, threshold, &corners->gray.layout, search, list);
      if (list->len >= search->max_corners ||
          float_of (shortlist->lowest_bin << GST_CL_CORNER_BIN_SHIFT) <= threshold)
        break;
      g_array_set_size (list, taken);
      wanted = MIN (3 * in_whole_bins, shortlist->found + 1);
    }
    enqueue_round (corners, queue, wanted, in_whole_bins);
  }
  return TRUE;
}

void
gst_cl_corners_clear (GstClCorners *corners)
{
  gst_cl_array_clear (&corners->candidates);
  gst_cl_array_clear (&corners->counters);
  *corners = (GstClCorners){ 0 };
}
