/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Does the jobs of a command line. Failures are printed, and make the result FALSE. */
#pragma once

#include "job.h"

gboolean batch_run_one (const Job *job);

/* The files and folders at @paths, into @folder, with the options of @job. An output that the same
 * input and options made is left as it is. */
gboolean batch_run (const Job *job, GStrv paths, const gchar *folder);
