/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties that any thread may set, and that take effect between two frames.
 *
 * Each property has a field in the element's struct. Setting it only stores the value;
 * gst_cl_settings_apply(), on the streaming thread, copies it to the field. So the streaming
 * thread reads fields without a lock, and never sees one change within a frame.
 *
 *   boolean, int, uint, enum, double   a field of that type
 *   string                             const gchar *; NULL if empty
 *   a boxed sample                     GstSample *, which the settings own
 *   gst_cl_param_spec_numbers()        GstClNumbers
 *   gst_cl_param_spec_labels()         const gchar *const *, which ends with NULL
 *
 * A field of any other type does not compile, and one that does not suit its property is refused
 * when the class is made. */
#pragma once

#include "gstclmatrix.h"

#include <gst/gst.h>

typedef struct {
  const gdouble *values;
  guint count;
} GstClNumbers;

typedef enum {
  GST_CL_FIELD_INT,
  GST_CL_FIELD_UINT,
  GST_CL_FIELD_DOUBLE,
  GST_CL_FIELD_TEXT,
  GST_CL_FIELD_SAMPLE,
  GST_CL_FIELD_NUMBERS,
  GST_CL_FIELD_LABELS,
} GstClFieldType;

typedef struct {
  glong offset;
  GstClFieldType type;
} GstClSettingField;

/* clang-format off */
#define GST_CL_FIELD(Instance, member) \
  ((GstClSettingField){ G_STRUCT_OFFSET (Instance, member), _Generic (((Instance *) NULL)->member, \
      gint: GST_CL_FIELD_INT, \
      guint: GST_CL_FIELD_UINT, \
      gdouble: GST_CL_FIELD_DOUBLE, \
      const gchar *: GST_CL_FIELD_TEXT, \
      GstSample *: GST_CL_FIELD_SAMPLE, \
      GstClNumbers: GST_CL_FIELD_NUMBERS, \
      const gchar *const *: GST_CL_FIELD_LABELS) })
/* clang-format on */

/* The flags of every setting. Add GST_PARAM_CONTROLLABLE where it makes sense. */
#define GST_CL_SETTING (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
#define GST_CL_READ_ONLY (G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)

/* A GstValueArray of numbers of any type, whose length must be a multiple of @group. */
GParamSpec *gst_cl_param_spec_numbers (
    const gchar *name, const gchar *nick, const gchar *blurb, guint group);

/* A string that gst_cl_labels_parse() reads. */
GParamSpec *gst_cl_param_spec_labels (const gchar *name, const gchar *nick, const gchar *blurb);

/* One of @values, which must be static. This registers them as @type_name, so call it once. */
GParamSpec *gst_cl_param_spec_enum (const gchar *name, const gchar *nick, const gchar *blurb,
    const gchar *type_name, const GEnumValue *values, gint default_value);

/* Both set the class's set_property, get_property and dispatch_properties_changed. */
void gst_cl_settings_install (gpointer element_class, GstClSettingField field, GParamSpec *spec);

/* @read is called from any thread, without the object lock. */
typedef void (*GstClSettingReader) (GstElement *element, GValue *value);
void gst_cl_settings_install_read_only (
    gpointer element_class, GstClSettingReader read, GParamSpec *spec);

/* Makes every setting count as changed at the next apply. */
void gst_cl_settings_touch_all (gpointer element);

gboolean gst_cl_settings_are_pending (gpointer element);

/* Updates the fields. Fails on a list that cannot be read, or has the wrong count of numbers. */
gboolean gst_cl_settings_apply (gpointer element, GError **error);

/* Whether the last apply found the property of @field set, even to the same value. */
gboolean gst_cl_settings_changed (gpointer element, gconstpointer field);

/* 0 if that property had never been set by the last apply; else higher for one set later. */
guint64 gst_cl_settings_order (gpointer element, gconstpointer field);

typedef struct {
  GstClSize size;
  gdouble pixel_aspect; /* width over height */
} GstClFrameShape;

/* The @current of the first call for @field since an apply found it set. */
GstClFrameShape gst_cl_settings_get_first_frame (
    gpointer element, gconstpointer field, GstClFrameShape current);

/* For any thread: a list of labels as it was last set. Empty if it cannot be read. */
GStrv gst_cl_settings_dup_labels (gpointer element, const gchar *property);

const gchar *gst_cl_settings_name (gpointer element, gconstpointer field);
