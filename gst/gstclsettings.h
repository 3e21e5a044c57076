/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties that any thread may set, and that take effect between two frames.
 *
 * Each property has a field in the element's struct. Setting it only stores the value;
 * gst_cl_settings_apply(), on the streaming thread, copies it to the field. So the streaming
 * thread reads fields without a lock, and never sees one change within a frame.
 *
 *   boolean, int, uint, enum, double   a field of that type
 *   string                             const gchar *; NULL if empty
 *   object, boxed                      a pointer that the settings own
 *   gst_cl_param_spec_numbers()        GstClNumbers
 *   gst_cl_param_spec_words()          const gchar *const *, which ends with NULL
 */
#pragma once

#include <gst/gst.h>

typedef struct {
  const gdouble *values;
  guint count;
} GstClNumbers;

/* The flags of every setting. Add GST_PARAM_CONTROLLABLE where it makes sense. */
#define GST_CL_SETTING (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)

/* A GstValueArray of numbers of any type, whose length must be a multiple of @group. */
GParamSpec *gst_cl_param_spec_numbers (
    const gchar *name, const gchar *nick, const gchar *blurb, guint group);

/* Fails unless each x, y, width, height of the property @name is finite, with no negative size. */
gboolean gst_cl_check_rectangles (const gchar *name, const GstClNumbers *numbers, GError **error);

/* A GstValueArray of strings. */
GParamSpec *gst_cl_param_spec_words (const gchar *name, const gchar *nick, const gchar *blurb);

/* One of @values, which must be static. This registers them as @type_name, so call it once. */
GParamSpec *gst_cl_param_spec_enum (const gchar *name, const gchar *nick, const gchar *blurb,
    const gchar *type_name, const GEnumValue *values, gint default_value);

/* Installs a property whose field lies @offset bytes into the instance. This sets the class's
 * set_property, get_property and dispatch_properties_changed. */
void gst_cl_settings_install (gpointer element_class, glong offset, GParamSpec *spec);

/* Makes every setting count as changed at the next apply. */
void gst_cl_settings_touch_all (gpointer element);

gboolean gst_cl_settings_are_pending (gpointer element);

/* Updates the fields. Fails on a list that does not hold the right count of numbers. */
gboolean gst_cl_settings_apply (gpointer element, GError **error);

/* Whether the last apply found the property set, even to the same value. */
gboolean gst_cl_settings_changed (gpointer element, const gchar *name);

/* 0 if the property had never been set by the last apply; else higher for one set later. */
guint64 gst_cl_settings_order (gpointer element, const gchar *name);
