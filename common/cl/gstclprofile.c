/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds up the device time of each kernel. */
#include "gstclprofile.h"

#include "gstclstatus.h"

typedef struct {
  const gchar *kernel; /* interned */
  cl_event event;
} Launch;

struct GstClProfile {
  GMutex lock;
  GQueue pending; /* Launch, the oldest first */
  GstStructure *totals;
};

static void
launch_free (Launch *launch)
{
  clReleaseEvent (launch->event);
  g_free (launch);
}

GstClProfile *
gst_cl_profile_new (void)
{
  GstClProfile *profile = g_new0 (GstClProfile, 1);

  g_mutex_init (&profile->lock);
  profile->totals = gst_structure_new_empty ("kernels");
  return profile;
}

void
gst_cl_profile_free (GstClProfile *profile)
{
  g_queue_clear_full (&profile->pending, (GDestroyNotify) launch_free);
  gst_structure_free (profile->totals);
  g_mutex_clear (&profile->lock);
  g_free (profile);
}

void
gst_cl_profile_add (GstClProfile *profile, const gchar *kernel, cl_event event)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&profile->lock);
  const Launch launch = { g_intern_string (kernel), event };

  clRetainEvent (event);
  g_queue_push_tail (&profile->pending, g_memdup2 (&launch, sizeof launch));
}

static gdouble
seconds_taken (cl_event event)
{
  cl_ulong start, end;

  if (clGetEventProfilingInfo (event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) ||
      clGetEventProfilingInfo (event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL))
    return 0;
  return (gdouble) (end - start) / GST_SECOND;
}

void
gst_cl_profile_collect (GstClProfile *profile)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&profile->lock);
  Launch *launch;

  while ((launch = g_queue_peek_head (&profile->pending)) && gst_cl_event_is_over (launch->event)) {
    gdouble total = 0;

    gst_structure_get_double (profile->totals, launch->kernel, &total);
    gst_structure_set (profile->totals, launch->kernel, G_TYPE_DOUBLE,
        total + seconds_taken (launch->event), NULL);
    launch_free (g_queue_pop_head (&profile->pending));
  }
}

GstStructure *
gst_cl_profile_get_totals (GstClProfile *profile)
{
  gst_cl_profile_collect (profile);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&profile->lock);

  return gst_structure_copy (profile->totals);
}
