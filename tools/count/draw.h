/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --draw: the drawing page, on a frame of a video. */
#pragma once

#include "survey.h"

/* Serves the page to this machine, until Ctrl-C. */
gboolean draw_run (const Survey *survey, GError **error);
