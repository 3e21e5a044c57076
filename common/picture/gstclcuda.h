/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in the CUDA memory of GStreamer's nvcodec plugin. */
#pragma once

#include "gstclforeignkind.h"

extern const GstClForeignKind gst_cl_cuda_kind;
