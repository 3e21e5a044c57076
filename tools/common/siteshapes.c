/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is drawn on a camera's picture, as JSON, and how it gets into the site file. */
#include "siteshapes.h"

#include "refuse.h"
#include "yamledit.h"

#include <json-glib/json-glib.h>

static const gchar *const keys[] = { "size", "lines", "zones", "ground", NULL };

static void
append_text (GString *json, const gchar *before, const gchar *text)
{
  g_autoptr (JsonNode) node = json_node_init_string (json_node_alloc (), text);
  g_autofree gchar *quoted = json_to_string (node, FALSE);

  g_string_append_printf (json, "%s%s", before, quoted);
}

static void
append_number (GString *json, const gchar *before, gdouble number)
{
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append_printf (
      json, "%s%s", before, g_ascii_formatd (digits, sizeof digits, "%.15g", number));
}

static void
append_rows (GString *json, const GArray *numbers, guint width)
{
  for (guint i = 0; i < numbers->len; i++)
    append_number (
        json, i == 0 ? "[[" : (i % width ? "," : "],["), g_array_index (numbers, gdouble, i));
  g_string_append (json, numbers->len > 0 ? "]]" : "null");
}

static void
append_shapes (GString *json, const SiteCamera *camera, gboolean zones)
{
  guint count = 0;

  for (guint i = 0; i < camera->shapes->len; i++) {
    const SiteShape *shape = g_ptr_array_index (camera->shapes, i);

    if (shape->is_zone != zones)
      continue;
    append_text (json, count++ ? "," : "{", shape->name);
    append_rows (g_string_append (json, ":{\"points\":"), shape->points, 2);
    if (shape->left) {
      append_text (json, ",\"left\":", shape->left);
      append_text (json, ",\"right\":", shape->right);
    }
    if (shape->loiter > 0)
      append_number (json, ",\"loiter\":", shape->loiter);
    g_string_append_c (json, '}');
  }
  g_string_append (json, count > 0 ? "}" : "null");
}

gchar *
site_shapes_to_json (const SiteCamera *camera)
{
  g_autoptr (SiteCamera) blank = camera ? NULL : site_camera_new ("");
  GString *json = g_string_new ("{\"size\":");

  camera = camera ? camera : blank;
  g_string_append_printf (
      json, camera->width > 0 ? "[%d,%d]" : "null", camera->width, camera->height);
  append_shapes (g_string_append (json, ",\"lines\":"), camera, FALSE);
  append_shapes (g_string_append (json, ",\"zones\":"), camera, TRUE);
  append_rows (g_string_append (json, ",\"ground\":"), camera->ground, 4);
  return g_string_free (g_string_append_c (json, '}'), FALSE);
}

/* @site stays NULL if the file has no cameras yet. */
static YamlTree *
load (const gchar *path, Site **site, GError **error)
{
  g_autoptr (YamlTree) tree = g_file_test (path, G_FILE_TEST_EXISTS)
      ? site_load_tree (path, error)
      : yaml_tree_parse ("", 0, error);

  if (tree &&
      yaml_count (yaml_find (tree->root, "cameras")) + (tree->root->kind == YAML_KIND_TEXT) +
              (tree->root->kind == YAML_KIND_LIST) >
          0 &&
      !(*site = site_from_tree (tree, path, SITE_VISION, error))) {
    g_prefix_error (error, "%s: ", path);
    return NULL;
  }
  return g_steal_pointer (&tree);
}

gchar *
site_shapes_load (const gchar *path, const gchar *camera, GError **error)
{
  g_autoptr (Site) site = NULL;
  g_autoptr (YamlTree) tree = load (path, &site, error);

  return tree ? site_shapes_to_json (site ? site_find_camera (site, camera) : NULL) : NULL;
}

static gboolean
has_aliases (const YamlNode *node)
{
  gboolean found = node->children && (!node->written || node->written->len != node->children->len);

  for (guint i = 0; !found && i < yaml_count (node); i++)
    found = has_aliases (yaml_child (node, i));
  return found;
}

static gboolean
check_request (const YamlNode *shapes, GError **error)
{
  gboolean is_valid = shapes->kind == YAML_KIND_MAP && !has_aliases (shapes);

  for (guint i = 0; is_valid && i < yaml_count (shapes); i++)
    is_valid = g_strv_contains (keys, yaml_child (shapes, i)->key->text);
  return is_valid || REFUSE (error, "Only size, lines, zones and ground can be saved");
}

/* Returns the text of @tree with @shapes under cameras and @camera. */
static gchar *
edit (const YamlTree *tree, const gchar *camera, const YamlNode *shapes)
{
  const YamlNode names[] = { { .text = (gchar *) camera }, { .text = "cameras" } };
  g_autoptr (GPtrArray) cameras = g_ptr_array_new (), root = g_ptr_array_new ();
  YamlNode entry = *shapes, all = { YAML_KIND_MAP, &names[1], .children = cameras };

  entry.key = &names[0];
  g_ptr_array_add (cameras, &entry);
  g_ptr_array_add (root, &all);
  return yaml_edit (tree, &(YamlNode){ YAML_KIND_MAP, .children = root }, 3);
}

static gboolean
check_others (const Site *before, const Site *after, const gchar *name, GError **error)
{
  for (guint i = 0; before && i < before->cameras->len; i++) {
    const SiteCamera *old = g_ptr_array_index (before->cameras, i),
                     *new = site_find_camera (after, old->name);

    if (!g_str_equal (old->name, name) && !(new &&g_str_equal (old->digest, new->digest)))
      return REFUSE (error,
          "The camera \"%s\" shares these values through a YAML alias, and would change too. Write "
          "them out in the file",
          old->name);
  }
  return TRUE;
}

static gboolean
is_alias (const YamlNode *node)
{
  return node && node->children && !node->written;
}

gboolean
site_shapes_save (
    const gchar *path, const gchar *camera, const gchar *json, gsize size, GError **error)
{
  g_autoptr (Site) before = NULL;
  g_autoptr (YamlTree) request = yaml_tree_parse (json, size, error);
  g_autoptr (YamlTree) tree =
      request && check_request (request->root, error) ? load (path, &before, error) : NULL;

  if (!tree)
    return FALSE;
  if (is_alias (yaml_find (yaml_find (tree->root, "cameras"), camera)))
    return REFUSE (error,
        "This camera is a YAML alias of another. Write `<<: ` before the alias, on a line of its "
        "own");

  g_autofree gchar *text = edit (tree, camera, request->root);
  g_autoptr (GError) cause = NULL;
  g_autoptr (YamlTree) edited = yaml_tree_parse (text, strlen (text), &cause);
  g_autoptr (Site) after = edited ? site_from_tree (edited, path, SITE_VISION, &cause) : NULL;
  g_autoptr (GFile) file = g_file_new_for_path (path);

  if (!edited)
    return REFUSE (error,
        "The file cannot be changed as it is written. If other cameras use aliases of these "
        "shapes, write them out");
  /* Its line is that of a text which nobody has seen. */
  if (!after)
    return REFUSE (error, "%s", strstr (cause->message, ": ") + 2);
  return check_others (before, after, camera, error) &&
      g_file_replace_contents (
          file, text, strlen (text), NULL, FALSE, G_FILE_CREATE_NONE, NULL, NULL, error);
}
