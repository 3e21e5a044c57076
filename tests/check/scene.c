/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of clmotion's model, each against a plain reference. A reference starts from what the
 * device made in the step before, so that a rounding does not grow into a difference. */
#include "blobclass.h"
#include "fixture.h"
#include "gstclimport.h"
#include "gstclreduce.h"
#include "gstclscene.h"
#include "texture.h"

#define STEP (200 * GST_MSECOND)
#define MEAN_RATE (1 - exp (-0.2 / 0.7))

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

/* The device's buffer between two frames. */
typedef struct {
  guint8 *bytes, *mask;
  guint16 *scores; /* this and the next four are parts of `bytes` */
  gfloat *model;
  gint *ages;
  GstClSceneCell *cells;
  GstClSceneView *view;
  GArray *objects;
  GstClSceneClutter clutter;
  gdouble swaying;
} State;

static void
free_state (State *state)
{
  g_free (state->bytes);
  g_free (state->mask);
  g_clear_pointer (&state->objects, g_array_unref);
}

/* One frame's work. */
typedef struct {
  GstClSceneLayout layout;
  State before, after;
  gint shift_x, shift_y;
} Step;

/* The bits of the planes, as planes.cl has them. */
enum {
  DIFFERS = 1,
  MATCHES = 2,
  DISTINCT = 4,
  UNLIKE = 8,
  BUSY = 16,
  SOLID = 32
};

enum {
  IN_BLOB = 1,
  FAMILIAR = 2,
  CORRELATED = 4,
  ANTICORRELATED = 8
};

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

static const GstClSceneCell *
cell_at (const Step *step, gint x, gint y)
{
  return &step->after.cells[y / 16 * ((step->layout.width + 15) / 16) + x / 16];
}

static gint
score_at (const Step *step, gint x, gint y)
{
  return step->after.scores[at (&step->layout, 0, x, y)] & 511;
}

static gint
own_flags_at (const Step *step, gint x, gint y)
{
  const gint word = step->after.scores[at (&step->layout, 0, x, y)];

  return (word >> 9 & 1) * DIFFERS | (word >> 14 & 1) * MATCHES | (word >> 15) * DISTINCT;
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

typedef struct {
  gdouble errors[3]; /* of the luma, the chroma and the texture */
  gdouble edge, known_edge, lit_edge, error_edge;
} Comparison;

static Comparison
compare (const Step *step, gint x, gint y)
{
  const GstClPixelParams *params = &gst_cl_pixel_params;
  const gdouble luma = byte_at (step, 0, x, y), mean = known_at (step, 0, x, y);
  const gdouble ratio = fmin (
      fmax (luma - params->black, params->dimmest) / fmax (mean - params->black, params->dimmest),
      params->max_ratio);
  const gboolean inner = is_inside (step, x, y, 2);
  Comparison found = { { fmin (
      square (luma - mean), square (luma - cell_at (step, x, y)->gain * mean)) } };
  gdouble unlit = 0;

  for (gint i = 0; i < 2; i++) {
    const gdouble chroma = byte_at (step, 1 + i, x, y) - 128, known = known_at (step, 1 + i, x, y);
    const gdouble slope =
        inner * (byte_at (step, 0, x + i, y + !i) - byte_at (step, 0, x - i, y - !i));
    const gdouble known_slope =
        inner * (known_at (step, 0, x + i, y + !i) - known_at (step, 0, x - i, y - !i));

    found.errors[1] += square (chroma - ratio * known);
    unlit += square (chroma - known);
    found.errors[2] += square (slope - ratio * known_slope);
    found.edge += square (slope);
    found.known_edge += square (known_slope);
    found.lit_edge += square (ratio * known_slope);
    found.error_edge += square (slope - known_slope);
  }
  found.errors[1] = fmin (found.errors[1], unlit);
  return found;
}

static gint
age_at (const Step *step, gint x, gint y)
{
  const gint old = step->before.ages[place_of (step, 0, x, y)];

  return !byte_at (step, GST_CL_SCENE_CHANGED, x, y) ? MAX (old - 800, 0) : old ? old + 200 : 1;
}

static gboolean
sways (const Step *step, gint x, gint y)
{
  const gint around = byte_at (step, GST_CL_SCENE_CLASSES, x, y);

  return byte_at (step, GST_CL_SCENE_CHANGED, x, y) &&
      step->before.ages[place_of (step, 0, x, y)] > 0 && around & GST_CL_BLOB_TENTATIVE &&
      !(around & GST_CL_BLOB_OBJECT);
}

/* Returns whether the flags are wrong, which a rounding may cause. */
static gboolean
check_comparison (const Step *step, gint x, gint y, gdouble variance_rate)
{
  const GstClPixelParams *params = &gst_cl_pixel_params;
  const Comparison found = compare (step, x, y);
  const gdouble *errors = found.errors, darkness = step->after.view->darkness;
  const gdouble floors[] = { params->luma_floor, params->chroma_floor, params->texture_floor };
  const gdouble blur = cell_at (step, x, y)->blur;
  gdouble noises[3];

  for (gint i = 0; i < 3; i++)
    noises[i] = known_at (step, 3 + i, x, y) + darkness * floors[i];

  const gdouble color_edge = is_inside (step, x, y, 2) && errors[1] > params->min_tint * noises[1]
      ? color_edge_at (step, x, y)
      : 0;
  const gdouble luma_limit = params->luma_limit *
      (noises[0] + params->defocus * blur + params->flicker * square (known_at (step, 0, x, y)));
  const gdouble texture = errors[2] / params->texture_limit /
      (noises[2] + blur + params->sharpness * found.lit_edge + params->penumbra * errors[0]);
  const gdouble score = errors[0] / luma_limit + texture +
      errors[1] / params->chroma_limit / (noises[1] + params->bleeding * color_edge);
  const gdouble unlikeness = errors[2] / (found.edge + found.lit_edge);
  const gboolean textured =
      fmin (found.known_edge, found.lit_edge) > params->min_gradient * darkness;
  const gboolean differs =
      (byte_at (step, 0, x, y) < params->white || found.edge > found.lit_edge) &&
      ((textured && unlikeness > params->loss) ||
          texture + color_edge / (params->color_edge_limit * noises[1]) > params->new_edge);
  const gboolean distinct = errors[0] >
      params->distinct_limit * luma_limit + params->distinct_gradient * found.error_edge;
  const gint flags =
      (textured && unlikeness < params->match ? MATCHES : differs * DIFFERS) | distinct * DISTINCT;
  const gboolean calm = score < params->max_learned_score &&
      !(step->before.bytes[at (&step->layout, GST_CL_SCENE_FLAGS, x, y)] & BUSY);

  assert_near (score_at (step, x, y), 15 * fmin (score, 1), 0.51, "the score", x, y);
  for (gint i = 0; i < 3; i++) {
    gdouble variance = known_at (step, 3 + i, x, y);

    variance +=
        calm * variance_rate * (fmin (errors[i], params->max_variance_step * noises[i]) - variance);
    if (sways (step, x, y))
      variance += MEAN_RATE * CLAMP (step->after.swaying / 3 - 1, 0, 1) *
          (params->max_variance_step * (variance + floors[i]) - variance);
    assert_near (
        step->after.model[place_of (step, 3 + i, x, y)], variance, 0.01, "a variance", x, y);
  }
  return own_flags_at (step, x, y) != (score > params->min_flagged_score) * flags;
}

/* Means over the 5x5 pixels around that lie in the picture's columns. Rows are repeated. */
typedef struct {
  gfloat score, differing, support;
  gint beside; /* the sum of scores in the two rows next to the middle */
} Window;

static Window
window_at (const Step *step, gint x, gint y)
{
  const gint left = MAX (x - 2, 0), right = MIN (x + 3, step->layout.width);
  const gdouble count = 5 * (right - left);
  gint scores = 0, differing = 0, supports = 0, beside = 0;

  for (gint dy = -2; dy <= 2; dy++) {
    for (gint column = left; column < right; column++) {
      const gint row = CLAMP (y + dy, 0, step->layout.height - 1);

      scores += score_at (step, column, row);
      beside += ABS (dy) == 1 ? score_at (step, column, row) : 0;
      differing += own_flags_at (step, column, row) & DIFFERS;
      supports += byte_at (step, GST_CL_SCENE_SUPPORT, column, row);
    }
  }
  return (Window){ scores / (15 * count), differing / count, supports / (10 * count), beside };
}

/* Returns whether the pixel's flags or its place in a blob are wrong, which a tie may cause. */
static gboolean
check_windows (const Step *step, gint x, gint y)
{
  const GstClSegmentParams *params = &gst_cl_segment_params;
  const Window window = window_at (step, x, y);
  const gint support = byte_at (step, GST_CL_SCENE_SUPPORT, x, y),
             touched = window.beside > (gint) (params->min_beside * 150);
  const gint flags = own_flags_at (step, x, y) | (window.differing > params->unlike) * UNLIKE |
      (window.score > params->busy) * BUSY | (window.score > params->solid) * SOLID;
  const gdouble share =
      (window.score - params->support_from) / (params->support_to - params->support_from);
  const gfloat needed = flags & DISTINCT ? params->changed_if_distinct : params->changed;

  assert_near (support, touched * 10 * CLAMP (share, 0, 1), 0.51, "support", x, y);
  return byte_at (step, GST_CL_SCENE_FLAGS, x, y) != touched * flags ||
      (byte_at (step, GST_CL_SCENE_CHANGED, x, y) & IN_BLOB) !=
      (support > 0 && window.support > needed);
}

/* Returns whether the further bits of a pixel in a blob are wrong, which a rounding may cause. */
static gboolean
check_samples (const Step *step, gint x, gint y)
{
  const GstClSegmentParams *params = &gst_cl_segment_params;
  gdouble laplacian = 0, known_laplacian = 0;
  gint bits = 0;

  for (gint i = 0; i < 16; i++) {
    const gdouble angle = i * G_PI / 4;
    const gint u = x + (gint) lround (10 * cos (angle)) / (1 + i / 8);
    const gint v = y + (gint) lround (10 * sin (angle)) / (1 + i / 8);
    gdouble error = square (byte_at (step, 0, x, y) - known_at (step, 0, u, v));

    for (gint c = 1; c < 3; c++)
      error += square (byte_at (step, c, x, y) - 128 - known_at (step, c, u, v)) /
          params->familiar_chroma;
    bits |= error < cell_at (step, x, y)->tolerance ? FAMILIAR : 0;
  }
  for (gint i = 0; i < 4; i++) {
    const gint u = x + 2 * (gint) lround (cos (i * G_PI_2)),
               v = y + 2 * (gint) lround (sin (i * G_PI_2));

    laplacian += byte_at (step, 0, x, y) - byte_at (step, 0, u, v);
    known_laplacian += known_at (step, 0, x, y) - known_at (step, 0, u, v);
  }
  if (is_inside (step, x, y, 2) && fabs (known_laplacian) > params->min_laplacian)
    bits |= laplacian * known_laplacian > 0 ? CORRELATED : ANTICORRELATED;
  return byte_at (step, GST_CL_SCENE_CHANGED, x, y) != (IN_BLOB | (y % 3 == 0) * bits);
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
add_outline (const Step *step, gint x, gint y, gint dx, gint dy, GstClBlobFeatures *seen)
{
  const gboolean old = step->before.ages[place_of (step, 0, x, y)] >= 400;
  const gboolean weighed = old && is_inside (step, x, y, 4);
  gint flags = 0, excess = 0, errors[2] = { 0 };

  for (gint i = -2; i <= 2; i++)
    flags |= byte_at (step, GST_CL_SCENE_FLAGS, x + i * dx, y + i * dy);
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
  seen->sharp_outline += flags & DIFFERS;
  seen->old_outline += old;
  seen->edge_excess += excess * 36 / (64 * (36 + (gint) square (MIN (errors[0], errors[1]))));
}

static void
add_pixel (const Step *step, gint x, gint y, GstClBlobFeatures *seen)
{
  const GstClSceneLayout *layout = &step->layout;
  const gint flags = byte_at (step, GST_CL_SCENE_FLAGS, x, y);
  const gint bits = byte_at (step, GST_CL_SCENE_CHANGED, x, y);
  const gint classes = step->before.bytes[at (layout, GST_CL_SCENE_CLASSES, x, y)];
  gboolean inner = TRUE, on_outline = FALSE;

  for (gint side = 0; side < 4; side++) {
    const gint dx = side < 2, dy = !dx, way = side % 2 ? 1 : -1;

    inner &= byte_at (step, GST_CL_SCENE_CHANGED, x + 4 * way * dx, y + 4 * way * dy) != 0;
    if (!on_outline &&
        !byte_at (step, GST_CL_SCENE_CHANGED, CLAMP (x + way * dx, 0, layout->width - 1),
            CLAMP (y + way * dy, 0, layout->height - 1))) {
      add_outline (step, x, y, dx, dy, seen);
      on_outline = TRUE;
    }
  }
  seen->matching += !!(flags & MATCHES);
  seen->differing += !!(flags & DIFFERS);
  seen->unlike += !!(flags & UNLIKE);
  seen->inner_unlike += inner && flags & UNLIKE;
  seen->solid += !!(flags & SOLID);
  seen->seen_before += step->before.ages[place_of (step, 0, x, y)] > 0;
  seen->history += classes & GST_CL_BLOB_OBJECT ? 1 : -!!(classes & GST_CL_BLOB_TENTATIVE);
  seen->sampled += y % 3 == 0;
  seen->familiar += !!(bits & FAMILIAR);
  seen->correlated += !!(bits & CORRELATED);
  seen->anticorrelated += !!(bits & ANTICORRELATED);
}

static GstClSceneBlob
measure_blob (const Step *step, const GArray *pixels)
{
  GstClSceneBlob entry = { { { G_MAXINT, G_MAXINT, 0, 0 }, (gint) pixels->len } };
  GstClArea *bounds = &entry.blob.bounds;

  for (guint i = 0; i < pixels->len; i++) {
    const gint offset = g_array_index (pixels, gint, i) - step->layout.origin;
    const gint x = offset % step->layout.pitch, y = offset / step->layout.pitch;

    *bounds = (GstClArea){ MIN (bounds->left, x), MIN (bounds->top, y), MAX (bounds->right, x + 1),
      MAX (bounds->bottom, y + 1) };
    add_pixel (step, x, y, &entry.features);
  }
  return entry;
}

static gint
count_equal (gconstpointer wanted, gconstpointer list, gint count, gsize size)
{
  gint equal = 0;

  for (gint i = 0; i < count; i++)
    equal += memcmp ((const guint8 *) list + i * size, wanted, size) == 0;
  return equal;
}

/* The list has each blob with its features; and the objects, the mask and the plane CLASSES follow
 * from their classes. In this film, only what is an object anyway travels. Returns the classes that
 * occur. */
static gint
check_blobs (const Step *step)
{
  const GstClSceneLayout *layout = &step->layout;
  const GstClSceneView *view = step->after.view;
  const GArray *objects = step->after.objects;
  g_autofree guint8 *changed =
      g_memdup2 (step->after.bytes + GST_CL_SCENE_CHANGED * layout->plane_size, layout->plane_size);
  g_autofree guint8 *classes = g_malloc0 (layout->plane_size);
  gint found = 0, n_objects = 0;

  for (gint start = 0; start < layout->plane_size; start++) {
    if (!changed[start])
      continue;

    g_autoptr (GArray) pixels = take_blob (layout, changed, start);
    const GstClSceneBlob entry = measure_blob (step, pixels);
    const gint blob_class =
        gst_cl_blob_classify (entry, layout->width, layout->height, step->after.clutter);

    fail_unless_equals_int (count_equal (&entry, view + 1, view->n_blobs, sizeof entry), 1);
    fail_unless_equals_int (
        count_equal (&entry.blob, objects->data, (gint) objects->len, sizeof entry.blob),
        blob_class == GST_CL_BLOB_OBJECT);
    for (guint i = 0; i < pixels->len; i++)
      classes[g_array_index (pixels, gint, i)] = blob_class;
    n_objects += blob_class == GST_CL_BLOB_OBJECT;
    found |= blob_class;
  }
  fail_unless_equals_int (objects->len, n_objects);

  FOR_EACH_PIXEL (step, x, y)
  {
    gint around = 0;

    for (gint i = 0; i < 15; i++)
      around |= classes[at (layout, 0, x + i % 5 - 2, y + i / 5 * 2 - 2)];
    assert_near (byte_at (step, GST_CL_SCENE_CLASSES, x, y), around, 0, "the classes", x, y);
    assert_near (step->after.mask[y * GST_ROUND_UP_4 (layout->width) + x],
        255 * (classes[at (layout, 0, x, y)] == GST_CL_BLOB_OBJECT), 0, "the mask", x, y);
  }
  return found;
}

static void
check_learning (const Step *step, gint x, gint y, gint absorb)
{
  const gint age = age_at (step, x, y);
  const gint around = byte_at (step, GST_CL_SCENE_CLASSES, x, y);
  const gboolean covered = around & (GST_CL_BLOB_OBJECT | GST_CL_BLOB_BEAM) ||
      (around & GST_CL_BLOB_TENTATIVE && age < 1000);
  const gboolean replaced = age > absorb || (!covered && around & GST_CL_BLOB_GHOST);
  const gboolean lit = !covered && around & GST_CL_BLOB_LIGHT;
  const gdouble rate = replaced ? 1 : lit ? 1 - exp (-1) : MEAN_RATE;
  const gdouble reach = replaced || lit ? 255 : 40;

  assert_near (step->after.ages[place_of (step, 0, x, y)], replaced ? 0 : age, 0, "the age", x, y);
  for (gint c = 0; c < 3; c++) {
    const gdouble mean = known_at (step, c, x, y);
    const gdouble target = covered && !replaced ? cell_at (step, x, y)->gain * mean
                                                : byte_at (step, c, x, y) - (c ? 128 : 0);

    assert_near (step->after.model[place_of (step, c, x, y)],
        mean + rate * CLAMP (target - mean, -reach, reach), 0.001, "a mean", x, y);
  }
}

static gboolean
is_in (gint x, gint y, gint left, gint top, gint width, gint height)
{
  return x >= left && x < left + width && y >= top && y < top + height;
}

/* A noisy scene in colour. From frame 12 on the camera shakes, a parked object is gone, and a lamp,
 * a visitor, a new object and a flash appear. The last frame is darker. */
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

  GArray *objects = gst_cl_scene_collect (scene, queue, &(GstClPlane){ mask.memory, layout });
  State state = { .objects = objects, .clutter = scene->clutter, .swaying = scene->swaying };

  state.bytes = download (&scene->bytes);
  state.mask = download (&mask);
  state.scores = (gpointer) (state.bytes + scene->layout.scores);
  state.model = (gpointer) (state.bytes + scene->layout.model);
  state.ages = (gpointer) (state.bytes + scene->layout.ages);
  state.cells = (gpointer) (state.bytes + scene->layout.cells);
  state.view = (gpointer) (state.bytes + scene->layout.view);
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
  gint classes = 0, wrong = 0;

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

    fail_unless_equals_int (step.after.view->shift_x, step.shift_x);
    fail_unless_equals_int (step.after.view->shift_y, step.shift_y);
    assert_near (step.after.view->gain, gain, 0.02, "the gain", 0, 0);
    assert_near (cell_at (&step, 20, 20)->gain, gain, 0.02, "the gain", 20, 20);
    assert_near (step.after.view->noise, 1, 0, "the noise", 0, 0);
    FOR_EACH_PIXEL (&step, x, y)
    {
      wrong += check_windows (&step, x, y);
      wrong += byte_at (&step, GST_CL_SCENE_CHANGED, x, y) && check_samples (&step, x, y);
      if (!is_inside (&step, x, y, 0))
        continue;
      wrong += check_comparison (&step, x, y, 1 - exp (-3.0 / number));
      check_learning (&step, x, y, absorb);
    }
    classes |= check_blobs (&step);
  }
  fail_unless (wrong <= 5, "%d pixels differ", wrong);
  fail_unless_equals_int (classes,
      GST_CL_BLOB_OBJECT | GST_CL_BLOB_TENTATIVE | GST_CL_BLOB_SPECK | GST_CL_BLOB_LIGHT |
          GST_CL_BLOB_BEAM | GST_CL_BLOB_GHOST);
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
