/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cameras' figures, in Prometheus's text format. */
#include "metrics.h"

static const gchar *const figures[N_FIGURES][2] = {
  [GAUGE_UP] = { "camera_up", "Whether its pictures are being analysed" },
  [GAUGE_MOTION] = { "motion", "Whether something moves" },
  [GAUGE_RECORDING] = { "recording", "Whether a clip is being written" },
  [COUNT_CONNECTIONS] = { "connections_total", "Connections that gave frames" },
  [COUNT_FRAMES] = { "frames_total", "Frames that were received" },
  [COUNT_ANALYSED] = { "frames_analysed_total", "Frames that were analysed" },
  [COUNT_MISSED] = { "frames_missed_total", "Frames for which the machine was too slow" },
  [COUNT_EVENTS] = { "events_total", "Events of tracks, lines and zones" },
  [COUNT_CLIPS] = { "clips_total", "Clips that were kept" },
  [COUNT_PICTURES] = { "pictures_total", "Live pictures that were encoded for the web page" },
};

static const gchar *const receiver_figures[][2] = {
  { "receiver_up", "Whether the last try to reach it has succeeded" },
  { "events_waiting", "Events that wait for it" },
  { "events_sent_total", "Events that it has taken" },
  { "events_dropped_total", "Events that will never reach it" },
};

static const gchar *const disk_figure[] = { "disk_up", "Whether its files can be written" };

static void
append_header (GString *text, const gchar *const figure[2])
{
  g_string_append_printf (text, "# HELP clvision_%s %s.\n# TYPE clvision_%s %s\n", figure[0],
      figure[1], figure[0], g_str_has_suffix (figure[0], "_total") ? "counter" : "gauge");
}

/* A camera's name holds no backslash and no line break. @receiver may be NULL. */
static void
append_value (
    GString *text, const gchar *name, const Camera *camera, const gchar *receiver, guint64 value)
{
  g_autoptr (GString) label = g_string_new (camera_get_settings (camera)->name);

  g_string_replace (label, "\"", "\\\"", 0);
  if (receiver)
    g_string_append_printf (label, "\",receiver=\"%s", receiver);
  g_string_append_printf (
      text, "clvision_%s{camera=\"%s\"} %" G_GUINT64_FORMAT "\n", name, label->str, value);
}

static void
append_receivers (GString *text, Camera *camera, guint figure)
{
  GstClOutboxStats stats;

  for (Receiver receiver = 0; receiver < N_RECEIVERS; receiver++) {
    if (camera_get_stats (camera, receiver, &stats))
      append_value (text, receiver_figures[figure][0], camera, RECEIVER_NAMES[receiver],
          (guint64[]){ !stats.is_away, stats.waiting, stats.sent, stats.dropped }[figure]);
  }
}

gchar *
metrics_describe (const Watch *watch)
{
  GString *text = g_string_new (NULL);
  Camera **cameras = (Camera **) watch->cameras->pdata;

  for (Figure figure = 0; figure < N_FIGURES; figure++) {
    append_header (text, figures[figure]);
    for (guint i = 0; i < watch->cameras->len; i++)
      append_value (text, figures[figure][0], cameras[i], NULL,
          health_get (camera_get_health (cameras[i]), figure));
  }
  append_header (text, disk_figure);
  for (guint i = 0; i < watch->cameras->len; i++) {
    g_autofree gchar *trouble = health_dup_trouble (camera_get_health (cameras[i]), TROUBLE_DISK);

    append_value (text, disk_figure[0], cameras[i], NULL, !trouble);
  }
  for (guint figure = 0; figure < G_N_ELEMENTS (receiver_figures); figure++) {
    append_header (text, receiver_figures[figure]);
    for (guint i = 0; i < watch->cameras->len; i++)
      append_receivers (text, cameras[i], figure);
  }
  return g_string_free (text, FALSE);
}
