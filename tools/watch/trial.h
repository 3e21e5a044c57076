/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* --check: connects to each camera once, and analyses its first picture. */
#pragma once

#include "site.h"

/* Prints a line for each camera. FALSE if one has failed. Nothing is written or published. */
gboolean trial_run (const Site *site);
