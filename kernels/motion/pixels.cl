/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each pixel against its background: a mean colour, and the variances of three errors. They are of
 * its luma, its chroma, and its texture, which is the gradient of the luma. The last two are taken
 * after scaling the background to the pixel's own brightness, so light alone does not change them.
 */

/* The errors, in variances, that make a full score alone. */
#define LUMA_LIMIT 10.0f
#define CHROMA_LIMIT 15.0f
#define TEXTURE_LIMIT 30.0f
#define COLOR_EDGE_LIMIT 60.0f /* which counts only in the vote */

/* What is allowed beside the learned noise, as squared shares. */
#define FLICKER 0.0009f /* of the luma */
#define JITTER 0.01f /* of the gradient, for the luma */
#define BLUR 0.04f /* of the gradient, for the texture */
#define PENUMBRA 0.01f /* of the luma's error, for the texture */
#define BLEEDING 0.09f /* of the gradient of the chroma's error: colour spills over outlines */

#define LEAST_TEXTURE 36.0f /* squared gradient */
#define AGREEMENT 0.3f /* the most error, as a share of that of unrelated gradients */
#define LOSS 0.7f /* the least such error of a texture that has gone */
#define DIFFERENCE 0.3f /* of a full score */
#define WHITE 234.0f /* from here on a sensor may clip, and lose the texture */

/* An error teaches at most so many variances, so that what passes by teaches little. */
#define OUTLIER 4.0f
#define FOREIGN 2.0f /* a score from which it teaches nothing */

/* The most levels of an error that a mean learns from, unless a verdict explains it. At a low frame
 * rate, a drop of rain would otherwise leave a mark that outlasts it. */
#define MEAN_REACH 40.0f

#define AGE_DECAY 4 /* times as fast as it grows */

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

INLINE float
gain_at (global const GstClSceneCell *cells, GstClSceneLayout layout, int x, int y)
{
  return cells[y / CELL * ((layout.width + CELL - 1) / CELL) + x / CELL].gain;
}

/* Fills `changes`, and learns the variances. @tolerance multiplies the limits. */
kernel void
compare_pixels (GstClSceneLayout layout, global uchar *bytes,
    global const GstClSceneSurvey *surveyed, float tolerance, float variance_rate, int blind)
{
  global const GstClSceneCell *cells = PART (GstClSceneCell, cells);
  global float *model = PART (float, model);
  global ushort *changes = PART (ushort, changes);
  const GstClSceneSurvey survey = *surveyed;
  const float slack = tolerance * survey.unrest, most = OUTLIER * survey.unrest;
  const int pitch = layout.pitch;

  FOR_EACH_PIXEL (x, y)
  {
    global const uchar *frame = bytes + AT (x, y);
    global float *known = model + AT (x + survey.shift_x, y + survey.shift_y);
    const intn columns = COLUMNS (x), known_columns = columns + survey.shift_x;
    const intn inside = INSIDE (columns, y, 0) & INSIDE (known_columns, y + survey.shift_y, 0);
    const intn inner = INSIDE (columns, y, 2) & INSIDE (known_columns, y + survey.shift_y, 2);

    const floatn luma = LOAD_FLOAT (frame), mean = LOAD (known);
    const floatn ratio = min ((luma + 16.0f) / (mean + 16.0f), 2.0f);
    const floatn lit = luma - gain_at (cells, layout, x, y) * mean;
    const floatn luma_error = min (lit * lit, SQUARE (luma - mean));

    const floatn u = LOAD_FLOAT (PLANE (frame, U)) - 128.0f, mean_u = LOAD (PLANE (known, MEAN_U));
    const floatn v = LOAD_FLOAT (PLANE (frame, V)) - 128.0f, mean_v = LOAD (PLANE (known, MEAN_V));
    const floatn chroma_error = min (SQUARE (u - ratio * mean_u) + SQUARE (v - ratio * mean_v),
        SQUARE (u - mean_u) + SQUARE (v - mean_v));

    const floatn dx = inner ? ACROSS (frame, 1) : 0.0f, dy = inner ? ACROSS (frame, pitch) : 0.0f;
    const floatn known_dx = inner ? ACROSS (known, 1) : 0.0f;
    const floatn known_dy = inner ? ACROSS (known, pitch) : 0.0f;
    const floatn edge = dx * dx + dy * dy, known_edge = SQUARE (known_dx) + SQUARE (known_dy);
    const floatn lit_edge = SQUARE (ratio) * known_edge;
    const floatn texture_error = SQUARE (dx - ratio * known_dx) + SQUARE (dy - ratio * known_dy);

    const floatn luma_noise = LOAD (PLANE (known, LUMA_VARIANCE)) + survey.darkness * LUMA_FLOOR;
    const floatn chroma_noise =
        LOAD (PLANE (known, CHROMA_VARIANCE)) + survey.darkness * CHROMA_FLOOR;
    const floatn texture_noise =
        LOAD (PLANE (known, TEXTURE_VARIANCE)) + survey.darkness * TEXTURE_FLOOR;
    const intn tinted = inner & (chroma_error > chroma_noise);
    floatn color_edge = 0.0f;

    if (ANY (tinted))
      color_edge = tinted ? chroma_edge (PLANE (frame, U), PLANE (known, MEAN_U), pitch) +
              chroma_edge (PLANE (frame, V), PLANE (known, MEAN_V), pitch)
                          : 0.0f;

    /* The sum of three fractions, with one division. */
    const floatn luma_limit =
        LUMA_LIMIT * (luma_noise + FLICKER * SQUARE (mean) + JITTER * known_edge);
    const floatn chroma_limit = CHROMA_LIMIT * (chroma_noise + BLEEDING * color_edge);
    const floatn texture_limit =
        TEXTURE_LIMIT * (texture_noise + BLUR * known_edge + PENUMBRA * luma_error);
    const floatn color_limit = luma_limit * chroma_limit;
    const floatn score = ((luma_error * chroma_limit + chroma_error * luma_limit) * texture_limit +
                             texture_error * color_limit) /
        (color_limit * texture_limit * slack);

    /* The error of equal gradients is 0, and that of unrelated ones the sum of their squares. */
    const intn textured = min (known_edge, lit_edge) > survey.darkness * LEAST_TEXTURE;
    const intn agrees = textured & (texture_error < AGREEMENT * (edge + lit_edge));
    const intn lost = textured & (texture_error > LOSS * (edge + lit_edge));
    const intn gained = color_edge * texture_limit >
        COLOR_EDGE_LIMIT * chroma_noise * (DIFFERENCE * slack * texture_limit - texture_error);
    const intn differs = (lost | gained) & ((luma < WHITE) | (edge > lit_edge));
    const intn vote = agrees ? (intn) VOTE_AGREES : differs ? (intn) VOTE_DIFFERS : VOTE_NONE;
    const intn level = inside ? CONVERT (int, min (score, 1.0f) * (float) FULL_SCORE + 0.5f) : 0;
    /* The signs are still those of the last frame. */
    const intn calm = ((LOAD_INT (PLANE (frame, SIGNS)) & SIGN_STIRRED) == 0) & (score < FOREIGN);
    const floatn rate = (blind ? inside : inside & calm) ? (floatn) variance_rate : 0.0f;

    STORE (CONVERT (ushort, columns < layout.width ? level | vote << VOTE_SHIFT : 0),
        changes + AT (x, y));
    approach (PLANE (known, LUMA_VARIANCE), min (luma_error, most * luma_noise), rate);
    approach (PLANE (known, CHROMA_VARIANCE), min (chroma_error, most * chroma_noise), rate);
    approach (PLANE (known, TEXTURE_VARIANCE), min (texture_error, most * texture_noise), rate);
  }
}

/* Learns the means, and keeps the milliseconds for which each pixel has been in a blob. Under a
 * thing and just around it, the background only follows the light. */
kernel void
learn_pixels (GstClSceneLayout layout, global uchar *bytes, GstClSceneLesson lesson)
{
  global const GstClSceneCell *cells = PART (GstClSceneCell, cells);
  global float *model = PART (float, model);
  global int *ages = PART (int, ages);

  FOR_EACH_PIXEL (x, y)
  {
    const int place = AT (x + lesson.shift_x, y + lesson.shift_y);
    global const uchar *frame = bytes + AT (x, y);
    ucharn around = 0;

#pragma unroll
    for (int dy = -2; dy <= 2; dy += 2) {
      global const uchar *row = PLANE (frame, VERDICTS) + dy * layout.pitch;

      around |= LOAD (row - 2) | LOAD (row) | LOAD (row + 2);
    }

    const intn verdicts = CONVERT (int, around), old_age = LOAD (ages + place);
    const intn inside =
        INSIDE (COLUMNS (x), y, 0) & INSIDE (COLUMNS (x) + lesson.shift_x, y + lesson.shift_y, 0);
    floatn rate = lesson.mean_rate, reach = lesson.absorb < 0 ? 255.0f : MEAN_REACH;
    intn hidden = 0;

    if (ANY ((verdicts | old_age) != 0)) {
      /* A pixel that has only just changed did not do so for all of a long pause. */
      const intn age = LOAD_INT (PLANE (frame, CHANGED)) == 0
          ? max (old_age - AGE_DECAY * lesson.elapsed, 0)
          : old_age > 0 ? old_age + lesson.elapsed
                        : 1;
      const intn clear = (verdicts & GST_CL_VERDICT_THING) == 0;
      const intn replaced =
          (age > lesson.absorb) | (clear & ((verdicts & GST_CL_VERDICT_GHOST) != 0));
      const intn lit = clear & ((verdicts & GST_CL_VERDICT_LIGHT) != 0);

      hidden = (clear | replaced | (LOAD_INT (PLANE (frame, SIGNS)) & SIGN_RELIT)) == 0;
      rate = replaced ? 1.0f : lit ? lesson.light_rate : rate;
      reach = (replaced | lit) ? 255.0f : reach;
      STORE (inside == 0 ? old_age : replaced ? 0 : age, ages + place);
    }

#pragma unroll
    for (int i = 0; i < 3; i++) {
      global float *mean = model + place + i * layout.plane_size;
      const floatn seen = LOAD_FLOAT (frame + i * layout.plane_size) - (i ? 128.0f : 0.0f);
      const floatn old = LOAD (mean);
      const floatn target = hidden ? gain_at (cells, layout, x, y) * old : seen;

      approach (mean, clamp (target, old - reach, old + reach), inside ? rate : 0.0f);
    }
  }
}
