/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One camera of a site file. Only for site.c. */
#pragma once

#include "site.h"
#include "sitevalues.h"

/* After an error, it is only partly filled. */
SiteCamera *site_camera_read (ValueReader *reader, const YamlNode *node, SiteParts parts);
