/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Running sums along a vector. */

/* Lane i becomes the sum of lanes 0 to i. */
INLINE uint8
prefix_sums (uint8 v)
{
  v += as_uint8 (as_ulong4 (v) << 32);
  v += (uint8) (0, 0, v.s11, 0, 0, v.s55);
  return v + (uint8) ((uint4) 0, v.s3333);
}
