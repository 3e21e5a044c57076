/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clzones, on frames without pixels whose objects have their tracks already. */
#include "gstcleventmeta.h"
#include "gstclobjectprivate.h"
#include "support.h"

#include <math.h>

#define DOOR "lines=\"door=100,50,100,150\""
#define TILL "zones=\"till=100,50,200,50,200,150,100,150\""
#define WALK(...) walk ((const gint[]){ __VA_ARGS__ }, sizeof ((const gint[]){ __VA_ARGS__ }) / 8)

static GstHarness *harness;
static GString *story; /* of the events on frames */

static void
start (const gchar *settings)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 320, 240);

  g_clear_pointer (&harness, gst_harness_teardown);
  harness = harness_new (&info, "clzones name=z %s", settings);
  story = story ? g_string_truncate (story, 0) : g_string_new (NULL);
}

static void
stop (void)
{
  g_clear_pointer (&harness, gst_harness_teardown);
}

static void
tell (GString *text, const GstStructure *event)
{
  const gchar *type = gst_structure_get_string (event, "type");
  gdouble seconds;

  g_string_append_printf (text, "%s%s", text->len ? " " : "",
      g_str_equal (type, "cross") ? gst_structure_get_string (event, "to") : type);
  if (gst_structure_get_double (event, "seconds", &seconds))
    g_string_append_printf (text, ":%g", seconds);
}

/* A box of 20x40 that stands at @x, @y. */
static GstClObject
standing (gint64 track, gint x, gint y)
{
  return (
      GstClObject){ GST_CL_NO_ID, GST_CL_NO_ID, "person", x - 10, y - 40, 20, 40, .track = track };
}

static GstBuffer *
show_frame (GstBuffer *frame, const GstClObject *objects, guint count)
{
  gst_cl_buffer_set_objects (frame, objects, count);
  frame = harness_process (harness, frame);

  g_autoptr (GPtrArray) events = gst_cl_buffer_get_events (frame);

  for (guint i = 0; i < events->len; i++)
    tell (story, g_ptr_array_index (events, i));
  return frame;
}

static void
show (const GstClObject *objects, guint count)
{
  gst_buffer_unref (show_frame (gst_buffer_new (), objects, count));
}

/* A frame for each x, y. */
static void
walk (const gint *places, guint count)
{
  for (guint i = 0; i < count; i++) {
    const GstClObject object = standing (1, places[2 * i], places[2 * i + 1]);

    show (&object, 1);
  }
}

static guint64
count_of (const gchar *name, const gchar *label, const gchar *what)
{
  g_autoptr (GstStructure) counts = NULL;
  guint64 count = 0;

  gst_harness_get (harness, "clzones", "counts", &counts, NULL);

  const GstStructure *shape = gst_value_get_structure (gst_structure_get_value (counts, name));

  if (gst_structure_has_field (shape, label))
    fail_unless (gst_structure_get_uint64 (
        gst_value_get_structure (gst_structure_get_value (shape, label)), what, &count));
  return count;
}

GST_START_TEST (a_crossing_names_the_side_of_one_who_walks_the_line)
{
  start (DOOR);
  WALK (80, 100, 100, 100, 120, 100, 80, 100);
  fail_unless_equals_string (story->str, "start left right");
  start ("lines=\" door = 100,150, 100,50 ;\"");
  WALK (80, 100, 120, 100);
  fail_unless_equals_string (story->str, "start right");
  fail_unless (count_of ("door", "person", "right") == 1 && !count_of ("door", "person", "left"));
}
GST_END_TEST

GST_START_TEST (jitter_counts_nothing_on_a_line_or_round_its_end)
{
  start (DOOR);
  WALK (80, 100, 103, 100, 97, 101, 104, 99, 96, 100, 104, 100, 80, 100);
  WALK (98, 148, 102, 148, 102, 152, 98, 152, 80, 150);
  fail_unless_equals_string (story->str, "start");
  WALK (97, 100, 103, 100, 97, 100, 103, 100, 120, 100);
  fail_unless_equals_string (story->str, "start left");

  start (DOOR " margin=30");
  WALK (60, 100, 125, 100, 75, 100, 131, 100);
  fail_unless_equals_string (story->str, "start left");
  start (DOOR " margin=0");
  WALK (99, 100, 100, 100, 99, 100, 101, 100);
  fail_unless_equals_string (story->str, "start left");
}
GST_END_TEST

GST_START_TEST (passing_beyond_the_end_counts_nothing)
{
  start (DOOR);
  WALK (80, 100, 80, 160, 120, 160, 120, 100, 120, 48, 100, 48, 80, 48, 80, 100);
  fail_unless_equals_string (story->str, "start");
}
GST_END_TEST

GST_START_TEST (a_bent_line_is_crossed_once_even_at_its_corner)
{
  start ("lines=\"v=100,50,200,100,100,150\"");
  WALK (150, 100, 250, 100, 150, 100, 150, 200, 150, 45);
  fail_unless_equals_string (story->str, "start left right left");
}
GST_END_TEST

GST_START_TEST (a_crossing_while_hidden_counts_once)
{
  start (DOOR);
  WALK (60, 100, 80, 100);
  for (gint frame = 0; frame < 25; frame++)
    show (NULL, 0);
  WALK (150, 100, 170, 100);
  for (gint frame = 0; frame < 55; frame++)
    show (NULL, 0);
  fail_unless_equals_string (story->str, "start left end");
}
GST_END_TEST

GST_START_TEST (a_visit_is_timed_from_edge_to_edge)
{
  start (TILL " loiter=1.5");
  for (gint x = 81; x < 230; x += 4) {
    const GstClObject object = standing (1, x, 100);
    g_autoptr (GstBuffer) frame = show_frame (gst_buffer_new (), &object, 1);
    g_auto (GStrv) zones = gst_cl_buffer_get_zones (frame, 0);
    const gboolean inside = x > 105 && x <= 205;

    fail_unless_equals_string (zones[0], inside ? "till" : NULL);
    fail_unless_equals_uint64 (count_of ("till", "person", "occupancy"), inside);
  }
  WALK (203, 100, 197, 100, 203, 100, 197, 100, 220, 100);
  fail_unless_equals_string (story->str, "start enter loiter:1.525 leave:2.5");
}
GST_END_TEST

GST_START_TEST (a_zone_may_be_narrow_or_reach_the_edge_of_the_frame)
{
  start ("zones=\"slit=100,0,106,0,106,200,100,200;floor=150,200,319,200,319,239,150,239\"");
  WALK (80, 100, 103, 100, 120, 100, 120, 240, 170, 240, 120, 240);
  fail_unless_equals_string (story->str, "start enter leave:0.031 enter leave:0.08");
}
GST_END_TEST

GST_START_TEST (a_tracker_says_when_a_hidden_track_ends)
{
  g_autoptr (GArray) hidden = g_array_new (FALSE, FALSE, sizeof (GstClTrackName));

  start (TILL);
  WALK (150, 100, 150, 100);
  g_array_append_vals (hidden, &(GstClTrackName){ g_intern_string ("person"), 1 }, 1);
  for (gint i = 0; i <= 100; i++) {
    GstBuffer *frame = gst_buffer_new ();

    fail_unless_equals_string (story->str, "start enter");
    gst_cl_buffer_mark_tracked (frame, g_array_set_size (hidden, i < 100));
    gst_buffer_unref (show_frame (frame, NULL, 0));
  }
  fail_unless_equals_string (story->str, "start enter leave:0.1 end");
}
GST_END_TEST

GST_START_TEST (labels_are_counted_apart_and_a_reset_keeps_the_occupancy)
{
  GstClObject objects[] = { standing (1, 0, 100), standing (1, 0, 100), standing (2, 0, 100) };

  start (DOOR " " TILL " labels=\"<Person,car>\"");
  objects[1].label = "car";
  objects[2].label = "dog";
  for (gint x = 60; x <= 140; x += 80) {
    objects[0].x = objects[1].x = objects[2].x = x;
    show (objects, 3);
  }
  fail_unless (count_of ("door", "person", "left") == 1 && count_of ("door", "car", "left") == 1);
  fail_unless (count_of ("door", "dog", "left") == 0 && count_of ("till", "car", "enter") == 1);

  g_autoptr (GstElement) element = gst_harness_find_element (harness, "clzones");

  g_signal_emit_by_name (element, "reset");
  fail_unless (count_of ("door", "car", "left") == 0 && count_of ("till", "car", "enter") == 0);
  fail_unless_equals_uint64 (count_of ("till", "car", "occupancy"), 1);
}
GST_END_TEST

GST_START_TEST (the_anchor_is_that_of_the_upright_box)
{
  static const struct {
    const gchar *anchor, *rotation;
    gint x, y;
  } cases[] = { { "bottom", "rotate-0", 150, 120 }, { "center", "rotate-0", 150, 100 },
    { "top", "rotate-0", 150, 80 }, { "bottom", "rotate-90", 160, 100 },
    { "bottom", "rotate-180", 150, 80 } };
  const gint x = cases[__i__].x, y = cases[__i__].y;
  g_autofree gchar *settings = g_strdup_printf ("anchor=%s zones=\"spot=%d,%d,%d,%d,%d,%d\"",
      cases[__i__].anchor, x - 3, y - 2, x + 3, y - 2, x, y + 3);

  start (settings);
  gst_harness_push_event (harness,
      gst_event_new_tag (
          gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION, cases[__i__].rotation, NULL)));
  WALK (150, 120);
  fail_unless_equals_string (story->str, "start enter");
}
GST_END_TEST

GST_START_TEST (a_change_of_shapes_closes_only_the_visits_that_it_touches)
{
  start (TILL);
  WALK (150, 100, 150, 100);
  harness_set (harness, "clzones", "lines", "door=100,50,100,150");
  WALK (150, 100);
  fail_unless_equals_string (story->str, "start enter");
  harness_set (harness, "clzones", "zones", "till=0,0,9,0,0,9");
  WALK (80, 100);
  fail_unless_equals_string (story->str, "start enter leave:0.2 right");
  fail_unless_equals_uint64 (count_of ("till", "person", "leave"), 1);
}
GST_END_TEST

GST_START_TEST (a_seek_is_no_crossing_and_closes_visits)
{
  start (DOOR " " TILL);
  WALK (150, 100, 150, 100);
  harness_flush (harness);
  WALK (50, 100);
  fail_unless_equals_string (story->str, "start enter leave:0.1 end start");
}
GST_END_TEST

GST_START_TEST (the_end_of_the_stream_closes_visits_on_the_bus_and_in_reports)
{
  const gchar *json = scratch_path ("json"), *csv = scratch_path ("csv");
  g_autofree gchar *line = g_strdup_printf (DOOR
      " ! clzones " TILL " ! clreport location=%s ! clreport format=csv location=%s",
      json, csv);
  g_autoptr (GString) posted = g_string_new (NULL);
  g_autofree gchar *lines = NULL, *rows = NULL;
  guint64 time = 0;

  start (line);
  WALK (80, 100, 120, 100, 130, 100);
  gst_harness_push_event (harness, gst_event_new_eos ());
  for (GstMessage *message; (message = harness_pop_message (harness, GST_MESSAGE_ELEMENT));) {
    fail_unless (gst_message_has_name (message, "cl-event"));
    if (!g_str_equal (GST_MESSAGE_SRC_NAME (message), "z"))
      tell (posted, gst_message_get_structure (message));
    gst_structure_get_uint64 (gst_message_get_structure (message), "stream-time", &time);
    gst_message_unref (message);
  }
  fail_unless_equals_string (posted->str, "start enter leave:0.15 end");
  fail_unless_equals_uint64 (time, 2 * FRAME_DURATION);

  g_file_get_contents (json, &lines, NULL, NULL);
  g_file_get_contents (csv, &rows, NULL, NULL);
  fail_unless (strstr (lines,
      "\"events\":[{\"type\":\"cross\",\"name\":\"door\",\"track\":1,\"label\":\"person\","
      "\"to\":\"left\"},{\"type\":\"enter\",\"name\":\"till\",\"track\":1,\"label\":\"person\","
      "\"occupancy\":1}]}\n"));
  fail_unless (g_str_has_suffix (lines,
      "\n{\"frame\":2,\"pts\":0.2,\"stream-time\":0.2,\"width\":320,\"height\":240,\"searched\":[],"
      "\"objects\":[],\"points\":[],\"events\":[{\"type\":\"leave\",\"name\":\"till\",\"track\":1,"
      "\"label\":\"person\",\"seconds\":0.15,\"occupancy\":0},{\"type\":\"end\",\"track\":1,"
      "\"label\":\"person\"}],\"final\":true}\n"));

  /* Later versions add columns at the end. */
  g_autoptr (GRegex) empty_cells = g_regex_new (",+$", G_REGEX_MULTILINE, 0, NULL);
  g_autofree gchar *trimmed = g_regex_replace_literal (empty_cells, rows, -1, 0, "", 0, NULL);

  fail_unless (
      strstr (trimmed, "\n1,0.1,,,,event,,person,,,,,,1,,,,,,,,,0.1,,,,320,240,cross,door,left\n"));
  fail_unless (g_str_has_suffix (trimmed,
      ",till,,320,240\n"
      "2,0.2,,,,event,,person,,,,,,1,,,,,,,,,0.2,,,,320,240,leave,till,,0.15,0\n"
      "2,0.2,,,,event,,person,,,,,,1,,,,,,,,,0.2,,,,320,240,end\n"));
}
GST_END_TEST

GST_START_TEST (a_malformed_shape_is_an_error_that_names_it)
{
  static const gchar *const cases[][2] = {
    { "lines=\"a=1,2,3,4;door=1,2,3\"", "line \"door\" has 3 numbers" },
    { "lines=\"door=1,2,1,2\"", "\"door\" needs at least 2 different points" },
    { "lines=\"door=1,2,3,4px\"", "\"door\" has '4px'" },
    { "lines=\"door=1,2,3,nan\"", "\"door\" has 'nan'" },
    { "lines=\"door=1,2,3,4,gate=1,2,3,4\"", "\"door\" has 'gate=1'" },
    { "lines=\"1,2,3,4\"", "\"1,2,3,4\" must be a name" },
    { "lines=\"a|b=1,2,3,4\"", "\"a|b\" has a |" },
    { "zones=\"till=1,2,30,40\"", "zone \"till\" needs at least 3" },
    { "zones=\"till=0,0,1,1,2,2\"", "\"till\" has no area" },
    { "zones=\"till=0,0,9,0,0,9,9,9\"", "\"till\" crosses itself" },
    { "lines=\"a=1,2,3,4\" zones=\"a=0,0,9,0,0,9\"", "\"a\" has the name of another" },
    { "lines=\"road=0,900,1920,900\"", "line \"road\" lies outside the frame of 320x240" },
    { "lines=\"road=0,240,320,240\"", "or on its very edge" },
    { "lines=\"road=200,400,600,100\"", "\"road\" lies outside" },
    { "zones=\"yard=400,0,500,0,500,100\"", "zone \"yard\" lies outside" },
    { DOOR " directions=\"gate=in,out\"", "\"gate\" is named in directions, but not in lines" },
    { DOOR " directions=\"door=in\"", "\"door\" needs two different directions" },
    { DOOR " directions=\"door=in,out;door=a,b\"", "\"door\" is named twice" },
    { "ground=\"<0,0,0,0,9,0,9,0,0,9,0,9>\"", "needs at least 4" },
    { "ground=\"<0,0,0,0,50,50,9,0,100,100,9,9,0,100,0,9>\"", "ground" },
    { "ground=\"<0,0,0,0,100,0,4,0,100,100,8,0,0,100,0,9>\"", "define no plane" },
    { "ground=\"<5,5,1,1,5,5,1,1,5,5,1,1,5,5,1,1>\"", "define no plane" },
    { "ground=\"<20,0,0,0,80,0,9,0,100,100,0,9,0,90,9,10>\"", "do not fit one plane" },
    { "ground=\"<0,0,0,0,100,0,9,0,100,100,9,9,0,100,0,9,50,50,1,8>\"", "do not fit one plane" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_pipeline_fails (
        cases[i][1], "videotestsrc num-buffers=1 ! clzones %s ! fakesink", cases[i][0]);
}
GST_END_TEST

GST_START_TEST (objects_without_a_tracker_draw_one_warning)
{
  GstClObject object = standing (GST_CL_NO_ID, 80, 100);

  start (DOOR);
  object.tentative = __i__;
  for (gint frame = 0; frame < 5; frame++)
    show (&object, 1);

  g_autoptr (GstMessage) warning = harness_pop_message (harness, GST_MESSAGE_WARNING);

  fail_unless_equals_int (warning == NULL, __i__);
  fail_if (harness_pop_message (harness, GST_MESSAGE_WARNING));
}
GST_END_TEST

GST_START_TEST (swaying_on_a_line_or_an_edge_counts_once)
{
  start (__i__ ? TILL : DOOR);
  WALK (60, 100, 80, 100, 97, 100);
  for (gint frame = 0; frame < 100; frame++)
    WALK (100 + (gint) lrint (11 * sin (frame / 3.0)), 100);
  WALK (120, 100, 140, 100);
  fail_unless_equals_string (story->str, __i__ ? "start enter" : "start left");
}
GST_END_TEST

GST_START_TEST (one_who_sways_and_then_stays_just_inside_has_entered)
{
  start (TILL);
  WALK (80, 100, 102, 100, 98, 100);
  for (gint frame = 0; frame < 35; frame++)
    WALK (108, 100);
  fail_unless_equals_string (story->str, "start enter");
}
GST_END_TEST

GST_START_TEST (a_track_may_start_or_end_just_beside_a_line)
{
  start (DOOR);
  WALK (98, 100, 120, 100, 98, 100);
  harness_flush (harness);
  show (NULL, 0);
  fail_unless_equals_string (story->str, "start left right end");
}
GST_END_TEST

GST_START_TEST (a_zone_between_two_positions_is_visited)
{
  start ("zones=\"slit=100,0,110,0,110,200,100,200;corner=200,50,300,50,300,150,200,150\"");
  WALK (80, 100, 130, 100);
  fail_unless_equals_string (story->str, "start enter leave:0.02");

  /* The first path only touches the corner. */
  WALK (182, 70, 222, 30, 250, 30, 190, 30, 170, 110, 260, 20);
  fail_unless_equals_string (story->str, "start enter leave:0.02 enter leave:0.033");
}
GST_END_TEST

static void
show_tracklet (gint64 tracklet, gint64 track, gint x)
{
  GstClObject object = standing (track, x, 100);
  GstBuffer *frame = gst_buffer_new ();

  object.id = 0;
  object.tentative = track == GST_CL_NO_ID;
  gst_cl_buffer_set_objects (frame, &object, 1);
  gst_cl_buffer_set_tracklet (frame, 0, tracklet);
  gst_buffer_unref (show_frame (frame, &object, 1));
}

GST_START_TEST (what_a_tentative_object_does_counts_if_it_is_confirmed)
{
  start (DOOR " " TILL);
  for (gint x = 50; x < 250; x += 2)
    show_tracklet (x < 120 && __i__ ? 8 : 7, GST_CL_NO_ID, x);
  fail_unless_equals_string (story->str, "");
  show_tracklet (7, 1, 250);
  fail_unless_equals_string (
      story->str, __i__ ? "start enter leave:4" : "start left enter leave:5");
}
GST_END_TEST

GST_START_TEST (a_visit_goes_on_under_a_new_label)
{
  GstClObject object = standing (1, 150, 100);

  start (DOOR " " TILL);
  WALK (150, 100);
  object.label = "statue";
  show (&object, 1);
  fail_unless (
      count_of ("till", "person", "occupancy") == 0 && count_of ("till", "person", "enter") == 0);
  fail_unless (
      count_of ("till", "statue", "occupancy") == 1 && count_of ("till", "statue", "enter") == 1);
  object.x = 40;
  show (&object, 1);
  fail_unless_equals_string (story->str, "start enter relabel right leave:0.15");
  fail_unless (
      count_of ("door", "statue", "right") == 1 && count_of ("till", "statue", "occupancy") == 0);
}
GST_END_TEST

/* The timestamp of a frame, in milliseconds. The caps say 10 frames a second. */
static gint
stamp (gint pattern, gint frame)
{
  const gint patterns[] = { frame / 5 * 500, frame / 5 * 500 + frame % 5 * 3, (frame ^ 1) * 100,
    frame % 110 * 100, 0, frame / 6 * 300, frame * 200 };

  return patterns[pattern];
}

GST_START_TEST (seconds_follow_the_timestamps_however_they_are_bunched)
{
  static const gdouble expected[] = { 20, 20, 20, 20, 20, 10, 40 };

  start (TILL);
  for (gint frame = 0; frame < 260; frame++) {
    const GstClObject object = standing (1, frame >= 50 && frame < 250 ? 150 : 50, 100);
    GstBuffer *buffer = gst_buffer_new ();

    GST_BUFFER_PTS (buffer) = stamp (__i__, frame) * GST_MSECOND;
    gst_buffer_unref (show_frame (buffer, &object, 1));
  }
  fail_unless (g_str_has_prefix (story->str, "start enter leave:"));
  fail_unless (fabs (g_ascii_strtod (strchr (story->str, ':') + 1, NULL) - expected[__i__]) < 0.2,
      "%s", story->str);
}
GST_END_TEST

static guint
count_in_file (const gchar *path, const gchar *words)
{
  g_autofree gchar *text = NULL;
  guint count = 0;

  fail_unless (g_file_get_contents (path, &text, NULL, NULL));
  for (const gchar *at = text; (at = strstr (at, words)); at++)
    count++;
  return count;
}

GST_START_TEST (each_event_is_reported_once_whatever_drops_or_repeats_frames)
{
  static const gchar *const between[] = { "videorate ! video/x-raw,framerate=1/1",
    "videorate ! video/x-raw,framerate=30/1", "identity drop-probability=0.7",
    "videorate ! video/x-raw,framerate=25/1 ! clzones zones=all=0,0,400,0,0,400",
    "identity drop-probability=0.5 ! clzones zones=all=0,0,400,0,0,400" };
  const gchar *path = scratch_path ("report");
  g_autofree gchar *line =
      g_strdup_printf (DOOR " ! %s ! clreport location=%s", between[__i__], path);

  start (line);
  for (gint frame = 0; frame < 101; frame++) {
    const GstClObject object = standing (1, frame % 2 ? 130 : 70, 100);
    GstBuffer *buffer = gst_buffer_new ();

    GST_BUFFER_PTS (buffer) = frame * FRAME_DURATION;
    GST_BUFFER_DURATION (buffer) = FRAME_DURATION;
    gst_cl_buffer_set_objects (buffer, &object, 1);
    fail_unless_equals_int (gst_harness_push (harness, buffer), GST_FLOW_OK);
  }
  gst_harness_push_event (harness, gst_event_new_eos ());
  fail_unless_equals_int (count_in_file (path, "\"cross\""), 100);
  fail_unless (count_in_file (path, "\"start\"") == 1 && count_in_file (path, "\"end\"") == 1);
}
GST_END_TEST

GST_START_TEST (stopping_closes_visits_on_the_bus_and_in_reports)
{
  const gchar *path = scratch_path ("report");
  g_autofree gchar *line =
      g_strdup_printf (TILL " ! queue ! clzones " DOOR " ! clreport location=%s", path);
  g_autoptr (GString) posted = g_string_new (NULL);

  start (line);
  WALK (150, 100, 150, 100, 150, 100);
  gst_element_set_state (harness->element, GST_STATE_READY);
  for (GstMessage *message; (message = harness_pop_message (harness, GST_MESSAGE_ELEMENT));) {
    if (g_str_equal (GST_MESSAGE_SRC_NAME (message), "z"))
      tell (posted, gst_message_get_structure (message));
    gst_message_unref (message);
  }
  fail_unless_equals_string (posted->str, "start enter leave:0.2 end");
  fail_unless (count_in_file (path, "\"leave\"") == 1 && count_in_file (path, "\"end\"") == 1);
  fail_unless_equals_int (count_in_file (path, "\"final\""), 1);
  gst_element_set_state (harness->element, GST_STATE_PLAYING);
  stop ();
}
GST_END_TEST

GST_START_TEST (a_report_that_is_stopped_alone_closes_no_visit)
{
  const gchar *path = scratch_path ("report");
  g_autofree gchar *line = g_strdup_printf (TILL " ! clreport location=%s", path);

  start (line);
  WALK (150, 100);

  g_autoptr (GstElement) report = gst_harness_find_element (harness, "clreport");

  gst_element_set_state (report, GST_STATE_NULL);
  fail_unless_equals_uint64 (count_of ("till", "person", "occupancy"), 1);
  stop ();
  fail_unless (count_in_file (path, "\"enter\"") == 1 && count_in_file (path, "\"leave\"") == 0);
}
GST_END_TEST

/* A camera 5 m up with a focal length of 200 pixels, whose horizon is the row 20. */
#define GROUND \
  "ground=\"<110,220,-1.25,5, 210,220,1.25,5, 60,70,-10,20, 260,70,10,20, 160,120,0,10>\""

/* It walks at 3.6 km/h, and the detector's boxes jump by 0, 2 or 30 pixels. */
GST_START_TEST (speed_is_steady_under_a_jumpy_detector_and_absent_while_unsure)
{
  static const gint jumps[] = { 0, 2, 30 };
  g_autoptr (GRand) dice = g_rand_new_with_seed (1);
  const gint jump = jumps[__i__];
  gint measured = 0;

  start (GROUND " lines=\"door=160,0,160,240\" directions=\"door = east, west\"");
  for (gint frame = 0; frame < 60; frame++) {
    const gdouble across = -2.4 + 0.08 * frame, away = 6 + 0.06 * frame;
    const gint x =
        (gint) lrint (160 + 200 * across / away) + g_rand_int_range (dice, -jump, jump + 1);
    const gint y = (gint) lrint (20 + 1000 / away) + g_rand_int_range (dice, -jump, jump + 1);
    const GstClObject object = standing (1, x, jump == 2 && frame % 20 == 19 ? y - 15 : y);
    g_autoptr (GstBuffer) output = show_frame (gst_buffer_new (), &object, 1);
    g_autoptr (GPtrArray) events = gst_cl_buffer_get_events (output);
    const gdouble speed = gst_cl_buffer_get_speed (output, 0);

    fail_unless (
        isnan (speed) || (frame >= 4 && fabs (speed - 3.6) < (jump < 30 && frame > 10 ? 0.5 : 1.5)),
        "frame %d: %g", frame, speed);
    measured += !isnan (speed);
    if (jump < 30 && frame > 0 && events->len > 0) {
      fail_unless_equals_string (
          gst_structure_get_string (g_ptr_array_index (events, 0), "direction"), "east");
      fail_unless (gst_structure_has_field (g_ptr_array_index (events, 0), "speed"));
    }
  }
  fail_unless (jump < 30 ? measured > 50 && g_str_equal (story->str, "start left") : measured < 30,
      "%d speeds", measured);
}
GST_END_TEST

/* A metre is 10 pixels at first, and it walks 5 of them in a frame: 18 km/h. */
GST_START_TEST (shapes_and_the_ground_follow_a_change_of_resolution)
{
  start (DOOR " " TILL " ground=\"<0,0,0,0, 300,0,30,0, 300,200,30,20, 0,200,0,20>\"");
  for (gint scale = 1; scale <= 2; scale++) {
    const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 320 * scale, 240 * scale);
    gdouble speed = NAN;

    harness_set_info (harness, &info);
    for (gint x = 70; x <= 130; x += 5) {
      const GstClObject object = standing (1, scale * x, scale * 100);
      g_autoptr (GstBuffer) output = show_frame (gst_buffer_new (), &object, 1);

      speed = gst_cl_buffer_get_speed (output, 0);
    }
    fail_unless (fabs (speed - 18) < 0.1, "%g", speed);
    fail_unless_equals_int (count_of ("door", "person", "left"), scale);
    fail_unless_equals_int (count_of ("till", "person", "enter"), scale);
  }

  const GstVideoInfo wide = video_info (GST_VIDEO_FORMAT_GRAY8, 640, 360);

  harness_set_info (harness, &wide);
  fail_unless_equals_int (gst_harness_push (harness, gst_buffer_new ()), GST_FLOW_ERROR);

  g_autoptr (GstMessage) message = harness_pop_message (harness, GST_MESSAGE_ERROR);
  g_autofree gchar *text = error_text (message);

  fail_unless (strstr (text, "lines was set for frames of 320x240"), "%s", text);
}
GST_END_TEST

static Suite *
zones_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("zones", &tests);

  tcase_add_checked_fixture (tests, NULL, stop);
  tcase_add_test (tests, a_crossing_names_the_side_of_one_who_walks_the_line);
  tcase_add_test (tests, jitter_counts_nothing_on_a_line_or_round_its_end);
  tcase_add_test (tests, passing_beyond_the_end_counts_nothing);
  tcase_add_test (tests, a_bent_line_is_crossed_once_even_at_its_corner);
  tcase_add_test (tests, a_crossing_while_hidden_counts_once);
  tcase_add_test (tests, a_visit_is_timed_from_edge_to_edge);
  tcase_add_test (tests, a_zone_may_be_narrow_or_reach_the_edge_of_the_frame);
  tcase_add_test (tests, a_tracker_says_when_a_hidden_track_ends);
  tcase_add_test (tests, labels_are_counted_apart_and_a_reset_keeps_the_occupancy);
  tcase_add_loop_test (tests, the_anchor_is_that_of_the_upright_box, 0, 5);
  tcase_add_test (tests, a_change_of_shapes_closes_only_the_visits_that_it_touches);
  tcase_add_test (tests, a_seek_is_no_crossing_and_closes_visits);
  tcase_add_test (tests, the_end_of_the_stream_closes_visits_on_the_bus_and_in_reports);
  tcase_add_test (tests, a_malformed_shape_is_an_error_that_names_it);
  tcase_add_loop_test (tests, objects_without_a_tracker_draw_one_warning, 0, 2);
  tcase_add_loop_test (tests, swaying_on_a_line_or_an_edge_counts_once, 0, 2);
  tcase_add_test (tests, one_who_sways_and_then_stays_just_inside_has_entered);
  tcase_add_test (tests, a_track_may_start_or_end_just_beside_a_line);
  tcase_add_test (tests, a_zone_between_two_positions_is_visited);
  tcase_add_loop_test (tests, what_a_tentative_object_does_counts_if_it_is_confirmed, 0, 2);
  tcase_add_test (tests, a_visit_goes_on_under_a_new_label);
  tcase_add_loop_test (tests, seconds_follow_the_timestamps_however_they_are_bunched, 0, 7);
  tcase_add_loop_test (tests, each_event_is_reported_once_whatever_drops_or_repeats_frames, 0, 5);
  tcase_add_test (tests, stopping_closes_visits_on_the_bus_and_in_reports);
  tcase_add_test (tests, a_report_that_is_stopped_alone_closes_no_visit);
  tcase_add_loop_test (tests, speed_is_steady_under_a_jumpy_detector_and_absent_while_unsure, 0, 3);
  tcase_add_test (tests, shapes_and_the_ground_follow_a_change_of_resolution);
  return suite;
}

GST_CHECK_MAIN (zones)
