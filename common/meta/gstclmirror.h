/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Objects in the forms that other plugins read and write. Not installed.
 *
 * videoconvert drops the parameters of a region of interest, so a mirror cannot carry a mark.
 * It is known by its label and box, which change under scaling just as our object's do. */
#pragma once

#include "gstclobjectmeta.h"

/* Appends to @objects those on @buffer that are not mirrors of any in it. */
void gst_cl_mirror_import (GstBuffer *buffer, GArray *objects);

/* Removes the mirrors of @before that are not in @after, and adds those that are missing. */
void gst_cl_mirror_update (GstBuffer *buffer, const GArray *before, const GArray *after);
