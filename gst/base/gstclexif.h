/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The orientation in the Exif data of a JPEG or PNG file. */
#pragma once

#include <gst/video/video.h>

/* The identity for any other file, and for one that states none or cannot be read. */
GstVideoOrientationMethod gst_cl_exif_read_orientation (const gchar *path);
