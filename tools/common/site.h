/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The site file: cameras, what to look for in each, and where the results go. docs/site-file.md
 * describes it. A site never changes once it is read, so any thread may use it. */
#pragma once

#include "gstclurl.h"
#include "yamltree.h"

#include <gio/gio.h>
#include <gst/gst.h>

/* Arrays of numbers hold gdouble. Places are in pixels of the camera's `size`. */
typedef struct {
  gchar *name;
  gboolean is_zone; /* else a line */
  GArray *points; /* x and y in turn */
  gchar *left, *right; /* names for a line's directions: both, or NULL */
  gdouble loiter; /* seconds in a zone; 0 for never */
} SiteShape;

typedef struct {
  gchar *name;
  GstClUrl *url; /* its source is this or */
  gchar *file; /* this */
  gchar *model; /* a stock name or a path; NULL for motion alone */
  GStrv labels; /* empty for all */
  GstStructure *detector; /* more properties of cldetect */
  gint width, height; /* its `size`; 0 if places are in the frame's own pixels */
  GPtrArray *shapes; /* SiteShape */
  GArray *ground; /* x, y, X and Y in turn */
  GArray *ignore; /* x, y, width and height in turn */
  gchar *anchor;
  gdouble threshold, sensitivity, min_area, min_duration;
  gdouble pre_roll, post_roll, max_length; /* seconds */
  gdouble rate, quiet_rate; /* frames a second */

  guint model_line, labels_line; /* in the file */
  gchar *digest; /* equal for cameras with equal settings */
} SiteCamera;

typedef struct {
  gchar *path;
  gchar *folder;
  gdouble keep_days, keep_gigabytes;
  GstClUrl *mqtt, *webhook; /* or NULL */
  gchar *discovery; /* Home Assistant's prefix, or NULL */
  gchar *ca_file; /* or NULL */
  GInetSocketAddress *listen; /* NULL for no web page */
  gchar *password; /* or NULL */
  GStrv hosts;
  GPtrArray *cameras; /* SiteCamera */
} Site;

typedef enum {
  SITE_ALL,
  /* Of `source` and of all outside `cameras`, only the keys are checked. So their variables need
   * not be set, and their fields stay empty. */
  SITE_VISION,
} SiteParts;

/* GStreamer must be initialised, since shapes are checked by clzones itself. An error starts with
 * the path and the line, and never holds a password. */
Site *site_read (const gchar *path, SiteParts parts, GError **error);

/* The two halves of site_read(). The second does not put the path before an error. */
YamlTree *site_load_tree (const gchar *path, GError **error);
Site *site_from_tree (const YamlTree *tree, const gchar *path, SiteParts parts, GError **error);

Site *site_ref (Site *site);
void site_unref (Site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Site, site_unref)

/* NULL if there is none. */
const SiteCamera *site_find_camera (const Site *site, const gchar *name);

/* One with the defaults, for a command line that stands in for a site file. */
SiteCamera *site_camera_new (const gchar *name);
void site_camera_free (SiteCamera *camera);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SiteCamera, site_camera_free)

/* Adds one without points, which belongs to @camera. */
SiteShape *site_camera_add_shape (SiteCamera *camera, const gchar *name, gboolean is_zone);
