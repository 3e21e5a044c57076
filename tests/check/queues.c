/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Several queues of one context, at work together. */
#include "fixture.h"
#include "gstclbatcher.h"
#include "gstclframe.h"

#define QUEUES 4
#define LAUNCHES 32
#define ROW_SIZE 4096
#define ROWS 1024

/* In either shape, each launch has a wider grid than the one before. */
static void
copy_rows (GstClQueue *own, const GstClArray *source, const GstClArray *target, gint launch)
{
  const gint rows = ROWS + launch;
  const GstClLayout layout = { 0, ROW_SIZE, ROW_SIZE, rows };

  gst_cl_queue_run (own, gst_cl_queue_load (own, "copy.cl", NULL), "copy_plane",
      gst_cl_queue_is_gpu (own) ? gst_cl_grid (ROW_SIZE / 4, rows, 64, 1)
                                : gst_cl_jobs (launch + 1),
      GST_CL_ARRAY (source), GST_CL_VALUE (layout), GST_CL_ARRAY (target), GST_CL_VALUE (layout),
      GST_CL_INT (ROW_SIZE), GST_CL_INT (FALSE));
}

/* Left to itself, PoCL 3.1 aborts here. */
GST_START_TEST (a_grid_may_grow_while_other_queues_run_its_kernel)
{
  const gsize size = (gsize) (ROWS + LAUNCHES) * ROW_SIZE;
  g_autofree guint8 *bytes = g_malloc (size);
  GstClArray source = { 0 }, targets[QUEUES] = { 0 };
  GstClQueue *queues[QUEUES];

  for (gsize i = 0; i < size; i++)
    bytes[i] = i % 251;
  gst_cl_array_write (&source, queue, bytes, size);
  fail_unless (gst_cl_queue_fetch (queue, source.memory, 0, 1));
  for (gint i = 0; i < QUEUES; i++) {
    queues[i] = gst_cl_queue_new (context, NULL);
    gst_cl_array_reserve (&targets[i], queues[i], size);
  }
  for (gint n = 0; n < LAUNCHES; n++)
    copy_rows (queues[n % QUEUES], &source, &targets[n % QUEUES], n);

  for (gint i = 0; i < QUEUES; i++) {
    const gsize copied = size - (gsize) (QUEUES - i) * ROW_SIZE;
    const guint8 *copy = gst_cl_queue_fetch (queues[i], targets[i].memory, 0, copied);

    fail_unless (copy && memcmp (copy, bytes, copied) == 0);
    fail_unless (gst_cl_queue_submit (queues[i], NULL));
    gst_cl_array_clear (&targets[i]);
    gst_cl_queue_free (queues[i]);
  }
  gst_cl_array_clear (&source);
}
GST_END_TEST

typedef struct {
  GstClBatcher *batcher;
  gint has_input, is_stalled, done; /* atomic */
} Job;

static void
wait_for_input (gpointer data)
{
  Job *job = data;

  while (!g_atomic_int_get (&job->has_input)) {
    g_atomic_int_set (&job->is_stalled, TRUE);
    g_usleep (1000);
  }
}

static gboolean
do_jobs (gpointer const *jobs, guint count, gpointer unused)
{
  for (guint i = 0; i < count; i++) {
    wait_for_input (jobs[i]);
    g_atomic_int_inc (&((Job *) jobs[i])->done);
  }
  return TRUE;
}

static gpointer
run_job (gpointer job)
{
  gst_cl_batcher_run (((Job *) job)->batcher, job, wait_for_input);
  return NULL;
}

/* The first stalls in its own batch. The second would take the only other place. */
GST_START_TEST (jobs_without_their_input_hold_up_no_other)
{
  GstClBatcher *batcher = gst_cl_batcher_new (do_jobs, NULL, 1);
  Job stalled[] = { { batcher }, { batcher } }, ready = { batcher, TRUE };
  GThread *threads[G_N_ELEMENTS (stalled)];

  for (gsize i = 0; i < G_N_ELEMENTS (stalled); i++) {
    threads[i] = g_thread_new ("stalled", run_job, &stalled[i]);
    while (!g_atomic_int_get (&stalled[i].is_stalled))
      g_usleep (1000);
  }
  run_job (&ready);
  fail_unless_equals_int (ready.done, 1);
  for (gsize i = 0; i < G_N_ELEMENTS (stalled); i++) {
    g_atomic_int_set (&stalled[i].has_input, TRUE);
    g_thread_join (threads[i]);
    fail_unless_equals_int (stalled[i].done, 1);
  }
  gst_cl_batcher_free (batcher);
}
GST_END_TEST

static Suite *
queues_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("queues", &tests);

  tcase_add_checked_fixture (tests, open_device, close_device);
  tcase_add_test (tests, a_grid_may_grow_while_other_queues_run_its_kernel);
  tcase_add_test (tests, jobs_without_their_input_hold_up_no_other);
  return suite;
}

GST_CHECK_MAIN (queues);
