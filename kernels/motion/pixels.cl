/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each pixel against its background: a mean colour, and the variances of three errors. They are of
 * its luma, its chroma, and its texture, which is the gradient of the luma. The last two are taken
 * after scaling the background to the pixel's own brightness, so light alone does not change them.
 */

#define ACROSS(pointer, step) (LOAD_FLOAT ((pointer) + (step)) - LOAD_FLOAT ((pointer) - (step)))

INLINE floatn
chroma_edge (global const uchar *frame, global const float *mean, int pitch)
{
  const floatn across = ACROSS (frame, 2) - ACROSS (mean, 2);
  const floatn down = ACROSS (frame, 2 * pitch) - ACROSS (mean, 2 * pitch);

  return across * across + down * down;
}

INLINE void
approach (global float *value, floatn target, floatn rate)
{
  const floatn old = LOAD (value);

  /* The sum with 1 rounds what has nearly died away, before it becomes a slow denormal. */
  STORE (old + rate * (target - old) + 1.0f - 1.0f, value);
}

/* Fills `scores`, and learns the variances: from every pixel while @learning, and later only from
 * those that seem to be background. @tolerance multiplies the limits. */
kernel void
compare_pixels (SCENE_ARGUMENTS, float tolerance, float variance_rate, int learning)
{
  JOINABLE ();

  const GstClPixelParams params = gst_cl_pixel_params;
  const int shift_x = VIEW->shift_x, shift_y = VIEW->shift_y, pitch = layout.pitch;
  const float darkness = VIEW->darkness, slack = tolerance * VIEW->noise;
  const float max_step = params.max_variance_step * VIEW->noise;

  FOR_EACH_PIXEL (x, y)
  {
    global const uchar *frame = bytes + AT (x, y);
    global float *known = PART (float, model) + AT (x + shift_x, y + shift_y);
    const float gain = CELL_AT (x, y)->gain, blur = CELL_AT (x, y)->blur;
    const intn columns = COLUMNS (x);
    const intn inside = INSIDE (columns, y, 0) & INSIDE (columns + shift_x, y + shift_y, 0);
    const intn inner = INSIDE (columns, y, 2) & INSIDE (columns + shift_x, y + shift_y, 2);

    const floatn luma = LOAD_FLOAT (frame), mean = LOAD (known);
    const floatn ratio =
        min (max (luma - params.black, params.dimmest) / max (mean - params.black, params.dimmest),
            params.max_ratio);
    const floatn luma_error = min (SQUARE (luma - gain * mean), SQUARE (luma - mean));

    const floatn u = LOAD_FLOAT (PLANE (frame, U)) - 128.0f, mean_u = LOAD (PLANE (known, MEAN_U));
    const floatn v = LOAD_FLOAT (PLANE (frame, V)) - 128.0f, mean_v = LOAD (PLANE (known, MEAN_V));
    const floatn chroma_error = min (SQUARE (u - ratio * mean_u) + SQUARE (v - ratio * mean_v),
        SQUARE (u - mean_u) + SQUARE (v - mean_v));

    const floatn dx = inner ? ACROSS (frame, 1) : 0.0f, dy = inner ? ACROSS (frame, pitch) : 0.0f;
    const floatn known_dx = inner ? ACROSS (known, 1) : 0.0f;
    const floatn known_dy = inner ? ACROSS (known, pitch) : 0.0f;
    const floatn known_edge = SQUARE (known_dx) + SQUARE (known_dy);
    const floatn lit_edge = SQUARE (ratio) * known_edge;
    const floatn texture_error = SQUARE (dx - ratio * known_dx) + SQUARE (dy - ratio * known_dy);

    const floatn luma_noise = LOAD (PLANE (known, LUMA_VARIANCE)) + darkness * params.luma_floor;
    const floatn chroma_noise =
        LOAD (PLANE (known, CHROMA_VARIANCE)) + darkness * params.chroma_floor;
    const floatn texture_noise =
        LOAD (PLANE (known, TEXTURE_VARIANCE)) + darkness * params.texture_floor;
    const intn tinted = inner & (chroma_error > params.min_tint * chroma_noise);
    floatn color_edge = 0.0f;

    if (ANY (tinted))
      color_edge = tinted ? chroma_edge (PLANE (frame, U), PLANE (known, MEAN_U), pitch) +
              chroma_edge (PLANE (frame, V), PLANE (known, MEAN_V), pitch)
                          : 0.0f;

    /* The sum of three fractions, with one division. */
    const floatn luma_limit = slack * params.luma_limit *
        (luma_noise + params.defocus * blur + params.flicker * SQUARE (mean));
    const floatn chroma_limit =
        slack * params.chroma_limit * (chroma_noise + params.bleeding * color_edge);
    const floatn texture_limit = slack * params.texture_limit *
        (texture_noise + blur + params.sharpness * lit_edge + params.penumbra * luma_error);
    const floatn color_limit = luma_limit * chroma_limit;
    const floatn score = ((luma_error * chroma_limit + chroma_error * luma_limit) * texture_limit +
                             texture_error * color_limit) /
        (color_limit * texture_limit);

    const intn flagged = score > params.min_flagged_score;
    intn word = CONVERT (int, min (score, 1.0f) * (float) FULL_SCORE + 0.5f);

    if (ANY (flagged)) {
      /* The error of equal gradients is 0, and that of unrelated ones the sum of their squares. */
      const floatn edge = dx * dx + dy * dy;
      const intn textured = min (known_edge, lit_edge) > darkness * params.min_gradient;
      const intn matches = textured & (texture_error < params.match * (edge + lit_edge));
      const intn lost = textured & (texture_error > params.loss * (edge + lit_edge));
      const intn gained = color_edge * texture_limit > slack * params.color_edge_limit *
              chroma_noise * (params.new_edge * texture_limit - texture_error);
      const intn differs = (lost | gained) & ((luma < params.white) | (edge > lit_edge));
      const intn distinct = luma_error > params.distinct_limit * luma_limit +
              params.distinct_gradient * (SQUARE (dx - known_dx) + SQUARE (dy - known_dy));
      const intn none = 0;
      const intn flags = (matches          ? SCORE_MATCHES
                                 : differs ? SCORE_DIFFERS
                                           : none) |
          (distinct ? SCORE_DISTINCT : none);

      word |= flagged ? flags : none;
    }

    /* The flags are still those of the last frame. */
    const intn calm =
        ((LOAD_INT (PLANE (frame, FLAGS)) & FLAG_BUSY) == 0) & (score < params.max_learned_score);
    const floatn rate = (learning ? inside : inside & calm) ? (floatn) variance_rate : 0.0f;

    STORE (CONVERT (ushort, inside ? word : 0), PART (ushort, scores) + AT (x, y));
    approach (PLANE (known, LUMA_VARIANCE), min (luma_error, max_step * luma_noise), rate);
    approach (PLANE (known, CHROMA_VARIANCE), min (chroma_error, max_step * chroma_noise), rate);
    approach (PLANE (known, TEXTURE_VARIANCE), min (texture_error, max_step * texture_noise), rate);
  }
}
