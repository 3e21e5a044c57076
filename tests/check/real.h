/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For code that stands in for a library's function. Define _GNU_SOURCE first. */
#pragma once

#include <dlfcn.h>

/* The library's own definition of @function. */
#define REAL(function) ((__typeof__ (&(function))) dlsym (RTLD_NEXT, #function))
