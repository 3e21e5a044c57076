/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The strongest corners of a picture. The device finds the candidates and shortlists the
 * strongest; only those are fetched, put in order and thinned out, which is a serial job. */
#include "gstclcorners.h"

#include "corners.h"
#include "gstclspacing.h"

#include <string.h>

/* Real pictures have fewer; one of plateaus makes the array grow. */
#define PIXELS_PER_CANDIDATE 12

/* The first guess at how many candidates thinning takes to leave one corner. */
#define CANDIDATES_PER_CORNER 3

#define AXIS_MASK ((1 << GST_CL_CORNER_AXIS_BITS) - 1)
#define KEY_BITS (2 * GST_CL_CORNER_AXIS_BITS + 30)
#define DIGIT_BITS 10

/* The tally as it is fetched: without the histogram, and with the shortlist. */
typedef struct {
  gfloat maximum;
  guint found, listed, lowest_bin;
  guint64 keys[];
} Shortlist;

#define SHORTLIST_OFFSET G_STRUCT_OFFSET (GstClCornerTally, maximum)
G_STATIC_ASSERT (SHORTLIST_OFFSET + sizeof (Shortlist) == sizeof (GstClCornerTally));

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
write_ignored (GstClCorners *corners, GstClQueue *queue, const GstClCornerSearch *search)
{
  g_autofree cl_int4 *areas = g_new (cl_int4, search->n_ignored);

  for (guint i = 0; i < search->n_ignored; i++) {
    const GstVideoRectangle *area = &search->ignored[i];

    areas[i] = (cl_int4){ { area->x, area->y, area->x + area->w, area->y + area->h } };
  }
  if (search->n_ignored > 0)
    gst_cl_array_write (&corners->ignored, queue, areas, search->n_ignored * sizeof *areas);
}

static void
find_candidates (GstClCorners *corners, GstClQueue *queue, GstClProgram *program,
    const GstClPlane *gray, const GstClCornerSearch *search)
{
  const gint width = gray->layout.width, height = gray->layout.height;
  const gint columns = GST_CL_CORNER_GPU_TILE_WIDTH + 4, runs = GST_CL_CORNER_THREADS / columns;
  const GstClGrid grid = gst_cl_queue_is_gpu (queue)
      ? gst_cl_grid (gst_cl_divide_up (width, GST_CL_CORNER_GPU_TILE_WIDTH) * columns,
            gst_cl_divide_up (height, GST_CL_CORNER_GPU_TILE_HEIGHT) * runs, columns, runs)
      : gst_cl_grid (gst_cl_divide_up (width, GST_CL_CORNER_CPU_TILE_WIDTH),
            gst_cl_divide_up (height, GST_CL_CORNER_CPU_TILE_HEIGHT), 1, 1);

  gst_cl_array_zero (&corners->tally, queue, sizeof (GstClCornerTally));
  /* The device's threshold stays below the exact one, however it rounds. */
  gst_cl_queue_run (queue, program, "find_candidates", grid, GST_CL_PLANE (gray),
      GST_CL_INT (search->measure == GST_CL_CORNERS_HARRIS), GST_CL_FLOAT (search->quality * 0.999),
      GST_CL_ARRAY (&corners->ignored), GST_CL_INT (search->n_ignored),
      GST_CL_ARRAY (&corners->tally), GST_CL_ARRAY (&corners->candidates),
      GST_CL_INT (candidate_room (corners)));
}

static const Shortlist *
fetch_strongest (GstClCorners *corners, GstClQueue *queue, GstClProgram *program, guint wanted,
    guint listed_before, guint room)
{
  const gsize threads = gst_cl_queue_get_compute_units (queue) * GST_CL_CORNER_THREADS;
  const GstClGrid grid = gst_cl_queue_is_gpu (queue)
      ? gst_cl_grid (threads, 1, GST_CL_CORNER_THREADS, 1)
      : gst_cl_jobs (1);

  gst_cl_queue_run (queue, program, "list_strongest", grid, GST_CL_ARRAY (&corners->tally),
      GST_CL_ARRAY (&corners->candidates), GST_CL_INT (candidate_room (corners)),
      GST_CL_INT (wanted), GST_CL_INT (listed_before), GST_CL_INT (room));
  return gst_cl_queue_fetch (
      queue, corners->tally.memory, SHORTLIST_OFFSET, sizeof (Shortlist) + room * sizeof (guint64));
}

/* A radix sort, ascending: qsort() would take longer than all the work of a GPU. */
static guint64 *
sort_keys (const guint64 *keys, guint count)
{
  guint64 *from = g_memdup2 (keys, count * sizeof *keys), *to = g_new (guint64, count);

  for (guint shift = 0; shift < KEY_BITS; shift += DIGIT_BITS) {
    guint starts[(1 << DIGIT_BITS) + 1] = { 0 };
    const guint mask = (1 << DIGIT_BITS) - 1;
    guint64 *sorted = to;

    for (guint i = 0; i < count; i++)
      starts[(from[i] >> shift & mask) + 1]++;
    for (guint digit = 0; digit < mask; digit++)
      starts[digit + 1] += starts[digit];
    for (guint i = 0; i < count; i++)
      sorted[starts[from[i] >> shift & mask]++] = from[i];
    to = from;
    from = sorted;
  }
  g_free (to);
  return from;
}

/* Appends the candidates that keep their distance. Returns how many it looked at. */
static guint
thin_out (const guint64 *keys, guint count, gfloat threshold, const GstClLayout *layout,
    const GstClCornerSearch *search, GArray *list)
{
  g_autofree guint64 *sorted = sort_keys (keys, count);
  g_autoptr (GstClSpacing) spacing = gst_cl_spacing_new (layout->width, layout->height,
      search->min_distance, MIN (search->max_corners, list->len + count));
  guint examined = 0;

  for (guint i = 0; i < list->len; i++) {
    const GstClCorner *corner = &g_array_index (list, GstClCorner, i);

    gst_cl_spacing_add (spacing, corner->x, corner->y);
  }
  for (; examined < count && list->len < search->max_corners; examined++) {
    const guint64 key = sorted[count - 1 - examined];
    const GstClCorner corner = { key & AXIS_MASK, key >> GST_CL_CORNER_AXIS_BITS & AXIS_MASK,
      float_of (key >> 2 * GST_CL_CORNER_AXIS_BITS) };

    if (corner.strength <= threshold)
      break;
    if (gst_cl_spacing_has_room (spacing, corner.x, corner.y)) {
      gst_cl_spacing_add (spacing, corner.x, corner.y);
      g_array_append_val (list, corner);
    }
  }
  return examined;
}

gboolean
gst_cl_corners_find (GstClCorners *corners, GstClQueue *queue, const GstClPyramid *picture,
    const GstClCornerSearch *search, GArray *list)
{
  const GstClPlane gray = gst_cl_pyramid_base (picture);
  const guint pixels = gray.layout.width * gray.layout.height, taken = list->len;

  if (MIN (gray.layout.width, gray.layout.height) < 3 || taken >= search->max_corners)
    return TRUE;

  GstClProgram *program = gst_cl_queue_load (queue, "corners.cl", NULL);
  guint needed = pixels / PIXELS_PER_CANDIDATE + 1, listed = 0, in_whole_bins = 0;
  guint wanted = corners->examined ? corners->examined + corners->examined / 8
                                   : MIN (search->max_corners, needed / 4) * CANDIDATES_PER_CORNER;
  gboolean searched = FALSE;

  write_ignored (corners, queue, search);

  /* The sizes come from the last search, so one round is the rule. */
  for (;;) {
    wanted = MAX (wanted, 64);

    const guint room = MAX (wanted + wanted / 4, in_whole_bins);
    const gboolean emptied =
        gst_cl_array_reserve (&corners->candidates, queue, needed * sizeof (guint64)) |
        gst_cl_array_reserve (
            &corners->tally, queue, sizeof (GstClCornerTally) + room * sizeof (guint64));

    if (emptied || !searched) {
      find_candidates (corners, queue, program, &gray, search);
      searched = TRUE;
      listed = 0;
    }

    const Shortlist *shortlist = fetch_strongest (corners, queue, program, wanted, listed, room);

    if (!shortlist)
      return FALSE;
    in_whole_bins = shortlist->listed - listed;
    listed = shortlist->listed;
    needed = MAX (needed, shortlist->found);
    if (needed > candidate_room (corners) || in_whole_bins > room)
      continue;

    const gfloat threshold = (gfloat) (shortlist->maximum * search->quality);

    corners->examined =
        thin_out (shortlist->keys, in_whole_bins, threshold, &gray.layout, search, list);
    if (list->len == search->max_corners ||
        float_of (shortlist->lowest_bin << GST_CL_CORNER_BIN_SHIFT) <= threshold)
      return TRUE;
    g_array_set_size (list, taken);
    wanted = MIN (3 * in_whole_bins, shortlist->found + 1);
  }
}

void
gst_cl_corners_clear (GstClCorners *corners)
{
  gst_cl_array_clear (&corners->candidates);
  gst_cl_array_clear (&corners->tally);
  gst_cl_array_clear (&corners->ignored);
  *corners = (GstClCorners){ 0 };
}
