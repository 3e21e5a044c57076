/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When each step runs, and where each storage lies in the arena.
 *
 * Steps that do not need each other, and have one kind of kernel, are a wave and share a launch. On
 * a CPU, steps on large pictures are chained: a worker takes a strip through all of them band by
 * band, within its cache. */
#pragma once

#include "gstclnetlayout.h"

/* What a launch costs a CPU, as multiplications. */
#define GST_CL_COST_OF_A_LAUNCH 1e6

typedef struct {
  guint step;
  gint wave;
  gboolean feeds_next; /* in a chain */
} GstClScheduledStep;

typedef struct {
  gint64 offset; /* floats, in an item of the arena or among the constants */
  gint ring_rows; /* a power of two, for each worker; 0 if it is kept whole */
} GstClPlace;

typedef struct {
  GArray *order; /* GstClScheduledStep, wave by wave */
  GstClPlace *places; /* for each storage */
  gint64 arena_size, constants_size; /* floats */
} GstClNetSchedule;

/* @workers is 0 for a GPU. */
void gst_cl_net_schedule_init (
    GstClNetSchedule *schedule, const GstClNetLayout *layout, gint workers);
void gst_cl_net_schedule_clear (GstClNetSchedule *schedule);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstClNetSchedule, gst_cl_net_schedule_clear)

/* Multiplications, or their like. */
gdouble gst_cl_step_get_cost (const GstClStep *step);
