/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The families whose graphs leave the decoding to the program: YuNet, CenterFace, SCRFD and YOLOX.
 * Their boxes come straight from the last layers, so only the family says what they mean. */
#pragma once

#include "gstclboxlayout.h"

/* FALSE, leaving @layout empty, unless the outputs are those of one of them. */
gboolean gst_cl_raw_boxes_find (GstClBoxLayout *layout, const GstClEvidence *evidence);
