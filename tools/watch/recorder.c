/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a camera's encoded frames into clips, and decides which are kept. */
#include "recorder.h"

#include "feed.h"

#define MAX_RECENT_BYTES (64 << 20)

/* By which the analysis may be behind the frames: it holds some, and so does a decoder. */
#define ANALYSIS_DELAY (2 * GST_SECOND)

typedef struct {
  Clip *clip; /* or NULL */
  GstClockTime start, end;
} Span;

struct Recorder {
  const SiteCamera *camera;
  Disk *disk;
  Health *health;

  GQueue recent; /* GstSample, from a key frame on */
  gsize recent_bytes;
  gboolean records;
  Span open, unjudged; /* the second has all its frames */
  GstClockTime last_worthy;
};

Recorder *
recorder_new (const SiteCamera *camera, Disk *disk, Health *health)
{
  const Recorder recorder = { camera, disk, health };

  return g_memdup2 (&recorder, sizeof recorder);
}

void
recorder_free (Recorder *self)
{
  recorder_cut (self);
  g_free (self);
}

static void
forget_first (Recorder *self, guint count)
{
  while (count-- > 0) {
    g_autoptr (GstSample) frame = g_queue_pop_head (&self->recent);

    self->recent_bytes -= size_of (frame);
  }
}

/* Keeps the frames from the last key frame that lies @margin before @time, and what fits. */
static void
forget_before (Recorder *self, GstClockTime time, GstClockTime margin)
{
  gsize rest = self->recent_bytes, kept = rest;
  guint index = 0, count = 0;

  for (const GList *link = self->recent.head; link; link = link->next, index++) {
    if (is_key_frame (link->data) &&
        (time_of (link->data) + margin <= time || kept > MAX_RECENT_BYTES / 2)) {
      count = index;
      kept = rest;
    }
    rest -= size_of (link->data);
  }
  forget_first (self, count);
}

static void
pass_verdict (Recorder *self, gboolean keep)
{
  if (self->unjudged.clip)
    disk_close_clip (self->disk, g_steal_pointer (&self->unjudged.clip), keep);
}

static void
end_clip (Recorder *self)
{
  if (!self->open.clip)
    return;
  pass_verdict (self, TRUE);
  self->unjudged = self->open;
  self->open.clip = NULL;
  health_set (self->health, GAUGE_RECORDING, FALSE);
}

static void
write_frame (Recorder *self, GstSample *frame)
{
  if (!self->open.clip)
    return;
  self->open.end = MAX (self->open.end, time_of (frame));
  if (!disk_add_frame (self->disk, self->open.clip, frame))
    end_clip (self);
}

static void
start_clip (Recorder *self, const GList *frames)
{
  self->open = (Span){ disk_open_clip (self->disk), time_of (frames->data) };
  health_set (self->health, GAUGE_RECORDING, TRUE);
  for (; frames; frames = frames->next)
    write_frame (self, frames->data);
}

/* Motion is announced once it has lasted, and a busy machine may see its start one picture late. */
static GstClockTime
lead_of (const Recorder *self)
{
  return from_seconds (
      self->camera->pre_roll + self->camera->min_duration + 1 / self->camera->quiet_rate);
}

void
recorder_add (Recorder *self, GstSample *frame)
{
  const gboolean is_key = is_key_frame (frame);

  /* Matroska has one format for a whole file. */
  if (is_key && self->recent.tail &&
      !gst_caps_is_equal (
          gst_sample_get_caps (frame), gst_sample_get_caps (self->recent.tail->data))) {
    end_clip (self);
    forget_first (self, self->recent.length);
  }
  if (is_key && time_of (frame) >= self->open.start + from_seconds (self->camera->max_length))
    end_clip (self);
  if (self->recent_bytes > MAX_RECENT_BYTES)
    forget_first (self, self->recent.length);
  if (is_key || self->recent.length > 0) {
    g_queue_push_tail (&self->recent, gst_sample_ref (frame));
    self->recent_bytes += size_of (frame);
  }
  if (is_key)
    forget_before (self, time_of (frame), lead_of (self) + ANALYSIS_DELAY);
  if (is_key && self->records && !self->open.clip)
    start_clip (self, self->recent.tail);
  else
    write_frame (self, frame);
}

void
recorder_skip (Recorder *self, GstClockTime time)
{
  self->last_worthy = MAX (self->last_worthy, time);
}

void
recorder_advance (Recorder *self, GstClockTime time, gboolean records, gboolean is_worthy)
{
  if (is_worthy)
    recorder_skip (self, time);
  if (records && !self->records && self->recent.length > 0) {
    forget_before (self, time, lead_of (self));
    start_clip (self, self->recent.head);
  } else if (!records) {
    end_clip (self);
  }
  self->records = records;
  if (time >= self->unjudged.end)
    pass_verdict (self, self->last_worthy >= self->unjudged.start);
}

void
recorder_cut (Recorder *self)
{
  end_clip (self);
  pass_verdict (self, TRUE);
  forget_first (self, self->recent.length);
  self->records = FALSE;
}
