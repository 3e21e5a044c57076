/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What detectors and clredact tell each other, apart from the metas on each frame.
 *
 * A detector asks downstream, with a query, whether anything is redacted by its objects. It then
 * leaves nothing out of its search. clredact sends an event upstream when the answer may change.
 *
 * Detectors also list themselves in a sticky event. It passes elements that drop metas, so clredact
 * can tell that a detector's boxes are gone.
 *
 * A detector's @labels are a list as text, since gdppay and ipcpipeline serialise what passes them.
 */
#pragma once

#include <gst/gst.h>

/* Asks the elements after @source whether one redacts objects with any of @labels. */
gboolean gst_cl_redaction_ask (GstPad *source, const gchar *labels);

/* If @query is that question, whether it is about a label that @selection selects. */
gboolean gst_cl_redaction_query_selects (GstQuery *query, const gchar *const *selection);

GstEvent *gst_cl_redaction_event_new_changed (void);

/* Whether, after this event from downstream, the question must be asked again. */
gboolean gst_cl_redaction_event_changes_answer (GstEvent *event);

/* Among a detector's labels, this stands for any. */
#define GST_CL_UNKNOWN_LABEL "*"

/* Before each frame. Unless it has done so, @detector sends on the list that has come to it, with
 * itself and its @labels added. */
void gst_cl_detector_list_join (gpointer detector, const gchar *labels);

/* The rest is for clredact, which covers the labels that @selection selects. */

/* Takes each event of its @sink, and returns the one to send on: a list loses what is covered.
 * Gathers the detectors before any mixer in @mixed, which starts as NULL. */
GstEvent *gst_cl_detector_list_receive (
    GstPad *sink, GstEvent *event, const gchar *const *selection, GstStructure **mixed);

/* After a change of @selection. */
void gst_cl_detector_list_send_again (gpointer redactor, const gchar *const *selection);

/* Whether a detector of a selected label, in the list at @sink or in @mixed, left no record on
 * @frame. */
gboolean gst_cl_detector_list_is_missing_one (
    GstPad *sink, const GstStructure *mixed, const gchar *const *selection, GstBuffer *frame);
