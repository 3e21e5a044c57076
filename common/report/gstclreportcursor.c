/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows a video through its report.
 *
 * Frames are counted, because a count survives a change of container, and many reports have no
 * times. Timestamps show when the count can no longer be trusted: after a seek, or after a gap. The
 * report's own times then find the place again. Where count and times disagree for no visible
 * reason, either may be right, and that is an error. */
#include "gstclreportcursor.h"

#include "gstclinput.h"

#include <math.h>

/* For a stream that states neither a rate nor durations. */
#define ASSUMED_PERIOD (1.0 / 30)

/* A stream of variable rate may state its clock's rate, such as 90,000, as its frame rate. */
#define MAX_RATE 500

/* Containers round timestamps to as much as a millisecond. */
#define TIMESTAMP_PRECISION 1e-3

/* Timestamps that are closer than this differ only by rounding. */
#define SAME_TIME 1e-6

/* In frames: how far a timestamp may be from where a constant rate puts it. */
#define MAX_JITTER 0.25

/* Of a frame of the video. All times in this file are in seconds, and NaN where unknown. */
typedef struct {
  gdouble pts, stream_time, duration;
  gdouble period; /* at the rate in the caps */
  gdouble step; /* since the frame before */
  gdouble segment_time; /* the stream time at which its segment starts */
} Times;

/* A decoder may give several frames one timestamp, as for B-frames in AVI. Each of them is taken to
 * lie a frame after the one before it, in the video and in the report alike. */
typedef struct {
  gdouble time; /* as it was stated */
  guint count; /* of the frames just before that had it too */
} Repeats;

struct GstClReportCursor {
  GstClReportReader *reader;
  GstClReportMatch match;

  GstClReportFrame *current, *next; /* the second only if it had to be looked at */
  Repeats current_repeats, next_repeats, video_repeats;
  gboolean current_used;
  gboolean in_later_run; /* the last frame that was read follows another run */
  guint skips;
  gdouble offset; /* the report's clock less the video's; NaN until one frame has both */
  gdouble latest; /* the highest time of the report's frames before the current one */

  Times now, before;
  gboolean started; /* a frame has come */
  guint64 number; /* of the next frame of the video, unless the count is lost */
  gboolean count_lost; /* by a gap, until a frame is found by its time */
  gdouble early; /* by how much the last frames in a row came too soon */
  gboolean sought, just_sought;
  gboolean new_segment;

  /* Stream times: of the first segment, of the first frame, and of frame 0 at a constant rate. */
  gdouble first_segment, first_frame, origin;
  gboolean variable_rate;
  gdouble clock_shift; /* added to the video's times since the last seek */
};

static gdouble
to_seconds (GstClockTime time)
{
  return GST_CLOCK_TIME_IS_VALID (time) ? (gdouble) time / GST_SECOND : NAN;
}

GstClReportCursor *
gst_cl_report_cursor_new (void)
{
  GstClReportCursor *cursor = g_new0 (GstClReportCursor, 1);

  cursor->now = (Times){ NAN, NAN, NAN, NAN, NAN, NAN };
  cursor->first_segment = cursor->first_frame = cursor->video_repeats.time = NAN;
  return cursor;
}

static void
drop_frames (GstClReportCursor *cursor)
{
  g_clear_pointer (&cursor->current, gst_cl_report_frame_free);
  g_clear_pointer (&cursor->next, gst_cl_report_frame_free);
  cursor->in_later_run = FALSE;
  cursor->latest = cursor->next_repeats.time = NAN;
  cursor->skips++;
}

void
gst_cl_report_cursor_free (GstClReportCursor *cursor)
{
  drop_frames (cursor);
  g_free (cursor);
}

void
gst_cl_report_cursor_set_reader (
    GstClReportCursor *cursor, GstClReportReader *reader, GstClReportMatch match)
{
  drop_frames (cursor);
  cursor->reader = reader;
  cursor->match = match;
  cursor->offset = NAN;
}

void
gst_cl_report_cursor_start_segment (GstClReportCursor *cursor, GstClockTime time)
{
  cursor->new_segment = TRUE;
  cursor->now.segment_time = to_seconds (time);
  if (isnan (cursor->first_segment) && !cursor->sought)
    cursor->first_segment = to_seconds (time);
}

void
gst_cl_report_cursor_seek (GstClReportCursor *cursor)
{
  cursor->sought = cursor->just_sought = TRUE;
  cursor->clock_shift = 0;
  cursor->video_repeats.time = NAN;
}

static gboolean
refuse (const GstClReportCursor *cursor, const gchar *why, GError **error)
{
  return GST_CL_BAD_SETTINGS (error, "%s: line %" G_GUINT64_FORMAT ": %s",
      gst_cl_report_reader_get_path (cursor->reader), cursor->current->line, why);
}

static gdouble
time_of (const GstClReportFrame *frame)
{
  return to_seconds (
      GST_CLOCK_TIME_IS_VALID (frame->stream_time) ? frame->stream_time : frame->pts);
}

static void
note_time (Repeats *repeats, gdouble time)
{
  *repeats = (Repeats){ time, fabs (time - repeats->time) < SAME_TIME ? repeats->count + 1 : 0 };
}

static gboolean
read_next (GstClReportCursor *cursor, GError **error)
{
  if (cursor->next || *error)
    return cursor->next != NULL;
  cursor->next = gst_cl_report_reader_read (cursor->reader, error);
  if (cursor->next)
    note_time (&cursor->next_repeats, time_of (cursor->next));
  return cursor->next != NULL;
}

/* FALSE at the report's end too, without an error. */
static gboolean
advance (GstClReportCursor *cursor, GError **error)
{
  if (cursor->current) {
    cursor->skips += !cursor->current_used;
    cursor->latest = fmax (cursor->latest, time_of (cursor->current));
  }
  g_clear_pointer (&cursor->current, gst_cl_report_frame_free);
  if (!read_next (cursor, error))
    return FALSE;
  cursor->current = g_steal_pointer (&cursor->next);
  cursor->current_repeats = cursor->next_repeats;
  cursor->current_used = FALSE;
  cursor->in_later_run = cursor->current->follows_run;
  return TRUE;
}

static gdouble
get_period (const Times *times)
{
  if (times->period > 0)
    return times->period;
  return times->duration > 0 ? times->duration : ASSUMED_PERIOD;
}

/* After a seek, the first frame may start before its segment, and is then stamped with that. */
static gboolean
starts_segment (const Times *times)
{
  return times->stream_time <= times->segment_time;
}

/* By how many seconds @frame's own time lies after the video's frame. NaN if either has none. */
static gdouble
get_stated_lead (const GstClReportCursor *cursor, const GstClReportFrame *frame)
{
  const gdouble lead = to_seconds (frame->stream_time) - cursor->now.stream_time;
  const Repeats *repeats = frame == cursor->next ? &cursor->next_repeats : &cursor->current_repeats;

  return (isnan (lead) ? to_seconds (frame->pts) - cursor->now.pts : lead) +
      repeats->count * get_period (&cursor->now) - (isnan (cursor->offset) ? 0 : cursor->offset);
}

/* The same, or else by its number at the video's rate. */
static gdouble
get_lead (const GstClReportCursor *cursor, const GstClReportFrame *frame)
{
  const gdouble lead = get_stated_lead (cursor, frame);

  return isnan (lead)
      ? cursor->origin + (gdouble) frame->number * cursor->now.period - cursor->now.stream_time
      : lead;
}

static gboolean
check_time_is_known (const GstClReportCursor *cursor, GError **error)
{
  if (!isnan (get_stated_lead (cursor, cursor->current)))
    return TRUE;
  if (cursor->match == GST_CL_MATCH_TIME && cursor->current->follows_run)
    return refuse (cursor,
        "a later run has times of its own, so match=time cannot join it to the first. Set run",
        error);
  if (cursor->match != GST_CL_MATCH_TIME && !cursor->sought)
    return refuse (cursor,
        "the video's timestamps have a gap, and the report has no times to show whether frames "
        "were lost. If they were, set match=time; if the gap is in the file itself, set "
        "match=count",
        error);
  if (cursor->match == GST_CL_MATCH_COUNT ||
      (cursor->match == GST_CL_MATCH_FRAME && cursor->variable_rate))
    return refuse (cursor,
        "its frame cannot be found after a seek, because the report has no times and the video "
        "has no constant rate. Play from the start",
        error);
  return !isnan (get_lead (cursor, cursor->current)) ||
      refuse (cursor,
          "it cannot be matched by time, as match=time or a seek asks: the video needs "
          "timestamps, and the report needs times or the video a frame rate",
          error);
}

/* Goes to the report's frame that is nearest in time; or, for a frame that may have been clipped,
 * to the last that does not start after it. Returns whether that is the video's frame. */
static gboolean
find_by_time (GstClReportCursor *cursor, GError **error)
{
  const gdouble period = get_period (&cursor->now);
  const gdouble precision = fmin (TIMESTAMP_PRECISION, cursor->now.duration / 2);
  const gboolean clipped =
      starts_segment (&cursor->now) && (cursor->sought || cursor->now.duration < period);
  const gdouble latest = clipped ? precision : period / 2;

  for (gboolean found = cursor->current || advance (cursor, error);
       found && check_time_is_known (cursor, error); found = advance (cursor, error)) {
    const gdouble lead = get_lead (cursor, cursor->current);

    if (lead > latest)
      return FALSE;
    if (lead > -precision)
      return TRUE;
    if (lead > latest - period &&
        (!read_next (cursor, error) ||
            get_lead (cursor, cursor->next) > (clipped ? latest : -lead)))
      return !*error;
  }
  return FALSE;
}

/* A row that was copied from another frame brings that frame's time, which is then out of order. */
static gboolean
is_time_out_of_order (GstClReportCursor *cursor, GError **error)
{
  const gdouble time = time_of (cursor->current);

  return time <= cursor->latest || (read_next (cursor, error) && time_of (cursor->next) <= time);
}

/* The current frame was found by counting. */
static gboolean
check_count (GstClReportCursor *cursor, GError **error)
{
  const gdouble lead = get_stated_lead (cursor, cursor->current);
  const gdouble tolerance = get_period (&cursor->now) / 2;
  const gboolean differs = fabs (lead) > tolerance;
  const gboolean checked = cursor->match == GST_CL_MATCH_FRAME;

  if (differs && checked && is_time_out_of_order (cursor, error))
    return TRUE;
  if (*error)
    return FALSE;
  if (!isnan (cursor->offset))
    return !differs || !checked ||
        refuse (cursor,
            "its time is not that of the frame with its number. If the report or the video lacks "
            "frames, set match=time; if only their timestamps differ, set match=count",
            error);

  /* The clocks may start differently, but a video that starts late may have lost its start. */
  if (checked && lead < -tolerance && cursor->first_frame > cursor->first_segment + tolerance)
    return refuse (cursor,
        "the video starts later than the report. If its first frames were lost, set match=time; if "
        "only their timestamps differ, set match=count",
        error);
  cursor->offset = lead;
  return TRUE;
}

static gboolean
find_by_count (GstClReportCursor *cursor, GError **error)
{
  gboolean found = cursor->current || advance (cursor, error);

  while (found && cursor->current->number < cursor->number)
    found = advance (cursor, error);
  if (found && !cursor->count_lost)
    return cursor->current->number == cursor->number && check_count (cursor, error);
  if (!found || !find_by_time (cursor, error))
    return FALSE;
  cursor->number = cursor->current->number;
  cursor->count_lost = FALSE;
  return TRUE;
}

static void
start_video (GstClReportCursor *cursor)
{
  const Times *now = &cursor->now;

  cursor->started = TRUE;
  cursor->origin = isnan (cursor->first_segment) ? 0 : cursor->first_segment;
  if (cursor->sought || (cursor->match == GST_CL_MATCH_TIME && !starts_segment (now)))
    return;

  /* An MP4 that was trimmed may start in the middle of a frame. */
  cursor->origin = cursor->first_frame = now->stream_time;
  if (starts_segment (now) && now->duration < now->period)
    cursor->origin -= now->period - now->duration;
}

static void
rewind_report (GstClReportCursor *cursor)
{
  drop_frames (cursor);
  gst_cl_report_reader_rewind (cursor->reader);
}

/* Whether half a frame or more is missing before @now. A gap may make up for frames that came so
 * many seconds @early, in a burst or out of order. */
static gboolean
follows_gap (const Times *before, const Times *now, gdouble early)
{
  const gdouble stated = before->duration > 0 ? before->duration : before->period;
  const gdouble expected = stated > 0 ? stated : before->step;

  return now->step - early - expected > (now->period > 0 ? now->period : expected) / 2;
}

/* After a seek to before its first frame, MPEG-TS stamps that frame with the time that was asked
 * for, and goes on from there. */
static void
restart_video (GstClReportCursor *cursor)
{
  cursor->clock_shift = cursor->first_frame - cursor->now.stream_time;
  cursor->sought = cursor->count_lost = FALSE;
  cursor->number = 0;
  rewind_report (cursor);
}

/* Notes what the timestamps of the video's new frame say about the count and about the rate. */
static void
follow_video (GstClReportCursor *cursor)
{
  const Times *before = &cursor->before;
  const guint repeats_before = cursor->just_sought ? 0 : cursor->video_repeats.count;
  Times *now = &cursor->now;

  if (!cursor->started)
    start_video (cursor);
  if (cursor->just_sought && now->stream_time <= cursor->first_frame)
    restart_video (cursor);
  note_time (&cursor->video_repeats, now->pts);

  const gdouble shift = cursor->clock_shift + cursor->video_repeats.count * get_period (now);

  now->pts += shift;
  now->stream_time += shift;
  if (cursor->sought || cursor->match == GST_CL_MATCH_TIME) {
    const gdouble overshoot = repeats_before * get_period (before);

    if (now->pts < before->pts - overshoot || now->stream_time < before->stream_time - overshoot)
      rewind_report (cursor);
  } else if (cursor->match == GST_CL_MATCH_FRAME && !cursor->new_segment && !cursor->just_sought) {
    now->step = now->pts - before->pts;
    cursor->count_lost |= follows_gap (before, now, cursor->early);
    cursor->early = now->step < now->period / 2 ? cursor->early + now->period - now->step : 0;
  }
  cursor->just_sought = cursor->new_segment = FALSE;

  const gdouble position = (now->stream_time - cursor->origin) / now->period;
  const gdouble expected =
      cursor->sought || cursor->count_lost ? round (position) : (gdouble) cursor->number;

  cursor->variable_rate |= !starts_segment (now) && fabs (position - expected) > MAX_JITTER;
}

static gboolean
refuse_length (const GstClReportCursor *cursor, const gchar *comparison, GError **error)
{
  return GST_CL_BAD_SETTINGS (error,
      "%s: the video is %s than the report's runs together, so the boxes of the later runs may "
      "have been on the wrong frames. Replay each run on its own video, with run=1, run=2 and so "
      "on",
      gst_cl_report_reader_get_path (cursor->reader), comparison);
}

const GstClReportFrame *
gst_cl_report_cursor_find (GstClReportCursor *cursor, const GstClFrameTimes *times, GError **error)
{
  const gdouble rate = (gdouble) times->fps_n / times->fps_d;

  cursor->before = cursor->now;
  cursor->now = (Times){ to_seconds (times->pts), to_seconds (times->stream_time),
    rate > MAX_RATE ? NAN : to_seconds (times->duration),
    rate > 0 && rate <= MAX_RATE ? 1 / rate : NAN, NAN, cursor->before.segment_time };
  follow_video (cursor);

  const gboolean found = cursor->sought || cursor->match == GST_CL_MATCH_TIME
      ? find_by_time (cursor, error)
      : find_by_count (cursor, error);

  cursor->number++;
  cursor->current_used |= found;
  if (!*error && !cursor->current && cursor->in_later_run)
    refuse_length (cursor, "longer", error);
  return found && !*error ? cursor->current : NULL;
}

const GstClReportFrame *
gst_cl_report_cursor_peek (const GstClReportCursor *cursor)
{
  return cursor->current;
}

guint
gst_cl_report_cursor_count_skips (const GstClReportCursor *cursor)
{
  return cursor->skips;
}

gboolean
gst_cl_report_cursor_finish (GstClReportCursor *cursor, gboolean *runs_left, GError **error)
{
  /* The video does not reach a bad line after this. */
  g_autoptr (GError) ignored = NULL;

  *runs_left = FALSE;
  if (!cursor->current || cursor->sought || cursor->match == GST_CL_MATCH_TIME ||
      gst_cl_report_reader_is_pipe (cursor->reader))
    return TRUE;

  const gboolean frames_left = !cursor->current_used || read_next (cursor, &ignored);

  *runs_left = !cursor->in_later_run && cursor->next && cursor->next->follows_run;
  return !cursor->in_later_run || !frames_left || refuse_length (cursor, "shorter", error);
}
