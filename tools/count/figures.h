/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The report's pictures, with the shapes drawn over them. */
#pragma once

#include "page.h"

/* A video's scene with all shapes, their names and their directions. */
void figures_print_scene (const Page *page, const Video *video);

/* A thumbnail of each crossing of a line, with its box. */
void figures_print_crossings (const Page *page, guint shape);
