/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a GPU's kernels share a network's layers among their threads.
 *
 * A launch has some layers, each with a range of the groups along its first dimension. The second
 * is the item of the batch. A dense convolution is a product of matrices, pixels by filters, and
 * each group computes one tile of it. There is a kernel for each tile. They all add in the
 * same order, so a result does not depend on the tile, nor on the batch for which that was chosen.
 */
#pragma once

#include "net.h"

#define GST_CL_NET_GPU_LAYERS 8 /* in a launch */
#define GST_CL_NET_MAX_TEAM 64

/* Filters are padded to a multiple of this. Convolutions with fewer than half as many are left to
 * the plain kernel, unless they sum over so many channels. */
#define GST_CL_NET_FILTER_STEP 16
#define GST_CL_NET_LONG_SUM 32

/* In standard OpenCL C. The threads of a group are teams, which each take a part of the sum. A team
 * is so many threads `down` the pixels, and the rest across the filters. Each thread has some
 * vectors of four pixels and of four filters. A step is `depth` summands of the sum.
 *
 * TILE (pixels, filters, down, pixel vectors, filter vectors, depth) */
#define GST_CL_NET_TILE_TEAM 64
#define GST_CL_NET_STANDARD_TILES(TILE) \
  TILE (64, 96, 8, 2, 3, 4) \
  TILE (128, 48, 16, 2, 3, 4) \
  TILE (32, 96, 8, 1, 3, 4) \
  TILE (64, 32, 8, 2, 1, 4) \
  TILE (32, 64, 8, 1, 2, 4) \
  TILE (32, 32, 8, 1, 1, 8) \
  TILE (64, 16, 16, 1, 1, 4)

/* On matrix units. A group is four warps, of which so many lie `down` the pixels. Each warp has
 * some blocks of 16 pixels and of 16 filters. A step is four summands of the sum, and a stage some
 * `steps`. So many `stages` are in local memory at a time. Tiles of three steps slide: they are
 * only for windows that are three pixels wide and move by one.
 *
 * TILE (pixels, filters, down, pixel blocks, filter blocks, steps, stages) */
#define GST_CL_NET_MATRIX_GROUP 128
#define GST_CL_NET_SLIDING_STEPS 3
#define GST_CL_NET_MATRIX_STEP 4
#define GST_CL_NET_MATRIX_TILES(TILE) \
  TILE (128, 96, 2, 4, 3, 1, 3) \
  TILE (128, 64, 2, 4, 2, 1, 3) \
  TILE (128, 48, 4, 2, 3, 1, 3) \
  TILE (128, 32, 4, 2, 2, 1, 3) \
  TILE (128, 16, 4, 2, 1, 1, 3) \
  TILE (64, 64, 2, 2, 2, 1, 4) \
  TILE (32, 64, 2, 1, 2, 2, 3) \
  TILE (32, 32, 2, 1, 1, 2, 5) \
  TILE (128, 64, 2, 4, 2, 3, 2) \
  TILE (128, 48, 4, 2, 3, 3, 2) \
  TILE (64, 48, 4, 1, 3, 3, 3) \
  TILE (64, 32, 2, 2, 1, 3, 4) \
  TILE (32, 32, 2, 1, 1, 3, 5)

/* A thread of the plain kernel has so many pixels, one below the other. */
#define GST_CL_NET_PLAIN_ROWS 4

/* In a product of two tensors, a group has so many columns, and a thread four of them in one row.
 */
#define GST_CL_NET_PRODUCT_COLUMNS 32
