/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every public header needs. */
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#include <CL/cl.h>
#include <gst/gst.h>

#define GST_CL_API extern __attribute__ ((visibility ("default")))
