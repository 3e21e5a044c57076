/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the commands fail. */
#pragma once

#include <gst/gst.h>

/* Sets @error, and is FALSE. */
#define REFUSE(error, ...) \
  (g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, __VA_ARGS__), FALSE)
