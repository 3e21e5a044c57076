/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the scene model's kernels walk over their planes. They are written once, for `floatn` and
 * `intn`: a CPU work-item owns a strip of rows, sixteen pixels at a time; a GPU thread owns a
 * pixel.
 *
 * A comparison gives -1 in a vector but 1 in a scalar, so it may only go into `&`, `|` and `?:`. */
#include "parameters.h"
#include "scene.h"

#if GPU

typedef float floatn;
typedef int intn;
typedef ushort ushortn;
typedef uchar ucharn;

#define CONVERT(type, value) convert_##type (value)
#define LOAD(pointer) (*(pointer))
#define STORE(value, pointer) (*(pointer) = (value))
#define ANY(condition) (condition)
#define COLUMNS(x) (x)
#define FOR_EACH_PIXEL(x, y) \
  for (int x = get_global_id (0), y = get_global_id (1); x < layout.width && y < layout.height; \
       x = INT_MAX)
#define FOR_EACH_COLUMN(x) for (int x = get_local_id (0); x < layout.width; x += LANES)

#else

typedef float16 floatn;
typedef int16 intn;
typedef ushort16 ushortn;
typedef uchar16 ucharn;

#define CONVERT(type, value) convert_##type##16(value)
#define LOAD(pointer) vload16 (0, pointer)
#define STORE(value, pointer) vstore16 (value, 0, pointer)
#define ANY(condition) lane_bits ((condition).lo | (condition).hi)
#define COLUMNS(x) SIXTEEN_FROM (x)
#define FOR_EACH_PIXEL(x, y) \
  for (int y = own_rows (layout.height).x, end = own_rows (layout.height).y; y < end; y++) \
  FOR_EACH_COLUMN (x)
#define FOR_EACH_COLUMN(x) for (int x = 0; x < layout.width; x += 16)

#endif

#define SIXTEEN_FROM(x) ((x) + (int16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define LOAD_FLOAT(pointer) CONVERT (float, LOAD (pointer))
#define LOAD_INT(pointer) CONVERT (int, LOAD (pointer))

/* The first arguments of the model's kernels, which the macros below expect. */
#define SCENE_ARGUMENTS GstClSceneLayout layout, global uchar *bytes
#define SCENE layout, bytes

#define AT(x, y) (layout.origin + (y) *layout.pitch + (x))
#define PART(Type, name) ((global Type *) (bytes + layout.name))
#define PLANE(array, name) ((array) + GST_CL_SCENE_##name * layout.plane_size)
#define VIEW PART (GstClSceneView, view)
#define BLOBS ((global GstClSceneBlob *) (VIEW + 1))

#define CELL GST_CL_SCENE_CELL
#define CELL_GRID (((int2) (layout.width, layout.height) + CELL - 1) / CELL)
#define CELL_AT(column, row) \
  (PART (GstClSceneCell, cells) + (uint) (row) / CELL * CELL_GRID.x + (uint) (column) / CELL)

/* Declares the RUN_ARGUMENTS of runs.cl. */
#define DECLARE_RUNS() \
  global GstClRunNode *nodes = PART (GstClRunNode, runs); \
  const int capacity = layout.run_capacity

/* Whether pixels lie at least @border inside the picture. */
#define INSIDE(columns, y, border) \
  (((columns) >= (border)) & \
      ((columns) < \
          ((y) >= (border) && (y) < layout.height - (border) ? layout.width - (border) : 0)))

#define SQUARE(value) ((value) * (value))

/* The bits of the plane FLAGS. The first three are of the pixel, and the next of those around. */
#define FLAG_DIFFERS 1 /* it has an edge that the model has not, or the reverse */
#define FLAG_MATCHES 2 /* it has the model's edge */
#define FLAG_DISTINCT 4 /* its luma is nearer to that of an object than to the model's */
#define FLAG_UNLIKE 8 /* another texture shows, and not just an edge */
#define FLAG_BUSY 16 /* too much has changed to learn the variances from */
#define FLAG_SOLID 32 /* nearly all has changed */
#define FLAG_IGNORED 64

/* A word of `scores` has a score up to FULL_SCORE, and the pixel's own three flags. The sum of 25
 * words keeps the scores and the count of SCORE_DIFFERS apart. */
#define FULL_SCORE 15
#define SCORE_DIFFERS (1 << 9)
#define SCORE_MATCHES (1 << 14)
#define SCORE_DISTINCT (1 << 15)

/* The bits of the plane CHANGED. All but the first are set only in blobs, and in sampled rows. */
#define IN_BLOB 1
#define FAMILIAR 2 /* the model has its colour nearby */
#define CORRELATED 4 /* its Laplacian has the sign of the model's */
#define ANTICORRELATED 8
#define IS_SAMPLED(y) ((y) % 3 == 0)
