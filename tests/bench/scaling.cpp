/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the costs grow with the work, and with the number of streams.
 *
 * usage: bench-scaling FOLDER
 *     start-up|pixels|points|hits|objects|streams|overlap|padding|memory... */
#include "clock.hpp"
#include "driver.hpp"
#include "opencv.hpp"
#include "stream.hpp"

extern "C" {
#include "gstclgrouping.h"
#include "gstcltracker.h"
}

#include <malloc.h>
#include <memory>
#include <thread>

const int ROUNDS = 5;

/* It must come first in its process, and the driver's cache must be warm. */
static void
start_up (const std::string &folder)
{
  const std::vector<cv::Mat> frames = { load_frames (folder, Input::CLIP)[0] };

  printf ("start-up, to the first frame out of all six elements: %.2f s\n",
      mean_seconds (0, 1, [&] (int) {
        Stream ("clwarp angle=1 ! clremap ! " + launch_line (Job::HAAR, folder) + " ! " +
                launch_line (Job::CHAIN, folder),
            Input::CLIP, frames)
            .process (0);
      }));
}

/* A CPU device's memory is the process's heap. */
static double
heap_bytes ()
{
  const struct mallinfo2 heap = mallinfo2 ();

  return heap.uordblks + heap.hblkhd;
}

/* Larger frames are mosaics of the smallest, so that each pixel is as much work. */
static void
pixels (const std::string &folder)
{
  const cv::Size tile (1280, 720);

  for (const char *name :
      { "warp-gray", "remap-rgba", "gmg-bgr", "corners", "hog", "haar", "lbp" }) {
    const Workload &workload = workload_named (name);
    const std::vector<cv::Mat> small = load_frames (folder, workload.input, tile);

    printf ("%-12s", name);
    for (int times : { 1, 3, 6 }) {
      const std::vector<cv::Mat> frames = { cv::repeat (small[0], times, times),
        cv::repeat (small[1], times, times) };
      const double count = frames[0].total ();
      const int calls = std::max (workload.calls * (on_gpu () ? 8 : 2) / times / times, 1);
      auto stream =
          std::make_unique<Stream> (launch_line (workload.job, folder), workload.input, frames);
      const auto step = [&] (int call) {
        if (workload.job == Job::CORNERS)
          stream->flush ();
        stream->process (call % 2);
      };
      std::vector<double> seconds;

      mean_seconds (0, 2, step);
      for (int round = 0; round < 3; round++)
        seconds.push_back (mean_seconds (round * calls, calls, step));

      const double held = heap_bytes ();

      stream.reset ();
      printf (" | %dp %.4f ns", frames[0].rows, 1e9 * median (seconds) / count);
      if (!on_gpu ())
        printf (", %.1f bytes", (held - heap_bytes ()) / count - 2 * frames[0].elemSize ());
      fflush (stdout);
    }
    printf (" a pixel\n");
  }
}

static void
points (const std::string &folder)
{
  const std::vector<cv::Mat> frames = load_frames (folder, Input::GRAY);
  const std::vector<cv::Point2f> thousand = find_corners (frames[0]);
  Stream stream (launch_line (Job::FLOW, folder), Input::GRAY, frames);

  for (int copies : { 1, 10 }) {
    std::vector<cv::Point2f> all;
    std::vector<double> seconds;

    for (int copy = 0; copy < copies; copy++) {
      for (const cv::Point2f &point : thousand)
        all.push_back (point + cv::Point2f (copy % 3, copy / 3));
    }
    for (int round = 0; round < ROUNDS; round++) {
      stream.set_points (all);
      stream.process (0);
      seconds.push_back (mean_seconds (1, 8, [&] (int call) { stream.process (call % 2); }));
    }
    printf (
        "flow, %zu points: %.3f us a point\n", all.size (), 1e6 * median (seconds) / all.size ());
  }
}

/* Twenty hits for each face, in the device's random order. No list comes twice in a round: the
 * processor would learn the branches of a short one. */
static void
hits ()
{
  const int total = 100000;

  for (int count : { 1000, total }) {
    const int across = (int) sqrt (count / 20.);
    std::vector<GstClHit> all;
    std::vector<double> seconds;
    GstClGrouping grouping = {};
    cv::RNG random (1);

    for (int i = 0; i < total; i++) {
      const int face = random (count / 20), side = 40 + 4 * random (4);

      all.push_back ({ { face % across * 80 + (int) random (8),
                           face / across * 80 + (int) random (8), side, side },
          1, 0 });
    }
    for (int round = 0; round < ROUNDS; round++) {
      seconds.push_back (mean_seconds (0, total / count, [&] (int call) {
        g_autoptr (GArray) list = g_array_new (FALSE, FALSE, sizeof (GstClHit));

        gst_cl_group_hits (
            &grouping, g_array_append_vals (list, &all[call * count], count), 3, TRUE);
      }));
    }
    gst_cl_grouping_clear (&grouping);
    printf ("grouping, %d hits: %.3f us a hit\n", count, 1e6 * median (seconds) / count);
  }
}

/* Each of @count people circles in a cell of its own, near enough to be taken for its neighbours.
 * The detector's boxes jitter, and it misses one in twenty. */
static GArray *
crowd_at (int count, int frame, cv::Size size, cv::RNG &random)
{
  const int across = (int) ceil (sqrt (count));
  const double width = (double) size.width / across, height = (double) size.height / across;
  GArray *objects = g_array_sized_new (FALSE, FALSE, sizeof (GstClObject), count);

  for (int i = 0; i < count; i++) {
    const double angle = frame / 15. + i;
    GstClObject object = { i, GST_CL_NO_ID, g_intern_static_string ("person") };

    object.x = (int) (width * (i % across + 0.3 + 0.25 * cos (angle) + random.gaussian (0.02)));
    object.y = (int) (height * (i / across + 0.15 + 0.1 * sin (angle) + random.gaussian (0.02)));
    object.width = (int) (0.4 * width);
    object.height = (int) (0.7 * height);
    object.confidence = random.uniform (0.8f, 0.9f);
    if (random (20) > 0)
      g_array_append_val (objects, object);
  }
  return objects;
}

/* The tracker's own work on the host, with a step and a look for each box as the device gives them.
 */
static double
track_boxes (int count, int frames)
{
  const int side = 100 * (int) ceil (sqrt (count)), settling = 30;
  const std::vector<GstClAppearance> appearances (4 * count);
  g_autoptr (GstClTracker) tracks = gst_cl_tracker_new ();
  g_autoptr (GArray) searches = g_array_new (FALSE, FALSE, sizeof (GstClSearch));
  static const gchar *const all[] = { "*", nullptr };
  GstClTrackSettings rules = GST_CL_DEFAULT_TRACK_SETTINGS;
  std::vector<double> seconds;
  cv::RNG random (1);

  rules.labels = all;
  gst_cl_tracker_configure (tracks, &rules);
  for (int number = 0; number < settling + frames; number++) {
    g_autoptr (GArray) objects = crowd_at (count, number, { side, side }, random);
    std::vector<GstClBoxStep> steps;

    for (guint i = 0; i < gst_cl_tracker_count (tracks); i++) {
      const GstClBoxFilter &filter = gst_cl_tracker_get (tracks, i)->flowing;

      steps.push_back ({ filter.speed_x / 30, filter.speed_y / 30, 1, 1 });
    }

    const GstClTrackFrame frame = { { side, side }, 1 / 30., searches, NULL, steps.data (),
      appearances.data (), appearances.data () };

    seconds.push_back (
        mean_seconds (0, 1, [&] (int) { gst_cl_tracker_update (tracks, &frame, objects); }));
  }
  if (std::abs ((int) gst_cl_tracker_count (tracks) - count) > count / 20)
    throw std::runtime_error ("WRONG: the tracks are not one for each person");
  return median ({ seconds.begin () + settling, seconds.end () });
}

/* The whole element, with the flow and the appearances of boxes that stand still on a picture. */
static double
follow_boxes (const std::vector<cv::Mat> &frames, int count)
{
  const int across = (int) ceil (sqrt (count));
  Stream stream ("cllktrack follow=* max-points=0", Input::NV12, frames);
  std::vector<cv::Rect> boxes;
  std::vector<double> seconds;

  for (int i = 0; i < count; i++)
    boxes.emplace_back (
        i % across * FULL_HD.width / across, i / across * FULL_HD.height / across, 10, 10);
  stream.attach (boxes);
  for (int call = 0; call < 3 * ROUNDS; call++)
    seconds.push_back (mean_seconds (0, 1, [&] (int) { stream.process (0); }));
  return median (seconds);
}

static void
objects (const std::string &folder)
{
  const std::vector<cv::Mat> frames = load_frames (folder, Input::NV12, FULL_HD, 1);

  for (int count : { 100, 1000, 10000 }) {
    printf ("tracking, %d objects: %.3f ms for the tracker; %.3f ms for the element\n", count,
        1e3 * track_boxes (count, 300000 / count), 1e3 * follow_boxes (frames, count));
  }
}

using Streams = std::vector<std::unique_ptr<Stream>>;

static Streams
open_streams (int count, const std::string &line, Input input, const std::vector<cv::Mat> &frames,
    bool from_host)
{
  Streams all;

  for (int i = 0; i < count; i++)
    all.push_back (std::make_unique<Stream> (line, input, frames, from_host));
  return all;
}

/* Each stream runs flat out, on a thread of its own. Returns the seconds for one call of all. */
static double
run_together (
    const Streams &all, int first, int calls, const std::function<void (Stream &, int)> &step)
{
  const auto run_all = [&] (int) {
    std::vector<std::thread> threads;

    for (const auto &stream : all) {
      threads.emplace_back ([&] {
        for (int call = first; call < first + calls; call++)
          step (*stream, call);
      });
    }
    for (std::thread &thread : threads)
      thread.join ();
  };

  return mean_seconds (0, 1, run_all) / calls;
}

/* There are as many streams on a small device as on a large one, so that their rates compare. */
static void
streams (const std::string &folder)
{
  const int count = 16;

  for (const char *name : { "warp-nv12", "motion-nv12", "hog", "haar", "centerface", "chain" }) {
    const Workload &workload = workload_named (name);
    const std::vector<cv::Mat> frames = load_frames (folder, workload.input);
    const Streams all =
        open_streams (count, launch_line (workload.job, folder), workload.input, frames, false);
    const auto step = [&] (Stream &stream, int call) {
      stream.process (frame_index (workload, frames.size (), call));
    };
    std::vector<double> alone, together;

    run_together (all, 0, workload.warm_up, step);
    for (int round = 0; round < ROUNDS; round++) {
      const int calls = workload.calls, first = workload.warm_up + 2 * round * calls;

      alone.push_back (mean_seconds (first, calls, [&] (int call) { step (*all[0], call); }));
      together.push_back (run_together (all, first + calls, calls, step) / count);
    }
    printf ("%s: %.1f frames a second alone; %.1f from %d streams\n", name, 1 / median (alone),
        1 / median (together), count);
    fflush (stdout);
  }
}

/* If transfers overlap with kernels, both together take less than the sum of each alone. */
static void
overlap (const std::string &folder)
{
  const int count = 4, calls = 100;
  const std::vector<cv::Mat> frames = load_frames (folder, Input::RGBA);
  const std::string line = launch_line (Job::LBP, folder);
  const Streams resident = open_streams (count, line, Input::RGBA, frames, false);
  const Streams from_host = open_streams (count, line, Input::RGBA, frames, true);
  const auto time = [&] (const Streams &all, void (Stream::*work) (size_t)) {
    std::vector<double> seconds;

    for (int round = 0; round < ROUNDS; round++)
      seconds.push_back (run_together (all, 0, calls,
          [&] (Stream &stream, int call) { (stream.*work) (call % frames.size ()); }));
    return 1e3 * median (seconds) / count;
  };

  printf ("lbp on %d streams of 1080p RGBA, ms a frame: uploads %.3f; kernels %.3f; both %.3f\n",
      count, time (from_host, &Stream::upload), time (resident, &Stream::process),
      time (from_host, &Stream::process));
}

/* A decoder's frames against packed ones, both from the host's memory. */
static void
padding (const std::string &folder)
{
  const int calls = on_gpu () ? 200 : 32;
  const std::vector<cv::Mat> frames = load_frames (folder, Input::NV12);

  for (const std::string &line : { launch_line (Job::WARP, folder), launch_line (Job::GMG, folder),
           std::string ("cllktrack max-points=100") }) {
    const Streams both = open_streams (2, line, Input::NV12, frames, true);
    std::vector<double> packed, ratios;

    both[1]->pad ();
    for (int round = 0; round < 4 * ROUNDS; round++) {
      double seconds[2];

      for (int side = 0; side < 2; side++)
        seconds[side] = mean_seconds (
            0, calls, [&] (int call) { both[side]->process (call % frames.size ()); });
      packed.push_back (seconds[0]);
      ratios.push_back (seconds[1] / seconds[0]);
    }
    if (cv::norm (both[0]->result ().picture, both[1]->result ().picture) != 0)
      throw std::runtime_error ("WRONG: padded frames give another picture");
    printf ("%s, 1080p NV12: %.3f ms packed, and %.2f times that padded\n",
        line.substr (0, line.find (' ')).c_str (), 1e3 * median (packed), median (ratios));
  }
}

/* What each camera adds to the device's buffers, beside its frames. */
static void
memory (const std::string &folder)
{
  const int count = 4;
  const std::vector<cv::Mat> frames = load_frames (folder, Input::NV12);

  for (const char *line : { "clmotion min-area=400", "clgmg", "clgmg min-area=400" }) {
    Stream first (line, Input::NV12, frames); /* pays for the programs, which the others share */

    first.process (0);

    const Streams all = open_streams (count, line, Input::NV12, frames, false);
    const double before = buffer_bytes (), heap = heap_bytes ();

    run_together (
        all, 0, 64, [&] (Stream &stream, int call) { stream.process (call % frames.size ()); });
    printf ("%s, 1080p NV12: %.1f MB of buffers a camera; the heap grew by %.1f\n", line,
        (buffer_bytes () - before) / count / 1e6, (heap_bytes () - heap) / count / 1e6);
  }
}

int
main (int argc, char **argv)
try {
  gst_init (NULL, NULL);
  for (int i = 2; i < argc; i++) {
    const std::string what = argv[i];

    if (what == "start-up")
      start_up (argv[1]);
    else if (what == "pixels")
      pixels (argv[1]);
    else if (what == "points")
      points (argv[1]);
    else if (what == "hits")
      hits ();
    else if (what == "objects")
      objects (argv[1]);
    else if (what == "streams")
      streams (argv[1]);
    else if (what == "overlap")
      overlap (argv[1]);
    else if (what == "padding")
      padding (argv[1]);
    else if (what == "memory")
      memory (argv[1]);
    else
      throw std::runtime_error ("there is no measurement called " + what);
    fflush (stdout);
  }
  return argc < 3 ? 2 : 0;
} catch (const std::exception &failure) {
  fprintf (stderr, "\nbench-scaling: %s\n", failure.what ());
  return 1;
}
