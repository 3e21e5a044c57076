/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tries every element on a device, against known answers. Both return whether all is well. */
#pragma once

#include "gstcldevice.h"

#include <gio/gio.h>

/* Prints the driver's details and a line for each element. Each is tried by a run of @program
 * from @launcher, with --try=ELEMENT and @selector, so that a driver's crash ends only that one. */
gboolean check_device (const GstClDevice *device, GSubprocessLauncher *launcher,
    const gchar *program, const gchar *selector);

/* Prints the element's speed, or what is wrong. */
gboolean try_element (const gchar *name, const gchar *selector);
