/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ICC profiles that say what the colours are, and nothing else. */
#pragma once

#include <glib.h>

typedef enum {
  PROFILE_INVALID, /* for a picture of that many channels. Viewers pass it over */
  PROFILE_PLAIN, /* primaries and curves, under which the values look much as they would in sRGB */
  PROFILE_OTHER,
} ProfileKind;

/* For a plain one, also sets @rebuilt to a new profile with only its numbers. That fits into one
 * segment of a JPEG. */
ProfileKind profile_read (gconstpointer data, gsize size, gint channels, GBytes **rebuilt);
