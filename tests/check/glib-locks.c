/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows GLib's locks and queues to ThreadSanitizer. They are bare futexes in a library that is not
 * built with it, so it would take all that they guard for races. tests/slow/threads preloads this.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <glib.h>

/* As in <sanitizer/tsan_interface.h>, which not every compiler has. */
void tsan_acquire (gpointer address) __asm__("__tsan_acquire");
void tsan_release (gpointer address) __asm__("__tsan_release");

#define REAL(name) \
  ({ \
    static gpointer found; \
    found = found ? found : dlsym (RTLD_NEXT, #name); \
    (__typeof__ (&(name))) found; \
  })

#define ACQUIRES(name, Type) \
  void (name) (Type lock) \
  { \
    REAL (name) (lock); \
    tsan_acquire (lock); \
  }

#define RELEASES(name, Type) \
  void (name) (Type lock) \
  { \
    tsan_release (lock); \
    REAL (name) (lock); \
  }

ACQUIRES (g_mutex_lock, GMutex *)
RELEASES (g_mutex_unlock, GMutex *)
ACQUIRES (g_rec_mutex_lock, GRecMutex *)
RELEASES (g_rec_mutex_unlock, GRecMutex *)

gboolean
g_mutex_trylock (GMutex *mutex)
{
  const gboolean locked = REAL (g_mutex_trylock) (mutex);

  if (locked)
    tsan_acquire (mutex);
  return locked;
}

void
g_cond_wait (GCond *cond, GMutex *mutex)
{
  tsan_release (mutex);
  REAL (g_cond_wait) (cond, mutex);
  tsan_acquire (mutex);
}

gboolean
g_cond_wait_until (GCond *cond, GMutex *mutex, gint64 end_time)
{
  tsan_release (mutex);

  const gboolean signalled = REAL (g_cond_wait_until) (cond, mutex, end_time);

  tsan_acquire (mutex);
  return signalled;
}

void
g_async_queue_push (GAsyncQueue *queue, gpointer item)
{
  tsan_release (queue);
  REAL (g_async_queue_push) (queue, item);
}

gpointer
g_async_queue_try_pop (GAsyncQueue *queue)
{
  gpointer item = REAL (g_async_queue_try_pop) (queue);

  tsan_acquire (queue);
  return item;
}

gpointer
g_async_queue_timeout_pop (GAsyncQueue *queue, guint64 timeout)
{
  gpointer item = REAL (g_async_queue_timeout_pop) (queue, timeout);

  tsan_acquire (queue);
  return item;
}
