/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fast path of warp-cpu.cl, which includes it: eight-bit bilinear sampling away from the edges,
 * a run of pixels at a time, in 16-bit lanes. It defines sample_run(). */

#if TAPS == 2 && DEPTH == 8

typedef char __attribute__ ((ext_vector_type (32))) Chars32;

/* Reorders 32 bytes: four places in every eight are left taps, and each is joined by its right tap,
 * @size bytes after it. */
#define PAIRS_AT(first, size, a, b, c, d) \
  first + a, first + a + size, first + b, first + b + size, first + c, first + c + size, \
      first + d, first + d + size
#define PAIR_UP(vector, ...) \
  __builtin_astype (__builtin_shufflevector (__builtin_astype (vector, Chars32), (Chars32) 0, \
                        PAIRS_AT (0, __VA_ARGS__), PAIRS_AT (8, __VA_ARGS__), \
                        PAIRS_AT (16, __VA_ARGS__), PAIRS_AT (24, __VA_ARGS__)), \
      ushort16)

/* Sixteen samples of 16, 8 or 4 pixels, each with its left tap in the low byte and its right tap
 * in the high one. */
typedef struct {
  ushort16 upper, lower;
} Pairs;

/* One load takes both taps of a pixel in a row. Being volatile, the loads stay in this order, and
 * an offset needs a register only for a moment. */
#define LOAD_PAIRS(Vector, Bytes) \
  Vector upper, lower; \
  _Pragma ("unroll") for (int i = 0; i < vec_step (Vector); i++) \
  { \
    const uint offset = offsets[i]; \
    upper[i] = *(volatile global const Bytes *) (row + offset); \
    lower[i] = *(volatile global const Bytes *) (row + stride + offset); \
  }

INLINE Pairs
load_pairs (global const uchar *row, int stride, volatile const uint *offsets, int size)
{
  if (size == 1) {
    LOAD_PAIRS (ushort16, Bytes2)
    return (Pairs){ upper, lower };
  }
  if (size == 2) {
    LOAD_PAIRS (uint8, Bytes4)
    return (Pairs){ PAIR_UP (upper, 2, 0, 1, 4, 5), PAIR_UP (lower, 2, 0, 1, 4, 5) };
  }

  LOAD_PAIRS (ulong4, Bytes8)
  if (size == 3)
    return (Pairs){ PAIR_UP (upper, 3, 0, 1, 2, 3), PAIR_UP (lower, 3, 0, 1, 2, 3) };
  return (Pairs){ PAIR_UP (upper, 4, 0, 1, 2, 3), PAIR_UP (lower, 4, 0, 1, 2, 3) };
}

/* The sum of the products of the low bytes and of the high bytes. */
INLINE short16
weigh_pairs (ushort16 pairs, ushort16 weights)
{
#ifdef __AVX2__
  return __builtin_ia32_pmaddubsw256 (
      __builtin_astype (pairs, Chars32), __builtin_astype (weights, Chars32));
#else
  const ushort low = 0xff;

  return as_short16 ((pairs & low) * (weights & low) + (pairs >> 8) * (weights >> 8));
#endif
}

/* Gives each sample of the @part-th vector of a run its pixel's value. */
INLINE ushort16
spread (ushort16 values, int size, int part)
{
  if (size == 1)
    return values;
  if (size == 2)
    return (part ? values.hi : values.lo).s0011223344556677;

  const ushort8 eight = part / 2 ? values.hi : values.lo;

  return (part % 2 ? eight.hi : eight.lo).s0000111122223333;
}

/* ONE - right in the low byte, and right in the high one. */
INLINE ushort16
weights_across (ushort16 x)
{
  return (x & (ushort) (ONE - 1)) * (ushort) 0xff + (ushort) ONE;
}

/* The fraction, at the top of a short. */
INLINE ushort16
weights_down (ushort16 y)
{
  return (y & (ushort) (ONE - 1)) << (15 - FRACTION_BITS);
}

INLINE uchar16
blend_rows (short16 upper, short16 lower, ushort16 down)
{
  /* The top half of this product is (lower - upper) * fraction / ONE, rounded down. The bits that
   * it drops lie below those that the last rounding looks at, so the result is exact. */
  const short16 step = convert_short16 (
      convert_int16 ((lower - upper) << 1) * convert_int16 (as_short16 (down)) >> 16);

  return convert_uchar16 (as_ushort16 (upper + step + (short) (ONE / 2)) >> FRACTION_BITS);
}

#ifdef __AVX2__

#define PATCH_WIDTH 16
#define PATCH_HEIGHT 3

/* With saturation. */
INLINE ushort16
narrow (Ints first, Ints second)
{
  return as_ushort16 (as_ulong4 (__builtin_ia32_packssdw256 (first, second)).s0213);
}

/* Under a gentle warp, eight single bytes in a row come from one small patch of the source. Its
 * rows are then loaded whole, and a shuffle picks the taps. Samples RUN pixels, if that holds. */
INLINE bool
sample_gentle_run (
    global const uchar *source, global uchar *to, GstClLayer layer, Form form, const Positions *at)
{
  const GstClLayout from = layer.from;
  int left[2], top[2];

  if (form.size != 1)
    return false;
#pragma unroll
  for (int i = 0; i < 2; i++) {
    const int *x = (const int *) &at[i].x, *y = (const int *) &at[i].y;

    left[i] = min (x[0], x[LANES - 1]) >> FRACTION_BITS;
    top[i] = min (y[0], y[LANES - 1]) >> FRACTION_BITS;
    if ((max (y[0], y[LANES - 1]) >> FRACTION_BITS) > top[i] + PATCH_HEIGHT - 2 ||
        (uint) left[i] >= max (from.width - PATCH_WIDTH + 1, 0) ||
        (uint) top[i] >= max (from.height - PATCH_HEIGHT + 1, 0))
      return false;
  }

  const ushort16 x = narrow (at[0].x - left[0] * ONE, at[1].x - left[1] * ONE);
  const ushort16 y = narrow (at[0].y - top[0] * ONE, at[1].y - top[1] * ONE);
  const short16 fits =
      (x < (ushort) ((PATCH_WIDTH - 1) * ONE)) & (y < (ushort) ((PATCH_HEIGHT - 1) * ONE));

  if (__builtin_ia32_pmovmskb256 (__builtin_astype (fits, Chars32)) != -1)
    return false;

  const Chars32 picks =
      __builtin_astype ((x >> FRACTION_BITS) * (ushort) 0x101 + (ushort) 0x100, Chars32);

#pragma unroll
  for (int plane = 0; plane < form.planes; plane++) {
    short16 rows[PATCH_HEIGHT];

#pragma unroll
    for (int i = 0; i < PATCH_HEIGHT; i++) {
      global const uchar *row = ROW (source, from, i) + plane * layer.from_gap;
      const uint8 patches =
          (uint8) (as_uint4 (vload16 (0, row + (uint) (top[0] * from.stride + left[0]))),
              as_uint4 (vload16 (0, row + (uint) (top[1] * from.stride + left[1]))));

      rows[i] = weigh_pairs (
          __builtin_astype (
              __builtin_ia32_pshufb256 (__builtin_astype (patches, Chars32), picks), ushort16),
          weights_across (x));
    }

    const short16 high = as_short16 (y) < (short) ONE;

    vstore16 (blend_rows (high ? rows[0] : rows[1], high ? rows[1] : rows[2], weights_down (y)), 0,
        to + plane * layer.to_gap);
  }
  return true;
}

#else

#define sample_gentle_run(...) false

#endif

/* Samples RUN pixels, if they are all clear of the source's edges. */
INLINE bool
sample_run (
    global const uchar *source, global uchar *to, GstClLayer layer, Form form, const Positions *at)
{
  GstClLayout clear = layer.from;

  if (sample_gentle_run (source, to, layer, form, at))
    return true;

  /* Two pixels of three bytes are loaded as eight. */
  clear.width -= form.size == 3;

  const Positions farthest = { as_ints (max (as_words (at[0].x), as_words (at[1].x))),
    as_ints (max (as_words (at[0].y), as_words (at[1].y))) };

  if (!is_inside (farthest, clear))
    return false;

  const int16 x = (int16) (at[0].x, at[1].x), y = (int16) (at[0].y, at[1].y);
  const ushort16 across = weights_across (convert_ushort16 (x & (ONE - 1)));
  const ushort16 down = weights_down (convert_ushort16 (y & (ONE - 1)));
  const int parts = form.size == 3 ? 4 : form.size, part_pixels = RUN / parts;
  /* Reading lanes back from memory costs less than taking them out of a register. */
  volatile union {
    int16 vector;
    uint lanes[RUN];
  } offsets;

  offsets.vector = (y >> FRACTION_BITS) * clear.stride + (x >> FRACTION_BITS) * form.size;

#pragma unroll
  for (int i = 0; i < MAX_PLANES * 4; i++) {
    const int plane = i / 4, part = i % 4;

    if (plane >= form.planes || part >= parts)
      continue;

    global const uchar *row = source + clear.offset + plane * layer.from_gap;
    const ushort16 weights = spread (across, form.size, part);
    const Pairs pairs =
        load_pairs (row, clear.stride, offsets.lanes + part * part_pixels, form.size);
    const short16 upper = weigh_pairs (pairs.upper, weights),
                  lower = weigh_pairs (pairs.lower, weights);

    store_bytes (to + plane * layer.to_gap + part * part_pixels * form.size, form,
        blend_rows (upper, lower, spread (down, form.size, part)));
  }
  return true;
}

#else

#define sample_run(...) false

#endif
