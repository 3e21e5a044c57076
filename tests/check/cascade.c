/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clcascade against a plain scan that sums pixels, on random cascades. */
#include "support.h"

#include <math.h>

#define STAGES 3
#define TREES 3
#define NODES 2 /* in a tree; node 1 is the left child of node 0 */

typedef struct {
  gboolean lbp, tilted;
  gint nodes, width, height;
} Kind;

/* The last one's tiles do not fit a GPU's local memory. */
static const Kind kinds[] = { { FALSE, FALSE, 1, 24, 24 }, { FALSE, TRUE, 2, 20, 20 },
  { TRUE, FALSE, 1, 24, 24 }, { TRUE, FALSE, 2, 21, 15 }, { FALSE, TRUE, 1, 60, 70 } };

typedef struct {
  GstVideoRectangle rects[3];
  gint n_rects;
  gboolean tilted;
  gint32 subset[8];
} Node;

typedef struct {
  Kind kind;
  Node nodes[STAGES][TREES][NODES];
} Model;

/* They balance, since a feature's rectangles are equally large. */
static const gint weights[2][3] = { { 1, -1 }, { 2, -1, -1 } };

static Model
random_model (Kind kind, GRand *random)
{
  Model model = { kind };

  for (Node *node = model.nodes[0][0]; node < model.nodes[0][0] + STAGES * TREES * NODES; node++) {
    const gint w = g_rand_int_range (random, 1, 6), h = g_rand_int_range (random, 1, 6);

    node->tilted = kind.tilted && g_rand_boolean (random);
    node->n_rects = kind.lbp ? 1 : g_rand_int_range (random, 2, 4);
    for (gint i = 0; i < node->n_rects; i++)
      node->rects[i] = (GstVideoRectangle){ g_rand_int_range (random, node->tilted ? h : 0,
                                                kind.width + 1 - (kind.lbp ? 3 * w : w)),
        g_rand_int_range (random, 0,
            kind.height + 1 -
                (kind.lbp              ? 3 * h
                        : node->tilted ? w + h
                                       : h)),
        w, h };
    for (gint i = 0; i < 8; i++)
      node->subset[i] = (gint32) g_rand_int (random);
  }
  return model;
}

static void
append_feature (GString *text, const Kind *kind, const Node *node)
{
  g_string_append (text, kind->lbp ? "<_>" : "<_><rects>");
  for (gint i = 0; i < node->n_rects; i++) {
    const GstVideoRectangle r = node->rects[i];

    if (kind->lbp)
      g_string_append_printf (text, "<rect>%d %d %d %d</rect></_>", r.x, r.y, r.w, r.h);
    else
      g_string_append_printf (
          text, "<_>%d %d %d %d %d</_>", r.x, r.y, r.w, r.h, weights[node->n_rects - 2][i]);
  }
  if (!kind->lbp)
    g_string_append_printf (text, "</rects><tilted>%d</tilted></_>", node->tilted);
}

static const gchar *
save_model (const Model *model)
{
  const Kind *kind = &model->kind;
  g_autoptr (GString) text = g_string_new (NULL), features = g_string_new (NULL);
  gint feature = 0;

  g_string_printf (text,
      "<opencv_storage><cascade><stageType>BOOST</stageType><featureType>%s</featureType>"
      "<width>%d</width><height>%d</height><featureParams><maxCatCount>%d</maxCatCount></"
      "featureParams><stages>",
      kind->lbp ? "LBP" : "HAAR", kind->width, kind->height, kind->lbp ? 256 : 0);
  for (gint stage = 0; stage < STAGES; stage++) {
    g_string_append (text, "<_><stageThreshold>3</stageThreshold><weakClassifiers>");
    for (gint tree = 0; tree < TREES; tree++) {
      g_string_append (text, "<_><internalNodes>");
      for (gint i = 0; i < kind->nodes; i++) {
        const Node *node = &model->nodes[stage][tree][i];

        g_string_append_printf (text, " %d %d %d", i + 1 < kind->nodes, -1 - i, feature++);
        for (gint word = 0; word < (kind->lbp ? 8 : 1); word++)
          g_string_append_printf (text, " %d", kind->lbp ? node->subset[word] : 0);
        append_feature (features, kind, node);
      }
      g_string_append_printf (
          text, "</internalNodes><leafValues>-1 2%s</leafValues></_>", kind->nodes > 1 ? " 1" : "");
    }
    g_string_append (text, "</weakClassifiers></_>");
  }
  g_string_append_printf (
      text, "</stages><features>%s</features></cascade></opencv_storage>", features->str);
  return scratch_file ("random.xml", text->str, -1);
}

#define WIDTH 404
#define HEIGHT 221

static gint
upright_sum (const guint8 *window, GstVideoRectangle rect, gint power)
{
  gint sum = 0;

  for (gint y = rect.y; y < rect.y + rect.h; y++) {
    for (gint x = rect.x; x < rect.x + rect.w; x++)
      sum += window[y * WIDTH + x] * (power == 2 ? window[y * WIDTH + x] : 1);
  }
  return sum;
}

static gint
tilted_sum (const guint8 *window, GstVideoRectangle rect)
{
  gint sum = 0;

  for (gint y = 0; y < rect.w + rect.h; y++) {
    for (gint x = -rect.h; x < rect.w; x++) {
      if (y + x + 1 >= 0 && y + x + 1 < 2 * rect.w && y - x - 1 >= 0 && y - x - 1 < 2 * rect.h)
        sum += window[(rect.y + y) * WIDTH + rect.x + x];
    }
  }
  return sum;
}

static gboolean
goes_left (const Kind *kind, const Node *node, const guint8 *window)
{
  const gint around[8][2] = { { 0, 0 }, { 1, 0 }, { 2, 0 }, { 2, 1 }, { 2, 2 }, { 1, 2 }, { 0, 2 },
    { 0, 1 } };
  const GstVideoRectangle r = node->rects[0];
  gint value = 0;

  for (gint i = 0; !kind->lbp && i < node->n_rects; i++)
    value += weights[node->n_rects - 2][i] *
        (node->tilted ? tilted_sum (window, node->rects[i])
                      : upright_sum (window, node->rects[i], 1));
  if (!kind->lbp)
    return value < 0;

  for (gint i = 0; i < 8; i++)
    value = 2 * value +
        (upright_sum (window,
             (GstVideoRectangle){ r.x + around[i][0] * r.w, r.y + around[i][1] * r.h, r.w, r.h },
             1) >= upright_sum (window, (GstVideoRectangle){ r.x + r.w, r.y + r.h, r.w, r.h }, 1));
  return ((guint32) node->subset[value / 32] >> value % 32 & 1) != 0;
}

/* How many stages the window passes, or -1 if it is flat. */
static gint
stages_passed (const Model *model, const guint8 *window, gint *sum)
{
  const Kind *kind = &model->kind;
  const GstVideoRectangle inner = { 1, 1, kind->width - 2, kind->height - 2 };
  const gint64 area = inner.w * inner.h, total = upright_sum (window, inner, 1);

  if (!kind->lbp && area * upright_sum (window, inner, 2) - total * total <= 100 * area * area)
    return -1;
  for (gint stage = 0; stage < STAGES; stage++) {
    *sum = 0;
    for (gint tree = 0; tree < TREES; tree++) {
      gint depth = 0;

      while (depth < kind->nodes && goes_left (kind, &model->nodes[stage][tree][depth], window))
        depth++;
      *sum += depth == kind->nodes ? -1 : 2 - depth; /* as save_model() writes the leaves */
    }
    if (*sum < 3)
      return stage;
  }
  return STAGES;
}

/* Noise, with a flat patch, and a band in which every window of a row is alike: the first stage
 * rejects some such rows throughout, and so its runs cross several tiles. */
static GstBuffer *
textured_frame (const GstVideoInfo *info)
{
  GstBuffer *frame = frame_of_noise (info, 3);

  for (gsize y = 0; y < 80; y++)
    gst_buffer_memset (frame, y * WIDTH + 100, 90, 80);
  for (gsize y = 90; y < 200; y++)
    gst_buffer_memset (frame, y * WIDTH + 7, (guint8) (y * y * 37), 290);
  return frame;
}

GST_START_TEST (hits_are_those_of_a_plain_scan)
{
  const GstVideoInfo info = video_info (GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  const Model model = random_model (kinds[__i__ % G_N_ELEMENTS (kinds)], random);
  g_autoptr (GstHarness) harness =
      harness_new (&info, "clcascade model=%s scale-factor=1 min-neighbors=0", save_model (&model));
  g_autoptr (GstBuffer) output = harness_process (harness, textured_frame (&info));
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (output);
  g_autofree guint8 *pixels = bytes_of (output);
  const gint stripes = (WIDTH - model.kind.width + 32) / 32;
  const gint rows = ((HEIGHT - model.kind.height + 1) / 2 + stripes - 1) / stripes * stripes;
  guint count = 0;

  for (gint y = 0; y <= HEIGHT - model.kind.height && y / 2 < rows; y += 2) {
    for (gint x = 0, sum = 0; x <= WIDTH - model.kind.width; x += 2) {
      const gint passed = stages_passed (&model, pixels + y * WIDTH + x, &sum);

      if (passed == STAGES) {
        const GstClObject *hit =
            count < objects->len ? &g_array_index (objects, GstClObject, count) : NULL;

        if (!hit || hit->x != x || hit->y != y || hit->confidence != (gfloat) sum)
          fail ("hit %u should be at (%d, %d) with %d", count, x, y, sum);
        count++;
      }
      x += passed == 0 ? 2 : 0;
    }
  }
  fail_unless (count > 100);
  fail_unless_equals_int (objects->len, count);
}
GST_END_TEST

GST_START_TEST (a_model_that_cannot_be_used_says_why)
{
  const gchar *line = "videotestsrc num-buffers=1 ! clcascade model=%s ! fakesink";

  assert_pipeline_fails ("frontalface_default", line, "frontalfaces");
  assert_pipeline_fails ("absent.xml", line, "/absent.xml");
  assert_pipeline_fails ("web page", line, scratch_file ("page.xml", "<!DOCTYPE html><html>", -1));
}
GST_END_TEST

static Suite *
cascade_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("cascade", &tests);

  tcase_add_loop_test (tests, hits_are_those_of_a_plain_scan, 0, 2 * G_N_ELEMENTS (kinds));
  tcase_add_test (tests, a_model_that_cannot_be_used_says_why);
  return suite;
}

GST_CHECK_MAIN (cascade)
