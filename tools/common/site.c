/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The site file, apart from each camera's own keys. */
#include "sitecamera.h"

#include "refuse.h"

#include <glib/gstdio.h>

#define MAX_BYTES (1 << 20)
#define MAX_CAMERAS 256

#define DEFAULT_LISTEN "127.0.0.1"
#define DEFAULT_PORT 8650

static void
clear_site (gpointer data)
{
  Site *site = data;

  g_free (site->path);
  g_free (site->folder);
  g_clear_pointer (&site->mqtt, gst_cl_url_unref);
  g_clear_pointer (&site->webhook, gst_cl_url_unref);
  g_free (site->discovery);
  g_free (site->ca_file);
  g_clear_object (&site->listen);
  g_free (site->password);
  g_strfreev (site->hosts);
  g_ptr_array_unref (site->cameras);
}

Site *
site_ref (Site *site)
{
  return g_atomic_rc_box_acquire (site);
}

void
site_unref (Site *site)
{
  g_atomic_rc_box_release_full (site, clear_site);
}

const SiteCamera *
site_find_camera (const Site *site, const gchar *name)
{
  for (guint i = 0; i < site->cameras->len; i++) {
    const SiteCamera *camera = g_ptr_array_index (site->cameras, i);

    if (g_str_equal (camera->name, name))
      return camera;
  }
  return NULL;
}

static void
read_storage (ValueReader *reader, const YamlNode *node, Site *site)
{
  site->folder = value_get_path (reader, yaml_find (node, "folder"));
  if (!site->folder)
    site->folder = g_build_filename (reader->folder, "clips", NULL);
  site->keep_days = 14;
  site->keep_gigabytes = 50;
  /* Some would mean "for ever" by 0, and others "not at all". */
  value_read_number (reader, yaml_find (node, "keep-days"), 1e-6, 1e6, &site->keep_days);
  value_read_number (reader, yaml_find (node, "keep-gigabytes"), 1e-6, 1e6, &site->keep_gigabytes);
}

static void
read_receivers (ValueReader *reader, const YamlNode *root, Site *site)
{
  const YamlNode *mqtt = yaml_find (root, "mqtt"), *discovery = yaml_find (root, "discovery");
  const YamlNode *ca_file = yaml_find (root, "ca-file");

  site->mqtt = value_get_url (reader, mqtt, (const gchar *const[]){ "mqtt", "mqtts", NULL });
  site->webhook = value_get_url (
      reader, yaml_find (root, "webhook"), (const gchar *const[]){ "http", "https", NULL });

  g_autofree gchar *topic = site->mqtt ? gst_cl_url_get_topic (site->mqtt) : NULL;

  if (site->mqtt && !topic)
    value_fail (reader, mqtt, "the path of mqtt is a topic, which cannot hold +, # or ?");

  if (!(site->discovery = value_get_text (reader, discovery)))
    site->discovery = g_strdup ("homeassistant");
  if (g_regex_match_simple ("^(true|false|yes|no|on|off)$", site->discovery, G_REGEX_CASELESS, 0) ||
      !gst_cl_topic_is_valid (site->discovery))
    value_fail (reader, discovery,
        "discovery must be none, or Home Assistant's prefix, such as homeassistant");
  if (!site->mqtt || g_ascii_strcasecmp (site->discovery, "none") == 0)
    g_clear_pointer (&site->discovery, g_free);

  g_autofree gchar *certificates = NULL;

  if ((site->ca_file = value_get_path (reader, ca_file)) &&
      !(g_file_get_contents (site->ca_file, &certificates, NULL, NULL) &&
          strstr (certificates, "BEGIN CERTIFICATE")))
    value_fail (
        reader, ca_file, "%s cannot be read, or holds no certificate in PEM format", site->ca_file);
}

static GInetSocketAddress *
parse_listen (const gchar *text)
{
  const gchar *colon = strrchr (text, ':');
  const gboolean has_port = colon && !strchr (colon, ']');
  g_autoptr (GString) host = g_string_new_len (text, has_port ? colon - text : -1);
  guint64 port = DEFAULT_PORT;

  if (has_port && !g_ascii_string_to_unsigned (colon + 1, 10, 0, G_MAXUINT16, &port, NULL))
    return NULL;
  if (*host->str == '[' && g_str_has_suffix (host->str, "]"))
    g_string_erase (g_string_truncate (host, host->len - 1), 0, 1);
  else if (strchr (host->str, ':'))
    return NULL;
  if (g_ascii_strcasecmp (host->str, "localhost") == 0)
    g_string_assign (host, DEFAULT_LISTEN);

  g_autoptr (GInetAddress) address = g_inet_address_new_from_string (host->str);

  return address ? G_INET_SOCKET_ADDRESS (g_inet_socket_address_new (address, port)) : NULL;
}

static void
read_web (ValueReader *reader, const YamlNode *node, Site *site)
{
  const YamlNode *listen = yaml_find (node, "listen");
  g_autofree gchar *text = value_get_text (reader, listen);

  site->password = value_get_text (reader, yaml_find (node, "password"));
  site->hosts = value_get_words (reader, yaml_find (node, "hosts"));
  if (!value_is_given (reader, node))
    return;
  if (!(site->listen = parse_listen (text ? text : DEFAULT_LISTEN)))
    value_fail (reader, listen,
        "listen must be an IP address and a port, such as \"127.0.0.1:8650\" or \"[::1]:8650\"");
  else if (!site->password &&
      !g_inet_address_get_is_loopback (g_inet_socket_address_get_address (site->listen)))
    value_fail (reader, listen, "other machines can reach this address, so web needs a password");
}

static void
read_cameras (ValueReader *reader, const YamlNode *root, Site *site, SiteParts parts)
{
  const YamlNode *cameras = yaml_find (root, "cameras");
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  if (!value_is_map (reader, cameras, NULL) || yaml_count (cameras) == 0)
    value_fail (reader, cameras ? cameras : root,
        "the file needs the key cameras, with at least one camera under it");
  if (yaml_count (cameras) > MAX_CAMERAS)
    value_fail (reader, cameras, "there may be %d cameras at most", MAX_CAMERAS);
  for (guint i = 0; i < yaml_count (cameras) && !reader->error; i++) {
    const YamlNode *node = yaml_child (cameras, i);

    g_ptr_array_add (site->cameras, site_camera_read (reader, node, parts));
    /* Some file systems would give both one folder. */
    if (!g_hash_table_add (names, g_utf8_casefold (node->key->text, -1)))
      value_fail (reader, node, "two cameras' names differ only in letter case");
  }
}

Site *
site_from_tree (const YamlTree *tree, const gchar *path, SiteParts parts, GError **error)
{
  const YamlNode *root = tree->root;
  g_autofree gchar *whole_path = g_canonicalize_filename (path, NULL),
                   *folder = g_path_get_dirname (whole_path);
  g_autoptr (GChecksum) digest = g_checksum_new (G_CHECKSUM_SHA256);
  g_autoptr (Site) site = g_atomic_rc_box_new0 (Site);
  ValueReader reader = { folder, digest };

  site->path = g_strdup (path);
  site->cameras = g_ptr_array_new_with_free_func ((GDestroyNotify) site_camera_free);
  value_is_map (&reader, root, "cameras storage mqtt webhook discovery ca-file web");
  value_is_map (&reader, yaml_find (root, "storage"), "folder keep-days keep-gigabytes");
  value_is_map (&reader, yaml_find (root, "web"), "listen password hosts");
  if (parts == SITE_ALL) {
    read_storage (&reader, yaml_find (root, "storage"), site);
    read_receivers (&reader, root, site);
    read_web (&reader, yaml_find (root, "web"), site);
  }
  read_cameras (&reader, root, site, parts);
  if (!reader.error)
    return g_steal_pointer (&site);
  g_propagate_error (error, reader.error);
  return NULL;
}

YamlTree *
site_load_tree (const gchar *path, GError **error)
{
  g_autofree gchar *text = NULL;
  GStatBuf status;
  gsize size;

  if (g_stat (path, &status) == 0 && (!S_ISREG (status.st_mode) || status.st_size > MAX_BYTES)) {
    (void) REFUSE (error, "%s is no site file, which is a text file of 1 MiB at most", path);
    return NULL;
  }
  if (!g_file_get_contents (path, &text, &size, error))
    return NULL;

  YamlTree *tree = yaml_tree_parse (text, size, error);

  if (!tree)
    g_prefix_error (error, "%s: ", path);
  return tree;
}

Site *
site_read (const gchar *path, SiteParts parts, GError **error)
{
  g_autoptr (YamlTree) tree = site_load_tree (path, error);
  Site *site = tree ? site_from_tree (tree, path, parts, error) : NULL;

  if (tree && !site)
    g_prefix_error (error, "%s: ", path);
  return site;
}
