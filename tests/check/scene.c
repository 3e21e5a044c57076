/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of clmotion's model, each against a plain reference. A reference starts from what the
 * device made in the step before, so that a rounding does not grow into a difference. */
#include "fixture.h"
#include "gstclimport.h"
#include "gstclreduce.h"
#include "gstclscene.h"
#include "texture.h"

#define STEP (200 * GST_MSECOND)

static gpointer
download (const GstClArray *array)
{
  return g_memdup2 (gst_cl_queue_fetch (queue, array->memory, 0, array->size), array->size);
}

static gint
at (const GstClSceneLayout *layout, gint plane, gint x, gint y)
{
  return plane * layout->plane_size + layout->origin + y * layout->pitch + x;
}

static gint
mean_of_box (const GstVideoInfo *info, const guint8 *bytes, guint c, gint x, gint y, gint factor)
{
  const gint width = MIN (factor, info->width), height = MIN (factor, info->height);
  const gint shift_x = info->finfo->w_sub[c], shift_y = info->finfo->h_sub[c];
  const gint columns = GST_VIDEO_SUB_SCALE (shift_x, width),
             rows = GST_VIDEO_SUB_SCALE (shift_y, height);
  gint sum = 0;

  for (gint i = 0; i < rows * columns; i++)
    sum += bytes[GST_VIDEO_INFO_COMP_OFFSET (info, c) +
        ((y * height >> shift_y) + i / columns) * GST_VIDEO_INFO_COMP_STRIDE (info, c) +
        ((x * width >> shift_x) + i % columns) * GST_VIDEO_INFO_COMP_PSTRIDE (info, c)];
  return (gint) lround ((gdouble) sum / (rows * columns));
}

GST_START_TEST (a_reduced_pixel_is_the_mean_of_its_box)
{
  static const struct {
    const gchar *format;
    gint width, height, factor;
  } cases[] = { { "I420", 77, 31, 1 }, { "YV12", 1603, 11, 3 }, { "NV12", 203, 52, 5 },
    { "NV21", 130, 33, 4 }, { "Y42B", 99, 7, 2 }, { "Y444", 700, 41, 20 }, { "xRGB", 50, 3, 6 },
    { "BGR", 1101, 5, 2 }, { "GRAY8", 1, 40, 3 } };
  static const gdouble bt601[3][4] = { { 0.2568, 0.5041, 0.0979, 16 },
    { -0.1482, -0.2910, 0.4392, 128 }, { 0.4392, -0.3678, -0.0714, 128 } };
  const GstVideoInfo info = video_info (
      gst_video_format_from_string (cases[__i__].format), cases[__i__].width, cases[__i__].height);
  const gint factor = cases[__i__].factor, is_rgb = GST_VIDEO_INFO_IS_RGB (&info);
  const GstClSceneLayout layout = gst_cl_reduced_layout (gst_cl_size_of (&info), factor);
  g_autoptr (GstBuffer) input = frame_of_noise (&info, __i__);
  g_autoptr (GstBuffer) resident =
      gst_cl_frame_import (queue, frame_padded (input, &info, 12), &info);
  g_autofree guint8 *source = bytes_of (input);
  GstClArray array = { 0 };
  GstClFrame frame;

  gst_cl_array_zero (&array, queue, 3 * (gsize) layout.plane_size);
  gst_cl_frame_open (&frame, queue, resident, &info);
  gst_cl_reduce (queue, &frame, factor, &array);

  g_autofree guint8 *planes = download (&array);

  for (gint i = 0; i < layout.width * layout.height; i++) {
    const gint x = i % layout.width, y = i / layout.width;
    gint means[3] = { 0, 128, 128 };

    for (guint c = 0; c < MIN (info.finfo->n_components, 3); c++)
      means[c] = mean_of_box (&info, source, c, x, y, factor);
    for (gint c = 0; c < 3; c++) {
      const gdouble *row = bt601[c];
      const gdouble expected =
          is_rgb ? row[0] * means[0] + row[1] * means[1] + row[2] * means[2] + row[3] : means[c];

      if (fabs (planes[at (&layout, c, x, y)] - expected) > 1.2 * is_rgb)
        fail ("component %d at %d,%d is %d, not %g", c, x, y, planes[at (&layout, c, x, y)],
            expected);
    }
  }
  gst_cl_array_clear (&array);
}
GST_END_TEST

/* The device's arrays between two frames. */
typedef struct {
  guint8 *bytes, *mask;
  guint16 *changes; /* this and the next three are parts of `bytes` */
  gfloat *model;
  gint *ages;
  GstClSceneCell *cells;
  GstClSceneSurvey *survey;
  GArray *things;
} State;

static void
free_state (State *state)
{
  g_free (state->bytes);
  g_free (state->mask);
  g_free (state->survey);
  g_clear_pointer (&state->things, g_array_unref);
}

/* One frame's work. */
typedef struct {
  GstClSceneLayout layout;
  State before, after;
  gint shift_x, shift_y;
} Step;

#define FOR_EACH_PIXEL(step, x, y) \
  for (gint y = 0; (y) < (step)->layout.height; (y)++) \
    for (gint x = 0; (x) < (step)->layout.width; (x)++)

static gint
byte_at (const Step *step, gint plane, gint x, gint y)
{
  return step->after.bytes[at (&step->layout, plane, x, y)];
}

static gint
place_of (const Step *step, gint plane, gint x, gint y)
{
  return at (&step->layout, plane, x + step->shift_x, y + step->shift_y);
}

static gdouble
known_at (const Step *step, gint plane, gint x, gint y)
{
  return step->before.model[place_of (step, plane, x, y)];
}

static gboolean
is_inside (const Step *step, gint x, gint y, gint border)
{
  return MIN (x, x + step->shift_x) >= border && MIN (y, y + step->shift_y) >= border &&
      MAX (x, x + step->shift_x) < step->layout.width - border &&
      MAX (y, y + step->shift_y) < step->layout.height - border;
}

static gdouble
gain_at (const Step *step, gint x, gint y)
{
  return step->after.cells[y / 16 * ((step->layout.width + 15) / 16) + x / 16].gain;
}

static gdouble
square (gdouble value)
{
  return value * value;
}

static void
assert_near (gdouble actual, gdouble expected, gdouble tolerance, const gchar *what, gint x, gint y)
{
  if (!(fabs (actual - expected) <= tolerance))
    fail ("%s at %d,%d is %g, not %g", what, x, y, actual, expected);
}

static gdouble
color_edge_at (const Step *step, gint x, gint y)
{
  gdouble sum = 0;

  for (gint i = 0; i < 4; i++) {
    const gint plane = 1 + i / 2, dx = i % 2 * 2, dy = 2 - dx;

    sum += square (byte_at (step, plane, x + dx, y + dy) - known_at (step, plane, x + dx, y + dy) -
        byte_at (step, plane, x - dx, y - dy) + known_at (step, plane, x - dx, y - dy));
  }
  return sum;
}

/* Returns whether the vote is wrong, which a rounding may cause. */
static gboolean
check_comparison (const Step *step, gint x, gint y, gdouble variance_rate)
{
  const GstClSceneSurvey *survey = step->after.survey;
  const gdouble luma = byte_at (step, 0, x, y), mean = known_at (step, 0, x, y);
  const gdouble ratio = fmin ((luma + 16) / (mean + 16), 2), floors[] = { 16, 4, 16 };
  const gboolean inner = is_inside (step, x, y, 2);
  gdouble errors[3] = { fmin (square (luma - mean), square (luma - gain_at (step, x, y) * mean)) };
  gdouble noises[3], unlit = 0, edge = 0, known_edge = 0;

  for (gint i = 0; i < 2; i++) {
    const gdouble chroma = byte_at (step, 1 + i, x, y) - 128, known = known_at (step, 1 + i, x, y);
    const gdouble slope =
        inner * (byte_at (step, 0, x + i, y + !i) - byte_at (step, 0, x - i, y - !i));
    const gdouble known_slope =
        inner * (known_at (step, 0, x + i, y + !i) - known_at (step, 0, x - i, y - !i));

    errors[1] += square (chroma - ratio * known);
    unlit += square (chroma - known);
    errors[2] += square (slope - ratio * known_slope);
    edge += square (slope);
    known_edge += square (known_slope);
  }
  errors[1] = fmin (errors[1], unlit);
  for (gint i = 0; i < 3; i++)
    noises[i] = known_at (step, 3 + i, x, y) + survey->darkness * floors[i];

  const gdouble color_edge = inner && errors[1] > noises[1] ? color_edge_at (step, x, y) : 0;
  const gdouble texture = errors[2] / (30 * (noises[2] + 0.04 * known_edge + 0.01 * errors[0]));
  const gdouble score = (errors[0] / (10 * (noises[0] + square (0.03 * mean) + 0.01 * known_edge)) +
                            errors[1] / (15 * (noises[1] + 0.09 * color_edge)) + texture) /
      survey->unrest;
  const gdouble lit_edge = square (ratio) * known_edge, unlikeness = errors[2] / (edge + lit_edge);
  const gboolean textured = fmin (known_edge, lit_edge) > 36 * survey->darkness;
  const gboolean differs = (luma < 234 || edge > lit_edge) &&
      ((textured && unlikeness > 0.7) ||
          texture + color_edge / (60 * noises[1]) > 0.3 * survey->unrest);
  const gboolean calm =
      score < 2 && !(step->before.bytes[at (&step->layout, GST_CL_SCENE_SIGNS, x, y)] & 16);
  const gint change = step->after.changes[at (&step->layout, 0, x, y)];

  assert_near (change & 1023, 31 * fmin (score, 1), 0.51, "the score", x, y);
  for (gint i = 0; i < 3; i++) {
    const gdouble old = known_at (step, 3 + i, x, y);

    assert_near (step->after.model[place_of (step, 3 + i, x, y)],
        old + calm * variance_rate * (fmin (errors[i], 4 * survey->unrest * noises[i]) - old), 0.01,
        "a variance", x, y);
  }
  return change >> 10 != (textured && unlikeness < 0.3 ? 0 : 1 + differs);
}

/* Over the 5x5 pixels around that lie in the picture's columns. Rows are repeated. */
typedef struct {
  gdouble score, vote, support;
  gint beside; /* the sum of scores in the two rows next to the middle */
} Window;

static Window
window_at (const Step *step, gint x, gint y)
{
  const gint left = MAX (x - 2, 0), right = MIN (x + 3, step->layout.width);
  const gdouble count = 5 * (right - left);
  gint scores = 0, votes = 0, supports = 0, beside = 0;

  for (gint dy = -2; dy <= 2; dy++) {
    for (gint column = left; column < right; column++) {
      const gint row = CLAMP (y + dy, 0, step->layout.height - 1);
      const gint change = step->after.changes[at (&step->layout, 0, column, row)];

      scores += change & 1023;
      beside += ABS (dy) == 1 ? change & 1023 : 0;
      votes += change >> 10;
      supports += byte_at (step, GST_CL_SCENE_SUPPORT, column, row);
    }
  }
  return (Window){ scores / (31 * count), votes / count, supports / (10 * count), beside };
}

static void
check_windows (const Step *step, gint x, gint y)
{
  const Window window = window_at (step, x, y);
  const gint vote = step->after.changes[at (&step->layout, 0, x, y)] >> 10;
  const gint support = byte_at (step, GST_CL_SCENE_SUPPORT, x, y), touched = window.beside > 62;
  const gint signs = (vote == 0) | (vote == 2) << 1 | (window.vote < 0.75) << 2 |
      (window.vote > 1.65) << 3 | (window.score > 0.5) << 4 | (window.score > 0.9) << 5;

  assert_near (
      support, touched * CLAMP ((window.score - 0.3) / 0.03, 0, 10), 0.51, "support", x, y);
  assert_near (byte_at (step, GST_CL_SCENE_SIGNS, x, y), touched * signs, 0, "the signs", x, y);
  assert_near (byte_at (step, GST_CL_SCENE_CHANGED, x, y), support > 0 && window.support > 0.85, 0,
      "the outline", x, y);
}

/* Returns the pixels of the blob at @first, and clears them in @changed. */
static GArray *
take_blob (const GstClSceneLayout *layout, guint8 *changed, gint first)
{
  GArray *pixels = g_array_append_val (g_array_new (FALSE, FALSE, sizeof (gint)), first);

  changed[first] = 0;
  for (guint i = 0; i < 9 * pixels->len; i++) {
    const gint next = g_array_index (pixels, gint, i / 9) +
        ((gint) (i % 9 / 3) - 1) * layout->pitch + (gint) (i % 3) - 1;

    if (changed[next])
      g_array_append_val (pixels, next);
    changed[next] = 0;
  }
  return pixels;
}

static void
add_outline (const Step *step, gint x, gint y, gint dx, gint dy, GstClSceneEvidence *seen)
{
  const gboolean old = step->before.ages[place_of (step, 0, x, y)] >= 400;
  const gboolean weighed = old && is_inside (step, x, y, 4);
  gint signs = 0, excess = 0, errors[2] = { 0 };

  for (gint i = -2; i <= 2; i++)
    signs |= byte_at (step, GST_CL_SCENE_SIGNS, x + i * dx, y + i * dy);
  for (gint i = -4; i <= 4 && weighed; i++)
    errors[i > 0] += (ABS (i) > 1) *
        abs (byte_at (step, 0, x + i * dx, y + i * dy) -
            (gint) known_at (step, 0, x + i * dx, y + i * dy));
  for (gint c = 0; c < 3 && weighed; c++) {
    gint most_now = 0, most_known = 0;

    for (gint u = x - 2 * dx, v = y - 2 * dy; u + v < x + y + 2; u += dx, v += dy) {
      const gint now = abs (byte_at (step, c, u + dx, v + dy) - byte_at (step, c, u, v));
      const gint known =
          abs ((gint) known_at (step, c, u + dx, v + dy) - (gint) known_at (step, c, u, v));

      most_now = MAX (most_now, now);
      most_known = MAX (most_known, known);
      excess -= 100 * known - 105 * now;
    }
    excess += 4 * (100 * most_known - 105 * most_now);
  }
  seen->outline++;
  seen->sharp_outline += signs >> 1 & 1;
  seen->old_outline += old;
  seen->edge_excess += excess * 36 / (64 * (36 + (gint) square (MIN (errors[0], errors[1]))));
}

static gint
judge (const Step *step, const GArray *pixels, GstClArea *bounds)
{
  const GstClSceneLayout *layout = &step->layout;
  const gint area = (gint) pixels->len;
  GstClSceneEvidence seen = { 0 };

  *bounds = (GstClArea){ G_MAXINT, G_MAXINT, 0, 0 };
  for (gint i = 0; i < area; i++) {
    const gint offset = g_array_index (pixels, gint, i) - layout->origin;
    const gint x = offset % layout->pitch, y = offset / layout->pitch;
    const gint signs = byte_at (step, GST_CL_SCENE_SIGNS, x, y);

    *bounds = (GstClArea){ MIN (bounds->left, x), MIN (bounds->top, y), MAX (bounds->right, x + 1),
      MAX (bounds->bottom, y + 1) };
    seen.agreeing += signs & 1;
    seen.differing += signs >> 1 & 1;
    seen.unlike += signs >> 3 & 1;
    seen.solid += signs >> 5 & 1;
    seen.seen_before += step->before.ages[place_of (step, 0, x, y)] > 0;
    for (gint side = 0; side < 4; side++) {
      const gint dx = side < 2, dy = !dx, way = side % 2 ? 1 : -1;

      if (!byte_at (step, GST_CL_SCENE_CHANGED, CLAMP (x + way * dx, 0, layout->width - 1),
              CLAMP (y + way * dy, 0, layout->height - 1))) {
        add_outline (step, x, y, dx, dy, &seen);
        break;
      }
    }
  }
  if (10 * seen.old_outline > 7 * seen.outline && seen.edge_excess > 0)
    return GST_CL_VERDICT_GHOST;
  if ((seen.agreeing > seen.differing && seen.unlike < 20 + area / 50) ||
      10 * seen.sharp_outline < 3 * seen.outline)
    return GST_CL_VERDICT_LIGHT;
  if (seen.solid < 5 || (2 * seen.seen_before < area && 5 * seen.solid < 2 * area))
    return GST_CL_VERDICT_SPECK;
  return GST_CL_VERDICT_THING;
}

/* Returns the verdicts that occur. */
static gint
check_blobs (const Step *step)
{
  const GstClSceneLayout *layout = &step->layout;
  g_autofree guint8 *changed =
      g_memdup2 (step->after.bytes + GST_CL_SCENE_CHANGED * layout->plane_size, layout->plane_size);
  const GstClBlob *things = (GstClBlob *) step->after.things->data;
  gint verdicts = 0, expected = 0, found = 0;

  for (gint first = 0; first < layout->plane_size; first++) {
    if (!changed[first])
      continue;

    g_autoptr (GArray) pixels = take_blob (layout, changed, first);
    GstClBlob blob = { .area = (gint) pixels->len };
    const gint verdict = judge (step, pixels, &blob.bounds);

    for (guint i = 0; i < pixels->len; i++)
      assert_near (
          step->after
              .bytes[GST_CL_SCENE_VERDICTS * layout->plane_size + g_array_index (pixels, gint, i)],
          verdict, 0, "the verdict", blob.bounds.left, blob.bounds.top);
    for (guint i = 0; i < step->after.things->len; i++)
      found += memcmp (&things[i], &blob, sizeof blob) == 0;
    expected += verdict == GST_CL_VERDICT_THING;
    verdicts |= verdict;
  }
  fail_unless_equals_int (step->after.things->len, expected);
  fail_unless_equals_int (found, expected);
  return verdicts;
}

static void
check_learning (const Step *step, gint x, gint y, gint absorb)
{
  const gint old = step->before.ages[place_of (step, 0, x, y)];
  const gint age = !byte_at (step, GST_CL_SCENE_CHANGED, x, y) ? MAX (old - 800, 0)
      : old                                                    ? old + 200
                                                               : 1;
  gint around = 0;

  for (gint i = 0; i < 9; i++)
    around |= byte_at (step, GST_CL_SCENE_VERDICTS, x + i % 3 * 2 - 2, y + i / 3 * 2 - 2);
  if (around & GST_CL_VERDICT_THING)
    around = GST_CL_VERDICT_THING;

  const gboolean replaced = age > absorb || around & GST_CL_VERDICT_GHOST;
  const gboolean hidden = around == GST_CL_VERDICT_THING && !replaced &&
      !(byte_at (step, GST_CL_SCENE_SIGNS, x, y) & 4);
  const gdouble rate = replaced ? 1 : 1 - exp (around & GST_CL_VERDICT_LIGHT ? -1 : -0.2);
  const gdouble reach = replaced || around & GST_CL_VERDICT_LIGHT ? 255 : 40;

  assert_near (step->after.ages[place_of (step, 0, x, y)], replaced ? 0 : age, 0, "the age", x, y);
  for (gint c = 0; c < 3; c++) {
    const gdouble mean = known_at (step, c, x, y);
    const gdouble target =
        hidden ? gain_at (step, x, y) * mean : byte_at (step, c, x, y) - (c ? 128 : 0);

    assert_near (step->after.model[place_of (step, c, x, y)],
        mean + rate * CLAMP (target - mean, -reach, reach), 0.001, "a mean", x, y);
  }
}

static gboolean
is_in (gint x, gint y, gint left, gint top, gint width, gint height)
{
  return x >= left && x < left + width && y >= top && y < top + height;
}

/* A noisy scene in colour. From frame 12 on the camera shakes, a parked thing is gone, and a lamp,
 * a visitor, a new thing and a flash appear. The last frame is darker. */
static GstBuffer *
film (
    const GstVideoInfo *info, gint number, gint shift_x, gint shift_y, gdouble gain, GRand *random)
{
  guint8 *bytes = g_malloc0 (info->size);

  for (gint i = 0; i < 3 * info->width * info->height; i++) {
    const gint c = i % 3, column = i / 3 % info->width, row = i / 3 / info->width;
    const gint x = column + shift_x, y = row + shift_y;
    const gboolean late = number >= 12;
    gdouble value = c ? 96 + texture_at (x, y, c) / 4.0 : 0.8 * texture_at (3 * x, 3 * y, 0);

    if (late ? is_in (x, y, 4 * number - 52, 45, 17, 25) : is_in (x, y, 100, 8, 20, 20))
      value = c ? 150 : 240;
    if (late && (is_in (x, y, 118, 70, 30, 30) || (number == 14 && is_in (x, y, 70, 5, 3, 14))))
      value = c ? 110 : 20;
    if (late && c == 0 && is_in (x, y, 60, 40, 40, 40))
      value *= 1.6;
    bytes[info->offset[c] + row * info->stride[c] + column] =
        CLAMP ((c ? value : gain * value) + g_rand_int_range (random, -3, 4), 0, 255);
  }
  return gst_buffer_new_wrapped (bytes, info->size);
}

static State
observe (GstClScene *scene, GstBuffer *input, const GstVideoInfo *info, gint number)
{
  g_autoptr (GstBuffer) resident = gst_cl_frame_import (queue, input, info);
  const GstClLayout layout = { 0, info->stride[0], info->width, info->height };
  GstClArray mask = { 0 };
  GstClFrame frame;

  gst_cl_array_reserve (&mask, queue, (gsize) layout.stride * layout.height);
  gst_cl_frame_open (&frame, queue, resident, info);
  gst_cl_scene_enqueue (scene, queue, &frame, &(GstClAreas){ 0 }, (number + 1) * STEP);

  GArray *things = gst_cl_scene_collect (scene, queue, &(GstClPlane){ mask.memory, layout });
  State state = { .things = things };

  state.bytes = download (&scene->bytes);
  state.mask = download (&mask);
  state.changes = (gpointer) (state.bytes + scene->layout.changes);
  state.model = (gpointer) (state.bytes + scene->layout.model);
  state.ages = (gpointer) (state.bytes + scene->layout.ages);
  state.cells = (gpointer) (state.bytes + scene->layout.cells);
  state.survey = download (&scene->findings);
  fail_unless (gst_cl_queue_submit (queue, NULL));
  gst_cl_array_clear (&mask);
  return state;
}

GST_START_TEST (each_step_of_the_model_is_as_its_plain_form)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_Y444, 131 + 13 * __i__, 93);
  const gint last = 22, absorb = 1400;
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  GstClScene scene = { 0 };
  Step step = { gst_cl_reduced_layout (gst_cl_size_of (&info), 1) };
  gint verdicts = 0, wrong_votes = 0;

  gst_cl_scene_prepare (
      &scene, &(GstClSceneParams){ 400, 0.5, absorb / 1000.0 + 1e-6 }, gst_cl_size_of (&info));
  for (gint number = 0; number <= last; number++) {
    const gdouble gain = number == last ? 0.85 : 1;
    const gboolean shakes = number >= 12 && number < last;

    step.shift_x = shakes * g_rand_int_range (random, -6, 7);
    step.shift_y = shakes * g_rand_int_range (random, -6, 7);
    free_state (&step.before);
    step.before = step.after;
    step.after = observe (
        &scene, film (&info, number, step.shift_x, step.shift_y, gain, random), &info, number);
    if (number < 11)
      continue;

    fail_unless_equals_int (step.after.survey->shift_x, step.shift_x);
    fail_unless_equals_int (step.after.survey->shift_y, step.shift_y);
    assert_near (step.after.survey->gain, gain, 0.02, "the gain", 0, 0);
    assert_near (gain_at (&step, 20, 20), gain, 0.02, "the gain", 20, 20);
    assert_near (step.after.survey->unrest, 1, 0, "the unrest", 0, 0);
    FOR_EACH_PIXEL (&step, x, y)
    {
      check_windows (&step, x, y);
      assert_near (step.after.mask[y * info.stride[0] + x],
          255 * (byte_at (&step, GST_CL_SCENE_VERDICTS, x, y) == GST_CL_VERDICT_THING), 0,
          "the mask", x, y);
      if (!is_inside (&step, x, y, 0))
        continue;
      wrong_votes += check_comparison (&step, x, y, 1 - exp (-3.0 / number));
      check_learning (&step, x, y, absorb);
    }
    verdicts |= check_blobs (&step);
  }
  fail_unless (wrong_votes <= 3, "%d votes differ", wrong_votes);
  fail_unless_equals_int (verdicts,
      GST_CL_VERDICT_THING | GST_CL_VERDICT_LIGHT | GST_CL_VERDICT_GHOST | GST_CL_VERDICT_SPECK);
  free_state (&step.before);
  free_state (&step.after);
  gst_cl_scene_clear (&scene);
}
GST_END_TEST

static Suite *
scene_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("scene", &tests);

  tcase_add_checked_fixture (tests, open_device, close_device);
  tcase_add_loop_test (tests, a_reduced_pixel_is_the_mean_of_its_box, 0, 9);
  tcase_add_loop_test (tests, each_step_of_the_model_is_as_its_plain_form, 0, 2);
  return suite;
}

GST_CHECK_MAIN (scene)
