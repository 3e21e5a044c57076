/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Holds the default context during each test, so that its elements compile their kernels once. */
#pragma once

#include "elements.h"

static GstClContext *context;

static void
open_device (void)
{
  context = default_context ();
}

static void
close_device (void)
{
  gst_clear_object (&context);
}
