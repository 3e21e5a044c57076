/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a camera's files in a thread of its own, so that a slow or full disk holds up nothing. Any
 * thread may use it. What cannot be written is the camera's TROUBLE_DISK. */
#pragma once

#include "health.h"

#include <gst/gst.h>

typedef struct Disk Disk;
typedef struct Clip Clip;

Disk *disk_new (const gchar *folder, Health *health);

/* Waits some seconds at most. The rest is still written, as long as the process lives. */
void disk_close (Disk *disk);

Clip *disk_open_clip (Disk *disk);

/* The first must be a key frame. FALSE once a frame is lost: the clip then takes no more. */
gboolean disk_add_frame (Disk *disk, Clip *clip, GstSample *frame);

/* Frees @clip, and removes its file unless it is to be kept. */
void disk_close_clip (Disk *disk, Clip *clip, gboolean keep);

void disk_add_snapshot (Disk *disk, GBytes *jpeg);

/* Takes @lines, and adds them to today's report. */
void disk_add_report (Disk *disk, GString *lines);
