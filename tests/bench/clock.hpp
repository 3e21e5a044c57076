/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Timing. */
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

/* The mean seconds of @step (first), @step (first + 1) and so on. */
template <class Step>
double
mean_seconds (int first, int count, Step &&step)
{
  const auto start = std::chrono::steady_clock::now ();

  for (int call = first; call < first + count; call++)
    step (call);
  return std::chrono::duration<double> (std::chrono::steady_clock::now () - start).count () / count;
}

inline double
median (std::vector<double> values)
{
  std::sort (values.begin (), values.end ());
  return values[values.size () / 2];
}
