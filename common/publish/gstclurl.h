/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Addresses as people type them, with the password kept apart from all that may be shown. */
#pragma once

#include <glib.h>

typedef struct {
  gchar *scheme; /* in lower case */
  gchar *user, *password; /* decoded, or NULL */
  gchar *host;
  gint port; /* or -1 */
  gchar *path; /* still encoded; empty, or it starts with a slash */
  gchar *location; /* all but the user and the password */
  gchar *server; /* scheme, host and port. Show only this: paths and queries hold secrets too */
} GstClUrl;

/* @text must have one of the @schemes. Its password may hold any character as it is, except a slash
 * and a percent sign before two hexadecimal digits. An error never quotes @text, and goes on from
 * the address's name, as in "must start with mqtt://". */
GstClUrl *gst_cl_url_parse (const gchar *text, const gchar *const *schemes, GError **error);

GstClUrl *gst_cl_url_ref (GstClUrl *url);
void gst_cl_url_unref (GstClUrl *url);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClUrl, gst_cl_url_unref)

static inline gboolean
gst_cl_url_is_mqtt (const GstClUrl *url)
{
  return g_str_has_prefix (url->scheme, "mqtt");
}

/* The MQTT topic that the path names, or the default; NULL if it cannot be a topic. */
gchar *gst_cl_url_get_topic (const GstClUrl *url);

/* Whether one may publish under @topic: it is text without wildcards. */
gboolean gst_cl_topic_is_valid (const gchar *topic);

/* @name as one level of a topic. What MQTT forbids there is written as in an address: %2F. */
gchar *gst_cl_topic_escape (const gchar *name);
