/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is known of an object beyond its label. */
#include "gstclattribute.h"

#include <math.h>

G_DEFINE_BOXED_TYPE (GstClAttribute, gst_cl_attribute, gst_cl_attribute_ref, gst_cl_attribute_unref)

static GstClAttribute *
allocate (const gchar *name, GstClAttribute fields)
{
  g_autofree gchar *valid = g_utf8_make_valid (name, -1);

  fields.name = g_intern_string (valid);
  return g_atomic_rc_box_dup (sizeof fields, &fields);
}

/**
 * gst_cl_attribute_new:
 * @name: not empty. It is interned, so use few different names
 * @value: any text. Bytes that are not UTF-8 are replaced
 * @confidence: from 0 to 1, or NaN
 *
 * Returns: (transfer full): a new attribute
 */
GstClAttribute *
gst_cl_attribute_new (const gchar *name, const gchar *value, gfloat confidence)
{
  g_return_val_if_fail (name && *name && value, NULL);

  return allocate (
      name, (GstClAttribute){ .value = g_utf8_make_valid (value, -1), .confidence = confidence });
}

GstClAttribute *
gst_cl_attribute_new_class (const gchar *name, const gchar *value, gfloat confidence)
{
  GstClAttribute *attribute = gst_cl_attribute_new (name, value, confidence);

  attribute->is_class = TRUE;
  return attribute;
}

/**
 * gst_cl_attribute_new_vector:
 * @name: as for gst_cl_attribute_new()
 * @numbers: (array length=length): the vector, which is copied
 * @length: at least 1
 *
 * Returns: (transfer full): a new attribute
 */
GstClAttribute *
gst_cl_attribute_new_vector (const gchar *name, const gfloat *numbers, guint length)
{
  g_return_val_if_fail (name && *name && numbers && length > 0, NULL);

  return allocate (name,
      (GstClAttribute){ .confidence = NAN,
          .length = length,
          .vector = g_memdup2 (numbers, length * sizeof *numbers) });
}

/**
 * gst_cl_attribute_ref:
 * @attribute: an attribute
 *
 * Returns: (transfer full): @attribute
 */
GstClAttribute *
gst_cl_attribute_ref (GstClAttribute *attribute)
{
  return g_atomic_rc_box_acquire (attribute);
}

static void
clear (gpointer data)
{
  GstClAttribute *attribute = data;

  g_free ((gchar *) attribute->value);
  g_free (attribute->vector);
}

/**
 * gst_cl_attribute_unref:
 * @attribute: (transfer full): an attribute
 */
void
gst_cl_attribute_unref (GstClAttribute *attribute)
{
  g_atomic_rc_box_release_full (attribute, clear);
}

/**
 * gst_cl_attribute_get_vector:
 * @attribute: an attribute
 * @length: (out): how many numbers it has; 0 for a class or a text
 *
 * Returns: (transfer none) (array length=length) (nullable): its numbers
 */
const gfloat *
gst_cl_attribute_get_vector (const GstClAttribute *attribute, guint *length)
{
  g_return_val_if_fail (attribute && length, NULL);

  *length = attribute->length;
  return attribute->vector;
}

GstClAttribute *
gst_cl_attributes_find (const GPtrArray *list, const gchar *name)
{
  for (guint i = 0; list && i < list->len; i++) {
    if (g_str_equal (((GstClAttribute *) list->pdata[i])->name, name))
      return list->pdata[i];
  }
  return NULL;
}

void
gst_cl_attributes_put (GPtrArray **list, GstClAttribute *attribute)
{
  const GstClAttribute *replaced = gst_cl_attributes_find (*list, attribute->name);

  if (replaced == attribute)
    return;

  g_autoptr (GPtrArray) old = *list;

  *list = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_attribute_unref);
  for (guint i = 0; old && i < old->len; i++)
    g_ptr_array_add (
        *list, gst_cl_attribute_ref (old->pdata[i] == replaced ? attribute : old->pdata[i]));
  if (!replaced)
    g_ptr_array_add (*list, gst_cl_attribute_ref (attribute));
}

static void
take_structure (GstStructure *owner, const gchar *field, GstStructure *structure)
{
  GValue value = G_VALUE_INIT;

  g_value_take_boxed (g_value_init (&value, GST_TYPE_STRUCTURE), structure);
  gst_structure_take_value (owner, field, &value);
}

static GstStructure *
describe (const GstClAttribute *attribute)
{
  if (attribute->value)
    return gst_structure_new ("attribute", "value", G_TYPE_STRING, attribute->value, "confidence",
        G_TYPE_DOUBLE, (gdouble) attribute->confidence, NULL);

  GstStructure *fields = gst_structure_new_empty ("attribute");
  GValue list = G_VALUE_INIT;

  gst_value_array_init (&list, attribute->length);
  for (guint i = 0; i < attribute->length; i++) {
    GValue number = G_VALUE_INIT;

    g_value_set_double (g_value_init (&number, G_TYPE_DOUBLE), attribute->vector[i]);
    gst_value_array_append_and_take_value (&list, &number);
  }
  gst_structure_take_value (fields, "value", &list);
  return fields;
}

void
gst_cl_attributes_describe (const GPtrArray *list, gboolean with_vectors, GstStructure *owner)
{
  GstStructure *all = NULL;

  for (guint i = 0; list && i < list->len; i++) {
    const GstClAttribute *attribute = list->pdata[i];

    if (!attribute->value && !with_vectors)
      continue;
    all = all ? all : gst_structure_new_empty ("attributes");
    take_structure (all, attribute->name, describe (attribute));
  }
  if (all)
    take_structure (owner, "attributes", all);
}
