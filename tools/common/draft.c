/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files that get their names only when they are whole. */
#include "draft.h"

#include "receipt.h"
#include "refuse.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#define PREFIX ".unfinished-clvision-"
#define MAX_DRAFTS 64

struct Draft {
  gchar *path, *final_path;
  gint descriptor; /* locked, which tells other runs that it is in use */
  gboolean force;
  guint slot;
};

static const gchar *volatile unfinished[MAX_DRAFTS];

static void
remove_unfinished (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (unfinished); i++) {
    if (unfinished[i])
      unlink (unfinished[i]);
  }
}

static void
remove_and_die (gint number)
{
  remove_unfinished ();
  (void) signal (number, SIG_DFL);
  (void) raise (number);
}

static void
catch_signals (void)
{
  static const gint fatal[] = { SIGINT, SIGTERM, SIGQUIT, SIGABRT, SIGSEGV, SIGBUS, SIGXCPU,
    SIGTRAP, SIGILL };
  static gboolean caught;

  if (caught)
    return;
  caught = TRUE;

  /* A driver that fails may call exit(). */
  (void) atexit (remove_unfinished);
  for (gsize i = 0; i < G_N_ELEMENTS (fatal); i++)
    (void) signal (fatal[i], remove_and_die);
  /* nohup has its way. */
  if (signal (SIGHUP, remove_and_die) == SIG_IGN)
    (void) signal (SIGHUP, SIG_IGN);
  /* The write fails instead. */
  (void) signal (SIGXFSZ, SIG_IGN);
  (void) signal (SIGPIPE, SIG_IGN);
}

static gboolean
check (const Draft *draft, gint result, GError **error)
{
  const gint cause = errno;

  if (result < 0)
    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (cause), "Cannot write %s: %s",
        draft->final_path, g_strerror (cause));
  return result >= 0;
}

static gboolean
may_replace (const Draft *draft, GError **error)
{
  GStatBuf old;

  if (g_lstat (draft->final_path, &old) != 0)
    return TRUE;
  if (!S_ISREG (old.st_mode) && !g_file_test (draft->final_path, G_FILE_TEST_IS_REGULAR))
    return REFUSE (error, "%s is not a plain file", draft->final_path);
  return draft->force || old.st_size == 0 || receipt_matches (draft->final_path, NULL) ||
      REFUSE (error,
          "%s exists, and this command did not write it, or it has changed since. Choose another "
          "name, or give --force to replace it",
          draft->final_path);
}

/* Removes the drafts of runs that were killed. Those are the ones that nobody has locked. */
static void
sweep (const gchar *folder)
{
  static gchar *swept;

  if (g_strcmp0 (folder, swept) == 0)
    return;
  g_free (swept);
  swept = g_strdup (folder);

  g_autoptr (GDir) listing = g_dir_open (folder, 0, NULL);

  for (const gchar *name; listing && (name = g_dir_read_name (listing));) {
    g_autofree gchar *path = g_build_filename (folder, name, NULL);
    const gint descriptor = g_str_has_prefix (name, PREFIX)
        ? g_open (path, O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC, 0)
        : -1;

    if (descriptor < 0)
      continue;
    if (flock (descriptor, LOCK_EX | LOCK_NB) == 0)
      g_unlink (path);
    g_close (descriptor, NULL);
  }
}

static gboolean
create (Draft *draft, GError **error)
{
  for (;;) {
    memset (strrchr (draft->path, '-') + 1, 'X', strlen ("XXXXXX"));
    draft->descriptor = g_mkstemp_full (draft->path, O_WRONLY | O_CLOEXEC, 0666);
    if (!check (draft, draft->descriptor, error))
      return FALSE;
    (void) flock (draft->descriptor, LOCK_EX);
    /* Another run may have swept it away before it was locked. */
    if (g_file_test (draft->path, G_FILE_TEST_EXISTS))
      return TRUE;
    g_close (draft->descriptor, NULL);
  }
}

Draft *
draft_new (const gchar *path, gboolean force, GError **error)
{
  g_autoptr (Draft) draft = g_new (Draft, 1);
  g_autofree gchar *folder = g_path_get_dirname (path);

  *draft = (Draft){ g_build_filename (folder, PREFIX "XXXXXX", NULL), g_strdup (path), -1, force };
  while (unfinished[draft->slot]) {
    draft->slot++;
    g_assert (draft->slot < MAX_DRAFTS);
  }
  if (!may_replace (draft, error))
    return NULL;
  catch_signals ();
  sweep (folder);
  unfinished[draft->slot] = draft->path;
  return create (draft, error) ? g_steal_pointer (&draft) : NULL;
}

const gchar *
draft_get_path (const Draft *draft)
{
  return draft->path;
}

gboolean
draft_sync (Draft *draft, GError **error)
{
  return check (draft, g_fsync (draft->descriptor), error);
}

gboolean
draft_publish (Draft *draft, const gchar *recipe, GError **error)
{
  if (!may_replace (draft, error))
    return FALSE;
  receipt_write (draft->path, draft->final_path, recipe);
  return check (draft, g_rename (draft->path, draft->final_path), error);
}

void
draft_free (Draft *draft)
{
  if (draft->descriptor >= 0) {
    g_unlink (draft->path);
    g_close (draft->descriptor, NULL);
  }
  unfinished[draft->slot] = NULL;
  g_free (draft->path);
  g_free (draft->final_path);
  g_free (draft);
}
