/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The videos of a command line, with their names and the places of their results. */
#pragma once

#include "video.h"

/* In the output folder: what lets a later run resume. */
#define STORE ".counted"

/* An array of Video. Those that were counted before have their results. */
GPtrArray *plan_list_videos (const Survey *survey, GError **error);
