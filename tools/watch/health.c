/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a camera is doing. */
#include "health.h"

/* A GArcBox. */
struct Health {
  gchar *camera;
  GMutex lock;
  gchar *troubles[N_TROUBLES];
  guint64 figures[N_FIGURES];
};

Health *
health_new (const gchar *camera)
{
  Health *health = g_atomic_rc_box_new0 (Health);

  health->camera = g_strdup (camera);
  g_mutex_init (&health->lock);
  return health;
}

Health *
health_ref (Health *health)
{
  return g_atomic_rc_box_acquire (health);
}

static void
clear_health (gpointer data)
{
  Health *health = data;

  g_free (health->camera);
  g_mutex_clear (&health->lock);
  for (guint i = 0; i < N_TROUBLES; i++)
    g_free (health->troubles[i]);
}

void
health_unref (Health *health)
{
  g_atomic_rc_box_release_full (health, clear_health);
}

void
health_say (Health *health, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);

  g_autofree gchar *text = g_strdup_vprintf (format, arguments);

  va_end (arguments);
  g_print ("%s: %s\n", health->camera, text);
}

void
health_warn (const gchar *text, gpointer health)
{
  g_printerr ("%s: %s\n", ((Health *) health)->camera, text);
}

void
health_set_trouble (Health *health, Trouble trouble, const gchar *text)
{
  g_autofree gchar *valid = text ? g_utf8_make_valid (text, -1) : NULL;

  g_mutex_lock (&health->lock);

  g_autofree gchar *before = health->troubles[trouble];

  health->troubles[trouble] = g_strdup (valid);
  g_mutex_unlock (&health->lock);
  if (valid && g_strcmp0 (valid, before) != 0)
    health_warn (valid, health);
}

gchar *
health_dup_trouble (Health *health, Trouble trouble)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&health->lock);

  return g_strdup (health->troubles[trouble]);
}

void
health_set (Health *health, Figure figure, guint64 value)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&health->lock);

  health->figures[figure] = value;
}

void
health_add (Health *health, Figure figure, guint64 amount)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&health->lock);

  health->figures[figure] += amount;
}

guint64
health_get (Health *health, Figure figure)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&health->lock);

  return health->figures[figure];
}
