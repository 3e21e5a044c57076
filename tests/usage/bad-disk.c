/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For LD_PRELOAD. Files in a folder named `stalled` cannot be written while the file that
 * CLVISION_BAD_DISK names exists. Those in a folder named `full` then fail, as on a full disk. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static int
is_in_trouble (int descriptor, const char *folder)
{
  char link[64], path[4096] = "";
  const char *flag = getenv ("CLVISION_BAD_DISK");

  (void) snprintf (link, sizeof link, "/proc/self/fd/%d", descriptor);
  return flag && readlink (link, path, sizeof path - 1) > 0 && strstr (path, folder) &&
      access (flag, F_OK) == 0;
}

ssize_t
writev (int descriptor, const struct iovec *parts, int count)
{
  while (is_in_trouble (descriptor, "/stalled/"))
    usleep (20000);
  if (!is_in_trouble (descriptor, "/full/"))
    return syscall (SYS_writev, descriptor, parts, count);
  errno = ENOSPC;
  return -1;
}

ssize_t
write (int descriptor, const void *bytes, size_t size)
{
  return writev (descriptor, &(struct iovec){ (void *) bytes, size }, 1);
}
