/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A camera's sensors, as Home Assistant's MQTT discovery describes them. */
#include "discovery.h"

#include "gstclrecordtext.h"

/* Of a model with more classes, only the usual ones start enabled. */
#define FEW_LABELS 8

typedef struct {
  GstClPublisher *publisher;
  const Site *site;
  const SiteCamera *camera;
  gchar *node;
  gboolean withdraws;
} Device;

/* Identifiers may hold only letters, digits, _ and -, and must differ wherever the names do. */
static gchar *
make_id (const gchar *word, const gchar *first, const gchar *second)
{
  g_autofree gchar *both = g_strjoin ("\n", first, second, NULL);
  g_autofree gchar *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, both, -1);

  return g_strdup_printf ("%s_%.12s", word, hash);
}

static gchar *
make_node (const Site *site, const SiteCamera *camera)
{
  g_autofree gchar *topic = gst_cl_url_get_topic (site->mqtt);

  return make_id ("clvision", topic, camera->name);
}

gchar *
discovery_make_filter (const Site *site, const SiteCamera *camera)
{
  g_autofree gchar *node = site->discovery ? make_node (site, camera) : NULL;

  return node ? g_strdup_printf ("%s/+/%s/+/config", site->discovery, node) : NULL;
}

static void
set_topic (const Device *device, GstStructure *fields, const gchar *key, const gchar *level,
    const gchar *sublevel)
{
  g_autofree gchar *topic = gst_cl_publisher_get_topic (device->publisher, level, sublevel);

  gst_structure_set (fields, key, G_TYPE_STRING, topic, NULL);
}

/* An entity that is unavailable while its camera is offline. The structure's name is its component.
 */
static GstStructure *
new_entity (const Device *device, const gchar *component, const gchar *name)
{
  GstStructure *fields = gst_structure_new (component, "name", G_TYPE_STRING, name, NULL);

  set_topic (device, fields, "availability_topic", GST_CL_LEVEL_STATUS, NULL);
  return fields;
}

/* Takes @fields. */
static void
announce (const Device *device, const gchar *object, GstStructure *fields)
{
  g_autofree gchar *id = g_strjoin ("_", device->node, object, NULL);
  g_autofree gchar *topic = g_strjoin ("/", device->site->discovery,
      gst_structure_get_name (fields), device->node, object, "config", NULL);
  g_autofree gchar *identifiers = g_strdup_printf ("device,identifiers=<(string)%s>", device->node);
  g_autoptr (GstStructure) about = gst_structure_from_string (identifiers, NULL);
  g_autoptr (GString) json = g_string_new (NULL);

  gst_structure_set (about, "name", G_TYPE_STRING, device->camera->name, "model", G_TYPE_STRING,
      "gst-clvision-watch", "sw_version", G_TYPE_STRING, VERSION, NULL);
  gst_structure_set (
      fields, "unique_id", G_TYPE_STRING, id, "device", GST_TYPE_STRUCTURE, about, NULL);
  gst_cl_record_append_json (json, fields);
  gst_cl_publisher_retain (
      device->publisher, topic, device->withdraws ? "" : g_strchomp (json->str));
  gst_structure_free (fields);
}

static void
announce_camera (const Device *device)
{
  GstStructure *motion = new_entity (device, "binary_sensor", "Motion");
  GstStructure *snapshot = new_entity (device, "camera", "Last event");
  GstStructure *status = gst_structure_new ("binary_sensor", "name", G_TYPE_STRING, "Connection",
      "device_class", G_TYPE_STRING, "connectivity", "payload_on", G_TYPE_STRING, GST_CL_ONLINE,
      "payload_off", G_TYPE_STRING, GST_CL_OFFLINE, NULL);

  gst_structure_set (motion, "device_class", G_TYPE_STRING, "motion", "payload_on", G_TYPE_STRING,
      GST_CL_ON, "payload_off", G_TYPE_STRING, GST_CL_OFF, NULL);
  set_topic (device, motion, "state_topic", GST_CL_LEVEL_MOTION, NULL);
  set_topic (device, snapshot, "topic", GST_CL_LEVEL_SNAPSHOT, NULL);
  set_topic (device, status, "state_topic", GST_CL_LEVEL_STATUS, NULL);
  announce (device, "motion", motion);
  announce (device, "snapshot", snapshot);
  announce (device, "status", status);
}

static void
announce_zone (const Device *device, const gchar *zone, GStrv labels)
{
  static const gchar *const usual[] = { "person", "car", NULL };
  const gboolean are_few = device->camera->labels[0] || g_strv_length (labels) <= FEW_LABELS;

  for (gchar **label = labels; *label; label++) {
    g_autofree gchar *name = g_strjoin (" ", zone, *label, NULL),
                     *object = make_id ("zone", zone, *label);
    GstStructure *count = new_entity (device, "sensor", name);

    gst_structure_set (count, "state_class", G_TYPE_STRING, "measurement", "enabled_by_default",
        G_TYPE_BOOLEAN, are_few || g_strv_contains (usual, *label), NULL);
    set_topic (device, count, "state_topic", zone, *label);
    announce (device, object, count);
  }
}

void
discovery_announce (GstClPublisher *publisher, const Site *site, const SiteCamera *camera,
    GStrv labels, gboolean withdraws)
{
  if (!site->discovery)
    return;

  g_autofree gchar *node = make_node (site, camera);
  const Device device = { publisher, site, camera, node, withdraws };

  announce_camera (&device);
  for (guint i = 0; i < camera->shapes->len; i++) {
    const SiteShape *shape = g_ptr_array_index (camera->shapes, i);

    if (shape->is_zone)
      announce_zone (&device, shape->name, labels);
  }
}
