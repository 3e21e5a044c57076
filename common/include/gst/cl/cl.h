/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that an application needs: #include <gst/cl/cl.h>. */
#pragma once

#include "gstclattribute.h"
#include "gstclcameramotionmeta.h"
#include "gstclcontext.h"
#include "gstcldescriptormeta.h"
#include "gstcleventmeta.h"
#include "gstclmaskmeta.h"
#include "gstclmemory.h"
#include "gstclobjectmeta.h"
#include "gstcloriginmeta.h"
#include "gstclpointmeta.h"
