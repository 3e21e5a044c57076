/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Attributes of objects, on frames without pixels: in reports, in replays and on events. */
#include "gstcleventmeta.h"
#include "support.h"

#include <math.h>

#define ODD_NAME "a=\"b\"|%41"
#define ODD_TEXT "=1|2%41, \"x\";\r\n\\é "

static const GstClObject car = { 0, GST_CL_NO_ID, "car", 10, 10, 20, 20, 1, .track = 4 };

static GstHarness *
start (const gchar *line)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 64, 48);

  return harness_new (&info, "%s", line);
}

static void
give (GstBuffer *frame, GstClAttribute *attribute)
{
  fail_unless (gst_cl_buffer_set_attribute (frame, 0, attribute));
  gst_cl_attribute_unref (attribute);
}

static GstBuffer *
frame_with_car (const gchar *text)
{
  GstBuffer *frame = gst_buffer_new ();

  gst_cl_buffer_set_objects (frame, &car, 1);
  if (text) {
    give (frame, gst_cl_attribute_new ("text", text, 0.75F));
    give (frame, gst_cl_attribute_new_vector ("look", (gfloat[]){ 0.5F, -2 }, 2));
  }
  return frame;
}

/* Takes @frame, and returns the text of a report of it. @line ends with clreport. */
static gchar *
report (const gchar *line, const gchar *path, GstBuffer *frame)
{
  g_autofree gchar *whole = g_strdup_printf ("%s location=%s", line, path);
  GstHarness *harness = start (whole);
  gchar *text;

  gst_buffer_unref (harness_process (harness, frame));
  gst_harness_push_event (harness, gst_event_new_eos ());
  gst_harness_teardown (harness);
  fail_unless (g_file_get_contents (path, &text, NULL, NULL));
  return text;
}

static GstBuffer *
replay (const gchar *path)
{
  g_autofree gchar *line = g_strconcat ("clreplay location=", path, NULL);
  g_autoptr (GstHarness) harness = start (line);

  return harness_process (harness, gst_buffer_new ());
}

GST_START_TEST (an_attribute_replaces_its_namesake_in_one_frame_only)
{
  g_autoptr (GstBuffer) frame = frame_with_car ("old");
  g_autoptr (GstBuffer) copy = gst_buffer_copy (frame);

  give (copy, gst_cl_attribute_new ("text", "new", 1));

  g_autoptr (GstClAttribute) old = gst_cl_buffer_get_attribute (frame, 0, "text");
  g_autoptr (GPtrArray) list = gst_cl_buffer_get_attributes (copy, 0);

  assert_equals_string (old->value, "old");
  assert_equals_int (list->len, 2);
  assert_equals_string (((GstClAttribute *) list->pdata[0])->value, "new");
  fail_if (gst_cl_buffer_set_attribute (copy, 1, old));
}
GST_END_TEST

GST_START_TEST (a_region_of_another_plugin_takes_an_attribute)
{
  g_autoptr (GstBuffer) frame = gst_buffer_new ();

  gst_buffer_add_video_region_of_interest_meta (frame, "car", 1, 2, 3, 4);
  give (frame, gst_cl_attribute_new ("text", "AB12", 1));

  g_autoptr (GstBuffer) copy = gst_buffer_copy (frame);
  g_autoptr (GstClAttribute) text = gst_cl_buffer_get_attribute (copy, 0, "text");

  assert_equals_string (text->value, "AB12");
}
GST_END_TEST

GST_START_TEST (reports_have_vectors_only_if_asked)
{
  static const gchar *const cases[][2] = {
    { "clreport", "\"attributes\":{\"text\":{\"value\":\"007\",\"confidence\":0.75}}}]" },
    { "clreport vectors=true", "\"confidence\":0.75},\"look\":{\"value\":[0.5,-2]}}}]" },
    { "clreport format=csv", ",text=007,text=0.75,\n" },
    { "clreport format=csv vectors=true", ",text=007,text=0.75,look=0.5 -2\n" },
  };
  g_autofree gchar *text =
      report (cases[__i__][0], scratch_path ("report"), frame_with_car ("007"));

  fail_unless (strstr (text, cases[__i__][1]), "%s", text);
}
GST_END_TEST

GST_START_TEST (any_text_comes_back_from_a_report)
{
  const gchar *path = scratch_path ("report");
  GstBuffer *given = frame_with_car ("");
  guint length;

  give (given, gst_cl_attribute_new (ODD_NAME, ODD_TEXT, NAN));
  g_free (report (
      __i__ ? "clzones ! clreport vectors=true format=csv" : "clzones ! clreport vectors=true",
      path, given));

  g_autoptr (GstBuffer) frame = replay (path);
  g_autoptr (GstClAttribute) odd = gst_cl_buffer_get_attribute (frame, 0, ODD_NAME);
  g_autoptr (GstClAttribute) empty = gst_cl_buffer_get_attribute (frame, 0, "text");
  g_autoptr (GstClAttribute) look = gst_cl_buffer_get_attribute (frame, 0, "look");
  g_autoptr (GPtrArray) events = gst_cl_buffer_get_events (frame);
  const GstStructure *all =
      gst_value_get_structure (gst_structure_get_value (events->pdata[0], "attributes"));

  assert_equals_string (odd->value, ODD_TEXT);
  fail_unless (isnan (odd->confidence) && *empty->value == '\0' && empty->confidence == 0.75F);
  fail_unless (gst_cl_attribute_get_vector (look, &length)[1] == -2 && length == 2);
  assert_equals_int (gst_structure_n_fields (all), 2);
  assert_equals_string (
      gst_structure_get_string (
          gst_value_get_structure (gst_structure_get_value (all, ODD_NAME)), "value"),
      ODD_TEXT);
}
GST_END_TEST

GST_START_TEST (the_attributes_of_other_programs_are_passed_over)
{
  static const gchar *const reports[] = {
    "{\"frame\":0,\"objects\":[{\"x\":1,\"y\":2,\"width\":3,\"height\":4,\"attributes\":[1]}]}\n",
    ("{\"frame\":0,\"objects\":[{\"x\":1,\"y\":2,\"width\":3,\"height\":4,\"attributes\":{\"a\":"
     "true,\"b\":{\"value\":3},\"c\":{\"value\":null},\"d\":{}}}]}\n"),
    "frame,x,y,width,height,attributes\n0,1,2,3,4,\"{'occluded': True}\"\n",
  };
  g_autoptr (GstBuffer) frame = replay (scratch_file ("report", reports[__i__], -1));
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);
  g_autoptr (GPtrArray) attributes = gst_cl_buffer_get_attributes (frame, 0);

  assert_equals_int (objects->len, 1);
  assert_equals_int (attributes->len, 0);
}
GST_END_TEST

GST_START_TEST (an_older_table_warns_that_it_has_no_room_for_them)
{
  g_autofree gchar *line = g_strconcat ("clreport format=csv append=true location=",
      scratch_file ("old.csv", "frame,kind,x,y,width,height\n", -1), NULL);
  g_autoptr (GstHarness) harness = start (line);

  gst_buffer_unref (harness_process (harness, frame_with_car ("AB12")));

  g_autoptr (GstMessage) warning = harness_pop_message (harness, GST_MESSAGE_WARNING);

  fail_unless (warning);
}
GST_END_TEST

GST_START_TEST (events_have_the_latest_attributes_of_their_track)
{
  g_autoptr (GstHarness) harness = start ("clzones");
  g_autoptr (GString) story = g_string_new (NULL);

  gst_buffer_unref (harness_process (harness, frame_with_car ("AB1")));
  gst_buffer_unref (harness_process (harness, frame_with_car ("AB12")));
  gst_buffer_unref (harness_process (harness, frame_with_car (NULL)));
  gst_harness_push_event (harness, gst_event_new_eos ());
  for (GstMessage *message; (message = harness_pop_message (harness, GST_MESSAGE_ELEMENT));
       gst_message_unref (message)) {
    const GstStructure *event = gst_message_get_structure (message);
    const GstStructure *all =
        gst_value_get_structure (gst_structure_get_value (event, "attributes"));

    g_string_append_printf (story, "%s %s;", gst_structure_get_string (event, "type"),
        gst_structure_get_string (
            gst_value_get_structure (gst_structure_get_value (all, "text")), "value"));
  }
  assert_equals_string (story->str, "start AB1;end AB12;");
}
GST_END_TEST

static Suite *
attributes_suite (void)
{
  TCase *general;
  Suite *suite = suite_with_case ("attributes", &general);

  tcase_add_test (general, an_attribute_replaces_its_namesake_in_one_frame_only);
  tcase_add_test (general, a_region_of_another_plugin_takes_an_attribute);
  tcase_add_loop_test (general, reports_have_vectors_only_if_asked, 0, 4);
  tcase_add_loop_test (general, any_text_comes_back_from_a_report, 0, 2);
  tcase_add_loop_test (general, the_attributes_of_other_programs_are_passed_over, 0, 3);
  tcase_add_test (general, an_older_table_warns_that_it_has_no_room_for_them);
  tcase_add_test (general, events_have_the_latest_attributes_of_their_track);
  return suite;
}

GST_CHECK_MAIN (attributes)
