/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes photos. What is read is only pixels and a description of their colours, so
 * nothing else of the input can be written. */
#pragma once

#include "job.h"

#include <vips/vips.h>

/* For g_autoptr(), which only some versions of libvips provide for. */
typedef VipsImage OwnedImage;
typedef VipsTarget OwnedTarget;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (OwnedImage, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (OwnedTarget, g_object_unref)

typedef struct {
  /* Upright, in memory; gray or RGB, of 8 or 16 bits, with or without alpha. */
  VipsImage *image;
  GBytes *profile; /* NULL for sRGB */
  gboolean has_halved_chroma; /* in the file that it came from */
} Still;

void still_clear (Still *still);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Still, still_clear)

/* Reads the input of @job. If its output cannot have alpha, the picture is laid on white. */
gboolean still_read (Still *still, const Job *job, GError **error);

gboolean still_write (const Still *still, const Job *job, const gchar *path, GError **error);

/* For a @status of libvips, as libav_check(). */
gboolean still_check (gint status, const gchar *what, GError **error);

/* Runs an operation of libvips that has an input and an output, and replaces *@image with the
 * result. It is the operation's status. */
#define APPLY(operation, image, ...) \
  ({ \
    VipsImage *result_ = NULL; \
    still_replace (image, &result_, operation (*(image), &result_, __VA_ARGS__)); \
  })
gint still_replace (VipsImage **image, VipsImage **result, gint status);

/* Lays *@image, if it has alpha, on a gray of @level from 0 to 1. */
gint still_flatten (VipsImage **image, gdouble level);
