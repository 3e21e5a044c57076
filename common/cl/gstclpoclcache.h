/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps damaged files in PoCL's kernel cache from reaching PoCL. */
#pragma once

#include "gstcldevice.h"

/* If @device is PoCL's, removes those files, so that they are compiled again. It looks once in a
 * process. */
void gst_cl_pocl_cache_clean (const GstClDevice *device);
