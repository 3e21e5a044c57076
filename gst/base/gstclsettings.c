/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties that any thread may set, and that take effect between two frames. */
#include "gstclsettings.h"

#include "gstcllabels.h"

/* A value is requested when it is set, released when the call that set it ends, and then applied.
 */
typedef struct {
  GParamSpec *spec;
  GValue requested, released, applied;
  guint64 requested_order, released_order, applied_order;
  gboolean pending, changed;
  gdouble *numbers;
  GStrv labels;
  GstClFrameShape first_frame; /* zeros until it is asked for */
} Setting;

/* Guarded by the element's object lock. */
typedef struct {
  GHashTable *by_offset;
  guint64 sets;
  gboolean pending;
} Settings;

/* Keys of the data on an element, and on a property's spec. */
#define SETTINGS g_quark_from_static_string ("gst-cl-settings")
#define OFFSET g_quark_from_static_string ("gst-cl-setting-offset")
#define READER g_quark_from_static_string ("gst-cl-setting-reader")
#define GROUP g_quark_from_static_string ("gst-cl-setting-group")
#define LABELS g_quark_from_static_string ("gst-cl-setting-labels")

static void
setting_free (Setting *setting)
{
  g_value_unset (&setting->requested);
  g_value_unset (&setting->released);
  g_value_unset (&setting->applied);
  g_free (setting->numbers);
  g_strfreev (setting->labels);
  g_free (setting);
}

static void
settings_free (Settings *settings)
{
  g_hash_table_unref (settings->by_offset);
  g_free (settings);
}

/* Call with the object lock held. */
static Settings *
settings_of (gpointer element)
{
  Settings *settings = g_object_get_qdata (element, SETTINGS);

  if (settings)
    return settings;

  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);

  settings = g_new0 (Settings, 1);
  settings->by_offset = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) setting_free);
  for (guint i = 0; i < count; i++) {
    if (!g_param_spec_get_qdata (specs[i], OFFSET))
      continue;

    Setting *setting = g_new0 (Setting, 1);

    setting->spec = specs[i];
    g_value_init (&setting->released, specs[i]->value_type);
    g_value_init (&setting->applied, specs[i]->value_type);
    g_param_value_set_default (specs[i], g_value_init (&setting->requested, specs[i]->value_type));
    g_hash_table_insert (settings->by_offset, g_param_spec_get_qdata (specs[i], OFFSET), setting);
  }
  g_object_set_qdata_full (element, SETTINGS, settings, (GDestroyNotify) settings_free);
  return settings;
}

static GMutexLocker *
lock (gpointer element)
{
  return g_mutex_locker_new (GST_OBJECT_GET_LOCK (element));
}

static Setting *
find (gpointer element, GParamSpec *spec)
{
  return g_hash_table_lookup (
      settings_of (element)->by_offset, g_param_spec_get_qdata (spec, OFFSET));
}

static Setting *
find_field (gpointer element, gconstpointer field)
{
  return g_hash_table_lookup (settings_of (element)->by_offset,
      GSIZE_TO_POINTER ((const guint8 *) field - (const guint8 *) element));
}

static void
set_property (GObject *element, guint id, const GValue *value, GParamSpec *spec)
{
  g_autoptr (GMutexLocker) locker = lock (element);
  Settings *settings = settings_of (element);
  Setting *setting = find (element, spec);

  g_value_copy (value, &setting->requested);
  setting->requested_order = ++settings->sets;
}

static void
release (Settings *settings, Setting *setting)
{
  g_value_copy (&setting->requested, &setting->released);
  setting->released_order = setting->requested_order;
  setting->pending = settings->pending = TRUE;
}

/* GObject calls this once for all that a g_object_set() has set, so no frame sees only some. */
static void
dispatch_properties_changed (GObject *element, guint count, GParamSpec **specs)
{
  GST_OBJECT_LOCK (element);
  for (guint i = 0; i < count; i++) {
    Setting *setting = find (element, specs[i]);

    if (setting && setting->requested_order != setting->released_order)
      release (settings_of (element), setting);
  }
  GST_OBJECT_UNLOCK (element);
  G_OBJECT_CLASS (g_type_class_peek (GST_TYPE_ELEMENT))
      ->dispatch_properties_changed (element, count, specs);
}

static void
get_property (GObject *element, guint id, GValue *value, GParamSpec *spec)
{
  const GstClSettingReader read = g_param_spec_get_qdata (spec, READER);

  if (read) {
    read (GST_ELEMENT (element), value);
    return;
  }
  GST_OBJECT_LOCK (element);
  g_value_copy (&find (element, spec)->requested, value);
  GST_OBJECT_UNLOCK (element);
}

GParamSpec *
gst_cl_param_spec_numbers (const gchar *name, const gchar *nick, const gchar *blurb, guint group)
{
  /* With a spec for its members, GStreamer would replace whole numbers and NaN by a default. */
  GParamSpec *spec = gst_param_spec_array (name, nick, blurb, NULL, GST_CL_SETTING);

  g_param_spec_set_qdata (spec, GROUP, GUINT_TO_POINTER (group));
  return spec;
}

GParamSpec *
gst_cl_param_spec_labels (const gchar *name, const gchar *nick, const gchar *blurb)
{
  GParamSpec *spec = g_param_spec_string (name, nick, blurb, NULL, GST_CL_SETTING);

  g_param_spec_set_qdata (spec, LABELS, GINT_TO_POINTER (TRUE));
  return spec;
}

GParamSpec *
gst_cl_param_spec_enum (const gchar *name, const gchar *nick, const gchar *blurb,
    const gchar *type_name, const GEnumValue *values, gint default_value)
{
  const GType type = g_enum_register_static (type_name, values);

  gst_type_mark_as_plugin_api (type, 0);
  return g_param_spec_enum (name, nick, blurb, type, default_value, GST_CL_SETTING);
}

static gboolean
suits (GstClFieldType field, GParamSpec *spec)
{
  const GType type = spec->value_type;

  /* Whether a C enum is signed is the compiler's choice. */
  if (G_TYPE_IS_ENUM (type))
    return field == GST_CL_FIELD_INT || field == GST_CL_FIELD_UINT;
  if (type == GST_TYPE_ARRAY)
    return field == GST_CL_FIELD_NUMBERS;
  if (g_param_spec_get_qdata (spec, LABELS))
    return field == GST_CL_FIELD_LABELS;
  return (field == GST_CL_FIELD_INT && (type == G_TYPE_INT || type == G_TYPE_BOOLEAN)) ||
      (field == GST_CL_FIELD_UINT && type == G_TYPE_UINT) ||
      (field == GST_CL_FIELD_DOUBLE && type == G_TYPE_DOUBLE) ||
      (field == GST_CL_FIELD_TEXT && type == G_TYPE_STRING) ||
      (field == GST_CL_FIELD_SAMPLE && type == GST_TYPE_SAMPLE);
}

/* Properties are found by their specs, so one id serves them all. */
static void
install (GObjectClass *klass, GParamSpec *spec)
{
  klass->set_property = set_property;
  klass->get_property = get_property;
  klass->dispatch_properties_changed = dispatch_properties_changed;
  g_object_class_install_property (klass, 1, spec);
}

void
gst_cl_settings_install (gpointer element_class, GstClSettingField field, GParamSpec *spec)
{
  if (!suits (field.type, spec))
    g_error ("The field of the property %s has the wrong type", spec->name);
  g_param_spec_set_qdata (spec, OFFSET, GSIZE_TO_POINTER (field.offset));
  install (element_class, spec);
}

void
gst_cl_settings_install_read_only (
    gpointer element_class, GstClSettingReader read, GParamSpec *spec)
{
  g_param_spec_set_qdata (spec, READER, read);
  install (element_class, spec);
}

void
gst_cl_settings_touch_all (gpointer element)
{
  g_autoptr (GMutexLocker) locker = lock (element);
  Settings *settings = settings_of (element);
  GHashTableIter all;
  Setting *setting;

  for (g_hash_table_iter_init (&all, settings->by_offset);
       g_hash_table_iter_next (&all, NULL, (gpointer *) &setting);)
    release (settings, setting);
}

gboolean
gst_cl_settings_are_pending (gpointer element)
{
  g_autoptr (GMutexLocker) locker = lock (element);

  return settings_of (element)->pending;
}

static gboolean
store_numbers (Setting *setting, GstClNumbers *field, GError **error)
{
  const guint group = GPOINTER_TO_UINT (g_param_spec_get_qdata (setting->spec, GROUP));
  const guint count = gst_value_array_get_size (&setting->applied);

  *field = (GstClNumbers){ 0 };
  if (count % group != 0) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "%s has %u numbers, but they must come in groups of %u", setting->spec->name, count, group);
    return FALSE;
  }

  setting->numbers = g_renew (gdouble, setting->numbers, count);
  for (guint i = 0; i < count; i++) {
    g_auto (GValue) number = G_VALUE_INIT;

    if (!g_value_transform (gst_value_array_get_value (&setting->applied, i),
            g_value_init (&number, G_TYPE_DOUBLE))) {
      g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
          "Member %u of %s is not a number; write a flat list such as <1,0,2.5>", i + 1,
          setting->spec->name);
      return FALSE;
    }
    setting->numbers[i] = g_value_get_double (&number);
  }
  *field = (GstClNumbers){ setting->numbers, count };
  return TRUE;
}

static gboolean
store_labels (Setting *setting, GStrv *field, GError **error)
{
  GStrv labels = gst_cl_labels_parse (g_value_get_string (&setting->applied));

  if (!labels) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "%s has a quote or a bracket that is not closed; write a list such as car,bus",
        setting->spec->name);
    return FALSE;
  }
  g_strfreev (setting->labels);
  *field = setting->labels = labels;
  return TRUE;
}

static gboolean
store (Setting *setting, gpointer field, GError **error)
{
  const GValue *value = &setting->applied;

  if (g_param_spec_get_qdata (setting->spec, GROUP))
    return store_numbers (setting, field, error);
  if (g_param_spec_get_qdata (setting->spec, LABELS))
    return store_labels (setting, field, error);

  if (G_VALUE_HOLDS_BOOLEAN (value)) {
    *(gboolean *) field = g_value_get_boolean (value);
  } else if (G_VALUE_HOLDS_INT (value)) {
    *(gint *) field = g_value_get_int (value);
  } else if (G_VALUE_HOLDS_UINT (value)) {
    *(guint *) field = g_value_get_uint (value);
  } else if (G_VALUE_HOLDS_ENUM (value)) {
    *(gint *) field = g_value_get_enum (value);
  } else if (G_VALUE_HOLDS_DOUBLE (value)) {
    *(gdouble *) field = g_value_get_double (value);
  } else if (G_VALUE_HOLDS_STRING (value)) {
    const gchar *text = g_value_get_string (value);

    *(const gchar **) field = text && *text ? text : NULL;
  } else {
    *(gpointer *) field = g_value_peek_pointer (value);
  }
  return TRUE;
}

gboolean
gst_cl_settings_apply (gpointer element, GError **error)
{
  g_autoptr (GMutexLocker) locker = lock (element);
  Settings *settings = settings_of (element);
  GHashTableIter all;
  Setting *setting;

  for (g_hash_table_iter_init (&all, settings->by_offset);
       g_hash_table_iter_next (&all, NULL, (gpointer *) &setting);) {
    const gsize offset = GPOINTER_TO_SIZE (g_param_spec_get_qdata (setting->spec, OFFSET));

    setting->changed = setting->pending;
    if (!setting->pending)
      continue;
    g_value_copy (&setting->released, &setting->applied);
    setting->applied_order = setting->released_order;
    setting->first_frame = (GstClFrameShape){ 0 };
    if (!store (setting, G_STRUCT_MEMBER_P (element, offset), error))
      return FALSE;
    setting->pending = FALSE;
  }
  settings->pending = FALSE;
  return TRUE;
}

gboolean
gst_cl_settings_changed (gpointer element, gconstpointer field)
{
  g_autoptr (GMutexLocker) locker = lock (element);

  return find_field (element, field)->changed;
}

guint64
gst_cl_settings_order (gpointer element, gconstpointer field)
{
  g_autoptr (GMutexLocker) locker = lock (element);

  return find_field (element, field)->applied_order;
}

GstClFrameShape
gst_cl_settings_get_first_frame (gpointer element, gconstpointer field, GstClFrameShape current)
{
  g_autoptr (GMutexLocker) locker = lock (element);
  Setting *setting = find_field (element, field);

  if (setting->first_frame.size.width == 0)
    setting->first_frame = current;
  return setting->first_frame;
}

GStrv
gst_cl_settings_dup_labels (gpointer element, const gchar *property)
{
  g_autofree gchar *text = NULL;

  g_object_get (element, property, &text, NULL);

  GStrv labels = gst_cl_labels_parse (text);

  return labels ? labels : g_new0 (gchar *, 1);
}

const gchar *
gst_cl_settings_name (gpointer element, gconstpointer field)
{
  g_autoptr (GMutexLocker) locker = lock (element);

  return find_field (element, field)->spec->name;
}
