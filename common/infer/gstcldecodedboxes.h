/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The YOLOs whose graphs decode their boxes. They give one table, in which a cell is a box, scores,
 * and perhaps landmarks or the coefficients of a mask. */
#pragma once

#include "gstclboxlayout.h"

/* From the traced formulas. FALSE, leaving @layout empty, unless they settle what every number of
 * just one output means. */
gboolean gst_cl_decoded_boxes_find (GstClBoxLayout *layout, const GstClEvidence *evidence);

/* On the user's word: the first output is read as the named family lays it out. FALSE, leaving
 * @layout empty, if its shape does not fit that. */
gboolean gst_cl_decoded_boxes_assume (GstClBoxLayout *layout, const GstClEvidence *evidence);
