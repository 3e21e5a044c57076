/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* OpenCV as a peer: a process of its own, so that any version can take part.
 *
 * usage: bench-opencv cpu|opencl FOLDER
 *
 * Every peer prints its name. Then, for each line "WORKLOAD FIRST COUNT", it makes those calls and
 * prints their mean seconds, or 0 if it has no such operation. */
#include "clock.hpp"
#include "opencv.hpp"

#include <iostream>
#include <opencv2/core/ocl.hpp>

int
main (int argc, char **argv)
{
  if (argc != 3)
    return 2;

  const bool opencl = argv[1] == std::string ("opencl");
  std::string name, current;
  Step step;

  if (opencl && !cv::ocl::useOpenCL ())
    return 1;
  std::cout << "OpenCV " << CV_VERSION << (opencl ? " OpenCL" : "") << std::endl;
  for (int first, count; std::cin >> name >> first >> count; current = name) {
    if (name != current)
      step = opencv_step (workload_named (name), argv[2], opencl);
    std::cout << (step ? mean_seconds (first, count, step) : 0) << std::endl;
  }
  return 0;
}
