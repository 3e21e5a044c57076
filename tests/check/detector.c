/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clhog and clcascade share: where and when they search, and how hits are grouped. */
#include "gstclgrouping.h"
#include "support.h"

#include <math.h>

/* Both find much in noise. */
static gchar *
detector (gint which)
{
  const gchar *lenient =
      "<opencv_storage><c><stageType>BOOST</stageType><featureType>HAAR</featureType>"
      "<width>24</width><height>24</height><stages><_><stageThreshold>0</"
      "stageThreshold><weakClassifiers>"
      "<_><internalNodes>0 -1 0 0.01</internalNodes><leafValues>-1 "
      "1</leafValues></_></weakClassifiers></_>"
      "</stages><features><_><rects><_>2 2 8 8 1</_><_>12 9 8 8 -1</_></rects></_></features></c>"
      "</opencv_storage>";
  const gchar *common = "label=thing min-neighbors=0 scale-factor=1.4";

  return which
      ? g_strdup_printf ("clcascade %s model=%s", common, scratch_file ("c.xml", lenient, -1))
      : g_strdup_printf ("clhog %s hit-threshold=-99 min-height=70", common);
}

/* Takes @frame. */
static GArray *
search (gint which, const gchar *properties, const GstVideoInfo *info, GstBuffer *frame)
{
  g_autofree gchar *line = detector (which);
  g_autoptr (GstHarness) harness = harness_new (info, "%s %s", line, properties);
  g_autoptr (GstBuffer) output = harness_process (harness, frame);

  return gst_cl_buffer_get_objects (output);
}

#define OBJECT(objects, index) (&g_array_index (objects, GstClObject, index))

static void
assert_same_hit (const GArray *objects, guint index, const GstClObject *expected)
{
  const GstClObject *found = index < objects->len ? OBJECT (objects, index) : NULL;

  if (!found || found->x != expected->x || found->y != expected->y ||
      found->width != expected->width || found->height != expected->height ||
      found->confidence != expected->confidence || found->parent != expected->parent)
    fail ("object %u is not the one at (%d, %d)", index, expected->x, expected->y);
}

/* Scattered blocks of foreground, on a mask that is @shrink times smaller than its frame. */
static GstBuffer *
blocky_mask (gint width, gint height, gint shrink)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, width / shrink, height / shrink);
  const GstVideoRectangle blocks[] = { { 0, 0, 40, 70 }, { 300, 60, 50, 120 },
    { 470, 200, 120, 100 }, { 620, 300, 30, 60 }, { 130, 250, 22, 50 } };
  GstBuffer *mask = frame_filled (&info, 0);

  for (const GstVideoRectangle *block = blocks; block < blocks + G_N_ELEMENTS (blocks); block++) {
    for (gint y = block->y / shrink; y < (block->y + block->h) / shrink; y++)
      gst_buffer_memset (mask, y * info.stride[0] + block->x / shrink, 255, block->w / shrink);
  }
  gst_buffer_add_video_meta (
      mask, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, info.width, info.height);
  return mask;
}

static GstBuffer *
with_mask (GstBuffer *frame, GstBuffer *mask, gboolean learning)
{
  gst_cl_buffer_set_mask (frame, mask, learning);
  return frame;
}

GST_START_TEST (moving_keeps_exactly_the_hits_over_foreground)
{
  const gint which = __i__ % 2, shrink = 1 + __i__ / 2;
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 650, 360);
  g_autoptr (GstBuffer) mask = blocky_mask (info.width, info.height, shrink);
  g_autofree guint8 *foreground = bytes_of (mask);
  const gint stride = gst_buffer_get_video_meta (mask)->stride[0];
  g_autoptr (GArray) all = search (which, "", &info, frame_of_noise (&info, 1));
  g_autoptr (GArray) moving =
      search (which, "moving=0.3", &info, with_mask (frame_of_noise (&info, 1), mask, FALSE));
  g_autoptr (GArray) learning =
      search (which, "moving=0.3", &info, with_mask (frame_of_noise (&info, 1), mask, TRUE));
  guint kept = 0;

  for (guint i = 0; i < all->len; i++) {
    const GstClObject *hit = OBJECT (all, i);
    gint area = 0, covered = 0;

    for (gint y = hit->y / shrink; y * shrink < hit->y + hit->height; y++) {
      for (gint x = hit->x / shrink; x * shrink < hit->x + hit->width; x++, area++)
        covered += foreground[y * stride + x] != 0;
    }
    if (10 * covered >= 3 * area)
      assert_same_hit (moving, kept++, hit);
    assert_same_hit (learning, i, hit);
  }
  fail_unless (kept > 100 && kept < all->len / 2);
  fail_unless_equals_int (moving->len, kept);
}
GST_END_TEST

/* The frame holds one window. It is found while the background is learnt, and never moves. */
GST_START_TEST (moving_goes_on_searching_where_a_tracked_object_stands)
{
  const gboolean tracked = __i__;
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 64, 128);
  g_autoptr (GstHarness) harness = harness_new (&info,
      "clhog hit-threshold=-99 min-neighbors=0 moving=0.3 ! cllktrack max-points=0 follow=%s",
      tracked ? "person" : "<>");
  g_autoptr (GstBuffer) mask = frame_filled (&info, 0);

  gst_buffer_add_video_meta (
      mask, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, info.width, info.height);
  for (gint frame = 0; frame < 40; frame++) {
    const gboolean learning = frame < 30;
    g_autoptr (GstBuffer) output =
        harness_process (harness, with_mask (frame_of_noise (&info, 1), mask, learning));
    g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);

    fail_unless_equals_int (objects->len > 0, learning || tracked);

    /* The tracker hears of the first partial search from its frame, and carries the box there. */
    if (tracked && frame > 30)
      fail_unless (OBJECT (objects, 0)->track == 1 && !OBJECT (objects, 0)->carried);
  }
}
GST_END_TEST

GST_START_TEST (a_search_that_is_not_what_was_asked_for_warns_once)
{
  const gchar *cases[][2] = { { "clhog moving=0.3", "clgmg" },
    { "clhog scale-factor=1.01", "largest objects" },
    { "clhog max-height=60", "nothing is searched" }, { "clhog ! clhog within=Person", NULL },
    { "clhog scale-factor=1.01 max-height=150", NULL } };
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 160, 320);
  g_autoptr (GstHarness) harness = harness_new (&info, "%s", cases[__i__][0]);

  for (gint i = 0; i < 2; i++)
    gst_buffer_unref (harness_process (harness, frame_filled (&info, 0)));
  if (cases[__i__][1]) {
    g_autoptr (GstMessage) message = harness_pop_message (harness, GST_MESSAGE_WARNING);
    g_autoptr (GError) warning = NULL;

    gst_message_parse_warning (message, &warning, NULL);
    fail_unless (strstr (warning->message, cases[__i__][1]), "%s", warning->message);
  }
  fail_if (harness_pop_message (harness, GST_MESSAGE_WARNING));
}
GST_END_TEST

/* The frame holds one window of 160x320, whose box is 240 high. */
GST_START_TEST (min_height_reaches_what_fills_the_frame_at_any_scale_factor)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 160, 320);
  const gchar *settings[] = { "scale-factor=1 min-height=240", "scale-factor=1.01 min-height=236" };
  g_autoptr (GArray) found = search (0, settings[__i__], &info, frame_of_noise (&info, 5));

  fail_unless (found->len > 0);
  fail_unless (ABS (OBJECT (found, 0)->height - 238) <= 2, "%d", OBJECT (found, 0)->height);
}
GST_END_TEST

GST_START_TEST (too_many_scales_over_all_regions_are_refused)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 50, 50);
  g_autofree gchar *line = detector (1);
  g_autoptr (GstHarness) harness = harness_new (&info, "%s within=car scale-factor=1.001", line);
  GstBuffer *frame = frame_filled (&info, 0);

  for (gint i = 0; i < 100; i++)
    gst_buffer_add_video_region_of_interest_meta (frame, "car", 0, 0, 50, 50);
  fail_unless_equals_int (gst_harness_push (harness, frame), GST_FLOW_ERROR);

  g_autoptr (GstMessage) message = harness_pop_message (harness, GST_MESSAGE_ERROR);
  g_autofree gchar *text = error_text (message);

  fail_unless (strstr (text, "65536"), "%s", text);
}
GST_END_TEST

GST_START_TEST (within_searches_each_parent_as_a_picture_of_its_own)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 320, 240);
  const GstVideoRectangle parents[] = { { 11, 7, 100, 150 }, { 90, 60, 230, 180 }, { 5, 5, 1, 9 } };
  GstBuffer *frame = frame_of_noise (&info, 2);
  g_autofree guint8 *pixels = bytes_of (frame);
  guint next = G_N_ELEMENTS (parents) + 1;

  for (const GstVideoRectangle *p = parents; p < parents + G_N_ELEMENTS (parents); p++)
    gst_buffer_add_video_region_of_interest_meta (frame, "car", p->x, p->y, p->w, p->h);
  gst_buffer_add_video_region_of_interest_meta (frame, "tree", 0, 0, 320, 240);

  g_autoptr (GArray) found = search (__i__, "within=Car", &info, frame);

  for (gint id = 0; id < 2; id++) {
    const GstVideoRectangle p = parents[id];
    const GstVideoInfo crop_info = video_info (GST_VIDEO_FORMAT_GRAY8, p.w, p.h);
    GstBuffer *crop = frame_filled (&crop_info, 0);

    for (gint y = 0; y < p.h; y++)
      gst_buffer_fill (crop, y * crop_info.stride[0], pixels + (p.y + y) * info.width + p.x, p.w);

    g_autoptr (GArray) alone = search (__i__, "", &crop_info, crop);

    fail_unless (alone->len > 10);
    for (GstClObject *hit = OBJECT (alone, 0); hit < OBJECT (alone, alone->len); hit++) {
      hit->x += p.x;
      hit->y += p.y;
      hit->parent = id;
      assert_same_hit (found, next++, hit);
    }
  }
  fail_unless_equals_int (found->len, next);
}
GST_END_TEST

GST_START_TEST (interval_marks_the_frames_that_it_skips)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 64, 128);
  g_autoptr (GstHarness) harness = harness_new (
      &info, "clhog interval=3 min-neighbors=0 hit-threshold=-99 ! clhog label=part within=person");

  for (gint i = 0; i < 7; i++) {
    g_autoptr (GstBuffer) output = harness_process (harness, frame_of_noise (&info, 3));
    g_autoptr (GArray) searches = gst_cl_buffer_get_searches (output);
    g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);

    fail_unless_equals_int (objects->len, i % 3 == 0);
    fail_unless_equals_int (searches->len, 2);
    for (guint j = 0; j < 2; j++)
      fail_unless_equals_int (g_array_index (searches, GstClSearch, j).searched, i % 3 == 0);
  }
}
GST_END_TEST

GST_START_TEST (ignore_and_the_heights_drop_what_they_say)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 320, 240);
  g_autoptr (GArray) all = search (__i__, "", &info, frame_of_noise (&info, 4));
  g_autoptr (GArray) some =
      search (__i__, "max-height=80 ignore=<100,50,90,100>", &info, frame_of_noise (&info, 4));
  guint kept = 0;

  for (const GstClObject *hit = OBJECT (all, 0); hit < OBJECT (all, all->len); hit++) {
    const gint x = 2 * hit->x + hit->width, y = 2 * hit->y + hit->height;

    if (hit->height <= 80 && !(x >= 200 && x < 380 && y >= 100 && y < 300))
      assert_same_hit (some, kept++, hit);
  }
  fail_unless (kept > 0 && kept < all->len);
  fail_unless_equals_int (some->len, kept);
}
GST_END_TEST

static gboolean
are_similar (const GstClHit *first, const GstClHit *second)
{
  const GstVideoRectangle a = first->window, b = second->window;
  const gint furthest = MAX (MAX (ABS (a.x - b.x), ABS (a.y - b.y)),
      MAX (ABS (a.x + a.w - b.x - b.w), ABS (a.y + a.h - b.y - b.h)));

  return first->region == second->region &&
      furthest <= 0.2 * (MIN (a.w, b.w) + MIN (a.h, b.h)) * 0.5;
}

typedef struct {
  GstClHit hit;
  gint members;
} Cluster;

/* Takes the cluster of the first hit out of @hits, by trying every pair. */
static Cluster
take_cluster (GArray *hits)
{
  g_autoptr (GArray) members = g_array_new (FALSE, FALSE, sizeof (GstClHit));
  GstClHit total = { .confidence = -1, .region = g_array_index (hits, GstClHit, 0).region };

  g_array_append_vals (members, hits->data, 1);
  g_array_remove_index_fast (hits, 0);
  for (guint i = 0; i < members->len; i++) {
    const GstClHit member = g_array_index (members, GstClHit, i);

    for (guint j = hits->len; j-- > 0;) {
      if (are_similar (&member, &g_array_index (hits, GstClHit, j))) {
        g_array_append_val (members, g_array_index (hits, GstClHit, j));
        g_array_remove_index_fast (hits, j);
      }
    }
    total.window =
        (GstVideoRectangle){ total.window.x + member.window.x, total.window.y + member.window.y,
          total.window.w + member.window.w, total.window.h + member.window.h };
    total.confidence = MAX (total.confidence, member.confidence);
  }

  const gdouble share = 1.0 / members->len;

  total.window = (GstVideoRectangle){ (gint) rint (total.window.x * share),
    (gint) rint (total.window.y * share), (gint) rint (total.window.w * share),
    (gint) rint (total.window.h * share) };
  return (Cluster){ total, (gint) members->len };
}

static gboolean
swallows (const Cluster *outer, const Cluster *inner)
{
  const GstVideoRectangle a = outer->hit.window, b = inner->hit.window;
  const gdouble dx = rint (0.2 * a.w), dy = rint (0.2 * a.h);

  return outer != inner && outer->hit.region == inner->hit.region && b.x >= a.x - dx &&
      b.y >= a.y - dy && b.x + b.w <= a.x + a.w + dx && b.y + b.h <= a.y + a.h + dy &&
      (outer->members > MAX (3, inner->members) || inner->members < 3);
}

GST_START_TEST (grouping_is_that_of_trying_every_pair)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  g_autoptr (GArray) hits = g_array_new (FALSE, FALSE, sizeof (GstClHit));
  g_autoptr (GArray) clusters = g_array_new (FALSE, FALSE, sizeof (Cluster));
  const gint min_neighbors = 1 + __i__ % 3;
  GstClGrouping grouping = { 0 };
  guint expected = 0;

  for (gint object = 0; object < 300; object++) {
    const gint x = g_rand_int_range (random, -50, 900), y = g_rand_int_range (random, -50, 900);
    const gint size = (gint) exp (g_rand_double_range (random, 2, 5));

    for (gint i = g_rand_int_range (random, 0, 12); i > 0; i--) {
      const gint side = size + g_rand_int_range (random, 0, size / 2);
      const GstClHit hit = { { x + g_rand_int_range (random, 0, size / 3),
                                 y + g_rand_int_range (random, 0, size / 3), side,
                                 side * (1 + __i__) },
        (gfloat) hits->len, object % 2 };

      g_array_append_val (hits, hit);
    }
  }

  g_autoptr (GArray) grouped = g_array_copy (hits);

  gst_cl_group_hits (&grouping, grouped, min_neighbors, FALSE);
  gst_cl_grouping_clear (&grouping);
  while (hits->len > 0) {
    const Cluster cluster = take_cluster (hits);

    if (cluster.members > min_neighbors)
      g_array_append_val (clusters, cluster);
  }
  for (guint i = 0; i < clusters->len; i++) {
    const Cluster *cluster = &g_array_index (clusters, Cluster, i);
    gboolean swallowed = FALSE, listed = FALSE;

    for (guint j = 0; j < clusters->len; j++)
      swallowed |= swallows (&g_array_index (clusters, Cluster, j), cluster);
    for (guint j = 0; j < grouped->len; j++) {
      const GstClHit *hit = &g_array_index (grouped, GstClHit, j);

      listed |= hit->region == cluster->hit.region && hit->confidence == cluster->hit.confidence &&
          !memcmp (&hit->window, &cluster->hit.window, sizeof hit->window);
    }
    fail_unless (listed != swallowed);
    expected += listed;
  }
  fail_unless (expected > 20 && expected < clusters->len);
  fail_unless_equals_int (grouped->len, expected);
}
GST_END_TEST

/* From GStreamer 1.28 on, a scaler tells of its borders. */
GST_START_TEST (boxes_behind_a_scalers_borders_are_in_place_or_warned_of)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, 64, 128);
  g_autoptr (GstHarness) harness = harness_new (&info,
      "clhog min-neighbors=0 hit-threshold=-99 ! videoscale "
      "! video/x-raw,width=256,height=128,pixel-aspect-ratio=1/1 ! %s",
      __i__ ? "clreport location=/dev/null" : "cllktrack follow=person");
  g_autoptr (GstBuffer) output = harness_process (harness, frame_of_noise (&info, 3));
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);
  g_autoptr (GstMessage) warning = harness_pop_message (harness, GST_MESSAGE_WARNING);

  fail_unless_equals_int (warning != NULL, OBJECT (objects, 0)->width > 64);
}
GST_END_TEST

static Suite *
detector_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("detector", &tests);

  tcase_add_loop_test (tests, moving_keeps_exactly_the_hits_over_foreground, 0, 4);
  tcase_add_loop_test (tests, moving_goes_on_searching_where_a_tracked_object_stands, 0, 2);
  tcase_add_loop_test (tests, a_search_that_is_not_what_was_asked_for_warns_once, 0, 5);
  tcase_add_loop_test (tests, min_height_reaches_what_fills_the_frame_at_any_scale_factor, 0, 2);
  tcase_add_test (tests, too_many_scales_over_all_regions_are_refused);
  tcase_add_loop_test (tests, within_searches_each_parent_as_a_picture_of_its_own, 0, 2);
  tcase_add_test (tests, interval_marks_the_frames_that_it_skips);
  tcase_add_loop_test (tests, ignore_and_the_heights_drop_what_they_say, 0, 2);
  tcase_add_loop_test (tests, grouping_is_that_of_trying_every_pair, 0, 6);
  tcase_add_loop_test (tests, boxes_behind_a_scalers_borders_are_in_place_or_warned_of, 0, 2);
  return suite;
}

GST_CHECK_MAIN (detector)
