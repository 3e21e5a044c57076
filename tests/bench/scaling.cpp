/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the costs grow with the work, and with the number of streams.
 *
 * usage: bench-scaling FOLDER start-up|pixels|points|hits|streams|overlap... */
#include "clock.hpp"
#include "opencv.hpp"
#include "stream.hpp"

extern "C" {
#include "gstclgrouping.h"
}

#include <atomic>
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

/* Each stream runs flat out, on a thread of its own. Returns the slowest's mean seconds. */
static double
run_together (
    const Streams &all, int first, int calls, const std::function<void (Stream &, int)> &step)
{
  std::vector<double> seconds (all.size ());
  std::vector<std::thread> threads;

  for (size_t i = 0; i < all.size (); i++) {
    threads.emplace_back ([&, i] {
      seconds[i] = mean_seconds (first, calls, [&] (int call) { step (*all[i], call); });
    });
  }
  for (std::thread &thread : threads)
    thread.join ();
  return *std::max_element (seconds.begin (), seconds.end ());
}

/* Every frame is uploaded. */
static void
streams (const std::string &folder)
{
  const int learning = LEARNING_FRAMES + 2, calls = 150;
  const Workload &workload = workload_named ("stabilize-nv12");
  const std::vector<cv::Mat> frames = load_frames (folder, Input::NV12, FULL_HD, 48);
  const Streams all = open_streams (32,
      "clremap ! clgmg init-frames=" + std::to_string (LEARNING_FRAMES) +
          " ! clhog moving=0.3 ! cllktrack follow=person",
      Input::NV12, frames, true);
  const auto step = [&] (Stream &stream, int call) {
    stream.process (frame_index (workload, frames.size (), call));
  };

  run_together (all, 0, learning, step);

  const clock_t before = clock ();
  const double slowest = run_together (all, learning, calls, step);

  printf ("%zu streams of 1080p: the slowest has %.1f frames a second; %.1f cores are busy; %zu "
          "people\n",
      all.size (), 1 / slowest, (double) (clock () - before) / CLOCKS_PER_SEC / (slowest * calls),
      all[0]->result ().boxes.size ());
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
    else if (what == "streams")
      streams (argv[1]);
    else if (what == "overlap")
      overlap (argv[1]);
    else
      throw std::runtime_error ("there is no measurement called " + what);
    fflush (stdout);
  }
  return argc < 3 ? 2 : 0;
} catch (const std::exception &failure) {
  fprintf (stderr, "\nbench-scaling: %s\n", failure.what ());
  return 1;
}
