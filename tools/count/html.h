/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pieces of the report: text, times, pictures and bar charts. */
#pragma once

#include "page.h"

#define MAX_BARS 36

/* Like PRINT(), but every argument is escaped. */
void html_print (const Page *page, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

/* As 1:05 or 2:01:05, with so many @decimals. */
void html_print_time (const Page *page, gdouble seconds, gint decimals);

/* An img element that holds the JPEG file itself. */
void html_print_picture (const Page *page, GBytes *jpeg, const gchar *description);

/* How many values fall into each step from 0 on, for one or two sides. */
typedef struct {
  gboolean is_time;
  gdouble step;
  guint bars, sides;
  guint counts[MAX_BARS][2];
} Chart;

/* With round steps, for values up to @largest. */
Chart html_chart (gdouble largest, gboolean is_time, guint sides);
void html_add_to_chart (Chart *chart, gdouble value, guint side);

/* An svg element. */
void html_print_chart (const Page *page, const Chart *chart);
