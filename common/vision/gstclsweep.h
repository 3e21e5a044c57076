/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the detectors share on the host: the levels of a search, and its hits. */
#pragma once

#include "gstclframe.h"
#include "gstclmatrix.h"
#include "search.h"

/* Past these a search is refused. Windows and scales are counted before any is skipped. */
#define GST_CL_SWEEP_MAX_SCALES 1024
#define GST_CL_SWEEP_MAX_LEVELS (1 << 16)
#define GST_CL_SWEEP_MAX_SIDE 65535
#define GST_CL_SWEEP_MAX_WINDOWS (1 << 30)
#define GST_CL_SWEEP_MAX_HITS (1 << 24)

typedef struct {
  gdouble scale_factor;
  guint min_height, max_height; /* of the trimmed box; 0: no limit */
  gdouble trim_x, trim_y; /* the share cut from each side of a window to give its box */
  GArray *regions; /* GstVideoRectangle, inside the frame; each is searched as a picture alone */
  GstClPlane mask; /* if it has no memory, every window is searched */
  gdouble moving; /* the least share of foreground in a box */
} GstClSweepRequest;

typedef struct {
  GstVideoRectangle window; /* in the region's coordinates, neither trimmed nor clipped */
  gfloat confidence;
  guint region;
} GstClHit;

/* The box that is reported for @window of @region, in the frame's coordinates. It may be empty. */
GstVideoRectangle gst_cl_sweep_box (
    const GstClSweepRequest *request, guint region, GstVideoRectangle window);

/* One axis of a level, in that level's pixels. */
typedef struct {
  gint length; /* of the resized region */
  gint window;
  gint origin; /* of the first window; negative with padding */
  gint step, every, windows; /* as in GstClAxis */
} GstClRungAxis;

/* A level as the host knows it. */
typedef struct {
  guint region;
  gdouble scale;
  gboolean single_precision; /* OpenCV's cascades scale their windows in floats */
  gint margin; /* pixels that the detector reads around a window */
  GstClRungAxis x, y;
  gint first_value, pitch; /* as in GstClLevel */
} GstClRung;

typedef struct {
  GstClArray array; /* GstClTile */
  gint count;
} GstClTiles;

/* It starts as { 0 }. */
typedef struct {
  GArray *rungs; /* GstClRung */
  GArray *regions; /* those that were planned for; NULL if there is no plan */
  gint mask_width, mask_height;
  GstClArray levels, table, flags, integral, hits;
  GstClTiles gate_tiles;
  gint capacity, expected_hits;
} GstClSweep;

/* The detectors round differently when they ask this, as OpenCV's do. */
typedef gboolean (*GstClWindowFits) (GstClSize window, GstClSize region, gdouble scale);

/* The scales from the first, 1 unless min-height enlarges the picture, for as long as @fits.
 * No more than @most of them are 1 or more and reach min-height. NULL, with @queue failed, if there
 * are too many. */
GArray *gst_cl_sweep_scales (GstClQueue *queue, const GstClSweepRequest *request, GstClSize window,
    GstClSize region, gint most, GstClWindowFits fits);

/* Whether a window this high, in the frame, is within min-height and max-height. */
gboolean gst_cl_sweep_allows_height (const GstClSweepRequest *request, gint height);

/* That of the box in a window of @height. */
guint gst_cl_sweep_box_height (const GstClSweepRequest *request, gint height);

/* Whether the plan is for other regions or another size of mask. If so it is emptied: append to
 * @rungs, and call gst_cl_sweep_plan(). Other changes of a request need a new sweep. */
gboolean gst_cl_sweep_needs_plan (GstClSweep *sweep, const GstClSweepRequest *request);
void gst_cl_sweep_plan (GstClSweep *sweep, GstClQueue *queue, const GstClSweepRequest *request,
    const GstClLayout *frame);

/* Covers every level's windows, and @extra_x by @extra_y places more, with tiles. */
void gst_cl_sweep_tile (const GstClSweep *sweep, GstClQueue *queue, GstClTiles *tiles, gint width,
    gint height, gint extra_x, gint extra_y);

/* SEARCH_PARAMETERS of search.cl. */
#define GST_CL_SWEEP_ARGUMENTS(sweep, tiles) \
  GST_CL_ARRAY (&(sweep)->levels), GST_CL_ARRAY (&(tiles)->array), GST_CL_INT ((tiles)->count), \
      GST_CL_ARRAY (&(sweep)->table), GST_CL_ARRAY (&(sweep)->flags), \
      GST_CL_INT ((sweep)->mask_width > 0), GST_CL_ARRAY (&(sweep)->hits), \
      GST_CL_INT ((sweep)->capacity)

/* The CPU's grid for kernels that take their tiles from the tally. */
GstClGrid gst_cl_sweep_workers (GstClQueue *queue, const GstClTiles *tiles);

/* Flags the windows and clears the tally: call it before the detector's kernels. */
void gst_cl_sweep_begin (GstClSweep *sweep, GstClQueue *queue, const GstClSweepRequest *request);

/* Waits, and appends the GstClHit. FALSE if they did not all fit: begin again. */
gboolean gst_cl_sweep_collect (GstClSweep *sweep, GstClQueue *queue, GArray *hits);

void gst_cl_sweep_clear (GstClSweep *sweep);
