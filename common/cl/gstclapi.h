/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every public header needs. */
#pragma once

#include <gst/gst.h>

/* The introspection scanner cannot read the vector intrinsics that OpenCL's headers include. */
#ifndef __GI_SCANNER__
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#endif

/* What stands under GST_CL_PRIVATE_API in these headers is for the plugin of the same build, and
 * may change in any release. */
#define GST_CL_API extern __attribute__ ((visibility ("default")))
