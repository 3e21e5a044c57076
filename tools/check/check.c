/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The report of --check: the driver's details, and a line for each element. */
#include "check.h"

#include "scene.h"

#include <gio/gio.h>
#include <signal.h>

static void
print_driver (const GstClDevice *device, GstPlugin *plugin)
{
  const struct {
    const gchar *title;
    cl_device_info what;
  } texts[] = { { "Device", CL_DEVICE_NAME }, { "Vendor", CL_DEVICE_VENDOR },
    { "Driver", CL_DRIVER_VERSION }, { "OpenCL", CL_DEVICE_VERSION },
    { "Profile", CL_DEVICE_PROFILE } };
  g_autofree gchar *gstreamer = gst_version_string ();
  g_autofree gchar *system = g_get_os_info (G_OS_INFO_KEY_PRETTY_NAME);
  gchar text[1024] = "";

  clGetPlatformInfo (device->platform, CL_PLATFORM_NAME, sizeof text, text, NULL);
  g_print ("Platform  %s\n", text);
  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++) {
    if (clGetDeviceInfo (device->id, texts[i].what, sizeof text, text, NULL) == CL_SUCCESS)
      g_print ("%-9s %s\n", texts[i].title, text);
  }
  g_print ("Limits    groups of %zu, %u KiB of local memory, %s memory, %s division\n",
      device->max_group, (guint) (device->local_memory / 1024),
      device->shares_host_memory ? "the host's" : "its own",
      device->divides_exactly ? "exact" : "rough");
  g_print ("Software  gst-clvision %s, %s, %s\n\n", gst_plugin_get_version (plugin), gstreamer,
      system ? system : "Linux");
}

static gboolean
check_element (
    const gchar *name, GSubprocessLauncher *launcher, const gchar *program, const gchar *selector)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *option = g_strconcat ("--try=", name, NULL), *said = NULL;
  g_autoptr (GSubprocess) child =
      g_subprocess_launcher_spawn (launcher, &error, program, option, selector, NULL);

  if (!child || !g_subprocess_communicate_utf8 (child, NULL, NULL, &said, NULL, &error)) {
    g_print ("%-12s FAILED  %s\n", name, error->message);
    return FALSE;
  }

  const gboolean passed = g_subprocess_get_successful (child);
  const gint ending = g_subprocess_get_if_signaled (child) ? g_subprocess_get_term_sig (child) : 0;

  if (ending == SIGALRM)
    g_print ("%-12s FAILED  it hung\n", name);
  else if (ending)
    g_print ("%-12s FAILED  it crashed: %s\n", name, g_strsignal (ending));
  else
    g_print ("%-12s %-7s %s\n", name, passed ? "ok" : "FAILED",
        g_strdelimit (g_strchomp (said), "\n", ' '));
  return passed;
}

static gint
compare_names (gconstpointer first, gconstpointer second)
{
  return strcmp (GST_OBJECT_NAME (first), GST_OBJECT_NAME (second));
}

gboolean
check_device (const GstClDevice *device, GSubprocessLauncher *launcher, const gchar *program,
    const gchar *selector)
{
  g_autoptr (GstPlugin) plugin = gst_registry_find_plugin (gst_registry_get (), "clvision");
  guint failures = 0;

  if (!plugin) {
    g_printerr (
        "GStreamer does not find the plugin clvision. Set GST_PLUGIN_PATH to its folder.\n");
    return FALSE;
  }

  GList *elements = g_list_sort (
      gst_registry_get_feature_list_by_plugin (gst_registry_get (), "clvision"), compare_names);

  print_driver (device, plugin);
  for (const GList *each = elements; each; each = each->next)
    failures += !check_element (GST_OBJECT_NAME (each->data), launcher, program, selector);
  g_print ("\n%u of %u elements failed, on frames of %dx%d.%s\n", failures,
      g_list_length (elements), SCENE_WIDTH, SCENE_HEIGHT,
      failures ? " Please put all of this in a bug report." : "");
  gst_plugin_feature_list_free (elements);
  return failures == 0;
}
