/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files that elements are tried with. Each is made for the scene. */
#pragma once

#include <glib.h>

/* A pinhole camera with one radial coefficient, centred on the frame. */
#define LENS_FOCAL_LENGTH 500.0
#define LENS_K1 (-0.25)

GBytes *make_lens (void);

/* It finds the thing in a window twice as wide and high. */
GBytes *make_cascade (void);

GBytes *make_hog_model (void);

/* Each cell of 8x8 pixels is a box, and its score is the mean of its blue. */
GBytes *make_network (void);

/* Its vector starts with a picture's mean blue, green and red, from 0 to 1. */
GBytes *make_embedder (void);

/* It has the thing in the last frame. */
GBytes *make_report (void);
