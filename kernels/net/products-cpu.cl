/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Products of matrices of bfloat16 on a CPU, with sums of float32.
 *
 * A bfloat16 is the upper half of a float. Processors multiply them in pairs: a word holds two
 * neighbouring channels, and both products are added to one sum. A vector of such pairs has the
 * GST_CL_NET_SLICE channels of a slice.
 *
 * BFLOAT16 says what multiplies: Intel's AMX, AVX-512's dot product, or plain C in place of that.
 * The instructions are written out, since PoCL seldom compiles for the very processor. */
#pragma once

#include "share-cpu.cl"

#if BFLOAT16 != GST_CL_BFLOAT16_EMULATED && !(defined(NATIVE) && defined(__AVX512F__))
#error "The driver does not compile for AVX-512"
#endif

typedef uint16 Pairs;

#define UPPER_HALF 0xffff0000U

/* A product has at most so many pixels and filters. */
#define PRODUCT_PIXELS GST_CL_NET_PRODUCT_PIXELS
#define PRODUCT_VECTORS 2
#define PRODUCT_FILTERS (PRODUCT_VECTORS * LANES)

typedef Floats Sums[PRODUCT_PIXELS][PRODUCT_VECTORS];

/* The terms of a sum, slice by slice and within that tap by tap. For each of those, a vector of
 * filters has LANES vectors of weights: one for each pair of channels. Steps count vectors. */
typedef struct {
  int depth, slices, taps;
  long pixel_step, slice_step, tap_offsets[GST_CL_NET_BFLOAT16_TAPS]; /* among the inputs */
  long vector_step; /* among the weights */
} Terms;

#if BFLOAT16 == GST_CL_BFLOAT16_EMULATED

/* To the nearest, and from a tie to the even one. */
INLINE ushort16
round_to_bfloat16 (Floats x)
{
  const uint16 bits = as_uint16 (x);

  return convert_ushort16 ((x == x ? bits + 0x7fff + (bits >> 16 & 1) : UPPER_HALF) >> 16);
}

INLINE Pairs
round_to_pairs (Floats first, Floats second)
{
  return (Pairs) (as_uint8 (round_to_bfloat16 (first)), as_uint8 (round_to_bfloat16 (second)));
}

INLINE Floats
add_dot_products (Floats sums, Pairs first, Pairs second)
{
  sums = fma (as_floats (first & UPPER_HALF), as_floats (second & UPPER_HALF), sums);
  return fma (as_floats (first << 16), as_floats (second << 16), sums);
}

#else

INLINE Pairs
round_to_pairs (Floats first, Floats second)
{
  Pairs pairs;

  __asm__("vcvtne2ps2bf16 %1, %2, %0" : "=v"(pairs) : "v"(first), "v"(second));
  return pairs;
}

INLINE Floats
add_dot_products (Floats sums, Pairs first, Pairs second)
{
  __asm__("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(first), "v"(second));
  return sums;
}

#endif

#if BFLOAT16 == GST_CL_BFLOAT16_AMX

/* AMX has eight tiles of 16 vectors. Here 0 to 3 are sums, 4 and 5 inputs, and 6 and 7 weights. */
#define TILE_HEIGHT 16

#define AMX(instruction, ...) __asm__ volatile(instruction : : __VA_ARGS__ : "memory")
#define CLEAR_TILE(tile) AMX ("tilezero %%tmm" #tile)
#define LOAD_TILE(tile, start, step) \
  AMX ("tileloadd (%0,%1), %%tmm" #tile, "r"((size_t) (start)), "r"((step) * sizeof (Pairs)))
#define STORE_TILE(tile, start, step) \
  AMX ("tilestored %%tmm" #tile ", (%0,%1)", "r"((size_t) (start)), "r"((step) * sizeof (Pairs)))
#define ADD_PRODUCT(sums, inputs, weights) \
  AMX ("tdpbf16ps %%tmm" #weights ", %%tmm" #inputs ", %%tmm" #sums)

/* Tiles belong to the thread, and make it slow to switch until they are given back. */
INLINE void
begin_products (void)
{
  const struct {
    uchar palette, reserved[15];
    ushort8 row_bytes[2];
    uchar8 rows[2];
  } shapes = { 1, { 0 }, { (ushort8) sizeof (Pairs) }, { (uchar8) TILE_HEIGHT } };

  AMX ("ldtilecfg (%0)", "r"(&shapes));
}

INLINE void
end_products (void)
{
  __asm__ volatile("tilerelease");
}

/* It may read, and ignore, the inputs of more @pixels. */
INLINE void
multiply_pairs (Sums sums, int pixels, int vectors, const Terms *terms, const Pairs *inputs,
    global const Pairs *weights)
{
  const bool tall = pixels > TILE_HEIGHT, wide = vectors > 1;
  const long pixel_step = terms->pixel_step, vector_step = terms->vector_step;
  const int slices = terms->slices, taps = terms->taps;

  CLEAR_TILE (0);
  CLEAR_TILE (1);
  CLEAR_TILE (2);
  CLEAR_TILE (3);
  for (int slice = 0; slice < slices; slice++, inputs += terms->slice_step) {
    for (int tap = 0; tap < taps; tap++, weights += LANES) {
      const Pairs *first = inputs + terms->tap_offsets[tap];

      LOAD_TILE (4, first, pixel_step);
      LOAD_TILE (6, weights, 1);
      ADD_PRODUCT (0, 4, 6);
      if (wide) {
        LOAD_TILE (7, weights + vector_step, 1);
        ADD_PRODUCT (1, 4, 7);
      }
      if (tall) {
        LOAD_TILE (5, first + TILE_HEIGHT * pixel_step, pixel_step);
        ADD_PRODUCT (2, 5, 6);
      }
      if (tall && wide)
        ADD_PRODUCT (3, 5, 7);
    }
  }
  STORE_TILE (0, &sums[0][0], PRODUCT_VECTORS);
  if (wide)
    STORE_TILE (1, &sums[0][1], PRODUCT_VECTORS);
  if (tall)
    STORE_TILE (2, &sums[TILE_HEIGHT][0], PRODUCT_VECTORS);
  if (tall && wide)
    STORE_TILE (3, &sums[TILE_HEIGHT][1], PRODUCT_VECTORS);
}

#else

#define begin_products()
#define end_products()

/* The sums that stay in registers. */
#define HELD_SUMS (REGISTER_LANES == LANES ? 16 : 4)

/* For HELD_SUMS / @vectors pixels. */
INLINE void
multiply_in_registers (Floats (*sums)[PRODUCT_VECTORS], int vectors, const Terms *terms,
    const Pairs *inputs, global const Pairs *weights)
{
  const long pixel_step = terms->pixel_step * LANES, vector_step = terms->vector_step;
  Floats held[HELD_SUMS];

  UNROLL
  for (int i = 0; i < HELD_SUMS; i++)
    held[i] = 0.0f;
  for (int slice = 0; slice < terms->slices; slice++, inputs += terms->slice_step) {
    const long pairs = min ((terms->depth + 1) / 2 - slice * LANES, LANES);

    for (int tap = 0; tap < terms->taps; tap++, weights += LANES) {
      const uint *words = (const uint *) (inputs + terms->tap_offsets[tap]);

      NO_UNROLL
      for (long pair = 0; pair < pairs; pair++) {
        UNROLL
        for (int i = 0; i < HELD_SUMS; i++)
          held[i] = add_dot_products (held[i], words[i / vectors * pixel_step + pair],
              weights[i % vectors * vector_step + pair]);
      }
    }
  }
  UNROLL
  for (int i = 0; i < HELD_SUMS; i++)
    sums[i / vectors][i % vectors] = held[i];
}

/* It may read, and ignore, the inputs of more @pixels. */
OUTLINE void
multiply_pairs (Sums sums, int pixels, int vectors, const Terms *terms, const Pairs *inputs,
    global const Pairs *weights)
{
  for (int i = 0; i < pixels; i += HELD_SUMS / vectors) {
    if (vectors > 1)
      multiply_in_registers (sums + i, 2, terms, inputs + i * terms->pixel_step, weights);
    else
      multiply_in_registers (sums + i, 1, terms, inputs + i * terms->pixel_step, weights);
  }
}

#endif
