/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the detectors share on the host: the levels of a search, and its hits. */
#pragma once

#include "gstclframe.h"
#include "gstclmatrix.h"
#include "search.h"

/* Past these a search is refused. Windows and scales are counted before any is skipped. */
#define GST_CL_SEARCH_MAX_SCALES 1024
#define GST_CL_SEARCH_MAX_LEVELS (1 << 16)
#define GST_CL_SEARCH_MAX_SIDE 65535
#define GST_CL_SEARCH_MAX_WINDOWS (1 << 30)
#define GST_CL_SEARCH_MAX_HITS (1 << 24)

/* The sizes and places of windows. A change to any of them takes a new plan. */
typedef struct {
  gdouble scale_factor;
  gdouble trim_x, trim_y; /* the share cut from each side of a window to give its box */
  guint min_height, max_height; /* of the trimmed box; 0: no limit */
  guint stride, padding; /* HOG's, in pixels of a level; a stride of 0 is that of its blocks */
} GstClWindowGrid;

typedef struct {
  GstClWindowGrid grid;
  const GstClFrame *frame; /* only its first plane is read */
  GArray *regions; /* GstVideoRectangle, inside the frame; each is searched as a picture alone */
  GstClPlane mask; /* if it has no memory, every window is searched */
  gdouble moving; /* the least share of foreground in a box */
} GstClWindowRequest;

typedef struct {
  GstVideoRectangle window; /* in the region's coordinates, neither trimmed nor clipped */
  gfloat confidence;
  guint region;
} GstClHit;

/* The box that is reported for @window of @region, in the frame's coordinates. It may be empty. */
GstVideoRectangle gst_cl_window_search_box (
    const GstClWindowRequest *request, guint region, GstVideoRectangle window);

/* One axis of a level, in that level's pixels. */
typedef struct {
  gint length; /* of the resized region */
  gint window;
  gint origin; /* of the first window; negative with padding */
  gint step, every, windows; /* as in GstClAxis */
} GstClLevelAxis;

/* A level as the host knows it. */
typedef struct {
  guint region;
  gdouble scale;
  gboolean single_precision; /* OpenCV's cascades scale their windows in floats */
  gint margin; /* pixels that the detector reads around a window */
  GstClLevelAxis x, y;
  gint first_value, pitch; /* as in GstClLevel */
} GstClLevelPlan;

typedef struct {
  GstClArray array; /* GstClTile */
  gint count;
} GstClTiles;

/* It starts as { 0 }. */
typedef struct {
  GArray *plans; /* GstClLevelPlan */

  /* What was planned for. */
  GArray *regions; /* NULL if there is no plan */
  GstClWindowGrid grid;
  GstClSize frame, mask;

  GstClArray levels, table, flags, integral, hits;
  GstClTiles flag_tiles;
  gint capacity, expected_hits, hits_read;
  GstClRead read;
} GstClWindowSearch;

/* The detectors round differently when they ask this, as OpenCV's do. */
typedef gboolean (*GstClWindowFits) (GstClSize window, GstClSize region, gdouble scale);

/* The scales from the first, 1 unless min-height enlarges the picture, for as long as @fits.
 * No more than @most of them are 1 or more and reach min-height. NULL, with @queue failed, if there
 * are too many. */
GArray *gst_cl_window_search_scales (GstClQueue *queue, const GstClWindowRequest *request,
    GstClSize window, GstClSize region, gint most, GstClWindowFits fits);

/* Whether a window this high, in the frame, is within min-height and max-height. */
gboolean gst_cl_window_search_allows_height (const GstClWindowRequest *request, gint height);

/* That of the box in a window of @height. */
guint gst_cl_window_search_box_height (const GstClWindowRequest *request, gint height);

/* Whether the plan is for another request. If so it is emptied: append to @plans, and call
 * gst_cl_window_search_plan(). */
gboolean gst_cl_window_search_needs_plan (
    GstClWindowSearch *search, const GstClWindowRequest *request);
void gst_cl_window_search_plan (
    GstClWindowSearch *search, GstClQueue *queue, const GstClWindowRequest *request);

/* Covers every level's windows, and @extra_x by @extra_y places more, with tiles. */
void gst_cl_window_search_tile (const GstClWindowSearch *search, GstClQueue *queue,
    GstClTiles *tiles, gint width, gint height, gint extra_x, gint extra_y);

/* SEARCH_PARAMETERS of search.cl. */
#define GST_CL_SEARCH_ARGUMENTS(search, tiles) \
  GST_CL_ARRAY (&(search)->levels), GST_CL_ARRAY (&(tiles)->array), GST_CL_INT ((tiles)->count), \
      GST_CL_ARRAY (&(search)->table), GST_CL_ARRAY (&(search)->flags), \
      GST_CL_INT ((search)->mask.width > 0), GST_CL_ARRAY (&(search)->hits), \
      GST_CL_INT ((search)->capacity)

/* The CPU's grid for kernels that take their tiles from the counters. */
GstClGrid gst_cl_window_search_workers (GstClQueue *queue, const GstClTiles *tiles);

/* Flags the windows and clears the counters: call it before the detector's kernels. */
void gst_cl_window_search_begin (
    GstClWindowSearch *search, GstClQueue *queue, const GstClWindowRequest *request);

/* Starts to read the hits: call it after them. */
void gst_cl_window_search_end (GstClWindowSearch *search, GstClQueue *queue);

/* Waits, and appends the GstClHit. FALSE if they did not all fit: begin again. */
gboolean gst_cl_window_search_collect (GstClWindowSearch *search, GstClQueue *queue, GArray *hits);

void gst_cl_window_search_clear (GstClWindowSearch *search);
