/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the transport for an address.
 *
 * libsoup 3 aborts a process that has libsoup 2, and takes some milliseconds to load. So only a
 * module links to it, which lies beside our library and is loaded for the first webhook. */
#define _GNU_SOURCE
#include "gstcltransport.h"

#include "gstclobjectmeta.h"

#include <dlfcn.h>

#define REFUSE(error, ...) \
  (g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, __VA_ARGS__), NULL)

static GstClNewTransport
find_mqtt (GError **error)
{
#ifdef HAVE_MQTT
  return gst_cl_mqtt_new;
#else
  return REFUSE (error, "This build has no MQTT. Build it with libmosquitto and -Dmqtt=enabled");
#endif
}

static GstClNewTransport
find_webhook (GError **error)
{
  Dl_info library;

  if (dlsym (RTLD_DEFAULT, "soup_uri_new"))
    return REFUSE (error, "Webhooks need libsoup 3, but this program has loaded libsoup 2");

  g_autofree gchar *folder =
      g_path_get_dirname (dladdr (gst_cl_buffer_get_objects, &library) ? library.dli_fname : "");
  g_autofree gchar *path = g_build_filename (folder, "libgstclvision-webhook.so", NULL);
  /* Not dlopen(): libsoup takes GModule's lock as it loads, so that must be taken first. */
  GModule *module = g_module_open (path, G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
  gpointer found;

  if (module && g_module_symbol (module, "gst_cl_webhook_new", &found))
    return found;
  return REFUSE (
      error, "Webhooks need a build with libsoup 3 and -Dhttp=enabled: %s", g_module_error ());
}

GstClNewTransport
gst_cl_transport_find (const GstClUrl *url, GError **error)
{
  return gst_cl_url_is_mqtt (url) ? find_mqtt (error) : find_webhook (error);
}
