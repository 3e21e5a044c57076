/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A queue for each test of a suite that runs operations without an element. */
#pragma once

#include "gstclqueue.h"
#include "support.h"

static GstClContext *context;
static GstClQueue *queue;
static gboolean failure_expected;

static void
open_device (void)
{
  context = gst_cl_context_get (g_getenv ("GST_CL_DEVICE"), NULL);
  queue = gst_cl_queue_new (context, NULL);
}

static void
close_device (void)
{
  g_autoptr (GError) error = NULL;

  fail_unless (failure_expected || !queue || gst_cl_queue_submit (queue, &error), "%s",
      error ? error->message : "");
  g_clear_pointer (&queue, gst_cl_queue_free);
  gst_clear_object (&context);
}
