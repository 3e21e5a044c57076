/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The workloads, done by OpenCV. */
#pragma once

#include "workloads.hpp"

#include <functional>

/* Does call number n, and waits for it. A picture is only in the result on the CPU. */
using Step = std::function<Result (int)>;

/* Empty if OpenCV has no such operation there. With @opencl, frames are already on the device. */
Step opencv_step (const Workload &workload, const std::string &folder, bool opencl);

/* The corners that the workloads find and follow. */
std::vector<cv::Point2f> find_corners (cv::InputArray gray, int count = POINTS, double distance = 8);
