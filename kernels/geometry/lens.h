/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A lens, as OpenCV models it. Shared by the host, in doubles, and by the kernel that makes maps.
 */
#pragma once

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#if defined(cl_khr_fp64) || !defined(__OPENCL_VERSION__)
typedef double GstClReal;
#else
typedef float GstClReal;
#endif

/* Nothing but numbers, so that it can travel as an array. */
typedef struct {
  GstClReal to_ray[9]; /* from an output pixel: the inverse of projection times rectification */
  GstClReal fx, fy, cx, cy, skew;
  GstClReal fisheye; /* 1 or 0 */
  GstClReal k[6], p[2], s[4]; /* radial, tangential and thin-prism coefficients */
  GstClReal cos_tilt_x, sin_tilt_x, cos_tilt_y, sin_tilt_y;
  GstClReal max_radius; /* in the plane z = 1; past it the polynomial folds back */
} GstClLensModel;

#define GST_CL_LENS_NUMBERS (sizeof (GstClLensModel) / sizeof (GstClReal))

/* By how much the lens scales a point whose distance from the axis, squared, is @r2. */
static inline GstClReal
gst_cl_lens_gain (const GstClLensModel *lens, GstClReal r2)
{
  const GstClReal *k = lens->k;

  if (lens->fisheye == 0)
    return (1 + ((k[2] * r2 + k[1]) * r2 + k[0]) * r2) /
        (1 + ((k[5] * r2 + k[4]) * r2 + k[3]) * r2);

  const GstClReal r = sqrt (r2), theta = atan (r), t2 = theta * theta;

  return r > 0 ? theta * (1 + (((k[3] * t2 + k[2]) * t2 + k[1]) * t2 + k[0]) * t2) / r : 1;
}

/* The tangential and thin-prism terms. */
static inline void
gst_cl_lens_shift (const GstClLensModel *lens, GstClReal x, GstClReal y, GstClReal shift[2])
{
  const GstClReal *p = lens->p, *s = lens->s, r2 = x * x + y * y;

  shift[0] = 2 * p[0] * x * y + p[1] * (r2 + 2 * x * x) + (s[0] + s[1] * r2) * r2;
  shift[1] = p[0] * (r2 + 2 * y * y) + 2 * p[1] * x * y + (s[2] + s[3] * r2) * r2;
}

/* The pixel that sees the ray (@x, @y, 1). Returns 0 if there is none. */
static inline int
gst_cl_lens_project (const GstClLensModel *lens, GstClReal x, GstClReal y, GstClReal pixel[2])
{
  const GstClReal r2 = x * x + y * y, gain = gst_cl_lens_gain (lens, r2);
  GstClReal shift[2];

  gst_cl_lens_shift (lens, x, y, shift);

  const GstClReal u = x * gain + shift[0], v = y * gain + shift[1];
  const GstClReal depth =
      u * lens->sin_tilt_y + (lens->cos_tilt_x - v * lens->sin_tilt_x) * lens->cos_tilt_y;
  const GstClReal down = v * lens->cos_tilt_y - u * lens->sin_tilt_x * lens->sin_tilt_y;

  pixel[0] = (lens->fx * u * lens->cos_tilt_x + lens->skew * down) / depth + lens->cx;
  pixel[1] = lens->fy * down / depth + lens->cy;
  return r2 <= lens->max_radius * lens->max_radius && depth > 0;
}

/* The source of an output pixel. Returns 0 if there is none. */
static inline int
gst_cl_lens_trace (const GstClLensModel *lens, GstClReal x, GstClReal y, GstClReal source[2])
{
  const GstClReal *m = lens->to_ray, z = m[6] * x + m[7] * y + m[8];

  return z > 0 &&
      gst_cl_lens_project (
          lens, (m[0] * x + m[1] * y + m[2]) / z, (m[3] * x + m[4] * y + m[5]) / z, source);
}
