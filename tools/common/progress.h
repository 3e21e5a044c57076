/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a command says on standard error while it works. On a terminal one line is written again and
 * again; a log gets a line for each tenth. One thread at a time may use it. */
#pragma once

#include <glib.h>

/* Progress is shown at most once in this time. */
#define PROGRESS_PERIOD (G_TIME_SPAN_SECOND / 4)

void progress_set_quiet (gboolean quiet);

/* @total may be an estimate. */
void progress_show (gint64 frames, gint64 total);

/* Erases the line. The next progress is that of another file. */
void progress_end (void);

/* Also when it is quiet. */
void progress_warn (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

typedef void (*WarningFunc) (const gchar *text, gpointer data);

/* From now on, this thread's warnings go to @function. With NULL they are printed again. */
void progress_listen (WarningFunc function, gpointer data);
