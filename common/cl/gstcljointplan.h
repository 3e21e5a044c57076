/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Merges several streams' batches into one list of steps, with the table that those work from. */
#pragma once

#include "gstclcommands.h"

/* A command of one of the streams. */
typedef struct {
  GstClCommands *commands;
  const GstClCommand *command;
  guint place; /* of a read's bytes, among the results */
} GstClJointMember;

/* Launches of one kernel, or small transfers, that one launch can do; or any one command. */
typedef struct {
  guint first, count; /* among the members */
  guint records, record_size; /* bytes in the table, if there are several members */
  gsize width; /* work-items of the widest launch */
} GstClJointStep;

/* Where the table lacks the address of a buffer. */
typedef struct {
  GstClAllocation *memory;
  guint offset;
} GstClJointGap;

/* It is used again from batch to batch. */
typedef struct {
  GArray *steps, *members, *gaps;
  GByteArray *table; /* its size is a multiple of a record's alignment */
  guint results_size;
} GstClJointPlan;

void gst_cl_joint_plan_init (GstClJointPlan *plan);
void gst_cl_joint_plan_clear (GstClJointPlan *plan);

/* Each stream's commands keep their order. Markers are left out. */
void gst_cl_joint_plan_make (GstClJointPlan *plan, GstClCommands *const *batches, guint count);

/* Fills the gaps whose addresses are known. Returns whether none is left. */
gboolean gst_cl_joint_plan_fill_gaps (GstClJointPlan *plan);

static inline GstClJointMember *
gst_cl_joint_plan_get_member (const GstClJointPlan *plan, const GstClJointStep *step, guint index)
{
  return &g_array_index (plan->members, GstClJointMember, step->first + index);
}
