/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host's processor can do with bfloat16. */
#include "gstclnetprocessor.h"

#include "net.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Not every compiler that builds this has names for them. */
#define EXTENDED_FEATURES 7
#define AMX_BF16_AND_TILE (1U << 22 | 1U << 24)
#define REQUEST_PERMISSION 0x1023 /* ARCH_REQ_XCOMP_PERM */
#define TILE_DATA 18

static gboolean
processor_has (gint units)
{
  guint eax, ebx, ecx, edx;

  if (!__builtin_cpu_supports ("avx512bf16"))
    return FALSE;
  return units == GST_CL_BFLOAT16_AVX512 ||
      (__get_cpuid_count (EXTENDED_FEATURES, 0, &eax, &ebx, &ecx, &edx) &&
          (edx & AMX_BF16_AND_TILE) == AMX_BF16_AND_TILE &&
          syscall (SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0);
}

/* AMD's cores start a dot product as often as a multiply-add, and it does twice the work. Intel's
 * start it at most half as often. */
#define HAS_FAST_DOT_PRODUCTS __builtin_cpu_is ("amd")

#else

#define processor_has(units) FALSE
#define HAS_FAST_DOT_PRODUCTS FALSE

#endif

gboolean
gst_cl_net_can_use_bfloat16 (GstClQueue *queue, gint units)
{
  return units == GST_CL_BFLOAT16_EMULATED ||
      (gst_cl_queue_is_pocl_cpu (queue) && processor_has (units));
}

gint
gst_cl_net_choose_bfloat16 (GstClQueue *queue)
{
  const gchar *wish = g_getenv ("GST_CL_MATRIX_UNITS");
  const gboolean wants_avx512 = g_strcmp0 (wish, "avx512") == 0;

  if (g_strcmp0 (wish, "off") == 0)
    return GST_CL_BFLOAT16_NONE;
  if (g_strcmp0 (wish, "emulated") == 0)
    return GST_CL_BFLOAT16_EMULATED;
  if (!wants_avx512 && gst_cl_net_can_use_bfloat16 (queue, GST_CL_BFLOAT16_AMX))
    return GST_CL_BFLOAT16_AMX;
  return (wants_avx512 || HAS_FAST_DOT_PRODUCTS) &&
          gst_cl_net_can_use_bfloat16 (queue, GST_CL_BFLOAT16_AVX512)
      ? GST_CL_BFLOAT16_AVX512
      : GST_CL_BFLOAT16_NONE;
}
