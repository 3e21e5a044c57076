/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every libFuzzer target shares. Each asserts the promises of its reader's header. */
#pragma once

#include <gst/gst.h>
#include <math.h>

int LLVMFuzzerTestOneInput (const guint8 *data, size_t size);

/* Returns @read, having checked that there is either a result or a well-formed error. */
static inline gboolean
check_outcome (gboolean read, const GError *error)
{
  g_assert (read == (error == NULL));
  g_assert (read || error->domain == GST_RESOURCE_ERROR);
  g_assert (read || g_str_has_prefix (error->message, "input"));
  g_assert (read || g_utf8_validate (error->message, -1, NULL));
  return read;
}
