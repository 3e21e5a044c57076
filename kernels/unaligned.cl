/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whole-vector access at any address, for the CPU's kernel shapes. PoCL splits vloadn() and
 * vstoren() into pieces as small as a byte. */

#ifdef __clang__
#define UNALIGNED(type) typedef type __attribute__ ((aligned (1), may_alias)) Unaligned_##type;
UNALIGNED (uchar8)
UNALIGNED (uchar16)
UNALIGNED (ushort16)
UNALIGNED (uint8)
UNALIGNED (float8)
#define LOAD(space, scalar, count, at) (*(space const Unaligned_##scalar##count *) (at))
#define STORE(space, scalar, count, at, value) (*(space Unaligned_##scalar##count *) (at) = (value))
#else
#define LOAD(space, scalar, count, at) vload##count (0, (space const scalar *) (at))
#define STORE(space, scalar, count, at, value) vstore##count (value, 0, (space scalar *) (at))
#endif
