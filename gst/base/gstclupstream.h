/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one way in which an element looks at others. It is for what videoflip and videoscale do to a
 * picture without telling the stream. */
#pragma once

#include <gst/gst.h>

/* The elements before @sink that have a @property of this @type, the nearest first, as far as any
 * that has more than one input. Bins are left out, since the element inside is listed. */
GPtrArray *gst_cl_list_upstream (GstPad *sink, const gchar *property, GType type);
