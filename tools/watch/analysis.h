/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a camera's pictures through its elements, in the thread that brings them: at its `rate`
 * while something moves, and at its `quiet-rate` otherwise. */
#pragma once

#include "health.h"
#include "site.h"

typedef struct Analysis Analysis;

typedef struct {
  GstSample *picture; /* with its metas; NULL for the events that came after the last */
  const GPtrArray *events; /* GstStructure */
  gboolean is_moving; /* from clmotion's cl-motion-start to its cl-motion-stop */
  gboolean is_changed; /* the whole scene has changed, as when the lens is covered */
  gboolean is_incomplete; /* pictures before this one were due, but were left out */
} Findings;

typedef void (*AnalysisFunc) (const Findings *findings, gpointer data);

/* @camera must outlive it. */
Analysis *analysis_new (
    const SiteCamera *camera, Health *health, AnalysisFunc func, gpointer data, GError **error);
void analysis_free (Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Analysis, analysis_free)

/* @func is called for none, one or several pictures. While it @is_late, it keeps to the quiet rate.
 */
gboolean analysis_push (Analysis *analysis, GstSample *picture, gboolean is_late, GError **error);

/* Ends all motion, tracks and visits. The background is kept. */
void analysis_flush (Analysis *analysis);
