/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a model with an answer head on regions of a frame, and makes an attribute of each answer. */
#pragma once

#include "gstclanswerhead.h"
#include "gstclattribute.h"

typedef struct {
  const gchar *attribute; /* NULL: the name of the model's kind */
  const gchar *names; /* a file of classes or characters, or NULL */
  const gchar *characters; /* as for gst_cl_alphabet_restrict(), or NULL */
  gdouble threshold;
} GstClClassifierOptions;

typedef struct GstClClassifier GstClClassifier;

/* It borrows @runner, and reads the file of names. */
GstClClassifier *gst_cl_classifier_new (GstClRunner *runner, const GstClConvention *convention,
    const GstClClassifierOptions *options, GError **error);
void gst_cl_classifier_free (GstClClassifier *classifier);

/* Sets a new reference in @answers for each of the @count @regions, which are in @view's upright
 * picture; or NULL where the answer is under the threshold, empty, or not made of numbers. */
void gst_cl_classifier_run (GstClClassifier *classifier, const GstClFrame *frame,
    const GstClView *view, const GstVideoRectangle *regions, guint count, GstClAttribute **answers);
