/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the scene model's kernels walk over their planes. They are written once, for `floatn` and
 * `intn`: a CPU work-item owns a strip of rows, sixteen pixels at a time; a GPU thread owns a
 * pixel.
 *
 * A comparison gives -1 in a vector but 1 in a scalar, so it may only go into `&`, `|` and `?:`. */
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
#define FOR_EACH_COLUMN(x) for (int x = get_local_id (0); x < layout.width; x += GST_CL_BLOB_LANES)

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

/* These expect `layout`, and PART the planes of `bytes` too. */
#define AT(x, y) (layout.origin + (y) *layout.pitch + (x))
#define PART(Type, name) ((global Type *) (bytes + layout.name))
#define PLANE(array, name) ((array) + GST_CL_SCENE_##name * layout.plane_size)

/* Whether pixels lie at least @border inside the picture. */
#define INSIDE(columns, y, border) \
  (((columns) >= (border)) & \
      ((columns) < \
          ((y) >= (border) && (y) < layout.height - (border) ? layout.width - (border) : 0)))

#define SQUARE(value) ((value) * (value))

/* The least variances, in squared levels: what a codec does even to a still picture. */
#define LUMA_FLOOR 16.0f
#define CHROMA_FLOOR 4.0f
#define TEXTURE_FLOOR 16.0f

/* A word of `changes`: a score up to FULL_SCORE, and above it a vote on the texture. The sum
 * of 25 words keeps the two apart. */
#define FULL_SCORE 31
#define VOTE_SHIFT 10
#define SCORE_BITS ((1 << VOTE_SHIFT) - 1)
#define VOTE_AGREES 0
#define VOTE_NONE 1
#define VOTE_DIFFERS 2

/* The bits of the plane SIGNS. The first two are the pixel's vote; the rest are of those around. */
#define SIGN_AGREES 1
#define SIGN_DIFFERS 2
#define SIGN_RELIT 4 /* the background's texture shows */
#define SIGN_UNLIKE 8 /* another texture shows, and not just an edge */
#define SIGN_STIRRED 16 /* too much has changed to learn the noise from */
#define SIGN_SOLID 32 /* nearly all has changed */

/* The rectangle of working pixels that one of the frame's touches. The last row and column stand
 * for what is left over of the frame. */
INLINE GstClArea
reduce_area (GstClArea area, int factor, GstClSceneLayout layout)
{
  return (GstClArea){ min (area.left / factor, layout.width - 1),
    min (area.top / factor, layout.height - 1), (area.right + factor - 1) / factor,
    (area.bottom + factor - 1) / factor };
}
