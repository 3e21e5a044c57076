/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every element reads a list of labels in one way, and none passes over one that cannot match. */
#include "gstcllabels.h"
#include "support.h"

#define INFO ((GstVideoInfo[]){ video_info (GST_VIDEO_FORMAT_GRAY8, 64, 48) })

GST_START_TEST (lists_are_read_as_people_type_them)
{
  static const gchar *const cases[][2] = { { "", "" }, { "<>", "" }, { "car", "car" },
    { "car,bus", "car|bus" }, { "<car,bus>", "car|bus" }, { " < car , bus > ", "car|bus" },
    { "car,,bus,", "car|bus" }, { "traffic light,7", "traffic light|7" },
    { "<\"tench, Tinca tinca\",\"a\\\"b\">", "tench, Tinca tinca|a\"b" },
    { "< (string)car, (string)\"K\\303\\244fer\" >", "car|Käfer" }, { "5\" pipe", "5\" pipe" },
    { "<car,bus", NULL }, { "<", NULL }, { "car,\"bus", NULL }, { "\"car\" bus", NULL } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_auto (GStrv) labels = gst_cl_labels_parse (cases[i][0]);
    g_autofree gchar *joined = labels ? g_strjoinv ("|", labels) : NULL;

    fail_if (g_strcmp0 (joined, cases[i][1]), "%s: %s", cases[i][0], GST_STR_NULL (joined));
  }
}
GST_END_TEST

GST_START_TEST (any_list_survives_being_written)
{
  static const gchar alphabet[] = "a,\"\\<> *\n\xc3\xff";
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint round = 0; round < 300; round++) {
    gchar texts[3][6] = { { 0 } };
    const gchar *labels[] = { texts[0], texts[1], texts[2], NULL };

    for (gint i = 0; i < 3; i++) {
      for (gint length = g_rand_int_range (random, 1, 6); length-- > 0;)
        texts[i][length] = alphabet[g_rand_int_range (random, 0, sizeof alphabet - 1)];
    }

    g_autofree gchar *text = gst_cl_labels_to_string (labels);
    g_auto (GStrv) read = gst_cl_labels_parse (text);

    fail_unless (read && g_strv_equal (labels, (const gchar *const *) read), "%s", text);
  }
}
GST_END_TEST

/* A detector that looks for cars, buses and beetles has found one of each. */
static GstBuffer *
traffic (void)
{
  static const gchar *const labels[] = { "car", "Bus", "Käfer" };
  GstBuffer *frame = frame_of_noise (INFO, 1);
  GstClObject objects[G_N_ELEMENTS (labels)];

  for (gint i = 0; i < (gint) G_N_ELEMENTS (labels); i++) {
    objects[i] = (GstClObject){ GST_CL_NO_ID, GST_CL_NO_ID, labels[i], 20 * i, 0, 18, 40, 1,
      .track = GST_CL_NO_ID };
    gst_cl_buffer_mark_search (frame, labels[i], TRUE, 0);
  }
  gst_cl_buffer_set_objects (frame, objects, G_N_ELEMENTS (objects));
  return frame;
}

GST_START_TEST (a_list_chooses_in_any_case_however_it_is_given)
{
  g_autoptr (GstHarness) harness = harness_new (INFO, "cllktrack confirm=0 ! identity");
  g_autoptr (GstElement) tracker = gst_harness_find_element (harness, "cllktrack");
  g_auto (GValue) array = G_VALUE_INIT;

  gst_value_deserialize (g_value_init (&array, GST_TYPE_ARRAY), "<bus,\"KÄFER\">");
  if (__i__ == 0)
    g_object_set_property (G_OBJECT (tracker), "follow", &array);
  else
    gst_util_set_object_arg (
        G_OBJECT (tracker), "follow", __i__ == 1 ? "<bus,KÄFER>" : "bus,KÄFER");

  g_autoptr (GstBuffer) output = harness_process (harness, traffic ());
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);

  for (guint i = 0; i < 3; i++)
    fail_unless_equals_int (g_array_index (objects, GstClObject, i).track != GST_CL_NO_ID, i > 0);
  fail_if (harness_pop_message (harness, GST_MESSAGE_WARNING));
}
GST_END_TEST

static const gchar *const takers[] = { "cllktrack follow", "clhog within",
  "cllktrack follow=* ! clzones labels" };

static void
assert_said (GstHarness *harness, GstMessageType type, const gchar *words)
{
  g_autoptr (GstMessage) message = harness_pop_message (harness, type);
  g_autoptr (GError) said = NULL;

  fail_unless (message, "nothing was said of %s", words);
  gst_structure_get (gst_message_get_structure (message), "gerror", G_TYPE_ERROR, &said, NULL);
  fail_unless (strstr (said->message, words), "%s", said->message);
}

GST_START_TEST (a_label_that_no_detector_looks_for_is_one_warning)
{
  g_autoptr (GstHarness) harness = harness_new (INFO, "%s=car,truk", takers[__i__]);

  for (guint i = 0; i < 2; i++)
    gst_buffer_unref (harness_process (harness, traffic ()));
  gst_harness_push_event (harness, gst_event_new_eos ());
  assert_said (harness, GST_MESSAGE_WARNING, "has \"truk\", but");
  fail_if (harness_pop_message (harness, GST_MESSAGE_WARNING));
}
GST_END_TEST

GST_START_TEST (it_is_an_error_if_there_is_no_other)
{
  g_autoptr (GstHarness) harness = harness_new (INFO, "%s=truk", takers[__i__]);

  fail_unless_equals_int (gst_harness_push (harness, traffic ()), GST_FLOW_ERROR);
  assert_said (harness, GST_MESSAGE_ERROR, "only for: car, Bus, Käfer");
}
GST_END_TEST

GST_START_TEST (it_is_an_error_if_clredact_depends_on_it)
{
  g_autoptr (GstHarness) harness =
      harness_new (INFO, "clhog within=%s ! clredact labels=person", __i__ ? "car,truk" : "truk");

  fail_unless_equals_int (
      gst_harness_push (harness, __i__ ? traffic () : frame_filled (INFO, 0)), GST_FLOW_ERROR);
  assert_said (harness, GST_MESSAGE_ERROR, "No detector looks for \"truk\"");
}
GST_END_TEST

/* Its objects show that it is there, but not what else it may find. */
GST_START_TEST (behind_another_plugins_detector_the_end_of_the_stream_tells)
{
  g_autoptr (GstHarness) harness = harness_new (INFO, "%s=dog,cat", takers[__i__]);

  for (guint i = 0; i < 2; i++) {
    GstBuffer *frame = traffic ();

    gst_buffer_add_video_region_of_interest_meta (frame, i ? "dog" : "bird", 0, 0, 9, 9);
    gst_buffer_unref (harness_process (harness, frame));
  }
  fail_if (harness_pop_message (harness, GST_MESSAGE_WARNING));
  gst_harness_push_event (harness, gst_event_new_eos ());
  assert_said (harness, GST_MESSAGE_WARNING, "has \"cat\", but no such object came");
}
GST_END_TEST

static Suite *
labels_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("labels", &tests);
  const gint n_takers = G_N_ELEMENTS (takers);

  tcase_add_test (tests, lists_are_read_as_people_type_them);
  tcase_add_test (tests, any_list_survives_being_written);
  tcase_add_loop_test (tests, a_list_chooses_in_any_case_however_it_is_given, 0, 3);
  tcase_add_loop_test (tests, a_label_that_no_detector_looks_for_is_one_warning, 0, n_takers);
  tcase_add_loop_test (tests, it_is_an_error_if_there_is_no_other, 0, n_takers);
  tcase_add_loop_test (tests, it_is_an_error_if_clredact_depends_on_it, 0, 2);
  tcase_add_loop_test (
      tests, behind_another_plugins_detector_the_end_of_the_stream_tells, 0, n_takers);
  return suite;
}

GST_CHECK_MAIN (labels)
