/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The head of a model that gives one answer for a picture: a class, a line of text or a vector.
 *
 * A class or a vector is one cell, and a text has a cell for each step. A cell's score is a
 * probability: where the file ends in logits, the head adds the softmax. */
#pragma once

#include "gstclrunner.h"

typedef enum {
  GST_CL_ANSWER_AUTO,
  GST_CL_ANSWER_CLASS,
  GST_CL_ANSWER_TEXT,
  GST_CL_ANSWER_VECTOR,
} GstClAnswerKind;

/* A recipe's choice is a kind, and this bit if the user has named the classes. */
#define GST_CL_ANSWER_IS_NAMED 4

typedef struct {
  GstClAnswerKind kind; /* not auto */
  gint length; /* the numbers of a cell. A class with only one has the score of the second of two */
  GstClConvention convention; /* what is usual for such a model */
  const gchar *names, *characters; /* the text of its metadata, or NULL */

  /*< private >*/
  gint axis, step_axis; /* of the output; negative for none */
  gboolean has_logits;
} GstClAnswerHead;

extern const GstClHeadType gst_cl_answer_head_type;

/* PaddleOCR pads a line to at least this. */
#define GST_CL_LEAST_TEXT_WIDTH 320
