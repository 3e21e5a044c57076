/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GLib abandons its table of quarks each time that it grows. GLib has no frame pointers, so no
 * suppression can name that leak. Instead the leak checker is off while a quark is made, and while
 * the libraries are initialised, which makes the first table. Only support.c includes this. */
#pragma once

#ifdef __SANITIZE_ADDRESS__
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/lsan_interface.h>

__attribute__ ((used, section (".preinit_array"))) static void (*const before_libraries) (
    void) = __lsan_disable;

__attribute__ ((constructor)) static void
after_libraries (void)
{
  __lsan_enable ();
}

#define UNCHECKED(Result, name) \
  Result name (const gchar *text) \
  { \
    static Result (*real) (const gchar *); \
\
    real = real ? real : dlsym (RTLD_NEXT, #name); \
    __lsan_disable (); \
    Result result = real (text); \
    __lsan_enable (); \
    return result; \
  }

UNCHECKED (GQuark, g_quark_from_string)
UNCHECKED (GQuark, g_quark_from_static_string)
UNCHECKED (const gchar *, g_intern_string)
UNCHECKED (const gchar *, g_intern_static_string)
#endif
