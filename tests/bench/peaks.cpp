/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How near a kernel comes to the limits of its device. */
#include "peaks.hpp"

#include "clock.hpp"
#include "stream.hpp"

#include <map>

/* Each work-item of `multiply` does 8 * 8 * 4096 multiply-adds; `copy` moves 32 bytes a step. */
static const char *PROBES = R"(
kernel void multiply (global float8 *data, int steps) {
  float8 sums[8];
  for (int i = 0; i < 8; i++) sums[i] = data[i];
  for (int step = 0; step < 4096; step++)
    _Pragma ("unroll") for (int i = 0; i < 8; i++) sums[i] = fma (sums[i], (float8) 0.5f, (float8) 1);
  data[8 + get_global_id (0)] = sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}
kernel void copy (global float8 *data, int steps) {
  const size_t half_way = get_global_size (0) * steps, first = get_global_id (0) * steps;
  for (int step = 0; step < steps; step++) data[half_way + first + step] = data[first + step];
})";

struct Work {
  double bytes, multiply_adds;
};

/* In a second. The copy is far larger than any cache. */
static Work
measure_peaks ()
{
  const size_t bytes = 512 << 20, group = on_gpu () ? 256 : 1;
  const int steps = on_gpu () ? 1 : 4096;
  cl_context context = gst_cl_context_get_handle (bench_context ());
  cl_command_queue queue =
      clCreateCommandQueue (context, gst_cl_context_get_device_id (bench_context ()), 0, NULL);
  cl_program program = clCreateProgramWithSource (context, 1, &PROBES, NULL, NULL);
  cl_mem data = clCreateBuffer (context, 0, bytes, NULL, NULL);
  const auto best_seconds = [&] (const char *name, size_t items) {
    cl_kernel kernel = clCreateKernel (program, name, NULL);
    double best = INFINITY;

    clSetKernelArg (kernel, 0, sizeof data, &data);
    clSetKernelArg (kernel, 1, sizeof steps, &steps);
    for (int round = 0; round < 6; round++) {
      best = std::min (best, mean_seconds (0, 1, [&] (int) {
        if (clEnqueueNDRangeKernel (queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL) ||
            clFinish (queue))
          throw std::runtime_error ("cannot measure the device's peaks");
      }));
    }
    clReleaseKernel (kernel);
    return best;
  };

  clBuildProgram (program, 0, NULL, NULL, NULL, NULL);
  clEnqueueFillBuffer (queue, data, "", 1, 0, bytes, 0, NULL, NULL);

  const Work peaks = { bytes / best_seconds ("copy", bytes / 64 / steps),
    4096.0 * group * 64 * 4096 / best_seconds ("multiply", 4096 * group) };

  clReleaseMemObject (data);
  clReleaseProgram (program);
  clReleaseCommandQueue (queue);
  printf ("    (peaks: %.0f GB/s, %.0f G multiply-adds/s)\n", peaks.bytes / 1e9,
      peaks.multiply_adds / 1e9);
  return peaks;
}

static std::map<std::string, Work>
least_work (const Workload &workload, const cv::Mat &frame)
{
  const double pixels = (workload.input == Input::CLIP ? CLIP_SIZE : FULL_HD).area ();
  const double bytes = frame.total () * frame.elemSize ();
  const std::vector<cv::Rect> boxes = given_boxes ();
  const double table = on_gpu () ? 4 : 3; /* bytes for each pixel: a map, or its plans */
  const double covered = 1.5 * boxes.size () * boxes[0].area (); /* bytes of NV12 */
  const double outlined = 4.0 * boxes.size () * (boxes[0].width + boxes[0].height);
  std::map<std::string, Work> kernels = {
    { "warp", { 2 * bytes + (workload.job == Job::REMAP ? table * pixels : 0), 4 * bytes } },
    { "antialias",
        { bytes + (bytes + 4 * ULTRA_HD.area ()) / (SHRINK_FACTOR * SHRINK_FACTOR), bytes } },
    { "classify", { bytes + 7 * pixels, 0 } }, /* a colour, a weight and a vote */
    { "finish_mask", { 2 * pixels, 0 } },
    { "sum_mask", { 5 * pixels, 0 } },
    { "copy_level", { 2 * pixels, 0 } },
    { "start_pyramid", { pixels * 7 / 3, pixels * 5 } },
    { "shrink_level", { pixels * 5 / 3, pixels * 5 } },
    { "flag_windows", { 230e3, 0 } }, /* a byte for each window of the clip, at twice its size */
    { "claim_pixels", { 4 * outlined, 0 } }, /* a word for each pixel's owner */
    { "paint_pixels", { 5.5 * outlined, 0 } },
    { "average_cells", { covered, 0 } },
    { "paint_covers", { covered, 0 } },
  };

  /* In bytes for each working pixel: the frame has 3, and the means and variances 12 each. */
  if (workload.job == Job::MOTION) {
    const double small = MOTION_SIZE.area ();

    kernels["reduce_frame"] = { bytes + 3 * small, 0 };
    kernels["try_shifts"] = { 0, 39.0 * 16 * MOTION_SIZE.width };
    kernels[on_gpu () ? "try_shifts" : "estimate_view"].bytes = 20 * small / 4; /* the cells */
    kernels["compare_pixels"] = { 42 * small, 60 * small };
    kernels["smooth_scores"] = { 4 * small, 10 * small };
    kernels["segment_rows"] = { 2 * small, 10 * small };
    kernels["update_model"] = { workload.size.area () + 33 * small, 0 };
  }
  if (workload.job == Job::CORNERS) {
    kernels["find_candidates"] = { pixels, 30 * pixels };
    kernels["list_strongest"] = { 2 * 8 * POINTS, 0 };
  }
  /* Four levels, each with three samples, three products and one iteration for each pixel. */
  if (workload.job == Job::FLOW)
    kernels["track_points"] = { 0, POINTS * 4 * 21 * 21 * 21.0 };
  /* Scales of 1.05 hold 10.6 frames' pixels. A pixel takes 4 to resize, 10 for its gradient and
   * 18 to vote; about 280,000 windows take 3780 each. */
  if (workload.job == Job::HOG) {
    kernels["compute_blocks"] = { 10.6 * pixels / 64 * 144, 10.6 * pixels * 32 };
    kernels["score_windows"] = { 10.6 * pixels / 64 * 144, 280e3 * 3780 };
  }
  /* Scales of 1.1 hold 5.7 frames' pixels, and 4.5 million windows for the first stage. */
  if (workload.job == Job::HAAR || workload.job == Job::LBP)
    kernels["search_tiles"] = { pixels,
      5.7 * pixels * 6 + 4.5e6 * (workload.job == Job::HAAR ? 9 * 8 : 3 * 21) };
  return kernels;
}

std::string
share_of_peak (
    const Workload &workload, const cv::Mat &frame, const std::string &kernel, double seconds)
{
  static const Work peaks = measure_peaks ();
  const Work work = least_work (workload, frame)[kernel];
  const double moved = work.bytes / seconds / peaks.bytes;
  const double computed = work.multiply_adds / seconds / peaks.multiply_adds;

  if (moved + computed == 0)
    return "";
  return cv::format ("%5.1f%% of %s", 100 * std::max (moved, computed),
      moved > computed ? "bandwidth" : "arithmetic");
}
