/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a camera's files in a thread of its own. */
#include "disk.h"

#include "feed.h"
#include "gstcllinefile.h"
#include "gstclpump.h"
#include "storage.h"

#include <glib/gstdio.h>

#define MAX_WAITING_BYTES (128 << 20)
#define CLOSE_PATIENCE (5 * G_TIME_SPAN_SECOND)

/* A Matroska file plays even if it was never finished. */
#define CLIP_LINE \
  "identity ! matroskamux offset-to-zero=true ! filesink name=sink buffer-mode=unbuffered " \
  "async=false sync=false"

struct Clip {
  gchar *path;
  gint is_broken; /* atomic */

  /* The thread's. */
  GstClPump *pump;
  gboolean has_frames, has_failed;
};

typedef enum {
  JOB_FRAME,
  JOB_KEEP,
  JOB_DROP,
  JOB_SNAPSHOT,
  JOB_REPORT,
  JOB_END,
} JobKind;

typedef struct {
  JobKind kind;
  gsize size;
  Clip *clip;
  GstSample *frame;
  GBytes *bytes;
  gchar *path;
} Job;

/* A GArcBox, of which the thread has a reference. */
struct Disk {
  gchar *folder;
  Health *health;
  GAsyncQueue *jobs, *ended;
  gint waiting_bytes; /* atomic */
};

static void
clear_disk (gpointer data)
{
  Disk *self = data;

  g_free (self->folder);
  health_unref (self->health);
  g_async_queue_unref (self->jobs);
  g_async_queue_unref (self->ended);
}

/* The trouble names no file, so that it is said once and not for each. */
static void
complain (Disk *self, const GError *error)
{
  const gboolean is_full =
      g_error_matches (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT) ||
      g_error_matches (error, G_FILE_ERROR, G_FILE_ERROR_NOSPC);
  g_autofree gchar *known = health_dup_trouble (self->health, TROUBLE_DISK);
  g_autofree gchar *text = g_strdup_printf ("Files cannot be written in %s: %s", self->folder,
      is_full ? "The disk is full" : error->message);

  if (!known)
    health_set_trouble (self->health, TROUBLE_DISK, text);
}

static gboolean
start_clip (Disk *self, Clip *clip, GError **error)
{
  storage_set_in_use (clip->path, TRUE);
  g_mkdir_with_parents (self->folder, 0777);
  if (!(clip->pump = gst_cl_pump_new (CLIP_LINE, error)))
    return FALSE;
  g_object_set (gst_cl_pump_find (clip->pump, "sink"), "location", clip->path, NULL);
  return gst_cl_pump_start (clip->pump, error);
}

static void
write_frame (Disk *self, Clip *clip, GstSample *frame, GError **error)
{
  if (clip->has_failed)
    return;
  clip->has_failed = !(clip->pump || start_clip (self, clip, error)) ||
      !gst_cl_pump_push (clip->pump, gst_sample_get_caps (frame),
          gst_buffer_ref (gst_sample_get_buffer (frame)), error);
  if (clip->has_failed)
    g_atomic_int_set (&clip->is_broken, TRUE);
  else if (!clip->has_frames)
    health_say (self->health, "recording %s", clip->path);
  clip->has_frames |= !clip->has_failed;
}

static void
end_clip (Disk *self, Clip *clip, gboolean keep, GError **error)
{
  if (clip->has_frames && !clip->has_failed && gst_cl_pump_finish (clip->pump, error) &&
      !g_atomic_int_get (&clip->is_broken))
    health_set_trouble (self->health, TROUBLE_DISK, NULL);
  g_clear_pointer (&clip->pump, gst_cl_pump_free);
  if (!keep || !clip->has_frames)
    g_unlink (clip->path);
  if (clip->has_frames)
    health_say (self->health, "%s %s", keep ? "saved" : "dropped", clip->path);
  health_add (self->health, COUNT_CLIPS, keep && clip->has_frames);
  storage_set_in_use (clip->path, FALSE);
  g_free (clip->path);
  g_free (clip);
}

/* Under its own name from the start: a temporary file that a kill leaves would never be removed. */
static void
write_snapshot (Disk *self, const Job *job, GError **error)
{
  g_mkdir_with_parents (self->folder, 0777);
  if (g_file_set_contents_full (job->path, g_bytes_get_data (job->bytes, NULL), (gssize) job->size,
          G_FILE_SET_CONTENTS_NONE, 0666, error))
    health_say (self->health, "snapshot %s", job->path);
  else
    g_unlink (job->path);
}

/* It is opened each time, since it may have been removed. */
static void
write_report (Disk *self, const Job *job, GError **error)
{
  const GString lines = { (gchar *) g_bytes_get_data (job->bytes, NULL), job->size };

  g_mkdir_with_parents (self->folder, 0777);

  GstClLineFile *file = gst_cl_line_file_open (job->path, TRUE, error);

  if (file) {
    gst_cl_line_file_write (file, &lines, error);
    gst_cl_line_file_close (file);
  }
}

static void
clear_job (Job *job)
{
  g_clear_pointer (&job->frame, gst_sample_unref);
  g_clear_pointer (&job->bytes, g_bytes_unref);
  g_free (job->path);
}

static gpointer
run (gpointer data)
{
  Disk *self = data;

  for (gboolean goes_on = TRUE; goes_on;) {
    g_autofree Job *job = g_async_queue_pop (self->jobs);
    g_autoptr (GError) error = NULL;

    if (job->kind == JOB_FRAME)
      write_frame (self, job->clip, job->frame, &error);
    else if (job->kind == JOB_KEEP || job->kind == JOB_DROP)
      end_clip (self, job->clip, job->kind == JOB_KEEP, &error);
    else if (job->kind == JOB_SNAPSHOT)
      write_snapshot (self, job, &error);
    else if (job->kind == JOB_REPORT)
      write_report (self, job, &error);
    if (error)
      complain (self, error);
    goes_on = job->kind != JOB_END;
    g_atomic_int_add (&self->waiting_bytes, -(gint) job->size);
    clear_job (job);
  }
  g_async_queue_push (self->ended, self);
  g_atomic_rc_box_release_full (self, clear_disk);
  return NULL;
}

/* A job without a size is never refused. */
static gboolean
submit (Disk *self, Job job)
{
  if (job.size > 0 && job.size + g_atomic_int_get (&self->waiting_bytes) > MAX_WAITING_BYTES) {
    health_set_trouble (self->health, TROUBLE_DISK, "The disk is too slow, so recordings are lost");
    clear_job (&job);
    return FALSE;
  }
  g_atomic_int_add (&self->waiting_bytes, (gint) job.size);
  g_async_queue_push (self->jobs, g_memdup2 (&job, sizeof job));
  return TRUE;
}

Disk *
disk_new (const gchar *folder, Health *health)
{
  Disk *self = g_atomic_rc_box_new (Disk);

  *self =
      (Disk){ g_strdup (folder), health_ref (health), g_async_queue_new (), g_async_queue_new () };
  g_thread_unref (g_thread_new ("disk", run, g_atomic_rc_box_acquire (self)));
  return self;
}

void
disk_close (Disk *self)
{
  submit (self, (Job){ JOB_END });
  if (!g_async_queue_timeout_pop (self->ended, CLOSE_PATIENCE))
    health_warn ("The disk has not yet taken the last recordings", self->health);
  g_atomic_rc_box_release_full (self, clear_disk);
}

Clip *
disk_open_clip (Disk *self)
{
  const Clip clip = { storage_make_path (self->folder, FALSE, "mkv") };

  return g_memdup2 (&clip, sizeof clip);
}

gboolean
disk_add_frame (Disk *self, Clip *clip, GstSample *frame)
{
  if (!g_atomic_int_get (&clip->is_broken) &&
      submit (self, (Job){ JOB_FRAME, size_of (frame), clip, gst_sample_ref (frame) }))
    return TRUE;
  g_atomic_int_set (&clip->is_broken, TRUE);
  return FALSE;
}

void
disk_close_clip (Disk *self, Clip *clip, gboolean keep)
{
  submit (self, (Job){ keep ? JOB_KEEP : JOB_DROP, .clip = clip });
}

void
disk_add_snapshot (Disk *self, GBytes *jpeg)
{
  submit (self,
      (Job){ JOB_SNAPSHOT, g_bytes_get_size (jpeg), .bytes = g_bytes_ref (jpeg),
          storage_make_path (self->folder, FALSE, "jpg") });
}

void
disk_add_report (Disk *self, GString *lines)
{
  GBytes *bytes = g_string_free_to_bytes (lines);

  submit (self,
      (Job){ JOB_REPORT, g_bytes_get_size (bytes), .bytes = bytes,
          storage_make_path (self->folder, TRUE, "jsonl") });
}
