/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pieces of the report. */
#include "html.h"

#include <math.h>

/* The area of a chart's bars, in the units of its SVG. */
#define WIDTH 480.0
#define HEIGHT 140.0
#define TICKS 6

void
html_print (const Page *page, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);

  g_autofree gchar *text = g_markup_vprintf_escaped (format, arguments);

  va_end (arguments);
  PRINT (page, "%s", text);
}

void
html_print_time (const Page *page, gdouble seconds, gint decimals)
{
  const gdouble unit = pow (10, decimals), time = round (seconds * unit) / unit;
  const gdouble minutes = floor (time / 60);

  if (minutes >= 60)
    PRINT (page, "%.0f:%02.0f", floor (minutes / 60), fmod (minutes, 60));
  else
    PRINT (page, "%.0f", minutes);
  PRINT (page, ":%0*.*f", decimals ? 3 + decimals : 2, decimals, time - 60 * minutes);
}

void
html_print_picture (const Page *page, GBytes *jpeg, const gchar *description)
{
  g_autofree gchar *text = g_base64_encode (g_bytes_get_data (jpeg, NULL), g_bytes_get_size (jpeg));

  html_print (page, "<img alt=\"%s\"", description);
  PRINT (page, " src=\"data:image/jpeg;base64,%s\">", text);
}

/* The least of 1, 2, 5, 10, 20 and so on that is @least or more. */
static gdouble
round_up (gdouble least)
{
  const gdouble power = pow (10, floor (log10 (MAX (least, 1))));

  return power * (least <= power ? 1 : (least <= 2 * power ? 2 : (least <= 5 * power ? 5 : 10)));
}

static gdouble
round_up_time (gdouble least)
{
  static const gint steps[] = { 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800 };

  for (gsize i = 0; i < G_N_ELEMENTS (steps); i++) {
    if (steps[i] >= least)
      return steps[i];
  }
  return 3600 * round_up (least / 3600);
}

Chart
html_chart (gdouble largest, gboolean is_time, guint sides)
{
  const gdouble step = (is_time ? round_up_time : round_up) (largest / MAX_BARS);

  return (Chart){ is_time, step, (guint) CLAMP (ceil (largest / step), 1, MAX_BARS), sides };
}

void
html_add_to_chart (Chart *chart, gdouble value, guint side)
{
  chart->counts[(guint) CLAMP (value / chart->step, 0, chart->bars - 1)][side]++;
}

static void
print_place (const Page *page, const Chart *chart, guint bar)
{
  if (chart->is_time)
    html_print_time (page, bar * chart->step, 0);
  else
    PRINT (page, "%.0f", bar * chart->step);
}

static void
print_bar (const Page *page, const Chart *chart, guint bar, guint side, gdouble top)
{
  const gdouble pitch = WIDTH / chart->bars, width = 0.84 * pitch / chart->sides;
  const gdouble height = HEIGHT * chart->counts[bar][side] / top;

  PRINT (page, "<rect class=side%u x=%.1f y=%.1f width=%.1f height=%.1f><title>", side,
      (bar + 0.08) * pitch + side * width, HEIGHT - height, width, height);
  print_place (page, chart, bar);
  PRINT (page, " to ");
  print_place (page, chart, bar + 1);
  PRINT (page, ": %u</title></rect>", chart->counts[bar][side]);
}

void
html_print_chart (const Page *page, const Chart *chart)
{
  guint most = 1;

  for (guint i = 0; i < chart->bars; i++)
    most = MAX (most, MAX (chart->counts[i][0], chart->counts[i][1]));

  const gdouble step = round_up (most / 4.0), top = step * ceil (most / step);

  PRINT (page, "<svg class=chart viewBox=\"-44 -10 %.0f %.0f\">", WIDTH + 72, HEIGHT + 34);
  for (guint i = 0; i * step <= top; i++) {
    const gdouble y = HEIGHT * (1 - i * step / top);

    PRINT (page, "<path d=\"M0 %.1fh%.0f\"/><text x=-8 y=%.1f text-anchor=end>%.0f</text>", y,
        WIDTH, y + 4, i * step);
  }
  for (guint i = 0; i <= chart->bars; i += (chart->bars + TICKS - 1) / TICKS) {
    PRINT (page, "<text x=%.1f y=%.0f text-anchor=middle>", WIDTH * i / chart->bars, HEIGHT + 18);
    print_place (page, chart, i);
    PRINT (page, "</text>");
  }
  for (guint i = 0; i < chart->bars; i++) {
    for (guint side = 0; side < chart->sides; side++) {
      if (chart->counts[i][side] > 0)
        print_bar (page, chart, i, side, top);
    }
  }
  PRINT (page, "</svg>\n");
}
