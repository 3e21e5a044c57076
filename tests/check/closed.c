/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clredact fails closed: no random chain, under random events, lets a red pixel out.
 *
 * The secret is a red square on a grey floor. Nobody can know of a move between two searches, so it
 * moves only in a frame that its detector searches, and where the stream jumps. At times it is too
 * dim for the detector, while the stream changes around it.
 *
 * CLVISION_CHAINS is the number of chains, and CLVISION_SEED the seed of the first. */
#include "elements.h"
#include "gstclmatrix.h"

#define MAX_LINKS 3
#define STEPS 60
#define SIZE 96 /* the longer side of each frame, and the detector's */
#define CELL 8 /* of the colour detector */
#define RED "2" /* its name for that class */

typedef struct {
  GRand *random;
  GString *story; /* the launch line and the steps so far, for a failure's message */
  GstHarness *harness;
  GstClSize size; /* of the floor, of which a frame has @zoom pixels for each */
  gint zoom;
  GstVideoInfo info;
  GstClockTime time;
  gint x, y; /* of the secret */
  gboolean still, dim;
  gboolean in_view; /* clredact has had its box, clear of the edges, in the last frame */
  guint interval, to_skip; /* of its detector */
  gsize chain[MAX_LINKS]; /* indices of links */
  gint length;
  guint frames, open_frames; /* that came out, and those not wholly covered */
} Trial;

/* What may stand between the detector and clredact, with a property and values for it. */
typedef struct {
  const gchar *line, *property, *values[3];
} Link;

static const Link links[] = {
  { "valve", "drop", { "true", "false", "false" } },
  { "valve drop-mode=forward-sticky-events", "drop", { "true", "false", "false" } },
  { "identity single-segment=true", "silent", { "true", "true", "true" } },
  { "clwarp", "shift-x", { "0", "17", "-24" } },
  { "clwarp shift-y=9", "border", { "constant", "reflect", "wrap" } },
  { "clwarp", "angle", { "0", "20", "180" } },
  { "videoscale ! capsfilter", "caps",
      { "video/x-raw", "video/x-raw,width=160,height=64,pixel-aspect-ratio=1/1",
          "video/x-raw,width=64,height=120,pixel-aspect-ratio=1/1" } },
  { "videoscale add-borders=false ! capsfilter", "caps",
      { "video/x-raw", "video/x-raw,width=160,height=64,pixel-aspect-ratio=1/1",
          "video/x-raw,width=96,height=96" } },
  { "videocrop", "left", { "0", "8", "16" } },
  { "videoflip", "method", { "none", "horizontal-flip", "rotate-180" } },
  { "videoflip", "method", { "none", "clockwise", "counterclockwise" } },
  { "cllktrack max-points=0", "follow", { "*", "", RED } },
  { "clhog label=" RED, "interval", { "1", "2", "3" } },
};

static gint
below (Trial *trial, gsize limit)
{
  return g_rand_int_range (trial->random, 0, (gint) limit);
}

static void
set (Trial *trial, const gchar *name, const gchar *property, const gchar *value)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (trial->harness->element), name);

  g_string_append_printf (trial->story, " %s.%s=%s", name, property, value);
  gst_util_set_object_arg (G_OBJECT (element), property, value);
}

static void
move_secret (Trial *trial)
{
  trial->x = CELL * below (trial, trial->size.width / CELL);
  trial->y = CELL * below (trial, trial->size.height / CELL);
}

static GstVideoInfo
info_at (GstPad *pad)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  GstVideoInfo info;

  gst_video_info_from_caps (&info, caps);
  return info;
}

/* As the frame leaves, since the caps may have changed by the time that it is pulled. A scaler
 * smears the secret a pixel past its box. If a crop removes the box, that is left in the first
 * column. */
static GstPadProbeReturn
inspect (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Trial *trial = data;
  g_autofree guint8 *pixels = bytes_of (GST_PAD_PROBE_INFO_BUFFER (probe));
  const GstVideoInfo info = info_at (pad);
  gboolean open = FALSE;

  for (gint i = 0; i < info.width * info.height; i++) {
    if (i % info.width > 0 && pixels[4 * i] > pixels[4 * i + 1] + 100)
      fail ("frame %u shows at %d, %d: %s", trial->frames, i % info.width, i / info.width,
          trial->story->str);
    open |= pixels[4 * i] > 0;
  }
  trial->frames++;
  trial->open_frames += open;
  return GST_PAD_PROBE_DROP;
}

static GstPadProbeReturn
note_boxes (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Trial *trial = data;
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (GST_PAD_PROBE_INFO_BUFFER (probe));
  const GstVideoInfo info = info_at (pad);

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *box = &g_array_index (objects, GstClObject, i);

    trial->in_view |= g_str_equal (box->label, RED) && !box->carried && box->confidence > 0.9 &&
        box->x > 0 && box->y > 0 && box->x + box->width < info.width &&
        box->y + box->height < info.height;
  }
  return GST_PAD_PROBE_OK;
}

static void
send_frame (Trial *trial)
{
  guint8 *pixels = g_malloc (trial->info.size);

  if (!trial->still && trial->to_skip == 0 && below (trial, 3) == 0)
    move_secret (trial);
  trial->to_skip = (trial->to_skip > 0 ? trial->to_skip : trial->interval) - 1;
  for (gint i = 0; i < trial->info.width * trial->info.height; i++) {
    const guint x = i % trial->info.width / trial->zoom, y = i / trial->info.width / trial->zoom;
    const guint8 gray = 40 + tile_shade (x / 5, y / 5, 0) / 3;
    const gboolean secret = x - trial->x < CELL && y - trial->y < CELL;

    memcpy (pixels + 4 * i,
        secret ? (guint8[]){ trial->dim ? 215 : 255, 0, 0, 255 }
               : (guint8[]){ gray, gray, gray, 255 },
        4);
  }

  GstBuffer *frame = gst_buffer_new_wrapped (pixels, trial->info.size);

  GST_BUFFER_PTS (frame) = trial->time += FRAME_DURATION;
  g_string_append_c (trial->story, trial->dim ? ',' : '.');
  trial->in_view = FALSE;
  gst_harness_push (trial->harness, frame);
}

static void
choose_size (Trial *trial)
{
  const gint side = SIZE - CELL * (1 + below (trial, 4));

  trial->size = trial->size.width == SIZE ? (GstClSize){ side, SIZE } : (GstClSize){ SIZE, side };
  trial->zoom = 1;
  trial->info = video_info (GST_VIDEO_FORMAT_RGBx, trial->size.width, trial->size.height);
  move_secret (trial);
}

/* Not through the harness, which would add a segment. */
static void
send_caps (Trial *trial)
{
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&trial->info);

  gst_pad_push_event (trial->harness->srcpad, gst_event_new_caps (caps));
  send_frame (trial);
}

static void
resize (Trial *trial)
{
  choose_size (trial);
  send_caps (trial);
}

static void
zoom (Trial *trial)
{
  trial->zoom = 3 - trial->zoom;
  trial->info = video_info (
      GST_VIDEO_FORMAT_RGBx, trial->zoom * trial->size.width, trial->zoom * trial->size.height);
  send_caps (trial);
}

static void
flush (Trial *trial)
{
  harness_flush (trial->harness);
  trial->time = trial->to_skip = 0;
  if (!trial->still)
    move_secret (trial);
}

static void
change_link (Trial *trial)
{
  const gint index = below (trial, trial->length);
  const Link *link = &links[trial->chain[index]];
  g_autofree gchar *name = g_strdup_printf ("e%d", index);

  set (trial, name, link->property, link->values[below (trial, G_N_ELEMENTS (link->values))]);
}

/* The detector misses the secret twice, just as something changes. */
static void
miss (Trial *trial)
{
  static void (*const changes[]) (Trial *) = { zoom, flush, change_link, change_link };
  const gint change = below (trial, G_N_ELEMENTS (changes));

  set (trial, "redactor", "hold", "3");
  set (trial, "detector", "interval", "1");
  trial->interval = 1;
  trial->to_skip = 0;
  send_frame (trial);
  trial->still = TRUE;
  trial->dim = trial->in_view;
  g_string_append_printf (trial->story, " change %d", change);
  changes[change](trial);
  send_frame (trial);
  trial->still = trial->dim = FALSE;
}

static void
seek (Trial *trial)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.base = trial->time;
  gst_harness_push_event (trial->harness, gst_event_new_segment (&segment));
  trial->to_skip = 0;
  move_secret (trial);
}

static void
lose_frames (Trial *trial)
{
  trial->time += 5 * GST_SECOND;
  move_secret (trial);
}

static void
change_interval (Trial *trial)
{
  static const gchar *const intervals[] = { "1", "2", "3", "4" };

  trial->interval = 1 + below (trial, G_N_ELEMENTS (intervals));
  set (trial, "detector", "interval", intervals[trial->interval - 1]);
  trial->to_skip = MIN (trial->to_skip, trial->interval - 1);
  send_frame (trial);
}

static void
change_redactor (Trial *trial)
{
  static const gchar *const changes[][2] = { { "lookahead", "0" }, { "lookahead", "2" },
    { "lookahead", "6" }, { "hold", "0" }, { "hold", "3" }, { "labels", "<>" },
    { "labels", "<" RED ">" } };
  const gchar *const *change = changes[below (trial, G_N_ELEMENTS (changes))];

  set (trial, "redactor", change[0], change[1]);
}

static void
run_trial (Trial *trial, guint32 seed, const gchar *model)
{
  static const gchar *const gates[][2] = { { "", "" }, { "", "" },
    { "clgmg init-frames=2 ! ", "moving=0.3" },
    { "clgmg init-frames=2 min-area=4 ! ", "within=motion" } };
  const struct {
    const gchar *name;
    void (*take) (Trial *trial);
  } steps[] = { { " resize", resize }, { " flush", flush }, { " seek", seek },
    { " lose", lose_frames }, { "", change_interval }, { "", change_redactor }, { " zoom", zoom },
    { "", miss }, { "", change_link }, { "", change_link }, { "", change_link } };
  const gchar *const *gate = gates[below (trial, G_N_ELEMENTS (gates))];

  trial->length = 1 + below (trial, MAX_LINKS);
  g_string_printf (trial->story,
      "%scldetect name=detector model=%s labels=<" RED "> threshold=0.9 size=%d %s", gate[0], model,
      SIZE, gate[1]);
  for (gint i = 0; i < trial->length; i++) {
    trial->chain[i] = (i == 0 ? seed : g_rand_int (trial->random)) % G_N_ELEMENTS (links);
    g_string_append_printf (trial->story, " ! %s name=e%d", links[trial->chain[i]].line, i);
  }
  g_string_append (trial->story, " ! clredact name=redactor mode=fill margin=0.5 hold=0");
  choose_size (trial);

  g_autoptr (GstHarness) harness = harness_new (&trial->info, "%s", trial->story->str);
  g_autoptr (GstElement) redactor = gst_harness_find_element (harness, "clredact");

  gst_pad_add_probe (redactor->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, note_boxes, trial, NULL);
  trial->harness = harness;
  trial->to_skip = 0;
  gst_pad_add_probe (harness->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, inspect, trial, NULL);
  g_string_append_printf (trial->story, "\nCLVISION_SEED=%u:", seed);
  change_interval (trial);
  for (guint i = 0; i < STEPS; i++) {
    const gsize step = below (trial, 3 * G_N_ELEMENTS (steps));

    if (step < G_N_ELEMENTS (steps)) {
      g_string_append (trial->story, steps[step].name);
      steps[step].take (trial);
    } else {
      send_frame (trial);
    }
  }
  gst_harness_push_event (harness, gst_event_new_eos ());
}

GST_START_TEST (no_random_chain_lets_the_secret_out)
{
  g_autoptr (GstClContext) context = default_context ();
  g_autoptr (GString) story = g_string_new (NULL);
  const gchar *model = write_color_detector ();
  const guint64 count = count_from ("CLVISION_CHAINS", G_N_ELEMENTS (links));
  guint64 open_frames = 0;

  for (guint64 i = 0; i < count; i++) {
    const guint32 seed = count_from ("CLVISION_SEED", 1) + i;
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    Trial trial = { random, story };

    run_trial (&trial, seed, model);
    open_frames += trial.open_frames;
  }
  /* To cover everything, or to send nothing, would pass too. */
  GST_INFO ("%" G_GUINT64_FORMAT " frames were open", open_frames);
  fail_unless (count == 1 || open_frames > count * STEPS / 3, "%d were open", (gint) open_frames);
}
GST_END_TEST

static Suite *
closed_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("closed", &tests);

  if (g_getenv ("CLVISION_CHAINS"))
    tcase_set_timeout (tests, 0);
  tcase_add_test (tests, no_random_chain_lets_the_secret_out);
  return suite;
}

GST_CHECK_MAIN (closed)
