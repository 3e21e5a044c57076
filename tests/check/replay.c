/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clreplay: the files that it reads, the frames that it finds, and what it says was searched. */
#include "gstclcameramotionmeta.h"
#include "gstcleventlog.h"
#include "gstclobjectprivate.h"
#include "gstclsearchrecord.h"
#include "support.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOURCE "videotestsrc num-buffers=4 ! video/x-raw,width=64,height=48,framerate=10/1"
#define FIRST_HEADER \
  "frame,pts,source,time,searched,kind,id,label,x,y,width,height,confidence,track,parent," \
  "carried,dx,dy,age,strength,error,lost\n"
#define LINE(frame, rest) "{\"frame\":" #frame "," rest "}\n"
#define BOX(x) "\"objects\":[{\"x\":" #x ",\"y\":2,\"width\":3,\"height\":4}]"

static GstHarness *
harness_for (const gchar *line)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 64, 48);

  return harness_new (&info, "%s", line);
}

static GstHarness *
replayer (const gchar *text, const gchar *settings)
{
  g_autofree gchar *line =
      g_strdup_printf ("clreplay location=%s %s", scratch_file ("report", text, -1), settings);

  return harness_for (line);
}

/* For each frame, at so many tenths of a second: + or - and each label as it was searched or not,
 * then each object as label@x#track. Or else the error. */
static gchar *
tell_at (GstHarness *harness, const gint *tenths, guint count)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < count; i++) {
    GstBuffer *input = gst_buffer_new ();

    GST_BUFFER_PTS (input) = (tenths ? (guint) tenths[i] : i) * FRAME_DURATION;

    if (gst_harness_push (harness, input) != GST_FLOW_OK) {
      g_autoptr (GstMessage) error = harness_pop_message (harness, GST_MESSAGE_ERROR);

      g_string_free (text, TRUE);
      return error_text (error);
    }

    g_autoptr (GstBuffer) frame = gst_harness_pull (harness);
    g_autoptr (GArray) searches = gst_cl_buffer_get_searches (frame);
    g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);

    g_string_append (text, i ? "; " : "");
    for (guint j = 0; j < searches->len; j++) {
      const GstClSearch *search = &g_array_index (searches, GstClSearch, j);

      g_string_append_printf (text, "%c%s", search->searched ? '+' : '-', search->label);
    }
    for (guint j = 0; j < objects->len; j++) {
      const GstClObject *object = &g_array_index (objects, GstClObject, j);

      g_string_append_printf (text, " %s@%d", object->label, object->x);
      if (object->track != GST_CL_NO_ID)
        g_string_append_printf (text, "#%d", (gint) object->track);
    }
  }
  return g_string_free (text, FALSE);
}

static void
assert_replays (const gchar *text, const gchar *settings, guint frames, const gchar *expected)
{
  g_autoptr (GstHarness) harness = replayer (text, settings);
  g_autofree gchar *told = tell_at (harness, NULL, frames);

  fail_unless (g_str_equal (told, expected), "%s\ngave: %s\nnot:  %s", text, told, expected);
}

static GstBuffer *
full_frame (gboolean searched)
{
  const gchar *odd = " =a \"b\";\r\n#c, Straße";
  const GstClObject objects[] = {
    { 2, GST_CL_NO_ID, odd, 4, 5, 30, 40, 1.5e-7F, .track = 3, .unverified = TRUE,
        .kind = GST_CL_OBJECT_KIND_MOTION, .detected_label = "van" },
    { 7, 2, "face", 6, 7, 8, 9, NAN, .carried = TRUE, .tentative = TRUE, .track = GST_CL_NO_ID },
  };
  const GstClPoint point = { 12, 10.25F, -20.5F, -1.5F, 0.25F, 7, 0.03F, 2.1F, TRUE };
  GstClEventLog *log = gst_cl_event_log_new ();
  GstBuffer *frame = gst_buffer_new ();

  gst_cl_buffer_set_objects (frame, objects, G_N_ELEMENTS (objects));
  gst_cl_buffer_set_zones (frame, 7, (const gchar *[]){ "-till", "shop", NULL });
  gst_cl_buffer_set_landmarks (frame, 7, (gfloat[]){ -7, 8.5F, NAN, NAN }, 2);
  gst_cl_buffer_set_landmark_confidences (frame, 7, (gfloat[]){ 0.75F, 0 }, 2);
  gst_cl_buffer_set_tracklet (frame, 7, 12);
  gst_cl_buffer_set_speed (frame, 2, 47.5);
  gst_cl_buffer_set_points (frame, &point, 1);
  gst_cl_buffer_mark_search (frame, odd, TRUE, 0);
  gst_cl_buffer_mark_search (frame, "face", searched, 0);
  gst_cl_event_log_append (log,
      gst_structure_from_string ("cl-event,type=leave,name=shop,track=(gint64)3,label=face,"
                                 "direction=in,old-label=van,seconds=1.5,occupancy=2,speed=3.5",
          NULL));
  gst_cl_event_log_attach (log, frame);
  gst_cl_event_log_close (log);
  gst_cl_buffer_set_camera_motion (frame,
      &(GstClCameraMotion){ { -1, 0, 9.765629e-4, 0, 1, 2.5, 1e-6, 0, 1 },
          { 1.25, 0, -8, 0, 1.25, -6, 0, 0, 1 }, searched });
  return frame;
}

GST_START_TEST (all_that_clreport_writes_comes_back)
{
  const gchar *original = scratch_path ("original"), *middle = scratch_path ("middle");
  const gchar *last = scratch_path ("last");
  g_autofree gchar *writing =
      g_strdup_printf ("clreport location=%s ! clreport format=%s location=%s", original,
          __i__ ? "csv" : "jsonl", middle);
  g_autofree gchar *reading =
      g_strdup_printf ("clreplay location=%s ! clreport location=%s", middle, last);
  g_autoptr (GstHarness) writer = harness_for (writing), reader = harness_for (reading);
  g_autofree gchar *expected = NULL, *replayed = NULL;

  for (gint i = 0; i < 4; i++)
    gst_buffer_unref (harness_process (writer, i == 2 ? gst_buffer_new () : full_frame (i == 0)));
  for (gint i = 0; i < 4; i++)
    gst_buffer_unref (harness_process (reader, gst_buffer_new ()));
  g_file_get_contents (original, &expected, NULL, NULL);
  g_file_get_contents (last, &replayed, NULL, NULL);
  fail_unless (
      strstr (expected, "\"landmark-confidences\":[0.75,0]") && strstr (expected, "\"events\""));
  fail_unless (
      strstr (expected, "\"object-kind\":\"motion\",\"detected-label\":\"van\",\"speed\":47.5"));
  fail_unless (strstr (expected, "\"correction\":[1.25,0,-8,0,1.25,-6,0,0,1],\"cut\":true}"));
  fail_unless_equals_string (replayed, expected);
}
GST_END_TEST

GST_START_TEST (reports_of_the_first_release_are_matched_by_their_timestamps)
{
  static const gchar *const reports[] = {
    "{\"frame\":0,\"pts\":0.1,\"width\":64,\"height\":48,\"searched\":[\"face\"],\"objects\":[{"
    "\"id\":0,\"label\":\"face\",\"x\":4,\"y\":5,\"width\":9,\"height\":9,\"confidence\":1.5,"
    "\"track\":3}],\"points\":[]}\n{\"frame\":1,\"pts\":0.2,\"width\":64,\"height\":48,"
    "\"searched\":[],\"objects\":[],\"points\":[]}\n",
    FIRST_HEADER
    "0,0.1,,,face,object,0,face,4,5,9,9,1.5,3,,,,,,,,\n1,0.2,,,,none,,,,,,,,,,,,,,,,\n",
    "0,0.1,,,face,object,0,face,4,5,9,9,1.5,3,,,,,,,,\n1,0.2,,,,none,,,,,,,,,,,,,,,,\n",
  };

  assert_replays (reports[__i__], "", 2, "+face face@4#3; -face");
  assert_replays (reports[__i__], "match=time", 3, "-face; +face face@4#3; -face");
}
GST_END_TEST

GST_START_TEST (mot_rows_may_come_in_any_order_and_spelling)
{
  static const gchar *const files[] = {
    "1,1,4,5,9,9,1,-1,-1,-1\n1,2,0,5,9,9,1,-1,-1,-1\n3,1,7,5,9,9,1,-1,-1,-1\n",
    "1,1,4.4,5,9,9,1,-4.2,7.1,0\n3,1,6.6,5,9,9,1,3,2,0\n1,2,-3,5,9,9,1,5,2,0\n2,3,4,5,9,9,0,1,1,0",
    ("3,1,7,5,9,9,1,1,0.5\n1,1,4,5,9,9,1,1,1\n2,9,4,5,9,9,0,7,1\n1,2,0,5,9,9,1,1,1\n"
     "3,4,66,5,9,9,1,1,0\n"),
    "\xef\xbb\xbf# boxes\r\n1; 1; 4,4; 5; 9; 9\r\n;;;;;\r\n\"1\";2;0;5;9;9;;\r\n3;1;7;5;9;9\r\n",
    "frame,id,bb_left,bb_top,bb_width,bb_height\r1,1,4,5,9,9\r1,2,0,5,9,9\r3,1,7,5,9,9\r",
    "1.0e+00  1 4 5 9 9\n1 2 0 5 9 9\n3 1 7 5 9 9 \n",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    assert_replays (files[i], "label=cow", 4, "+cow cow@4#1 cow@0#2; +cow; +cow cow@7#1; -cow");
  assert_replays ("2,-1,4,5,9,9,0,-1,-1,-1\n", "", 2, "+person; +person person@4");
  assert_replays ("", "", 1, "-person");
}
GST_END_TEST

GST_START_TEST (a_spreadsheet_may_sort_copy_and_respell_rows)
{
  assert_replays ("sep=;\r\nMy corrections\r\n"
                  "Label;Note;X;Y;Width;Height;ID;Carried;Frame;Kind;Searched;Confidence\r\n"
                  "car;;4;5;9;9;1;TRUE;0;object;car|dog;0,5\r\n"
                  "car;\"a; b\";5;5;9;9;0;;2;object;car\r\n"
                  "dog;;6;5;9;9;0;FALSE;0;object;car|dog;1,5E-03\r\n"
                  "dog;added;7;5;9;9;1;;0\r\n;;;;;;;;;;;\r\n",
      "", 3, "+car+dog car@4 dog@6 dog@7; -car-dog; +car-dog car@5");
}
GST_END_TEST

/* Each has a car with the track 7 and the score 0.5 at 16, 12, of 8 by 24, in frame 1. */
GST_START_TEST (columns_are_read_by_their_names)
{
  static const gchar *const files[][2] = {
    { "x_min,y_min,x_max,y_max,class_id,confidence,tracker_id,class_name,frame_index\r\n"
      "16.0,12.0,24.0,36.0,2,0.5,7,car,1\r\n" },
    { ",Unnamed: 0,frame,xmin,ymin,xmax,ymax,confidence,class,name,track_id\n"
      "0,0,1,16.0,12.0,24.0,36.0,0.5,2,car,7.0\n" },
    { "name,class,confidence,box,track_id,frame\n"
      "car,2,0.5,\"{'x1': 16.0, 'y1': 12.0, 'x2': 24.0, 'y2': 36.0}\",7,1\n" },
    { LINE (1,
        "\"objects\":[{\"name\":\"car\",\"class\":2,\"confidence\":0.5,\"track_id\":7,"
        "\"box\":{\"x1\":0.25,\"y1\":0.25,\"x2\":0.375,\"y2\":0.75}}]") },
    { "frame,box.x1,box.y1,box.x2,box.y2,name,conf,track\n1,16,12,24,36,car,0.5,7\n" },
    { "Frame,Track ID,Class,X,Y,Width,Height,Score\n1,7,car,16,12,8,24,0.5\n" },
    { "frame,width,height,class,x0,y0,x1,y1,score,track\n1,64,48,car,16,12,24,36,0.5,7\n" },
    { "frame,label,x_center,y_center,w,h,conf,track\n1,car,0.3125,0.5,0.125,0.5,0.5,7\n" },
    { "frame,label,cx,cy,width,height,conf,track\n1,car,20,24,8,24,0.5,7\n" },
    { "frame_id,label,left,top,w,h,conf,track\n1,car,16,12,8,24,0.5,7\n0,,,,,,,\n" },
    { "frame_id,label,left,top,w,h,conf,track\n2,car,16,12,8,24,0.5,7\n", "first-frame=1" },
    { "frame,id,x,y,w,h,conf\n1,7,16,12,8,24,0.5\n", "label=car first-frame=0" },
    { "frame,bb_left,bb_top,bb_width,bb_height,conf,id,x,y,z\n2,16,12,8,24,0.5,7,-1,-1,-1\n",
        "label=car" },
    { "# frame,id,x,y,w,h,conf\n2,7,16,12,8,24,0.5\n", "label=car" },
    { "# frame x1 y1 x2 y2 conf track\n1 16 12 24 36 0.5 7\n", "label=car" },
    { "What I found in each frame\n2,7,16,12,8,24,0.5\n", "label=car" },
    { "frame;x;y;width;height;conf;track\n1.001;16,000;12;8;24;0,5;7\n",
        "label=car first-frame=1000" },
    { "frame,x1,y1,x2,y2,conf,track\n\"1,001\",16.000,12,24,36,0.5,7\n",
        "label=car first-frame=1000" },
    { "frame;x;y;width;height;conf;track\n1.001,0;16;12;8;24;0,5;7\n",
        "label=car first-frame=1000" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++) {
    g_autoptr (GstHarness) harness = replayer (files[i][0], files[i][1] ? files[i][1] : "");
    g_autofree gchar *first = tell_at (harness, NULL, 1);

    fail_if (strchr (first, ' '), "%s gave: %s", files[i][0], first);

    g_autoptr (GstBuffer) frame = harness_process (harness, gst_buffer_new ());
    g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);
    const GstClObject *car = (GstClObject *) objects->data;

    fail_unless (objects->len == 1 && g_str_equal (car->label, "car") && car->track == 7 &&
            car->confidence == 0.5F && car->x == 16 && car->y == 12 && car->width == 8 &&
            car->height == 24,
        "%s", files[i][0]);
  }
  assert_replays ("name,frame,x,y,w,h\n#a,0,4,5,9,9\n# b,0,4,5,9,9\n", "", 1, "+#a #a@4");
  assert_replays ("frame,class_id,x,y,w,h\n0,2.0,4,5,9,9\n0,2,5,5,9,9\n", "", 1, "+2 2@4 2@5");
}
GST_END_TEST

GST_START_TEST (cvat_rows_go_there_and_back_with_their_labels)
{
  const gchar *labels = scratch_file ("labels.txt", "car\r\nface", -1);
  g_autofree gchar *line =
      g_strdup_printf ("clreport format=cvat location=%s", scratch_path ("gt"));
  g_autoptr (GstHarness) harness = harness_for (line);
  const GstClObject objects[] = { { 0, GST_CL_NO_ID, "#a\nb", 4, 5, 6, 7, 0, .track = 3 },
    { 1, GST_CL_NO_ID, "face", 1, 2, 3, 4, 0.5F, .track = 4 } };
  g_autofree gchar *rows = NULL, *names = NULL;
  GstBuffer *frame = gst_buffer_new ();

  gst_cl_buffer_set_objects (frame, objects, 2);
  gst_buffer_unref (harness_process (harness, frame));
  g_file_get_contents (scratch_path ("gt"), &rows, NULL, NULL);
  g_file_get_contents (labels, &names, NULL, NULL);
  fail_unless_equals_string (rows, "1,3,4,5,6,7,1,3,1\n1,4,1,2,3,4,1,2,1\n");
  fail_unless_equals_string (names, "car\r\nface\n#a b\n");
  assert_replays (rows, "", 1, "+#a b+car+face #a b@4#3 face@1#4");
  assert_replays ("1,3,4,5,6,7,1,2,1,0\n", "", 1, "+person person@4#3");
}
GST_END_TEST

/* clredact covers a whole frame that was not searched, if its serial is new. */
GST_START_TEST (a_skipped_frame_keeps_the_serial_and_one_that_is_left_out_does_not)
{
  g_autoptr (GstHarness) harness =
      replayer (LINE (0, "\"searched\":[\"face\"],\"objects\":[]")
                    LINE (1, "\"searched\":[],\"objects\":[]") LINE (3, "\"objects\":[]"),
          "");
  guint serial = 0;

  for (gint i = 0; i < 5; i++) {
    g_autoptr (GstBuffer) frame = harness_process (harness, gst_buffer_new ());
    g_autoptr (GArray) searches = gst_cl_buffer_get_searches (frame);
    const GstClSearch *search = (GstClSearch *) searches->data;

    fail_unless (searches->len == 1 && search->searched == (i == 0 || i == 3));
    fail_unless (i == 1 ? search->serial == serial : search->serial > serial, "frame %d", i);
    serial = search->serial;
  }
}
GST_END_TEST

GST_START_TEST (time_finds_the_frames_after_drops_and_seeks)
{
  static const gchar *const reports[] = {
    "1,-1,1,2,3,4\n3,-1,3,2,3,4\n4,-1,4,2,3,4\n6,-1,6,2,3,4\n",
    LINE (0, "\"stream-time\":0," BOX (1)) LINE (1, "\"stream-time\":0.17," BOX (9))
        LINE (2, "\"stream-time\":0.21," BOX (3)) LINE (3, "\"stream-time\":0.29," BOX (4))
            LINE (4, "\"stream-time\":0.33," BOX (9)) LINE (5, "\"stream-time\":0.5," BOX (6)),
  };
  g_autoptr (GstHarness) harness =
      replayer (reports[__i__ % 2], __i__ < 2 ? "match=time label=a" : "label=a");

  if (__i__ >= 2)
    harness_flush (harness);

  g_autofree gchar *told = tell_at (harness, (const gint[]){ 2, 3, 5, 9, 0, 3 }, 6);

  fail_unless_equals_string (told, "+a a@3; +a a@4; +a a@6; -a; +a a@1; +a a@4");
}
GST_END_TEST

#define TIMED(frame, time, x) LINE (frame, "\"stream-time\":" #time "," BOX (x))
#define FIVE_TIMED \
  TIMED (0, 0, 1) TIMED (1, 0.1, 2) TIMED (2, 0.2, 3) TIMED (3, 0.3, 4) TIMED (4, 0.4, 5)
#define FIVE_MOT "1,-1,1,2,3,4\n2,-1,2,2,3,4\n3,-1,3,2,3,4\n4,-1,4,2,3,4\n5,-1,5,2,3,4\n"

GST_START_TEST (boxes_stay_on_their_frames_or_it_is_an_error)
{
  static const struct {
    const gchar *report, *settings;
    gint tenths[3];
    const gchar *outcome;
  } cases[] = {
    { FIVE_TIMED, "", { 0, 3, 4 }, "+a a@1; +a a@4; +a a@5" },
    { TIMED (0, 7, 1) TIMED (1, 7.1, 2) TIMED (2, 7.2, 3) LINE (3, BOX (4)), "", { 0, 2, 3 },
        "+a a@1; +a a@3; +a a@4" },
    { TIMED (0, 0, 1) TIMED (3, 0.3, 4), "", { 0, 2, 3 }, "+a a@1; -a; +a a@4" },
    { TIMED (0, 0, 1) TIMED (1, 0.7, 2) TIMED (2, 0.8, 3), "", { 0, 7, 8 },
        "+a a@1; +a a@2; +a a@3" },
    /* Rows that were copied from another frame, with its time. */
    { TIMED (0, 0, 1) TIMED (1, 0, 2) TIMED (2, 0.2, 3), "", { 0, 1, 2 },
        "+a a@1; +a a@2; +a a@3" },
    { TIMED (0, 0, 1) TIMED (1, 0.2, 2) TIMED (2, 0.2, 3), "", { 0, 1, 2 },
        "+a a@1; +a a@2; +a a@3" },
    /* A timestamp that repeats, as in AVI with B-frames. */
    { FIVE_MOT, "", { 0, 0, 2 }, "+a a@1; +a a@2; +a a@3" },
    { FIVE_TIMED, "", { 0, 0, 2 }, "+a a@1; +a a@2; +a a@3" },
    { TIMED (0, 0, 1) TIMED (1, 0, 2) TIMED (2, 0.2, 3), "match=time", { 0, 0, 2 },
        "+a a@1; +a a@2; +a a@3" },
    { FIVE_TIMED, "", { 2, 3, 4 }, "the video starts later than the report" },
    { TIMED (0, 0, 1) TIMED (1, 0.2, 2) TIMED (2, 0.3, 3), "", { 0, 1, 2 },
        "line 2: its time is not" },
    { TIMED (0, 0, 1) TIMED (1, 0.2, 2), "match=count", { 0, 1, 2 }, "+a a@1; +a a@2; -a" },
    { FIVE_MOT, "", { 0, 3, 4 }, "line 2: the video's timestamps have a gap" },
    { FIVE_MOT, "", { 1, 0, 3 }, "+a a@1; +a a@2; +a a@3" },
    { FIVE_MOT, "", { 1, 0, 4 }, "line 3: the video's timestamps have a gap" },
    { FIVE_MOT, "match=time", { 0, 3, 4 }, "+a a@1; +a a@4; +a a@5" },
    { FIVE_MOT, "match=count", { 0, 3, 4 }, "+a a@1; +a a@2; +a a@3" },
    { "1,-1,1,2,3,4\n", "", { 0, 3, 4 }, "+a a@1; -a; -a" },
    { TIMED (0, 0, 1) TIMED (1, 0.1, 2) TIMED (0, 0, 3), "match=time", { 0, 1, 2 }, "Set run" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *settings = g_strconcat ("label=a ", cases[i].settings, NULL);
    g_autoptr (GstHarness) harness = replayer (cases[i].report, settings);
    g_autofree gchar *told = tell_at (harness, cases[i].tenths, 3);

    fail_unless (strstr (told, cases[i].outcome), "case %zu gave: %s", i, told);
  }
}
GST_END_TEST

static void
seek (GstHarness *harness, GstClockTime time)
{
  GstSegment segment;

  harness_flush (harness);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = segment.time = time;
  gst_harness_push_event (harness, gst_event_new_segment (&segment));
}

/* The video starts at 0.7 s, as MPEG-TS does. A decoder stamps the frame in which a seek lands
 * with the time that was asked for. After a seek to 0, the demuxer moves all timestamps. */
GST_START_TEST (a_seek_counts_from_the_first_frame_and_may_land_inside_one)
{
  static const gchar *const reports[] = { FIVE_MOT,
    TIMED (0, 0.7, 1) TIMED (1, 0.8, 2) TIMED (2, 0.9, 3) TIMED (3, 1, 4) TIMED (4, 1.1, 5) };
  g_autoptr (GstHarness) harness = replayer (reports[__i__], "label=a");
  const gint start = 7;
  g_autofree gchar *before = tell_at (harness, &start, 1);
  GstBuffer *clipped = gst_buffer_new ();

  GST_BUFFER_PTS (clipped) = (start + 2) * FRAME_DURATION + 80 * GST_MSECOND;
  seek (harness, GST_BUFFER_PTS (clipped));

  g_autoptr (GstBuffer) frame = harness_process (harness, clipped);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);
  g_autofree gchar *after = tell_at (harness, (const gint[]){ start + 3, start + 4 }, 2);

  fail_unless (objects->len == 1 && g_array_index (objects, GstClObject, 0).x == 3);
  fail_unless_equals_string (after, "+a a@4; +a a@5");
  seek (harness, 0);

  g_autofree gchar *again = tell_at (harness, NULL, 2);

  fail_unless_equals_string (again, "+a a@1; +a a@2");
}
GST_END_TEST

GST_START_TEST (a_seek_without_times_needs_a_constant_rate)
{
  g_autoptr (GstHarness) harness = replayer (FIVE_MOT, __i__ ? "match=count" : "");

  for (gint i = 0; i < 2; i++) {
    GstBuffer *frame = gst_buffer_new ();

    GST_BUFFER_PTS (frame) = i * (__i__ ? 100 : 140) * GST_MSECOND;
    gst_buffer_unref (harness_process (harness, frame));
  }
  seek (harness, 3 * FRAME_DURATION);

  g_autofree gchar *after = tell_at (harness, (const gint[]){ 3 }, 1);

  fail_unless (strstr (after, "no constant rate"), "%s", after);
}
GST_END_TEST

static void
append_run (const gchar *path, const gchar *format, gint x)
{
  g_autofree gchar *line =
      g_strdup_printf ("clreport append=true format=%s location=%s", format, path);
  g_autoptr (GstHarness) harness = harness_for (line);
  const GstClObject object = { 0, GST_CL_NO_ID, "a", x, 2, 3, 4, 1, .track = 1 };

  /* Each run has one frame more than the last, and only its first has an object. */
  for (gint i = 0; i < x; i++) {
    GstBuffer *frame = gst_buffer_new ();

    gst_cl_buffer_set_objects (frame, &object, i == 0);
    gst_cl_buffer_mark_search (frame, "a", TRUE, 0);
    gst_buffer_unref (harness_process (harness, frame));
  }
}

GST_START_TEST (appended_runs_follow_each_other_or_are_chosen)
{
  static const gchar *const formats[] = { "jsonl", "csv", "mot" };
  const gchar *path = scratch_path ("runs");
  g_autofree gchar *text = NULL;

  for (gint x = 1; x <= 3; x++)
    append_run (path, formats[__i__], x);
  g_file_get_contents (path, &text, NULL, NULL);
  assert_replays (text, "label=a run=1", 2, "+a a@1#1; -a");
  assert_replays (text, "label=a run=3", 1, "+a a@3#1");
  assert_pipeline_fails ("run is 4, but the report has only 3",
      SOURCE " ! clreplay run=4 location=%s ! fakesink", path);
  if (__i__ < 2)
    assert_replays (text, "", 6, "+a a@1#1; +a a@2#3; +a; +a a@3#5; +a; +a");
  else
    assert_pipeline_fails ("a second run", SOURCE " ! clreplay location=%s ! fakesink", path);
}
GST_END_TEST

GST_START_TEST (a_run_can_be_chosen_after_one_that_was_killed)
{
  static const gchar *const reports[] = {
    LINE (0, "\"run\":\"t1\"," BOX (1)) "{\"frame\":1,\"ru\n" LINE (0, "\"run\":\"t2\"," BOX (2)),
    "frame,kind,x,y,width,height,run\n0,object,1,2,3,4,t1\n1,object,1,2,3,4,t\n2,obj\n"
    "0,object,2,2,3,4,t2\n",
  };

  assert_replays (reports[__i__], "label=a run=1", 1, "+a a@1");
  assert_replays (reports[__i__], "label=a run=2", 2, "+a a@2; -a");
}
GST_END_TEST

GST_START_TEST (a_torn_line_ends_the_report_with_a_warning)
{
  g_autoptr (GstHarness) harness =
      replayer (LINE (0, BOX (1)) LINE (1, BOX (2)) "{\"frame\":2,\"obj",
          __i__ ? "label=a all-searched=true" : "label=a");
  g_autofree gchar *told = tell_at (harness, NULL, 4);
  g_autoptr (GstMessage) warning = harness_pop_message (harness, GST_MESSAGE_WARNING);

  fail_unless_equals_string (told, "+a a@1; +a a@2; -a; -a");
  fail_unless (warning && !harness_pop_message (harness, GST_MESSAGE_WARNING));
}
GST_END_TEST

GST_START_TEST (a_video_that_ends_with_the_first_run_draws_a_warning)
{
  g_autoptr (GstHarness) harness =
      replayer (LINE (0, BOX (1)) LINE (1, BOX (2)) LINE (0, BOX (3)), "label=a");
  g_autofree gchar *told = tell_at (harness, NULL, 2);

  gst_harness_push_event (harness, gst_event_new_eos ());

  g_autoptr (GstMessage) warning = harness_pop_message (harness, GST_MESSAGE_WARNING);

  fail_unless_equals_string (told, "+a a@1; +a a@2");
  fail_unless (warning);
}
GST_END_TEST

/* One letter a frame: searched Fully, Partially or Not. */
static void
assert_coverage (const gchar *line, const gchar *expected)
{
  g_autoptr (GstHarness) harness = harness_for (line);

  for (const gchar *letter = expected; *letter; letter++) {
    g_autoptr (GstBuffer) frame = harness_process (harness, gst_buffer_new ());
    guint count;
    const GstClSearchRecord *record = gst_cl_buffer_get_search_records (frame, &count);

    fail_unless_equals_int (count, 1);
    fail_unless (*letter ==
            (record->partial           ? 'P'
                    : record->searched ? 'F'
                                       : 'N'),
        "%s: frame %td", line, letter - expected);
  }
}

GST_START_TEST (a_frame_that_mot_leaves_out_is_a_partial_search_also_in_a_new_report)
{
  const gchar *mot = scratch_file ("mot", "2,-1,4,5,9,9\n3,1,4,5,9,9,0\n5,-1,4,5,9,9\n", -1);
  const gchar *copy = scratch_path ("copy");
  g_autofree gchar *first = g_strdup_printf (
      "clreplay location=%s ! clreport format=%s location=%s", mot, __i__ ? "csv" : "jsonl", copy);
  g_autofree gchar *second = g_strdup_printf ("clreplay location=%s", copy);
  g_autofree gchar *trusting = g_strdup_printf ("clreplay location=%s all-searched=true", mot);

  assert_coverage (first, "PFFPFN");
  assert_coverage (second, "PFFPFN");
  assert_coverage (trusting, "FFFFFF");
}
GST_END_TEST

GST_START_TEST (clredact_covers_a_frame_that_mot_leaves_out)
{
  g_autoptr (GstHarness) harness = replayer ("1,-1,40,30,9,9\n3,-1,40,30,9,9\n",
      __i__ ? "all-searched=true ! clredact mode=fill" : "! clredact mode=fill");
  const gsize size = video_info (GST_VIDEO_FORMAT_GRAY8, 64, 48).size;

  for (gint i = 0; i < 3; i++) {
    GstBuffer *white = gst_buffer_new_allocate (NULL, size, NULL);
    guint8 corner;

    gst_buffer_memset (white, 0, 255, size);

    g_autoptr (GstBuffer) frame = harness_process (harness, white);

    gst_buffer_extract (frame, 0, &corner, 1);
    fail_unless ((corner < 255) == (i == 1 && !__i__), "frame %d", i);
  }
}
GST_END_TEST

#define PLATES 40000

GST_START_TEST (a_label_for_each_object_comes_back_and_is_interned_only_for_a_program)
{
  g_autoptr (GString) text = g_string_new ("frame,searched,label,x,y,width,height\n");
  g_autoptr (GstSample) sample = NULL;
  g_autofree gchar *written = NULL;
  const gchar *copy = scratch_path ("copy");

  for (guint i = PLATES; i-- > 0;)
    g_string_append_printf (text, "%u,plate,P%u,1,2,3,4\n", (PLATES - 1 - i) / 100, i);

  g_autoptr (GstElement) pipeline = pipeline_new (
      "videotestsrc num-buffers=%d ! video/x-raw,format=GRAY8,width=8,height=8 ! clreplay "
      "location=%s ! videoscale ! video/x-raw,width=16,height=16 ! clreport format=csv location=%s "
      "! fakesink name=sink",
      PLATES / 100, scratch_file ("report", text->str, -1), copy);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");

  assert_plays (pipeline);
  g_object_get (sink, "last-sample", &sample, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  fail_unless (g_file_get_contents (copy, &written, NULL, NULL));
  fail_unless (strstr (written, ",P39999,2,4,6,8,") && strstr (written, ",P99,2,4,6,8,"));
  fail_unless (g_quark_try_string ("P39999") && !g_quark_try_string ("P99"));

  GstBuffer *last = gst_sample_get_buffer (sample);
  GstVideoRegionOfInterestMeta *region = gst_buffer_get_video_region_of_interest_meta_id (last, 0);
  const GstStructure *label = gst_video_region_of_interest_meta_get_param (region, "cl-label");

  fail_unless_equals_string (g_quark_to_string (region->roi_type), "object");
  fail_unless_equals_string (gst_structure_get_string (label, "text"), "P99");

  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (last);

  g_clear_pointer (&sample, gst_sample_unref);
  fail_unless_equals_int (objects->len, 100);
  fail_unless (g_array_index (objects, GstClObject, 0).label == g_intern_string ("P99"));
}
GST_END_TEST

GST_START_TEST (a_report_without_rows_draws_a_warning)
{
  g_autoptr (GstHarness) harness = replayer (__i__ ? "frame,x,y,width,height\n" : "", "label=a");
  g_autofree gchar *told = tell_at (harness, NULL, 2);
  g_autoptr (GstMessage) warning = harness_pop_message (harness, GST_MESSAGE_WARNING);

  fail_unless_equals_string (told, "-a; -a");
  fail_unless (warning && !harness_pop_message (harness, GST_MESSAGE_WARNING));
}
GST_END_TEST

GST_START_TEST (a_pipe_is_read_no_further_than_the_frame)
{
  const gchar *path = scratch_path ("pipe");

  fail_if (mkfifo (path, 0600));

  const gint writer = open (path, O_RDWR);
  g_autofree gchar *line = g_strdup_printf ("clreplay label=a location=%s", path);
  g_autoptr (GstHarness) harness = harness_for (line);

  for (gint i = 0; i < 3; i++) {
    fail_unless (dprintf (writer, "{\"frame\":%d," BOX (5) "}\n", i) > 0);

    g_autofree gchar *told = tell_at (harness, &i, 1);

    fail_unless_equals_string (told, "+a a@5");
  }
  close (writer);
}
GST_END_TEST

GST_START_TEST (a_bad_report_is_an_error_with_its_line)
{
  static const gchar *const cases[][2] = {
    { "1,1,4,5,9,9\n\n2,1,4,five,9,9\n", "report: line 3: y is 'five', but must be a number" },
    { "1,1,4,5,9,9\n2,1,4,5\n", "line 2: width is missing" },
    { "1,1,4\n2,1,4,5,9,9\n", "line 1: not a report" },
    { "1,1,4,5,9,9\n#N/A,1,4,5,9,9\n", "line 2: frame is '#N/A'" },
    { "one,1,4,5,9,9\n", "line 1: frame is 'one'" },
    { "0,1,4,5,9,9\n", "line 1: the frame is 0, but frames count from 1" },
    { "1,1,4,5,-9,9\n", "line 1: width is '-9'" },
    { "1,1,nan,5,9,9\n", "line 1: x is 'nan'" },
    { "1,-1,4,5,5,5,9,9,0,9,-1,-1,-1\n", "line 1: 13 cells" },
    { "1,1,4,5,9,9\n2,1,400,5,9,9\n",
        "line 2: the box at 400,5 is far outside these frames of 64x48" },
    { "frame,x,y,width,height,frame-width,frame-height\n0,1,2,3,4,640,480\n",
        "line 2: the report is for frames of 640x480, but these are 64x48" },
    { LINE (0, BOX (1)) LINE (1, "\"width\":32,\"height\":24," BOX (1)),
        "line 2: the report is for frames of 32x24" },
    { "frame,a,b,c,d\n", "line 1: the header names no box" },
    { "image,x,y,width,height,conf\n1,1,4,5,9,9\n", "line 1: the header has no column of frame" },
    { "Boxes\nt,n,a,b,c,d\n1,1,4,5,9,9\n", "line 2: the header has no column of frame" },
    { "t n a b c d\n1 1 4 5 9 9\n", "line 1: the header has no column of frame" },
    { "# t,n,a,b,c,d\n# by me\n1,1,4,5,9,9\n", "line 1: the header has no column of frame" },
    { "frame,x,y,width,height,X\n0,1,2,3,4,5\n", "line 1: the header has two columns named x" },
    { "frame_id,x,y,w,h\n1,1,2,3,4\n", "frame_id may count from 0 or from 1" },
    { "frame,id,x,y,w,h\n1,1,1,2,3,4\n", "frame may count from 0 or from 1" },
    { "frame,x1,y1,x2,y2\n0,8,2,3,4\n", "line 2: x2 is '3', but must be a number from 8" },
    { "frame,x1,y1,x2,y2,x3,y3,x4,y4\n0,1,2,3,4,5,6,7,8\n", "line 2: the box has four corners" },
    { "frame,x,y,width,height\n0,0.4,0.2,0.1,0.1\n", "line 2: the box is in fractions" },
    { "1,-1,0.4,0.2,0.1,0.1\n", "line 1: the box is in fractions" },
    { "frame;x;y;width;height\n0;1.234;2;3;4\n", "x is '1.234', but must be a number with one" },
    { "frame,x,y,width,height\n0,\"1,234\",2,3,4\n",
        "x is '1,234', but must be a number with one" },
    { "frame,label,x,y,width,height\n0,face,,,,\n", "line 2: x is missing" },
    { LINE (0, "\"objects\":[{\"bbox\":[1,2,3,4]}]"), "line 1: a box needs the keys" },
    { "[{\"frame\":0}]\n", "line 1: a JSON list" },
    { "1,1,4,5,9,9\n# clreport run\n2,1,4,5,9,9\n", "line 3: a second run starts here" },
    { "1,-1,4,5,9,9\n2,-1,4,5,9,9\n1,-1,7,5,9,9\n2,-1,7,5,9,9\n", "line 3: a second run" },
    { "2,1,4,5,9,9\n3,1,4,5,9,9\n1,1,7,5,9,9\n2,1,7,5,9,9\n", "line 4: line 1 has the same frame" },
    { "frame,x,y,w,h\n2,1,2,3,4\nframe,x,y,w,h\n1,1,2,3,4\n", "line 4: a second run" },
    { "frame,x,y,w,h,run\n0,1,2,3,4,a\n0,1,2,3,4,b\n1,1,2,3,4,a\n", "sort the rows by run" },
    { LINE (0, BOX (1)) "{\"fra\n" LINE (0, "\"run\":\"b\"," BOX (1)), "line 2: it is cut short" },
    { LINE (0, BOX (1)) LINE (0, "\"run\":\"b\"," BOX (1)), "the video is longer than" },
    { LINE (0, BOX (1)) LINE (2, BOX (1)) LINE (0, BOX (1)) LINE (1, BOX (1)),
        "the video is shorter than" },
    { "frame,kind,x,y,width,height\n0,none,1,2,3,4\n", "line 2: kind is 'none'" },
    { "frame,label,x,y,width,height\n0,Stra\xdf,1,2,3,4\n", "line 2: label is" },
    { "frame,label,x,y,width,height\n0,\"a,1,2,3,4\n", "line 2: a quote is left open" },
    { FIRST_HEADER "0,0.1,,,face,object,0,face,4,5,19,1", "line 2: the file ends in the middle" },
    { LINE (0, BOX (1)) "{\"frame\":1,\n" LINE (2, BOX (1)), "line 2: not valid JSON" },
    { LINE (0, "\"boxes\":[]"), "line 1: objects is missing" },
    { LINE (0, "\"objects\":[[1,2,3,4]]"), "line 1: objects is" },
    { "{\"frame\":0,\"objects\":[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]}\n", "line 1: not valid" },
    { LINE (0, BOX (1)) LINE (2, BOX (1)) LINE (1, BOX (1)), "line 3: its frame comes too late" },
    { LINE (0, "\"source\":\"a\"," BOX (1)) LINE (0, "\"source\":\"b\"," BOX (1)),
        "line 2: the source is 'b'" },
    { "<?xml version=\"1.0\"?>\n<annotations>\n", "export MOT 1.1" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_pipeline_fails (cases[i][1], SOURCE " ! clreplay location=%s ! fakesink",
        scratch_file ("report", cases[i][0], -1));
  assert_pipeline_fails ("Unpack a ZIP archive", SOURCE " ! clreplay location=%s ! fakesink",
      scratch_file ("report", "PK\3\4\x14\0\0", 7));
  assert_pipeline_fails (
      "/nonexistent: cannot be read", SOURCE " ! clreplay location=/nonexistent ! fakesink");
  assert_pipeline_fails ("Is a directory", SOURCE " ! clreplay location=/ ! fakesink");
  assert_pipeline_fails ("Set location", SOURCE " ! clreplay ! fakesink");
}
GST_END_TEST

static Suite *
replay_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("replay", &tests);

  tcase_add_loop_test (tests, all_that_clreport_writes_comes_back, 0, 2);
  tcase_add_loop_test (tests, reports_of_the_first_release_are_matched_by_their_timestamps, 0, 3);
  tcase_add_test (tests, mot_rows_may_come_in_any_order_and_spelling);
  tcase_add_test (tests, a_spreadsheet_may_sort_copy_and_respell_rows);
  tcase_add_test (tests, columns_are_read_by_their_names);
  tcase_add_test (tests, cvat_rows_go_there_and_back_with_their_labels);
  tcase_add_test (tests, a_skipped_frame_keeps_the_serial_and_one_that_is_left_out_does_not);
  tcase_add_loop_test (tests, time_finds_the_frames_after_drops_and_seeks, 0, 4);
  tcase_add_test (tests, boxes_stay_on_their_frames_or_it_is_an_error);
  tcase_add_loop_test (tests, a_seek_counts_from_the_first_frame_and_may_land_inside_one, 0, 2);
  tcase_add_loop_test (tests, a_seek_without_times_needs_a_constant_rate, 0, 2);
  tcase_add_loop_test (tests, appended_runs_follow_each_other_or_are_chosen, 0, 3);
  tcase_add_loop_test (tests, a_run_can_be_chosen_after_one_that_was_killed, 0, 2);
  tcase_add_loop_test (tests, a_torn_line_ends_the_report_with_a_warning, 0, 2);
  tcase_add_test (tests, a_video_that_ends_with_the_first_run_draws_a_warning);
  tcase_add_loop_test (
      tests, a_frame_that_mot_leaves_out_is_a_partial_search_also_in_a_new_report, 0, 2);
  tcase_add_loop_test (tests, clredact_covers_a_frame_that_mot_leaves_out, 0, 2);
  tcase_add_test (tests, a_label_for_each_object_comes_back_and_is_interned_only_for_a_program);
  tcase_add_loop_test (tests, a_report_without_rows_draws_a_warning, 0, 2);
  tcase_add_test (tests, a_pipe_is_read_no_further_than_the_frame);
  tcase_add_test (tests, a_bad_report_is_an_error_with_its_line);
  return suite;
}

GST_CHECK_MAIN (replay)
