/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is timed: the same frames and settings for us and for every peer. */
#pragma once

#include <opencv2/core.hpp>
#include <string>
#include <vector>

enum class Input { GRAY, RGBA, BGR, NV12, CROWD, CLIP };

enum class Job { WARP, ROTATE, ROUND_TRIP, REMAP, GMG, CORNERS, FLOW, HOG, HAAR, LBP, MOVING, CHAIN,
  OVERLAY, REDACT, STABILIZE };

struct Workload {
  std::string name;
  Job job;
  Input input;
  int warm_up, calls; /* frames before the first round, and in each round on a CPU */
};

extern const std::vector<Workload> WORKLOADS;
const Workload &workload_named (const std::string &name);

const cv::Size FULL_HD (1920, 1080), CLIP_SIZE (768, 576);
const cv::Matx33d PERSPECTIVE (0.95, 0.08, 20, -0.06, 0.97, 45, 1e-5, 2e-5, 1);
const double ROTATION_DEGREES = 60;
const int FRAMES_IN_ROTATION = 16, POINTS = 1000, LEARNING_FRAMES = 30;

/* @folder holds vtest.i420, raw frames of vtest.avi; face.gray, 128x128; and the two cascades.
 * CLIP is those frames as they are; the others are the first @count, enlarged to @size. A YUV
 * frame is one matrix, half as high again. */
std::vector<cv::Mat> load_frames (const std::string &folder, Input input, cv::Size size = FULL_HD, size_t count = FRAMES_IN_ROTATION);

/* The frame for call number @call. A clip plays forwards and backwards, and so never jumps. */
size_t frame_index (const Workload &workload, size_t frames, int call);

/* Barrel distortion, as two channels. */
cv::Mat lens_map (cv::Size size);

std::string cascade_path (const std::string &folder, Job job);

struct Result {
  cv::Mat picture;
  std::vector<cv::Rect> boxes;
  std::vector<cv::Point2f> points;
};
