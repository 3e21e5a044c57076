/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The metas through GStreamer's own elements, and beside the metas of other plugins. */
#include "gstclobjectprivate.h"
#include "support.h"

#include <gst/cl/cl.h>
#include <math.h>

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define WIDTH 100
#define HEIGHT 60
#define HAS_MATRIX GST_CHECK_VERSION (1, 28, 0)

#define assert_box(object, left, top, across, down) \
  fail_unless ((object)->x == (left) && (object)->y == (top) && (object)->width == (across) && \
          (object)->height == (down), \
      "the box is %d,%d %dx%d", (object)->x, (object)->y, (object)->width, (object)->height)
#define assert_near(actual, expected) \
  fail_unless (fabs ((gdouble) (actual) - (expected)) < 1e-4, "%g is not %g", (gdouble) (actual), \
      (gdouble) (expected))
#define OBJECT(list, index) (&g_array_index (list, GstClObject, index))

static const GstClObject scene[] = {
  { 0, GST_CL_NO_ID, "person", 20, 10, 30, 16, 1.5f, .track = 7 },
  { 1, 0, "face", 24, 12, 8, 6, 0.25f, .track = GST_CL_NO_ID },
};

static gboolean
stay (gconstpointer data, gdouble *x, gdouble *y)
{
  return TRUE;
}

/* A frame with every meta. Its only bright pixels are the person, and its point is their first. */
static GstBuffer *
full_frame (void)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);
  const GstClPoint point = { .id = 3, .x = 20, .y = 10, .dx = 2, .dy = -1, .age = 5 };
  const GstClDescriptorGrid grid = { 2, 1, 4, 12, 8, 8, 8, 16, 32 };
  GstBuffer *frame = frame_filled (&info, 0);
  g_autoptr (GstBuffer) mask = frame_filled (&info, 255);
  g_autoptr (GstBuffer) descriptors = gst_buffer_new_allocate (NULL, 8 * sizeof (gfloat), NULL);
  g_autoptr (GBytes) nothing = g_bytes_new (NULL, 0);

  for (gint y = 0; y < scene->height; y++)
    gst_buffer_memset (frame, (scene->y + y) * WIDTH + scene->x, 128, scene->width);
  gst_buffer_memset (frame, scene->y * WIDTH + scene->x, 255, 1);
  gst_buffer_add_video_meta (mask, 0, GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);
  gst_cl_buffer_set_objects (frame, scene, G_N_ELEMENTS (scene));
  gst_cl_buffer_mark_search (frame, "person", TRUE, 0);
  gst_cl_buffer_set_points (frame, &point, 1);
  gst_cl_buffer_set_mask (frame, mask, TRUE);
  gst_cl_buffer_set_descriptors (frame, descriptors, &grid);
  gst_cl_buffer_add_origin (frame, stay, nothing);
  return frame;
}

/* Takes @frame. */
static GstBuffer *
through (const gchar *line, GstBuffer *frame)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = harness_new (&info, "%s ! identity", line);

  return gst_buffer_make_writable (harness_process (harness, frame));
}

static guint
count_regions (GstBuffer *frame)
{
  return gst_buffer_get_n_meta (frame, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
}

static guint
count_objects (GstBuffer *frame)
{
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);

  return objects->len;
}

/* What every element does that adds to a frame's objects. */
static void
set_again (GstBuffer *frame)
{
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);

  gst_cl_buffer_set_objects (frame, (GstClObject *) objects->data, objects->len);
}

static void
assert_scaled (GstBuffer *frame, gdouble across, gdouble down)
{
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);
  g_autoptr (GArray) searches = gst_cl_buffer_get_searches (frame);
  g_autoptr (GArray) points = gst_cl_buffer_get_points (frame);
  const GstClPoint *point = (GstClPoint *) points->data;
  GstClDescriptorGrid grid;
  gboolean learning;

  assert_equals_int (objects->len, 2);
  assert_equals_int (count_regions (frame), 2);
  assert_box (OBJECT (objects, 0), 20 * across, 10 * down, 30 * across, 16 * down);
  assert_near (OBJECT (objects, 0)->confidence, 1.5);
  assert_equals_int (OBJECT (objects, 0)->track, 7);
  assert_equals_string (OBJECT (objects, 1)->label, "face");
  assert_equals_int (OBJECT (objects, 1)->parent, 0);
  fail_unless (searches->len == 1 && g_array_index (searches, GstClSearch, 0).searched);

  fail_unless (points->len == 1 && point->id == 3 && point->age == 5);
  assert_near (point->x, 20.5 * across - 0.5);
  assert_near (point->y, 10.5 * down - 0.5);
  assert_near (point->dx, 2 * across);
  assert_near (point->dy, -down);

  fail_unless (gst_cl_buffer_get_mask (frame, &learning) && learning);
  fail_unless (gst_cl_buffer_get_descriptors (frame, &grid));
  assert_near (grid.x, 12 * across);
  assert_near (grid.height, 32 * down);
}

GST_START_TEST (a_copy_has_every_meta_and_is_independent)
{
  g_autoptr (GstBuffer) frame = full_frame ();
  g_autoptr (GstBuffer) copy = gst_buffer_copy (frame);

  assert_scaled (copy, 1, 1);
  gst_cl_buffer_set_objects (copy, NULL, 0);
  gst_cl_buffer_set_points (copy, NULL, 0);
  assert_equals_int (count_objects (copy) + count_regions (copy), 0);
  assert_scaled (frame, 1, 1);
}
GST_END_TEST;

GST_START_TEST (metas_survive_conversion)
{
  g_autoptr (GstBuffer) frame = through ("videoconvert ! video/x-raw,format=RGB", full_frame ());

  assert_scaled (frame, 1, 1);
}
GST_END_TEST;

GST_START_TEST (metas_follow_scaling)
{
  g_autoptr (GstBuffer) frame =
      through ("videoscale add-borders=false ! video/x-raw,width=200,height=30", full_frame ());

  assert_scaled (frame, 2, 0.5);
}
GST_END_TEST;

/* 100x60 goes into 300x60 or 100x180, and the pixels tell where the box must be. */
GST_START_TEST (behind_a_scaler_our_elements_see_boxes_on_their_objects)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 100, 60);
  const gint width = __i__ % 2 ? 300 : 100, height = __i__ % 2 ? 60 : 180;
  const GstClObject object = { 0, GST_CL_NO_ID, "face", 10, 20, 20, 10, .track = GST_CL_NO_ID };
  g_autoptr (GstHarness) harness = harness_new (&info,
      "videoscale method=nearest-neighbour add-borders=%d "
      "! video/x-raw,width=%d,height=%d,pixel-aspect-ratio=1/1 ! %s",
      __i__ < 4, width, height,
      __i__ / 2 == 1 ? "clwarp" : "clreport location=/dev/null ! clzones");
  GstBuffer *input = frame_filled (&info, 0);
  gint white = 0, inside = 0;

  for (gint y = object.y; y < object.y + object.height; y++)
    gst_buffer_memset (input, y * info.width + object.x, 255, object.width);
  gst_cl_buffer_set_objects (input, &object, 1);
  gst_cl_buffer_mark_search (input, "face", TRUE, 0);

  g_autoptr (GstBuffer) output = harness_process (harness, input);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);
  g_autofree guint8 *pixels = bytes_of (output);
  const GstClObject *box = (GstClObject *) objects->data;

  fail_unless_equals_int (objects->len, 1);
  for (gint at = 0; at < width * height; at++) {
    const gint x = at % width - box->x, y = at / width - box->y;

    white += pixels[at] > 128;
    inside += pixels[at] > 128 && x >= 0 && x < box->width && y >= 0 && y < box->height;
  }
  fail_unless (inside > 0.85 * white && inside > 0.85 * box->width * box->height);
}
GST_END_TEST;

static const gchar *const movers[] = {
  "videoflip video-direction=90r", "videoflip video-direction=180", "videoflip video-direction=90l",
  "videoflip video-direction=horiz", "videoflip video-direction=vert",
  "videoflip video-direction=ul-lr", "videoflip video-direction=ur-ll",
  "videocrop left=12 top=8 right=4", "videobox left=-12 top=4",
#if HAS_MATRIX
  "videoscale ! video/x-raw,width=100,height=100,pixel-aspect-ratio=1/1"
#endif
};

/* The pixels themselves tell where the box and the point must be. */
GST_START_TEST (metas_follow_a_flip_or_crop_or_are_dropped)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = harness_new (&info, "%s ! identity", movers[__i__]);
  g_autoptr (GstBuffer) frame = harness_process (harness, full_frame ());
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);
  g_autoptr (GArray) points = gst_cl_buffer_get_points (frame);
  GstClDescriptorGrid grid;

  fail_if (gst_cl_buffer_get_mask (frame, NULL));
  assert_equals_int (gst_cl_buffer_get_descriptors (frame, &grid) != NULL,
      HAS_MATRIX && !strstr (movers[__i__], "flip"));
  assert_equals_int (objects->len, HAS_MATRIX ? 2 : 0);
  assert_equals_int (points->len, HAS_MATRIX ? 1 : 0);
  if (!HAS_MATRIX)
    return;

  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);
  g_autofree guint8 *pixels = bytes_of (frame);
  const GstClPoint *point = (GstClPoint *) points->data;
  gint left = G_MAXINT, top = G_MAXINT, right = 0, bottom = 0;
  GstVideoInfo moved;

  fail_unless (gst_video_info_from_caps (&moved, caps));
  for (gint y = 0; y < moved.height; y++) {
    for (gint x = 0; x < moved.width; x++) {
      const guint8 value = pixels[y * moved.stride[0] + x];

      if (value >= 128) {
        left = MIN (left, x), right = MAX (right, x + 1);
        top = MIN (top, y), bottom = MAX (bottom, y + 1);
      }
      assert_equals_int (value == 255, point->x == x && point->y == y);
    }
  }
  assert_box (OBJECT (objects, 0), left, top, right - left, bottom - top);
  assert_equals_int (OBJECT (objects, 0)->track, 7);

  gdouble x = point->x - point->dx, y = point->y - point->dy;

  fail_unless (gst_cl_buffer_map_to_source (frame, &x, &y));
  assert_near (x, 18);
  assert_near (y, 11);
}
GST_END_TEST;

GST_START_TEST (regions_are_not_counted_twice_at_any_scale)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  g_autofree gchar *line = g_strdup_printf ("videoscale ! video/x-raw,width=%d,height=%d ! "
                                            "videoconvert ! videoscale ! "
                                            "video/x-raw,format=RGB,width=333,height=217",
      g_rand_int_range (random, 50, 300), g_rand_int_range (random, 30, 300));
  GstBuffer *input = full_frame ();
  GstClObject objects[20];

  /* Every other box touches the frame's edges. */
  for (gint i = 0; i < 20; i++) {
    const gint x = 4 * i + 1, y = g_rand_int_range (random, 0, 40);

    objects[i] = (GstClObject){ GST_CL_NO_ID, GST_CL_NO_ID, "motion", x, y, i % 2 ? WIDTH - x : 13,
      i % 2 ? HEIGHT - y : 11, NAN, .track = GST_CL_NO_ID };
  }
  gst_cl_buffer_set_objects (input, objects, 20);

  g_autoptr (GstBuffer) frame = through (line, input);

  assert_equals_int (count_objects (frame), 20);
  set_again (frame);
  assert_equals_int (count_objects (frame), 20);
  assert_equals_int (count_regions (frame), 20);
}
GST_END_TEST;

GST_START_TEST (regions_of_other_plugins_are_taken_in_and_keep_their_parameters)
{
  g_autoptr (GstBuffer) frame = full_frame ();
  GstVideoRegionOfInterestMeta *region =
      gst_buffer_add_video_region_of_interest_meta (frame, "car", 60, 30, 20, 10);

  region->id = 99;
  gst_video_region_of_interest_meta_add_param (
      region, gst_structure_from_string ("detection, confidence=0.75", NULL));
  gst_video_region_of_interest_meta_add_param (
      region, gst_structure_from_string ("plate, text=AB123", NULL));

  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);

  assert_equals_int (objects->len, 3);
  assert_equals_string (OBJECT (objects, 2)->label, "car");
  assert_equals_int (OBJECT (objects, 2)->id, 2);
  assert_box (OBJECT (objects, 2), 60, 30, 20, 10);
  assert_near (OBJECT (objects, 2)->confidence, 0.75);

  OBJECT (objects, 2)->track = 8;
  gst_cl_buffer_set_objects (frame, (GstClObject *) objects->data, 3);
  assert_equals_int (count_objects (frame), 3);
  assert_equals_int (count_regions (frame), 3);
  region = gst_buffer_get_video_region_of_interest_meta_id (frame, 99);
  fail_unless (region && gst_video_region_of_interest_meta_get_param (region, "plate"));

  gst_cl_buffer_set_objects (frame, scene, 1);
  assert_equals_int (count_objects (frame), 1);
  assert_equals_int (count_regions (frame), 1);
}
GST_END_TEST;

#if HAS_MATRIX
GST_START_TEST (a_crop_cuts_boxes_and_drops_what_lies_outside)
{
  g_autoptr (GstBuffer) frame = through ("videocrop left=36 top=4", full_frame ());
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);
  g_autoptr (GArray) points = gst_cl_buffer_get_points (frame);

  assert_equals_int (objects->len, 1);
  assert_box (OBJECT (objects, 0), 0, 6, 14, 16);
  assert_equals_int (points->len, 0);
}
GST_END_TEST;
#endif

#ifdef HAVE_ANALYTICS
static guint
count_entries (GstBuffer *frame, GstAnalyticsMtdType type)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (frame);
  GstAnalyticsMtd entry;
  gpointer state = NULL;
  guint count = 0;

  while (meta && gst_analytics_relation_meta_iterate (meta, &state, type, &entry))
    count++;
  return count;
}

GST_START_TEST (a_class_is_analytics_too_and_a_text_is_not)
{
  const GstAnalyticsMtdType class = gst_analytics_cls_mtd_get_mtd_type ();
  g_autoptr (GstBuffer) frame = full_frame ();
  g_autoptr (GstClAttribute) coat = gst_cl_attribute_new_class ("coat", "red", 0.75F);
  g_autoptr (GstClAttribute) text = gst_cl_attribute_new ("text", "AB12", 1);
  GstAnalyticsMtd person, related;
  gpointer state = NULL;

  gst_cl_buffer_set_attribute (frame, 0, coat);
  gst_cl_buffer_set_attribute (frame, 0, text);
  set_again (frame);
  set_again (frame);

  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (frame);

  assert_equals_int (count_entries (frame, class), 1);
  fail_unless (gst_analytics_relation_meta_iterate (
      meta, &state, gst_analytics_od_mtd_get_mtd_type (), &person));
  fail_unless (gst_analytics_relation_meta_get_direct_related (
      meta, person.id, GST_ANALYTICS_REL_TYPE_RELATE_TO, class, NULL, &related));
  assert_equals_string (g_quark_to_string (gst_analytics_cls_mtd_get_quark (&related, 0)), "red");
  assert_near (gst_analytics_cls_mtd_get_level (&related, 0), 0.75);
}
GST_END_TEST

GST_START_TEST (objects_and_tracks_are_analytics_too)
{
  const GstAnalyticsMtdType detection = gst_analytics_od_mtd_get_mtd_type ();
  g_autoptr (GstBuffer) frame = full_frame ();
  GstAnalyticsMtd person, related;
  GstClObject found;
  gpointer state = NULL;
  guint64 track;

  set_again (frame);
  assert_equals_int (count_entries (frame, detection), 2);

  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (frame);

  fail_unless (gst_analytics_relation_meta_iterate (meta, &state, detection, &person));
  assert_equals_string (g_quark_to_string (gst_analytics_od_mtd_get_obj_type (&person)), "person");
  gst_analytics_od_mtd_get_location (
      &person, &found.x, &found.y, &found.width, &found.height, &found.confidence);
  assert_box (&found, 20, 10, 30, 16);
  assert_near (found.confidence, 1.5);
  fail_unless (gst_analytics_relation_meta_get_direct_related (meta, person.id,
      GST_ANALYTICS_REL_TYPE_RELATE_TO, gst_analytics_tracking_mtd_get_mtd_type (), NULL,
      &related));
  gst_analytics_tracking_mtd_get_info (&related, &track, NULL, NULL, NULL);
  assert_equals_int (track, 7);
  fail_unless (gst_analytics_relation_meta_get_direct_related (
      meta, person.id, GST_ANALYTICS_REL_TYPE_CONTAIN, detection, NULL, &related));
  assert_equals_string (g_quark_to_string (gst_analytics_od_mtd_get_obj_type (&related)), "face");

  gst_cl_buffer_set_objects (frame, scene, 1);
  assert_equals_int (count_entries (frame, detection), 1);
}
GST_END_TEST;

GST_START_TEST (analytics_of_other_plugins_are_taken_in_and_kept)
{
  GstBuffer *input = full_frame ();
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (input);
  GstAnalyticsMtd car, plate, other;

  gst_analytics_relation_meta_add_od_mtd (
      meta, g_quark_from_string ("car"), 60, 30, 20, 10, 1, &car);
  gst_analytics_relation_meta_add_od_mtd (
      meta, g_quark_from_string ("plate"), 64, 34, 8, 4, 0.5f, &plate);
  gst_analytics_relation_meta_set_relation (
      meta, GST_ANALYTICS_REL_TYPE_IS_PART_OF, plate.id, car.id);
  gst_analytics_relation_meta_add_tracking_mtd (meta, 41, 0, &other);
  gst_analytics_relation_meta_set_relation (
      meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, car.id, other.id);
  gst_analytics_relation_meta_add_one_cls_mtd (meta, 1, g_quark_from_string ("red"), &other);
  /* Some detectors give both forms. */
  gst_buffer_add_video_region_of_interest_meta (input, "car", 60, 30, 20, 10);

  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (input);

  assert_equals_int (objects->len, 4);
  assert_equals_int (OBJECT (objects, 2)->track, 41);
  assert_near (OBJECT (objects, 2)->confidence, 1);
  assert_box (OBJECT (objects, 3), 64, 34, 8, 4);
  assert_equals_int (OBJECT (objects, 3)->parent, OBJECT (objects, 2)->id);

  OBJECT (objects, 3)->track = 42;
  gst_cl_buffer_set_objects (input, (GstClObject *) objects->data, 4);

  g_autoptr (GstBuffer) frame = through ("videoflip video-direction=180", input);

  set_again (frame);
  assert_equals_int (count_objects (frame), 4);
  assert_equals_int (count_entries (frame, gst_analytics_od_mtd_get_mtd_type ()), 4);
  assert_equals_int (count_entries (frame, gst_analytics_tracking_mtd_get_mtd_type ()), 3);
  assert_equals_int (count_entries (frame, gst_analytics_cls_mtd_get_mtd_type ()), 1);

  gst_cl_buffer_set_objects (frame, NULL, 0);
  assert_equals_int (count_objects (frame), 0);
}
GST_END_TEST;

GST_START_TEST (analytics_follow_a_warp)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);
  GstBuffer *input = frame_filled (&info, 0);
  GstAnalyticsMtd car;
  GstClObject found;
  gpointer state = NULL;

  gst_analytics_relation_meta_add_od_mtd (gst_buffer_add_analytics_relation_meta (input),
      g_quark_from_string ("car"), 60, 30, 20, 10, 1, &car);

  g_autoptr (GstBuffer) frame = through ("clwarp shift-x=-5 shift-y=3", input);

  assert_equals_int (count_objects (frame), 1);
  fail_unless (gst_analytics_relation_meta_iterate (gst_buffer_get_analytics_relation_meta (frame),
      &state, gst_analytics_od_mtd_get_mtd_type (), &car));
  gst_analytics_od_mtd_get_location (&car, &found.x, &found.y, &found.width, &found.height, NULL);
  assert_box (&found, 55, 33, 20, 10);
}
GST_END_TEST;
#endif

static void
assert_details (GstBuffer *frame, gint id, gfloat x, gfloat y)
{
  g_autoptr (GArray) landmarks = gst_cl_buffer_get_landmarks (frame, id);
  g_autoptr (GArray) confidences = gst_cl_buffer_get_landmark_confidences (frame, id);
  g_auto (GStrv) zones = gst_cl_buffer_get_zones (frame, id);

  fail_unless_equals_int (landmarks->len, x ? 2 : 0);
  fail_unless_equals_int (confidences->len, x ? 1 : 0);
  fail_unless_equals_int (g_strv_length (zones), x ? 1 : 0);
  if (x) {
    assert_near (g_array_index (landmarks, gfloat, 0), x);
    assert_near (g_array_index (landmarks, gfloat, 1), y);
    assert_near (g_array_index (confidences, gfloat, 0), 0.25);
    fail_unless_equals_string (zones[0], "door");
  }
}

GST_START_TEST (landmarks_and_zones_stay_with_their_object)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness = harness_new (&info,
      "clwarp shift-x=3 ! video/x-raw,width=100,height=60 ! videoscale "
      "! capsfilter caps=video/x-raw,width=200,height=120");
  GstBuffer *input = full_frame ();
  GstClObject face = scene[1];

  gst_cl_buffer_set_landmarks (input, 1, (gfloat[]){ 26, 14.5F }, 1);
  gst_cl_buffer_set_landmark_confidences (input, 1, (gfloat[]){ 0.25F }, 1);
  gst_cl_buffer_set_zones (input, 1, (const gchar *[]){ "door", NULL });

  g_autoptr (GstBuffer) output = harness_process (harness, input);

  assert_details (output, 0, 0, 0);
  assert_details (output, 1, 58, 29);
  gst_cl_buffer_set_objects (output, &face, 1);
  assert_details (output, 1, 58, 29);

  /* A new object that is given the same id. */
  face.id = GST_CL_NO_ID;
  gst_cl_buffer_set_objects (output, (GstClObject[]){ scene[0], face }, 2);
  assert_details (output, 1, 0, 0);
}
GST_END_TEST

GST_START_TEST (a_region_follows_its_object_and_never_leads)
{
  g_autoptr (GstBuffer) frame = full_frame ();
  GstClObject person = scene[0];
  gdouble confidence;

  person.id = 5;
  person.confidence = 2;
  gst_cl_buffer_set_objects (frame, &person, 1);

  GstVideoRegionOfInterestMeta *region = gst_buffer_get_video_region_of_interest_meta_id (frame, 5);

  fail_unless (
      gst_structure_get_double (gst_video_region_of_interest_meta_get_param (region, "detection"),
          "confidence", &confidence));
  assert_near (confidence, 2);
  region->x++;

  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);

  fail_unless_equals_int (objects->len, 1);
  assert_box (OBJECT (objects, 0), 20, 10, 30, 16);
}
GST_END_TEST

static Suite *
meta_suite (void)
{
  TCase *general;
  Suite *suite = suite_with_case ("meta", &general);

  tcase_add_test (general, a_copy_has_every_meta_and_is_independent);
  tcase_add_test (general, metas_survive_conversion);
  tcase_add_test (general, metas_follow_scaling);
  tcase_add_loop_test (
      general, metas_follow_a_flip_or_crop_or_are_dropped, 0, G_N_ELEMENTS (movers));
  tcase_add_loop_test (general, regions_are_not_counted_twice_at_any_scale, 0, 8);
  tcase_add_test (general, regions_of_other_plugins_are_taken_in_and_keep_their_parameters);
  tcase_add_test (general, landmarks_and_zones_stay_with_their_object);
  tcase_add_test (general, a_region_follows_its_object_and_never_leads);
#if HAS_MATRIX
  tcase_add_test (general, a_crop_cuts_boxes_and_drops_what_lies_outside);
#else
  g_print ("Left out: the tests of metas through a crop or a flip, which need GStreamer 1.28\n");
#endif
#ifdef HAVE_ANALYTICS
  tcase_add_test (general, a_class_is_analytics_too_and_a_text_is_not);
  tcase_add_test (general, objects_and_tracks_are_analytics_too);
  tcase_add_test (general, analytics_of_other_plugins_are_taken_in_and_kept);
  tcase_add_test (general, analytics_follow_a_warp);
#else
  g_print ("Left out: the tests of GstAnalytics, which need the build option analytics\n");
#endif
  tcase_add_loop_test (general, behind_a_scaler_our_elements_see_boxes_on_their_objects, 0, 6);
  return suite;
}

GST_CHECK_MAIN (meta)
