/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The benchmark's ratios as a bar chart in SVG, on a logarithmic scale that starts at 1. */
#include "plot.hpp"

#include <cmath>
#include <fstream>
#include <glib.h>

const int LEFT = 160, TOP = 36, ROW = 20, DECADE = 190, WIDTH = 760;

template <class... Values>
static void
add (std::ofstream &file, const char *format, Values... values)
{
  g_autofree gchar *text = g_markup_printf_escaped (format, values...);

  file << text << '\n';
}

void
draw_plot (const std::string &path, const std::string &device, const std::vector<Bar> &bars)
{
  const int bottom = TOP + ROW * (int) bars.size ();
  std::ofstream file;
  int y = TOP;

  file.exceptions (std::ios::failbit);
  file.open (path);
  add (file,
      "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' "
      "font-size='12'><rect width='100%%' height='100%%' fill='white'/>",
      WIDTH, bottom + 24);
  add (file, "<text x='10' y='20' font-weight='bold'>Times as fast as the fastest peer: %s</text>",
      device.c_str ());
  for (int tick : { 1, 3, 10, 30, 100 }) {
    const double x = LEFT + DECADE * log10 (tick);

    add (file,
        "<path d='M%.0f %dV%d' stroke='#ddd'/><text x='%.0f' y='%d' text-anchor='middle'>%d</text>",
        x, TOP, bottom, x, bottom + 16, tick);
  }
  for (const Bar &bar : bars) {
    const double length = DECADE * log10 (bar.ratio);

    add (file,
        "<text x='10' y='%d'>%s</text><path d='M%d %dh%.0f' stroke='#2a6fb0' stroke-width='14'/>"
        "<text x='%.0f' y='%d'>%.1fx %s</text>",
        y + 14, bar.workload.c_str (), LEFT, y + 10, length, LEFT + fmax (length, 0) + 6, y + 14,
        bar.ratio, bar.peer.c_str ());
    y += ROW;
  }
  file << "</svg>\n";
}
