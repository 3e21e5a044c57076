/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scene model of clmotion, as one program. gstclscene.c has the order of its kernels. */

/* It has few rows, so each gets as many threads as it can. */
#define LANES GROUP

/* clang-format off */
#include "runs.cl"
#include "planes.cl"
#include "blobclass.h"
#include "view.cl"
#include "pixels.cl"
#include "segment.cl"
#include "features.cl"
#include "update.cl"
/* clang-format on */
