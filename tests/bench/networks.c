/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times elements on NV12 frames that are on the device, for one stream and for many.
 *
 * usage: bench-networks [--clip=FILE] ELEMENTS WIDTH HEIGHT BOXES STREAMS...
 *
 * Each frame carries so many BOXES with the label "thing". It prints the seconds until the first
 * frame came out, and for each count of STREAMS the milliseconds for a frame.
 *
 * FILE has raw frames of that format and size, which play forwards and backwards. Without it the
 * picture stands still. */
#include <gst/check/gstharness.h>
#include <gst/cl/cl.h>
#include <gst/video/video.h>

#define ROUNDS 5
#define ROUND_MICROSECONDS 100000
#define BOX_SIDE 96

typedef struct {
  GstHarness *harness;
  GPtrArray *clip; /* GstBuffer */
  guint frames;
  gint64 until;
} Stream;

/* @pixels may be NULL. */
static GstBuffer *
make_frame (GstAllocator *allocator, const GstVideoInfo *info, const gchar *pixels, gint boxes)
{
  GstBuffer *frame = gst_buffer_new_allocate (allocator, info->size, NULL);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  GstMapInfo map;

  gst_buffer_map (frame, &map, GST_MAP_WRITE);
  for (gsize i = 0; i < map.size; i++)
    map.data[i] = pixels ? (guint8) pixels[i] : 96 + (i * 7 + i / info->width * 3) % 64;
  gst_buffer_unmap (frame, &map);
  for (gint i = 0; i < boxes; i++)
    gst_buffer_add_video_region_of_interest_meta (frame, "thing",
        g_rand_int_range (random, 0, info->width - BOX_SIDE),
        g_rand_int_range (random, 0, info->height - BOX_SIDE), BOX_SIDE, BOX_SIDE);
  return frame;
}

/* @file may be NULL. */
static GPtrArray *
make_clip (GstAllocator *allocator, const GstVideoInfo *info, GMappedFile *file, gint boxes)
{
  GPtrArray *clip = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  const gsize count = file ? g_mapped_file_get_length (file) / info->size : 1;

  if (count == 0)
    g_error ("The clip is shorter than a frame");
  for (gsize i = 0; i < count; i++)
    g_ptr_array_add (clip,
        make_frame (allocator, info,
            file ? g_mapped_file_get_contents (file) + i * info->size : NULL, boxes));
  for (gsize i = count - 1; i > 1; i--)
    g_ptr_array_add (clip, gst_buffer_ref (clip->pdata[i - 1]));
  return clip;
}

static void
process (Stream *stream)
{
  GstBuffer *input = gst_buffer_copy (stream->clip->pdata[stream->frames % stream->clip->len]);

  GST_BUFFER_PTS (input) = stream->frames++ * GST_SECOND / 30;
  if (gst_harness_push (stream->harness, input) != GST_FLOW_OK)
    g_error ("The elements failed; GST_DEBUG=2 says why");
  gst_buffer_unref (gst_harness_pull (stream->harness));
}

static gpointer
run_stream (gpointer data)
{
  Stream *stream = data;

  do
    process (stream);
  while (g_get_monotonic_time () < stream->until || stream->frames % stream->clip->len != 0);
  return NULL;
}

static gdouble
time_round (Stream *streams, guint count)
{
  g_autofree GThread **threads = g_new (GThread *, count);
  const gint64 start = g_get_monotonic_time ();
  gint64 frames = 0;

  for (guint i = 0; i < count; i++) {
    frames -= streams[i].frames;
    streams[i].until = start + ROUND_MICROSECONDS * (count > 1 ? 3 : 1);
    threads[i] = g_thread_new ("stream", run_stream, &streams[i]);
  }
  for (guint i = 0; i < count; i++) {
    g_thread_join (threads[i]);
    frames += streams[i].frames;
  }
  return (gdouble) (g_get_monotonic_time () - start) / 1000 / (gdouble) frames;
}

static gint
compare_times (gconstpointer first, gconstpointer second)
{
  const gdouble a = *(const gdouble *) first, b = *(const gdouble *) second;

  return (a > b) - (a < b);
}

static gdouble
median_time (Stream *streams, guint count)
{
  gdouble times[ROUNDS];

  for (gint i = 0; i < ROUNDS; i++)
    times[i] = time_round (streams, count);
  qsort (times, ROUNDS, sizeof *times, compare_times);
  return times[ROUNDS / 2];
}

static void
stream_clear (gpointer data)
{
  gst_harness_teardown (((Stream *) data)->harness);
  g_ptr_array_unref (((Stream *) data)->clip);
}

static gint
to_number (const gchar *text)
{
  return (gint) g_ascii_strtoll (text, NULL, 10);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) streams = g_array_new (FALSE, FALSE, sizeof (Stream));
  g_autoptr (GOptionContext) parser =
      g_option_context_new ("ELEMENTS WIDTH HEIGHT BOXES STREAMS...");
  g_autoptr (GMappedFile) file = NULL;
  g_autofree gchar *path = NULL;
  const GOptionEntry options[] = {
    { "clip", 0, 0, G_OPTION_ARG_FILENAME, &path, "Raw frames of NV12", "FILE" }, { 0 }
  };
  GstVideoInfo info;

  gst_init (NULL, NULL);
  g_option_context_add_main_entries (parser, options, NULL);
  if (g_option_context_parse (parser, &argc, &argv, &error) && path)
    file = g_mapped_file_new (path, FALSE, &error);

  const gint64 start = g_get_monotonic_time ();
  g_autoptr (GstClContext) context =
      error ? NULL : gst_cl_context_get (g_getenv ("GST_CL_DEVICE"), &error);

  if (!context || argc < 6) {
    g_printerr ("%s\n", error ? error->message : "Give ELEMENTS WIDTH HEIGHT BOXES STREAMS...");
    return 1;
  }

  g_autoptr (GstAllocator) allocator = gst_cl_allocator_new (context);

  g_array_set_clear_func (streams, stream_clear);
  gst_video_info_set_format (
      &info, GST_VIDEO_FORMAT_NV12, to_number (argv[2]), to_number (argv[3]));
  info.fps_n = 30;
  for (gint i = 5; i < argc; i++) {
    const guint count = to_number (argv[i]);

    while (streams->len < count) {
      Stream stream = { gst_harness_new_parse (argv[1]),
        make_clip (allocator, &info, file, to_number (argv[4])) };

      gst_harness_set_src_caps (stream.harness, gst_video_info_to_caps (&info));
      process (&stream);
      if (streams->len == 0)
        g_print ("first frame %.2f s", (gdouble) (g_get_monotonic_time () - start) / 1e6);
      g_array_append_val (streams, stream);
    }
    g_print ("; %u: %.3f ms", count, median_time ((Stream *) streams->data, count));
  }
  g_print ("\n");
  return 0;
}
