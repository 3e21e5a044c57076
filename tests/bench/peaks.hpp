/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How near a kernel comes to the limits of its device. */
#pragma once

#include "workloads.hpp"

/* Such as "41% of bandwidth": the least that the kernel must move or compute for one frame, over
 * what the device was measured to do in @seconds. Empty where the data decide the work. */
std::string share_of_peak (const Workload &workload, const cv::Mat &frame, const std::string &kernel, double seconds);
