/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels and precisions of networks. The parity tests check their results against onnxruntime.
 */
#include "elements.h"
#include "gstclnetcheck.h"
#include "gstclnetprocessor.h"
#include "gstclnetweights.h"

#include <math.h>

GST_START_TEST (every_tile_gives_the_plain_kernels_result)
{
  static const GstClNetTarget targets[] = { { GST_CL_NET_KERNELS_TILES, TRUE },
    { GST_CL_NET_KERNELS_MATRIX_UNITS, TRUE } };
  g_autoptr (GstClContext) context = default_context ();
  g_autoptr (GstClQueue) queue = gst_cl_queue_new (context, NULL);
  g_autoptr (GError) error = NULL;

  fail_unless (
      gst_cl_net_check_tiles (queue, targets[__i__], &error), "%s", error ? error->message : "");
}
GST_END_TEST

/* Pictures smaller than a window, a tile and a cell; every remainder of those; and enough rows for
 * rings to wrap and for workers to share. */
GST_START_TEST (a_cpus_methods_give_the_plain_result_however_they_are_shared)
{
  static const gint sizes[][2] = { { 1, 1 }, { 2, 301 }, { 300, 2 }, { 160, 200 }, { 521, 67 } };
  g_autoptr (GstClContext) context = default_context ();
  g_autoptr (GstClQueue) queue = gst_cl_queue_new (context, NULL);
  g_autoptr (GError) error = NULL;
  const GstClNetTarget target = { GST_CL_NET_KERNELS_CPU, .bfloat16 = __i__ };
  const gint fixed = G_N_ELEMENTS (sizes);

  if (target.bfloat16 && !gst_cl_net_can_use_bfloat16 (queue, target.bfloat16)) {
    g_print ("Not tested: this processor lacks bfloat16 of kind %d\n", target.bfloat16);
    return;
  }
  for (gint i = 0; i < fixed + (target.bfloat16 ? 16 : 48); i++) {
    const gint width = i < fixed ? sizes[i][0] : 28 + i;
    const gint height = i < fixed ? sizes[i][1] : 30 + i * 7 % 32;

    fail_unless (gst_cl_net_check_methods (queue, target, width, height, &error), "%dx%d: %s",
        width, height, error ? error->message : "");
  }
}
GST_END_TEST

/* The bits are those of IEEE 754. */
GST_START_TEST (weights_are_rounded_to_the_nearest_half)
{
  static const struct {
    gfloat number;
    guint16 bits;
  } cases[] = { { 0, 0 }, { 1, 0x3c00 }, { -2, 0xc000 }, { 1 / 3.0F, 0x3555 }, { 65504, 0x7bff },
    { 0x1p-14F, 0x400 }, { 0x1p-24F, 1 }, { 0x1p-25F, 0 }, { 0x1.8p-24F, 2 },
    { 0x1.fffp0F, 0x4000 }, { 0x1.002p0F, 0x3c00 }, { 0x1.006p0F, 0x3c02 } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    fail_unless_equals_int_hex (gst_cl_to_half (cases[i].number), cases[i].bits);
}
GST_END_TEST

static Suite *
net_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("net", &tests);

  tcase_set_timeout (tests, 600);
  if (g_strcmp0 (g_getenv ("GST_CL_EMULATE"), "cpu") == 0) {
    tcase_add_loop_test (tests, a_cpus_methods_give_the_plain_result_however_they_are_shared,
        GST_CL_BFLOAT16_NONE, GST_CL_BFLOAT16_EMULATED + 1);
  } else {
    /* The small device has too little local memory to stand in for matrix units. */
    tcase_add_loop_test (
        tests, every_tile_gives_the_plain_kernels_result, 0, g_getenv ("LD_PRELOAD") ? 1 : 2);
  }
  tcase_add_test (tests, weights_are_rounded_to_the_nearest_half);
  return suite;
}

GST_CHECK_MAIN (net)
