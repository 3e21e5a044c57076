/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cameras' figures, in Prometheus's text format. */
#pragma once

#include "watch.h"

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

gchar *metrics_describe (const Watch *watch);
