/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts the videos of a command line, several at once, and writes the tables. */
#pragma once

#include "survey.h"

/* It prints its own errors. FALSE unless every video was whole, and all was written. */
gboolean batch_run (const Survey *survey);
