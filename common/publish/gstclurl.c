/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Addresses as people type them, and MQTT's topics. */
#include "gstclurl.h"

#include "gstclinput.h"

#define DEFAULT_TOPIC "clvision"
#define MAX_TOPIC 1024 /* bytes */

static void
clear_url (gpointer data)
{
  GstClUrl *url = data;

  g_free (url->scheme);
  g_free (url->user);
  g_free (url->password);
  g_free (url->host);
  g_free (url->path);
  g_free (url->location);
  g_free (url->server);
}

GstClUrl *
gst_cl_url_ref (GstClUrl *url)
{
  return g_atomic_rc_box_acquire (url);
}

void
gst_cl_url_unref (GstClUrl *url)
{
  g_atomic_rc_box_release_full (url, clear_url);
}

/* Text that is not a valid encoding stands for itself. */
static gchar *
decode (const gchar *start, const gchar *end)
{
  gchar *decoded = g_uri_unescape_segment (start, end, NULL);

  return decoded ? decoded : g_strndup (start, end - start);
}

/* Returns where the host starts, or NULL if that has two readings. */
static const gchar *
read_credentials (GstClUrl *url, const gchar *authority)
{
  const gsize length = strcspn (authority, "/");
  const gchar *at = g_strrstr_len (authority, (gssize) length, "@");
  const gchar *colon = memchr (authority, ':', at ? (gsize) (at - authority) : length);

  if (colon && strchr (authority + length, '@'))
    return NULL;
  if (!at)
    return authority;
  if (authority + strcspn (authority, "?#") < (colon ? colon : at))
    return NULL;
  url->user = decode (authority, colon ? colon : at);
  url->password = colon ? decode (colon + 1, at) : NULL;
  return at + 1;
}

static gboolean
parse (GstClUrl *url, const gchar *text, const gchar *const *schemes, GError **error)
{
  const gchar *separator = strstr (text, "://");

  url->scheme = g_ascii_strdown (text, separator ? separator - text : 0);
  if (!separator || !g_strv_contains (schemes, url->scheme)) {
    g_autofree gchar *known = g_strjoinv (":// or ", (GStrv) schemes);

    return GST_CL_BAD_SETTINGS (error, "must start with %s://", known);
  }

  const gchar *host = read_credentials (url, separator + strlen ("://"));

  if (!host)
    return GST_CL_BAD_SETTINGS (error,
        "does not show where its password ends. Write a / in the password as %%2F, and an @ after "
        "the host as %%40");
  url->location = g_strconcat (url->scheme, "://", host, NULL);
  if (!g_uri_split (url->location, G_URI_FLAGS_ENCODED, NULL, NULL, &url->host, &url->port,
          &url->path, NULL, NULL, NULL) ||
      !*url->host || url->port == 0 || strpbrk (url->location, " \t\r\n"))
    return GST_CL_BAD_SETTINGS (error,
        "is not a valid address. Write it as %s://USER:PASSWORD@HOST:PORT/PATH, without spaces",
        url->scheme);
  url->server =
      g_uri_join (G_URI_FLAGS_NONE, url->scheme, NULL, url->host, url->port, "", NULL, NULL);
  return TRUE;
}

GstClUrl *
gst_cl_url_parse (const gchar *text, const gchar *const *schemes, GError **error)
{
  g_autoptr (GstClUrl) url = g_atomic_rc_box_new0 (GstClUrl);

  return parse (url, text, schemes, error) ? g_steal_pointer (&url) : NULL;
}

static gboolean
is_forbidden (gunichar character)
{
  const gboolean is_noncharacter =
      (character >= 0xfdd0 && character <= 0xfdef) || (character & 0xfffe) == 0xfffe;

  return character == '+' || character == '#' || g_unichar_iscntrl (character) || is_noncharacter;
}

gboolean
gst_cl_topic_is_valid (const gchar *topic)
{
  if (!*topic || *topic == '$' || strlen (topic) > MAX_TOPIC || !g_utf8_validate (topic, -1, NULL))
    return FALSE;
  while (*topic && !is_forbidden (g_utf8_get_char (topic)))
    topic = g_utf8_next_char (topic);
  return !*topic;
}

gchar *
gst_cl_url_get_topic (const GstClUrl *url)
{
  const gchar *start = url->path + (*url->path == '/'), *end = start + strlen (start);

  while (end > start && end[-1] == '/')
    end--;

  g_autofree gchar *topic = end > start ? decode (start, end) : g_strdup (DEFAULT_TOPIC);

  return gst_cl_topic_is_valid (topic) && !strpbrk (url->location, "?#") ? g_steal_pointer (&topic)
                                                                         : NULL;
}

gchar *
gst_cl_topic_escape (const gchar *name)
{
  g_autofree gchar *valid = g_utf8_make_valid (name, (gssize) strnlen (name, MAX_TOPIC));
  GString *level = g_string_new (NULL);

  for (const gchar *at = valid; *at; at = g_utf8_next_char (at)) {
    const gboolean is_plain = !strchr ("/%", *at) && !is_forbidden (g_utf8_get_char (at));

    for (const gchar *byte = at; byte < g_utf8_next_char (at); byte++)
      g_string_append_printf (level, is_plain ? "%c" : "%%%02X", (guchar) *byte);
  }
  return g_string_free (level, FALSE);
}
