/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What detectors and clredact tell each other, apart from the metas on each frame.
 *
 * A detector asks downstream, with a query, whether anything is redacted by its objects. It then
 * leaves nothing out of its search. clredact sends an event upstream when the answer may change.
 *
 * Detectors also list themselves in a sticky event. It passes elements that drop metas, so clredact
 * can tell that a detector's boxes are gone. */
#pragma once

#include <gst/gst.h>

/* Asks the elements after @source whether one redacts objects with any of @labels. */
gboolean gst_cl_redaction_ask (GstPad *source, const gchar *const *labels);

/* If @query is that question, whether it is about a label that @selection selects. */
gboolean gst_cl_redaction_query_selects (GstQuery *query, const gchar *const *selection);

GstEvent *gst_cl_redaction_event_new_changed (void);

/* Whether, after this event from downstream, the question must be asked again. */
gboolean gst_cl_redaction_event_changes_answer (GstEvent *event);

/* Among a detector's labels, this stands for any. */
#define GST_CL_UNKNOWN_LABEL "*"

/* Whether, after this event from upstream, a detector must join the list again. */
gboolean gst_cl_detector_list_is_outdated_by (GstEvent *event);

/* Unless @is_listed, sends on the list that has come to @detector, with it and its @labels added.
 */
void gst_cl_detector_list_join (gpointer detector, const gchar *const *labels, gboolean *is_listed);

/* Whether the list at @sink has a detector of a label that @selection selects, which left no record
 * on @frame. */
gboolean gst_cl_detector_list_is_missing_one (
    GstPad *sink, const gchar *const *selection, GstBuffer *frame);
