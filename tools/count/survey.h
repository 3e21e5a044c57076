/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the command line asks for. Once it is prepared, it never changes. */
#pragma once

#include "refuse.h"
#include "site.h"

#define MAX_JOBS 32

typedef struct {
  GStrv paths;
  gchar *folder;
  gdouble interval; /* seconds */
  gint jobs; /* 0 to choose */
  gboolean annotates, skips_tables, draws, force, quiet;
  gchar *site_path, *camera_name;
  gchar *detector; /* elements in place of cldetect, or NULL */

  /* As they were typed, or NULL. They go into the camera. */
  gchar *model, *labels, *threshold, *size, *anchor, *lines, *zones, *directions;

  SiteCamera *camera;
  gchar *recipe; /* all that a video's result depends on, apart from the video */
} Survey;

void survey_clear (Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Survey, survey_clear)

/* Sets the camera and the recipe. */
gboolean survey_prepare (Survey *survey, GError **error);

/* The index in @site of the camera that is named, or of the only one. */
gboolean survey_choose_camera (
    const Survey *survey, const Site *site, guint *index, GError **error);

/* A floating bin that finds, tracks and counts in frames with @caps, which may be NULL. */
GstElement *survey_make_vision (const Survey *survey, GstCaps *caps, GError **error);

static inline const SiteShape *
survey_get_shape (const Survey *survey, guint index)
{
  return g_ptr_array_index (survey->camera->shapes, index);
}

/* A line has the sides left (0) and right (1); a zone has enter (0) and leave (1). */
const gchar *survey_name_direction (const SiteShape *shape, guint side);
