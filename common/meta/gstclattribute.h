/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is known of an object beyond its label: a class, a line of text or a vector. */
#pragma once

#include "gstclapi.h"

G_BEGIN_DECLS

/**
 * GstClAttribute:
 * @name: unique among the attributes of one object, as an interned string
 * @value: (nullable): a class or a line of text, in UTF-8; %NULL for a vector
 * @confidence: from 0 to 1; NaN if there is none
 *
 * It never changes, so any thread may read it.
 */
typedef struct {
  const gchar *name;
  const gchar *value;
  gfloat confidence;

  /*< private >*/
  gboolean is_class;
  guint length;
  gfloat *vector;
} GstClAttribute;

#define GST_TYPE_CL_ATTRIBUTE (gst_cl_attribute_get_type ())
GST_CL_API GType gst_cl_attribute_get_type (void);

GST_CL_API GstClAttribute *gst_cl_attribute_new (
    const gchar *name, const gchar *value, gfloat confidence);
GST_CL_API GstClAttribute *gst_cl_attribute_new_vector (
    const gchar *name, const gfloat *numbers, guint length);
GST_CL_API GstClAttribute *gst_cl_attribute_ref (GstClAttribute *attribute);
GST_CL_API void gst_cl_attribute_unref (GstClAttribute *attribute);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClAttribute, gst_cl_attribute_unref)

GST_CL_API const gfloat *gst_cl_attribute_get_vector (
    const GstClAttribute *attribute, guint *length);

#ifdef GST_CL_PRIVATE_API
/* For a @value out of a fixed set, which may therefore be interned. */
GST_CL_API GstClAttribute *gst_cl_attribute_new_class (
    const gchar *name, const gchar *value, gfloat confidence);

/* A list of attributes is a GPtrArray, or NULL if it is empty. It never changes, so frames share
 * it. This replaces *@list with one that has @attribute, in the place of any other of its name. */
GST_CL_API void gst_cl_attributes_put (GPtrArray **list, GstClAttribute *attribute);

/* NULL if @list has none of that @name. */
GST_CL_API GstClAttribute *gst_cl_attributes_find (const GPtrArray *list, const gchar *name);

/* Gives an object or an event the field `attributes`, as reports have it, unless that is empty. */
GST_CL_API void gst_cl_attributes_describe (
    const GPtrArray *list, gboolean with_vectors, GstStructure *owner);
#endif

G_END_DECLS
