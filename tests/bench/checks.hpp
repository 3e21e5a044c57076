/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a workload's output is right. */
#pragma once

#include "workloads.hpp"

/* Runs the workload afresh, and compares with OpenCV on the CPU where it has the operation.
 * Says how well they agree, or throws. */
std::string check_workload (
    const Workload &workload, const std::string &folder, const std::vector<cv::Mat> &frames);
