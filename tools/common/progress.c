/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a command says on standard error while it works. */
#include "progress.h"

#include <unistd.h>

#define ERASE_LINE "\033[K"

static gboolean is_quiet;
static gint shown = -1; /* percent */
static gint64 shown_at;

static _Thread_local WarningFunc listener;
static _Thread_local gpointer listener_data;

void
progress_listen (WarningFunc function, gpointer data)
{
  listener = function;
  listener_data = data;
}

void
progress_set_quiet (gboolean quiet)
{
  is_quiet = quiet;
}

void
progress_show (gint64 frames, gint64 total)
{
  const gint percent = (gint) MIN (100 * frames / MAX (total, 1), 99);
  const gint64 now = g_get_monotonic_time ();

  if (is_quiet || (shown >= 0 && now < shown_at + PROGRESS_PERIOD))
    return;
  if (isatty (STDERR_FILENO))
    g_printerr ("%3d%%, %" G_GINT64_FORMAT " frames\r", percent, frames);
  else if (shown < 0 || percent / 10 > shown / 10)
    g_printerr ("%3d%%, %" G_GINT64_FORMAT " frames\n", percent, frames);
  shown = percent;
  shown_at = now;
}

static void
erase (void)
{
  if (shown >= 0 && isatty (STDERR_FILENO))
    g_printerr (ERASE_LINE);
}

void
progress_end (void)
{
  erase ();
  shown = -1;
}

void
progress_warn (const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);

  g_autofree gchar *text = g_strdup_vprintf (format, arguments);

  va_end (arguments);
  if (listener) {
    listener (text, listener_data);
  } else {
    erase ();
    g_printerr ("Warning: %s\n", text);
  }
}
