/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a camera's encoded frames into clips, and decides which are kept. For one thread.
 *
 * A clip is removed only when the analysis has come past its end, and nothing in it was worth
 * keeping. Every other way to end a clip keeps it. */
#pragma once

#include "disk.h"
#include "site.h"

typedef struct Recorder Recorder;

/* All three must outlive it. */
Recorder *recorder_new (const SiteCamera *camera, Disk *disk, Health *health);
void recorder_free (Recorder *recorder);

/* Each frame comes here before it is analysed. */
void recorder_add (Recorder *recorder, GstSample *frame);

/* The analysis has come to the picture at @time. It says whether a clip is to be recorded now, and
 * whether this picture makes it worth keeping. */
void recorder_advance (Recorder *recorder, GstClockTime time, gboolean records, gboolean is_worthy);

/* The picture at @time will not be analysed, so no clip with it may be removed. */
void recorder_skip (Recorder *recorder, GstClockTime time);

/* The stream is broken here. */
void recorder_cut (Recorder *recorder);
