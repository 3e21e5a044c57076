/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clreport: its formats and properties, and what becomes of its file when things go wrong. */
#include "elements.h"
#include "gstclobjectprivate.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <locale.h>
#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

#define SOURCE "videotestsrc num-buffers=2 ! video/x-raw,width=64,height=48,framerate=10/1"
#define FIRST_CSV_COLUMNS \
  "frame,pts,source,time,searched,kind,id,label,x,y,width,height,confidence,track,parent," \
  "carried,dx,dy,age,strength,error,lost"
#define SECOND_CSV_COLUMNS \
  FIRST_CSV_COLUMNS \
  ",stream-time,tentative,zones,landmarks,frame-width,frame-height,type,name,to," \
  "seconds,occupancy,motion,correction,cut"
#define CSV_HEADER \
  SECOND_CSV_COLUMNS \
  ",run,partial,unverified,object-kind,detected-label,tracklet,speed,direction,old-label," \
  "landmark-confidences,attributes,attribute-confidences,attribute-vectors\n"
#define END ",64,48,,,,,,,,,,,,,,,,,,,,,\n"
#define EMPTY_LINE(frame, pts) \
  "{\"frame\":" #frame ",\"pts\":" #pts ",\"stream-time\":" #pts \
  ",\"width\":64,\"height\":48,\"searched\":[],\"objects\":[],\"points\":[]}\n"

static GstHarness *
reporter (const gchar *path, const gchar *settings)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 64, 48);

  return harness_new (&info, "clreport location=\"%s\" %s", path, settings);
}

/* With no pixels: clreport must not need any. */
static GstBuffer *
empty_frame (GstClockTime time)
{
  GstBuffer *frame = gst_buffer_new ();

  GST_BUFFER_PTS (frame) = time;
  return frame;
}

static GstBuffer *
full_frame (void)
{
  const GstClObject objects[] = {
    { 0, GST_CL_NO_ID, "person", 4, 5, 30, 40, 1.5F, .track = 3 },
    { 1, 0, "face", 6, 7, 8, 9, NAN, .carried = TRUE, .track = GST_CL_NO_ID },
    { 2, GST_CL_NO_ID, "person", 1, 2, 3, 4, -0.25F, .tentative = TRUE, .track = GST_CL_NO_ID },
  };
  const GstClPoint point = { 12, 10.25F, 20.5F, -1.5F, 0.25F, 7, 0.03F, 2.1F, TRUE };
  GstBuffer *frame = empty_frame (700 * GST_MSECOND);

  gst_cl_buffer_set_objects (frame, objects, G_N_ELEMENTS (objects));
  gst_cl_buffer_set_zones (frame, 1, (const gchar *[]){ "till", "shop", NULL });
  gst_cl_buffer_set_landmarks (frame, 1, (gfloat[]){ 7, 8.5F, 9, 10 }, 2);
  gst_cl_buffer_set_points (frame, &point, 1);
  gst_cl_buffer_mark_search (frame, "person", TRUE, 0);
  gst_cl_buffer_mark_search (frame, "face", FALSE, 0);
  return frame;
}

static void
push (GstHarness *harness, GstBuffer *frame)
{
  fail_unless_equals_int (gst_harness_push (harness, frame), GST_FLOW_OK);
}

static gchar *
contents_of (const gchar *path)
{
  gchar *text = NULL;

  fail_unless (g_file_get_contents (path, &text, NULL, NULL), "%s", path);
  return text;
}

static void
assert_file (const gchar *path, const gchar *expected)
{
  g_autofree gchar *text = contents_of (path);

  fail_unless_equals_string (text, expected);
}

static void
assert_push_fails (GstHarness *harness, const gchar *words)
{
  fail_unless_equals_int (gst_harness_push (harness, empty_frame (0)), GST_FLOW_ERROR);

  g_autoptr (GstMessage) message = harness_pop_message (harness, GST_MESSAGE_ERROR);
  g_autofree gchar *text = error_text (message);

  fail_unless (text && strstr (text, words), "wanted '%s' in: %s", words, text);
}

/* The files are read while the element still runs, so nothing may wait in a buffer. */
static void
check_formats (void)
{
  const gchar *formats[][2] = {
    { "format=jsonl",
        "{\"frame\":0,\"pts\":0.7,\"stream-time\":0.7,\"width\":64,\"height\":48,\"searched\":["
        "\"person\"],"
        "\"objects\":[{\"id\":0,\"label\":\"person\",\"x\":4,\"y\":5,\"width\":30,\"height\":40,"
        "\"confidence\":1.5,\"track\":3},{\"id\":1,\"label\":\"face\",\"x\":6,\"y\":7,\"width\":8,"
        "\"height\":9,\"confidence\":null,\"parent\":0,\"carried\":true,\"zones\":[\"till\","
        "\"shop\"],"
        "\"landmarks\":[[7,8.5],[9,10]]},{\"id\":2,\"label\":"
        "\"person\",\"x\":1,\"y\":2,\"width\":3,\"height\":4,\"confidence\":-0.25,\"tentative\":"
        "true}],\"points\":[{"
        "\"id\":12,\"x\":10.25,\"y\":20.5,\"dx\":-1.5,\"dy\":0.25,\"age\":7,\"strength\":0.03,"
        "\"error\":2.1,\"lost\":true}]}\n" EMPTY_LINE (1, null)
            EMPTY_LINE (2, 31536000.000000001) },
    { "format=csv",
        CSV_HEADER
        "0,0.7,,,person,object,0,person,4,5,30,40,1.5,3,,,,,,,,,0.7,,," END
        "0,0.7,,,person,object,1,face,6,7,8,9,,,0,true,,,,,,,0.7,,till|shop,7|8.5|9|10" END
        "0,0.7,,,person,object,2,person,1,2,3,4,-0.25,,,,,,,,,,0.7,true,," END
        "0,0.7,,,person,point,12,,10.25,20.5,,,,,,,-1.5,0.25,7,0.03,2.1,true,0.7,,," END
        "1,,,,,none,,,,,,,,,,,,,,,,,,,," END
        "2,31536000.000000001,,,,none,,,,,,,,,,,,,,,,,31536000.000000001,,," END },
    { "format=mot", "1,3,4,5,30,40,1.5,-1,-1,-1\n" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++) {
    const gchar *path = scratch_file ("report", "an older report\n", -1);
    g_autoptr (GstHarness) harness = reporter (path, formats[i][0]);

    push (harness, full_frame ());
    push (harness, empty_frame (GST_CLOCK_TIME_NONE));
    push (harness, empty_frame (31536000 * GST_SECOND + 1));
    assert_file (path, formats[i][1]);
  }
}

GST_START_TEST (each_format_has_its_whole_lines_as_soon_as_a_frame_has_passed)
{
  check_formats ();
}
GST_END_TEST

GST_START_TEST (rows_are_appended_in_the_columns_that_a_file_has)
{
  const gchar *files[][2] = {
    { FIRST_CSV_COLUMNS "\n", "0,1.0,,,,none,,,,,,,,,,,,,,,,\n" },
    { SECOND_CSV_COLUMNS "\n", "0,1.0,,,,none,,,,,,,,,,,,,,,,,1.0,,,,64,48,,,,,,,,\n" },
    { "\xef\xbb\xbf\"Kind\", Frame,my note,PTS\r\n", "none,0,,1.0\n" },
    { "7,0.7,,,,none,,,,,,,,,,,,,,,,\n", "0,1.0,,,,none,,,,,,,,,,,,,,,,\n" },
    { "frame;pts;source\n", "" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++) {
    const gchar *path = scratch_file ("report", files[i][0], -1);
    g_autoptr (GstHarness) harness = reporter (path, "format=csv append=true");
    g_autofree gchar *expected = g_strconcat (files[i][0], files[i][1], NULL);

    if (*files[i][1])
      push (harness, empty_frame (GST_SECOND));
    else
      assert_push_fails (harness, "not separated by commas");
    assert_file (path, expected);
  }
}
GST_END_TEST

/* As a demuxer sends a file whose first frame has a later timestamp. */
GST_START_TEST (stream_time_counts_from_the_start_of_the_file)
{
  const gchar *path = scratch_path ("report");
  g_autoptr (GstHarness) harness = reporter (path, "");
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = 900 * GST_MSECOND;
  gst_harness_push_event (harness, gst_event_new_segment (&segment));
  push (harness, empty_frame (1400 * GST_MSECOND));

  g_autofree gchar *text = contents_of (path);

  fail_unless (strstr (text, "\"pts\":1.4,\"stream-time\":0.5,"), "%s", text);
}
GST_END_TEST

/* The tracker has nothing to follow, so no track shows that it is there. */
GST_START_TEST (mot_has_only_tracks_after_a_tracker)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 63, 48);
  const gchar *path = scratch_path ("report");
  g_autoptr (GstHarness) harness = harness_new (&info, "%s ! clreport format=mot location=%s",
      __i__ ? "cllktrack follow=*" : "cllktrack", path);

  push (harness, scene (&info, 0));
  assert_file (path, __i__ ? "" : "1,-1,0,12,21,16,1,-1,-1,-1\n");
}
GST_END_TEST

GST_START_TEST (labels_and_sources_stay_text)
{
  const gchar *texts[][3] = {
    { "a \"b\", c\\", "\"a \\\"b\\\", c\\\\\"", "\"a \"\"b\"\", c\\\"" },
    { "two\r\nlines", "\"two\\r\\nlines\"", "\"two\r\nlines\"" },
    { "=1+1", "\"=1+1\"", "'=1+1" },
    { "@A1;%s", "\"@A1;%s\"", "\"'@A1;%s\"" },
    { "bell\a", "\"bell\\u0007\"", "bell\a" },
    { "unit\x1f", "\"unit\\u001f\"", "unit\x1f" },
    { "Straße\xff", "\"Straße\xef\xbf\xbd\"", "Straße\xef\xbf\xbd" },
  };

  for (gsize i = 0; i < 2 * G_N_ELEMENTS (texts); i++) {
    const gchar *given = texts[i / 2][0], *written = texts[i / 2][1 + i % 2];
    const gchar *path = scratch_path ("report");
    const GstClObject object = { 0, GST_CL_NO_ID, given, 1, 2, 3, 4, 1, .track = GST_CL_NO_ID };
    g_autoptr (GstHarness) harness = reporter (path, i % 2 ? "format=csv" : "");
    g_autofree gchar *expected = g_strdup_printf (i % 2
            ? CSV_HEADER "0,0.0,%s,,%s,object,0,%s,1,2,3,4,1,,,,,,,,,,0.0,,," END
            : "{\"frame\":0,\"pts\":0.0,\"stream-time\":0.0,\"source\":%s,\"width\":64,\"height\":"
              "48,\"searched\":[%s],"
              "\"objects\":[{\"id\":0,\"label\":%s,\"x\":1,\"y\":2,\"width\":3,\"height\":4,"
              "\"confidence\":1}],\"points\":[]}\n",
        written, written, written);
    GstBuffer *frame = empty_frame (0);

    gst_harness_set (harness, "clreport", "source", given, NULL);
    gst_cl_buffer_set_objects (frame, &object, 1);
    gst_cl_buffer_mark_search (frame, given, TRUE, 0);
    push (harness, frame);
    assert_file (path, expected);
  }
}
GST_END_TEST

GST_START_TEST (messages_carry_the_record_with_the_time_in_utc)
{
  g_autoptr (GstHarness) harness = reporter ("", "wall-clock=true");
  g_autoptr (GDateTime) before = g_date_time_new_now_utc ();
  guint64 number = 0;

  g_setenv ("TZ", "EAST-9", TRUE);
  push (harness, full_frame ());
  fail_if (harness_pop_message (harness, GST_MESSAGE_ELEMENT));
  harness_set (harness, "clreport", "post-messages", "true");
  push (harness, full_frame ());

  g_autoptr (GstMessage) message = harness_pop_message (harness, GST_MESSAGE_ELEMENT);
  const GstStructure *record = gst_message_get_structure (message);
  g_autoptr (GDateTime) after = g_date_time_new_now_utc ();
  g_autoptr (GDateTime) time =
      g_date_time_new_from_iso8601 (gst_structure_get_string (record, "time"), NULL);

  fail_unless (gst_structure_has_name (record, "cl-report"));
  fail_unless (gst_structure_get_uint64 (record, "frame", &number) && number == 1);
  fail_unless_equals_int (
      gst_value_array_get_size (gst_structure_get_value (record, "objects")), 3);
  fail_unless (g_date_time_compare (before, time) <= 0 && g_date_time_compare (time, after) <= 0);
}
GST_END_TEST

GST_START_TEST (appending_keeps_one_header_and_ends_a_torn_line)
{
  const gchar *path = scratch_file ("report", "frame,pts,kind\n5,0.", -1);
  g_autoptr (GstHarness) harness = reporter (path, "format=csv append=true");

  push (harness, empty_frame (0));
  assert_file (path, "frame,pts,kind\n5,0.\n0,0.0,none\n");
}
GST_END_TEST

GST_START_TEST (appended_runs_are_told_apart_by_their_start)
{
#define TIME "\\d{4}-\\d\\d-\\d\\dT[0-9:.]+Z"
#define RUN(before, after) before "(" TIME ")" after before "\\g{-1}" after
#define TWO_RUNS(before, after) RUN (before, after) "(?!.*\\1)" RUN (before, after)
  static const gchar *const formats[][2] = {
    { "jsonl", "^" TWO_RUNS ("{.*\"run\":\"", "\".*\n") "$" },
    { "csv", "^" CSV_HEADER TWO_RUNS ("\\d,.*,", ",,,,,,,,,,,,\n") "$" },
    { "mot", "^1,3,.*\n2,3,.*\n# clreport run " TIME "\n1,3,.*\n2,3,.*\n$" },
  };
  const GstClObject object = { 0, GST_CL_NO_ID, "person", 4, 5, 30, 40, 1.5F, .track = 3 };
  const gchar *path = scratch_path ("report");
  g_autofree gchar *settings = g_strdup_printf ("append=true format=%s", formats[__i__][0]);

  for (gint run = 0; run < 2; run++) {
    g_autoptr (GstHarness) harness = reporter (path, settings);

    for (gint i = 0; i < 2; i++) {
      GstBuffer *frame = empty_frame (0);

      gst_cl_buffer_set_objects (frame, &object, 1);
      push (harness, frame);
    }
  }

  g_autofree gchar *text = contents_of (path);

  fail_unless (g_regex_match_simple (formats[__i__][1], text, 0, 0), "%s", text);
}
GST_END_TEST

GST_START_TEST (a_new_location_rotates_the_file_and_loses_no_line)
{
  const gchar *first = scratch_path ("first"), *second = scratch_path ("second");
  const gchar *locations[] = { first, second, first, first };
  g_autoptr (GstHarness) harness = reporter (first, "");

  for (gsize i = 0; i < G_N_ELEMENTS (locations); i++) {
    /* As logrotate does. */
    if (i == 3)
      g_rename (first, scratch_path ("moved"));
    harness_set (harness, "clreport", "location", locations[i]);
    push (harness, empty_frame (0));
  }
  assert_file (scratch_path ("moved"), EMPTY_LINE (0, 0.0) EMPTY_LINE (2, 0.0));
  assert_file (second, EMPTY_LINE (1, 0.0));
  assert_file (first, EMPTY_LINE (3, 0.0));
}
GST_END_TEST

GST_START_TEST (the_default_location_is_standard_output)
{
  const gchar *path = scratch_file ("output", "", 0);
  const gint saved = dup (STDOUT_FILENO), file = open (path, O_WRONLY);

  dup2 (file, STDOUT_FILENO);

  g_autofree gchar *error = run_pipeline (SOURCE " ! clreport ! fakesink");

  fail_unless (write (STDOUT_FILENO, "still open", 10) == 10);
  dup2 (saved, STDOUT_FILENO);
  close (saved);
  close (file);
  fail_if (error, "%s", error);
  assert_file (path, EMPTY_LINE (0, 0.0) EMPTY_LINE (1, 0.1) "still open");
}
GST_END_TEST

GST_START_TEST (a_gap_is_not_a_frame)
{
  const gchar *path = scratch_path ("report");
  g_autoptr (GstHarness) harness = reporter (path, "");
  GstBuffer *gap = empty_frame (0);

  GST_BUFFER_FLAG_SET (gap, GST_BUFFER_FLAG_GAP);
  push (harness, gap);
  push (harness, empty_frame (GST_SECOND));
  assert_file (path, EMPTY_LINE (0, 1.0));
}
GST_END_TEST

GST_START_TEST (a_pipeline_that_fails_to_start_leaves_the_file_alone)
{
  const gchar *path = scratch_file ("report", "yesterday's\n", -1);
  const gchar *lines[][2] = { { "filesrc location=/nonexistent", "fakesink" },
    { SOURCE " ! clcascade model=/nonexistent.xml", "fakesink" },
    { SOURCE, "clwarp device=abacus ! fakesink" }, { SOURCE, "filesink location=/nonexistent/x" },
    { SOURCE " ! identity error-after=1", "fakesink" } };

  for (gsize i = 0; i < G_N_ELEMENTS (lines); i++) {
    assert_pipeline_fails ("", "%s ! clreport location=%s ! %s", lines[i][0], path, lines[i][1]);
    assert_file (path, "yesterday's\n");
  }
}
GST_END_TEST

GST_START_TEST (a_full_disk_or_a_missing_folder_is_an_error)
{
  assert_pipeline_fails ("/dev/full: cannot be written: No space left",
      SOURCE " ! clreport location=/dev/full ! fakesink");
  assert_pipeline_fails ("/nonexistent/report: cannot be opened for writing: No such file",
      SOURCE " ! clreport location=/nonexistent/report ! fakesink");
}
GST_END_TEST

GST_START_TEST (a_line_that_fits_only_in_part_is_taken_back)
{
  const gchar *path = scratch_path ("report");
  g_autoptr (GstHarness) harness = reporter (path, "");
  struct rlimit usual;

  /* The limit holds for the test runner's own files too, so the report must be the longest. */
  g_autofree gchar *earlier = g_strnfill (1 << 20, '\n');

  scratch_file ("report", earlier, -1);
  harness_set (harness, "clreport", "append", "true");
  getrlimit (RLIMIT_FSIZE, &usual);
  setrlimit (RLIMIT_FSIZE, &(struct rlimit){ strlen (earlier) + 160, usual.rlim_max });
  push (harness, empty_frame (0));
  assert_push_fails (harness, "File too large");
  setrlimit (RLIMIT_FSIZE, &usual);

  g_autofree gchar *text = contents_of (path);

  fail_unless (g_regex_match_simple (
      "^{\"frame\":0,.*}\n$", text + strlen (earlier), G_REGEX_DOLLAR_ENDONLY, 0));
}
GST_END_TEST

GST_START_TEST (a_pipe_whose_reader_has_gone_is_an_error_and_no_signal)
{
  const gchar *path = scratch_path ("pipe");

  fail_if (mkfifo (path, 0600));

  const gint reader = open (path, O_RDONLY | O_NONBLOCK);
  g_autoptr (GstHarness) harness = reporter (path, "");

  signal (SIGPIPE, SIG_DFL);
  push (harness, empty_frame (0));
  close (reader);
  assert_push_fails (harness, "Broken pipe");
}
GST_END_TEST

static void
use_decimal_comma (void)
{
  const gchar *locale = scratch_path ("comma");
  g_autofree gchar *folder = g_path_get_dirname (locale);
  g_autofree gchar *command = g_strdup_printf ("localedef -c --quiet -f %s -i %s %s",
      scratch_file ("charmap",
          "<code_set_name> ASCII\nCHARMAP\n<U002C> \\x2c\n<U002E> \\x2e\nEND CHARMAP\n", -1),
      scratch_file ("definition",
          "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"<U002E>\"\ngrouping 3\n"
          "END LC_NUMERIC\n",
          -1),
      locale);

  /* Its status tells of the categories that are left out. */
  fail_unless (g_spawn_command_line_sync (command, NULL, NULL, NULL, NULL), "no localedef");
  g_setenv ("LOCPATH", folder, TRUE);
  fail_unless (setlocale (LC_NUMERIC, "comma"));
  fail_unless_equals_string (localeconv ()->decimal_point, ",");
}

GST_START_TEST (a_decimal_comma_changes_no_report_property_or_file)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_I420, SCENE_WIDTH, SCENE_HEIGHT);
  g_autofree gchar *chain = busy_chain (" ! ");
  g_autofree gchar *line = g_strdup_printf ("clwarp matrix=\"<1.5,0,0.25,0,1,-2.5>\" ! %s", chain);
  g_autoptr (GString) results = g_string_new (NULL);
  g_autofree gchar *expected = describe_alone (line, &info, 4);

  use_decimal_comma ();
  check_formats ();

  /* The first context is gone, so kernels are built again too. */
  g_autoptr (GstHarness) harness = harness_new (&info, "%s", line);

  for (guint i = 0; i < 4; i++)
    push (harness, scene (&info, i));
  setlocale (LC_NUMERIC, "C");
  for (guint i = 0; i < 4; i++) {
    g_autoptr (GstBuffer) frame = harness_wait (harness);

    describe_frame (results, frame, &info);
  }
  assert_same_text (results->str, expected, line);
}
GST_END_TEST

static Suite *
report_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("report", &tests);

  tcase_add_test (tests, each_format_has_its_whole_lines_as_soon_as_a_frame_has_passed);
  tcase_add_test (tests, rows_are_appended_in_the_columns_that_a_file_has);
  tcase_add_test (tests, stream_time_counts_from_the_start_of_the_file);
  tcase_add_loop_test (tests, mot_has_only_tracks_after_a_tracker, 0, 2);
  tcase_add_test (tests, labels_and_sources_stay_text);
  tcase_add_test (tests, messages_carry_the_record_with_the_time_in_utc);
  tcase_add_test (tests, appending_keeps_one_header_and_ends_a_torn_line);
  tcase_add_loop_test (tests, appended_runs_are_told_apart_by_their_start, 0, 3);
  tcase_add_test (tests, a_new_location_rotates_the_file_and_loses_no_line);
  tcase_add_test (tests, the_default_location_is_standard_output);
  tcase_add_test (tests, a_gap_is_not_a_frame);
  tcase_add_test (tests, a_pipeline_that_fails_to_start_leaves_the_file_alone);
  tcase_add_test (tests, a_full_disk_or_a_missing_folder_is_an_error);
  tcase_add_test (tests, a_line_that_fits_only_in_part_is_taken_back);
  tcase_add_test (tests, a_pipe_whose_reader_has_gone_is_an_error_and_no_signal);
  tcase_add_test (tests, a_decimal_comma_changes_no_report_property_or_file);
  return suite;
}

GST_CHECK_MAIN (report)
