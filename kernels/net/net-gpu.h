/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a GPU's kernels share a network's layers among their threads.
 *
 * A launch has some layers, each with a range of the groups along its first dimension. The second
 * is the item of the batch. A dense convolution is a product of matrices, pixels by filters, and
 * each group computes one tile of it. There is a kernel for each size of tile. They all add in the
 * same order, so a result does not depend on the tile, nor on the batch for which that was chosen.
 */
#pragma once

#include "net.h"

#define GST_CL_NET_GPU_LAYERS 8 /* in a launch */
#define GST_CL_NET_MAX_TEAM 64

/* Filters are padded to a multiple of this. Convolutions with fewer than half as many are left to
 * the plain kernel. */
#define GST_CL_NET_FILTER_STEP 16

/* In standard OpenCL C. The threads of a group are teams, which each take a part of the sum. A team
 * is so many threads `down` the pixels, and the rest across the filters. Each thread has some
 * vectors of four pixels and of four filters. A step is `depth` vectors of the sum.
 *
 * TILE (pixels, filters, down, pixel vectors, filter vectors, depth) */
#define GST_CL_NET_TILE_TEAM 64
#define GST_CL_NET_STANDARD_TILES(TILE) \
  TILE (64, 96, 8, 2, 3, 2) \
  TILE (64, 64, 8, 2, 2, 2) \
  TILE (128, 48, 16, 2, 3, 2) \
  TILE (64, 32, 8, 2, 1, 2) \
  TILE (32, 32, 8, 1, 1, 4) \
  TILE (64, 16, 16, 1, 1, 2)

/* On matrix units. A group is four warps, of which so many lie `down` the pixels. Each warp has
 * some blocks of 16 pixels and of 16 filters. A step is four vectors of the sum, and so many
 * `stages` of them are in local memory at a time.
 *
 * TILE (pixels, filters, down, pixel blocks, filter blocks, stages) */
#define GST_CL_NET_MATRIX_GROUP 128
#define GST_CL_NET_MATRIX_STEP 4
#define GST_CL_NET_MATRIX_TILES(TILE) \
  TILE (128, 96, 2, 4, 3, 3) \
  TILE (128, 80, 4, 2, 5, 3) \
  TILE (128, 64, 2, 4, 2, 3) \
  TILE (128, 48, 4, 2, 3, 3) \
  TILE (128, 32, 4, 2, 2, 3) \
  TILE (128, 16, 4, 2, 1, 3) \
  TILE (64, 64, 2, 2, 2, 5) \
  TILE (64, 32, 4, 1, 2, 6) \
  TILE (32, 32, 2, 1, 1, 8)
