/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The benchmark's ratios as a bar chart. */
#pragma once

#include <string>
#include <vector>

struct Bar {
  std::string workload, peer;
  double ratio;
};

void draw_plot (const std::string &path, const std::string &device, const std::vector<Bar> &bars);
