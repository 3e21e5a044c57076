/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file that is made from all videos. */
#pragma once

#include "series.h"

#include <stdio.h>

typedef struct {
  const Survey *survey;
  const GPtrArray *videos; /* each has a result or an error */
  const GArray *series;
  FILE *file; /* whoever closes it checks it for errors */
} Page;

#define PRINT(page, ...) ((void) fprintf ((page)->file, __VA_ARGS__))
