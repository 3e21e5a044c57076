/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random chains, with threads and side branches, under random events. Each must give what its
 * elements give when run alone, one after the other, on frames in system memory.
 *
 * CLVISION_CHAINS is the number of chains, and CLVISION_SEED the seed of the first. */
#include "elements.h"

#define MAX_LENGTH 5
#define STEPS 40

typedef struct {
  GRand *random;
  GString *story; /* the launch line and the steps so far, for a failure's message */
  guint length;
  const gchar *names[MAX_LENGTH];
  /* The elements alone, and at [length] the chain. */
  GstHarness *harnesses[MAX_LENGTH + 1];

  GstVideoInfo info;
  guint frames, in_flight;
  GString *expected;
  GPtrArray *outputs; /* of the chain; nobody maps them until it is gone */
  GArray *output_infos;
} Trial;

static gint
below (Trial *trial, gsize limit)
{
  return g_rand_int_range (trial->random, 0, (gint) limit);
}

static GstVideoInfo
random_info (Trial *trial)
{
  const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_NV12,
    GST_VIDEO_FORMAT_RGB };
  const GstVideoFormat format = formats[below (trial, G_N_ELEMENTS (formats))];
  const gboolean tiny = below (trial, 4) == 0;
  const gint width = tiny ? 1 + below (trial, 24) : 60 + below (trial, 40);
  const gint height = tiny ? 1 + below (trial, 24) : 120 + below (trial, 30);

  return video_info (format, width, height);
}

static void
build (Trial *trial, GStrv elements)
{
  g_autoptr (GString) branches = g_string_new (NULL);
  const guint count = g_strv_length (elements);

  trial->length = 2 + below (trial, MAX_LENGTH - 1);
  for (guint i = 0; i < trial->length; i++) {
    trial->names[i] = elements[below (trial, count)];

    g_autofree gchar *line = busy_at_any_size (trial->names[i]);
    g_autofree gchar *aside = busy_at_any_size (elements[below (trial, count)]);

    trial->harnesses[i] = harness_new (&trial->info, "%s", line);
    if (below (trial, 3) == 0) {
      g_string_append_printf (trial->story, "tee name=t%u ! ", i);
      g_string_append_printf (branches, " t%u. ! queue ! %s ! fakesink async=false", i, aside);
    }
    g_string_append_printf (
        trial->story, "%s%s name=e%u ! ", below (trial, 2) ? "queue ! " : "", line, i);
  }
  g_string_append_printf (trial->story, "clreport location=/dev/null%s", branches->str);
  trial->harnesses[trial->length] = harness_new (&trial->info, "%s", trial->story->str);
}

/* Takes @frame. The copy shares no memory with it. */
static GstBuffer *
in_system_memory (GstBuffer *frame)
{
  GstBuffer *copy = gst_buffer_new_wrapped (bytes_of (frame), gst_buffer_get_size (frame));

  gst_buffer_copy_into (copy, frame, GST_BUFFER_COPY_METADATA, 0, -1);
  gst_buffer_unref (frame);
  return copy;
}

static void
send_frame (Trial *trial)
{
  GstBuffer *frame = scene (&trial->info, trial->frames++);
  const gint oddity = below (trial, 12);

  if (oddity == 0)
    GST_BUFFER_PTS (frame) = GST_BUFFER_DURATION (frame) = GST_CLOCK_TIME_NONE;
  else if (oddity == 1)
    GST_BUFFER_PTS (frame) /= 2;
  else if (oddity == 2)
    GST_BUFFER_FLAG_SET (frame, GST_BUFFER_FLAG_DISCONT);

  GstBuffer *input = gst_buffer_copy_deep (frame);

  if (oddity == 3)
    input = with_padding (input, &trial->info, 1 + below (trial, 40));
  gst_harness_push (trial->harnesses[trial->length], input);
  trial->in_flight++;

  for (guint i = 0; i < trial->length; i++) {
    gst_harness_push (trial->harnesses[i], frame);
    frame = in_system_memory (harness_wait (trial->harnesses[i]));
  }
  describe_frame (trial->expected, frame, &trial->info);
  g_array_append_val (trial->output_infos, trial->info);
  gst_buffer_unref (frame);
}

static gboolean
is_gap (GstBuffer *buffer)
{
  return gst_buffer_get_size (buffer) == 0;
}

/* Before a step that does not keep its place among the frames. */
static void
catch_up (Trial *trial)
{
  for (; trial->in_flight > 0; trial->in_flight--) {
    GstBuffer *output = harness_wait (trial->harnesses[trial->length]);

    if (is_gap (output))
      gst_buffer_unref (output);
    else
      g_ptr_array_add (trial->outputs, output);
  }
}

static void
send_event (Trial *trial, GstEvent *event)
{
  for (guint i = 0; i <= trial->length; i++) {
    if (GST_EVENT_IS_DOWNSTREAM (event))
      gst_harness_push_event (trial->harnesses[i], gst_event_ref (event));
    else
      gst_harness_push_upstream_event (trial->harnesses[i], gst_event_ref (event));
  }
  gst_event_unref (event);
}

static void
send_caps (Trial *trial)
{
  for (guint i = 0; i <= trial->length; i++)
    harness_set_info (trial->harnesses[i], &trial->info);
}

static void
change_caps (Trial *trial)
{
  trial->info = random_info (trial);
  send_caps (trial);
}

static void
flush (Trial *trial)
{
  catch_up (trial);
  send_event (trial, gst_event_new_flush_start ());
  send_event (trial, gst_event_new_flush_stop (TRUE));
  send_caps (trial);
}

static void
end_and_flush (Trial *trial)
{
  send_event (trial, gst_event_new_eos ());
  flush (trial);
}

static void
start_stream (Trial *trial)
{
  g_autofree gchar *id = g_strdup_printf ("stream-%" G_GSIZE_FORMAT, trial->story->len);

  send_event (trial, gst_event_new_stream_start (id));
  send_caps (trial);
}

static void
restart (Trial *trial)
{
  catch_up (trial);
  for (guint i = 0; i <= trial->length; i++)
    harness_restart (trial->harnesses[i], &trial->info);
}

/* The elements alone see no gap: it must change nothing. */
static void
send_gaps (Trial *trial)
{
  GstHarness *chain = trial->harnesses[trial->length];
  GstBuffer *gap = gst_buffer_new ();

  GST_BUFFER_FLAG_SET (gap, GST_BUFFER_FLAG_GAP);
  gst_harness_push_event (chain, gst_event_new_gap (trial->frames * FRAME_DURATION, 1));
  gst_harness_push (chain, gap);
  trial->in_flight++;
}

/* Nor must these. */
static void
renegotiate (Trial *trial)
{
  GstHarness *chain = trial->harnesses[trial->length];

  gst_harness_push_upstream_event (chain, gst_event_new_reconfigure ());
  gst_harness_push_upstream_event (
      chain, gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, GST_SECOND, 100 * GST_SECOND));
}

static void
change_property (Trial *trial)
{
  const gint index = below (trial, trial->length);
  const gchar *const *change = workload_of (trial->names[index])->change;
  g_autofree gchar *name = g_strdup_printf ("e%d", index);
  g_autoptr (GstElement) element =
      gst_bin_get_by_name (GST_BIN (trial->harnesses[trial->length]->element), name);

  catch_up (trial);
  gst_util_set_object_arg (G_OBJECT (element), change[0], change[1]);
  harness_set (trial->harnesses[index], trial->names[index], change[0], change[1]);
}

static void
run_trial (guint32 seed, GStrv elements)
{
  const struct {
    const gchar *name;
    void (*take) (Trial *trial);
  } steps[] = { { " caps", change_caps }, { " flush", flush }, { " eos", end_and_flush },
    { " stream", start_stream }, { " restart", restart }, { " gap", send_gaps },
    { " reconfigure", renegotiate }, { " property", change_property } };
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (GString) story = g_string_new (NULL), expected = g_string_new (NULL);
  g_autoptr (GString) actual = g_string_new (NULL);
  g_autoptr (GPtrArray) outputs =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  g_autoptr (GArray) infos = g_array_new (FALSE, FALSE, sizeof (GstVideoInfo));
  Trial trial = { random, story, .expected = expected, .outputs = outputs, .output_infos = infos };

  trial.info = random_info (&trial);
  build (&trial, elements);
  g_string_append_printf (story, "\nCLVISION_SEED=%u:", seed);
  GST_INFO ("%s", story->str);
  for (guint i = 0; i < STEPS; i++) {
    const gsize step = below (&trial, 4 * G_N_ELEMENTS (steps));

    g_string_append (story, step < G_N_ELEMENTS (steps) ? steps[step].name : ".");
    if (step < G_N_ELEMENTS (steps))
      steps[step].take (&trial);
    else
      send_frame (&trial);
  }
  catch_up (&trial);
  for (guint i = 0; i <= trial.length; i++) {
    GstMessage *error = harness_pop_message (trial.harnesses[i], GST_MESSAGE_ERROR);

    fail_if (error, "%s\n%s", story->str, error_text (error));
    gst_harness_teardown (trial.harnesses[i]);
  }

  for (guint i = 0; i < outputs->len; i++)
    describe_frame (actual, outputs->pdata[i], &g_array_index (infos, GstVideoInfo, i));
  assert_same_text (actual->str, expected->str, story->str);
}

GST_START_TEST (a_random_chain_gives_what_its_elements_give_alone)
{
  g_autoptr (GstClContext) context = default_context ();
  g_auto (GStrv) elements = computing_elements ();

  for (guint64 i = 0; i < count_from ("CLVISION_CHAINS", 40); i++)
    run_trial (count_from ("CLVISION_SEED", 1) + i, elements);
}
GST_END_TEST

static Suite *
chains_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("chains", &tests);

  if (g_getenv ("CLVISION_CHAINS"))
    tcase_set_timeout (tests, 0);
  tcase_add_test (tests, a_random_chain_gives_what_its_elements_give_alone);
  return suite;
}

GST_CHECK_MAIN (chains)
