/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What clredact covers when it looks ahead. */
#include "texture.h"

#define WIDTH 240
#define HEIGHT 120
#define SIDE 20
#define TOP 50
#define FRAMES 16

/* The pictures have no such sample. */
#define FILL 0

/* Frame by frame: how far the scene has moved, where the object's left edge is, and whether the
 * detector finds it. */
typedef struct {
  gint scene[FRAMES], left[FRAMES];
  const gchar *found; /* x or . for each frame; a | finds nothing, and a * is a flash */
} Film;

static GstBuffer *
film_frame (const Film *film, const GstVideoInfo *info, gint number)
{
  const gint left = MAX (film->left[number], 0), right = MIN (film->left[number] + SIDE, WIDTH);
  const GstClObject object = { GST_CL_NO_ID, GST_CL_NO_ID, "face", left, TOP, right - left, SIDE,
    .track = GST_CL_NO_ID };
  const gchar *cut = strchr (film->found, '|');
  const guint shot = film->found[number] == '*' ? 2 : cut && cut - film->found <= number;
  guint8 pixels[WIDTH * HEIGHT];

  for (gint i = 0; i < WIDTH * HEIGHT; i++) {
    const gint row = i / WIDTH;

    pixels[i] = MAX (texture_at (i % WIDTH - film->scene[number], row, shot), FILL + 1);
  }

  GstBuffer *frame = frame_from (info, pixels);

  GST_BUFFER_PTS (frame) = number * GST_SECOND / 25;
  gst_cl_buffer_mark_search (frame, "face", TRUE, number);
  gst_cl_buffer_set_objects (frame, &object, film->found[number] == 'x');
  return frame;
}

/* Checks that in each frame the object is covered as @hidden says, with x or a dot, and that at
 * most @excess columns beside it are. */
static void
assert_hides (const Film *film, const gchar *hidden, gint excess)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);
  g_autoptr (GstHarness) harness =
      harness_new (&info, "clredact mode=fill margin=0.1 lookahead=%d", FRAMES - 4);

  for (gint i = 0; i < FRAMES; i++)
    gst_harness_push (harness, film_frame (film, &info, i));
  gst_harness_push_event (harness, gst_event_new_eos ());

  for (gint i = 0; i < FRAMES; i++) {
    g_autoptr (GstBuffer) frame = gst_harness_pull (harness);
    g_autofree guint8 *pixels = bytes_of (frame);
    gint showing = 0, covered = 0, beside = 0;

    for (gint x = 0; x < WIDTH; x++) {
      const gboolean filled = pixels[(TOP + SIDE / 2) * WIDTH + x] == FILL;
      const gboolean inside = x >= film->left[i] && x < film->left[i] + SIDE;

      showing += inside && !filled;
      beside += !inside && filled;
      covered += filled;
    }
    fail_unless (hidden[i] == 'x' ? showing == 0 && beside <= excess : covered == 0,
        "frame %d: %d columns show, and %d beside are covered", i, showing, beside);
  }
}

static Film
film_of (const gchar *found, gint start, gint own_step, gint scene_step)
{
  Film film = { .found = found };

  for (gint i = 0; i < FRAMES; i++) {
    film.scene[i] = i * scene_step;
    film.left[i] = start + i * (own_step + scene_step);
  }
  return film;
}

GST_START_TEST (one_detection_in_a_pan_covers_the_whole_way_and_nothing_else)
{
  const Film film = film_of (".........x......", -30, 0, 12);

  assert_hides (&film, "xxxxxxxxxxxxxxxx", 6);
}
GST_END_TEST

GST_START_TEST (an_object_is_covered_as_it_walks_in_and_out)
{
  const Film in = film_of ("......xxxxxxxxxx", -22, 4, 0);
  const Film out = film_of ("xxxxxxxxxx......", WIDTH - 60, 4, 0);

  assert_hides (&in, "xxxxxxxxxxxxxxxx", 30);
  assert_hides (&out, "xxxxxxxxxxxxxxxx", 30);
}
GST_END_TEST

GST_START_TEST (the_way_between_two_detections_is_covered)
{
  Film film = film_of ("xx......x.......", 40, 6, 0);

  /* By then it has left behind what its first step promised. */
  for (gint i = 9; i < FRAMES; i++)
    film.left[i] = film.left[8];
  assert_hides (&film, "xxxxxxxxxxxxxxxx", 80);
}
GST_END_TEST

/* It is last found in frame 3, and has gone two and a half of its sizes by frame 12. */
GST_START_TEST (a_cover_ends_when_a_fast_object_must_be_far_away)
{
  const Film film = film_of ("xxxx............", 20, 6, 0);

  assert_hides (&film, "xxxxxxxxxxxx....", 60);
}
GST_END_TEST

GST_START_TEST (covers_end_at_a_cut)
{
  const Film before = film_of ("...x....|.......", 100, 0, 2);
  const Film after = film_of ("........|...x...", 100, 0, 2);

  assert_hides (&before, "xxxxxxxx........", 6);
  assert_hides (&after, "........xxxxxxxx", 6);
}
GST_END_TEST

GST_START_TEST (a_flash_is_no_cut)
{
  const Film film = film_of ("xxxx..*.........", 100, 0, 0);

  assert_hides (&film, "xxxxxxxxxxxxxxxx", 6);
}
GST_END_TEST

static Suite *
covers_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("covers", &tests);

  tcase_add_test (tests, one_detection_in_a_pan_covers_the_whole_way_and_nothing_else);
  tcase_add_test (tests, an_object_is_covered_as_it_walks_in_and_out);
  tcase_add_test (tests, the_way_between_two_detections_is_covered);
  tcase_add_test (tests, a_cover_ends_when_a_fast_object_must_be_far_away);
  tcase_add_test (tests, covers_end_at_a_cut);
  tcase_add_test (tests, a_flash_is_no_cut);
  return suite;
}

GST_CHECK_MAIN (covers)
