/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gathers the times at which a person should look at the result. */
#include "review.h"

#include <math.h>

/* A track is short if its detections span fewer seconds, weak if none had this confidence, and
 * bridged where two lie more seconds and frames apart. */
#define SHORT 0.4
#define WEAK 0.7
#define BRIDGE_SECONDS 0.2
#define BRIDGE_FRAMES 1

/* So many spans are printed, each of at most so many seconds. Each names so many tracks for each
 * reason. Frames that were not searched are listed whole, as one span while they lie this near. */
#define MAX_SPANS 5
#define MAX_SECONDS 2.0
#define MAX_NAMED 4
#define NEAR 0.5

typedef enum {
  REASON_SHORT,
  REASON_WEAK,
  REASON_BRIDGED,
  REASON_UNSEARCHED,
  N_REASONS,
} Reason;

typedef struct {
  gdouble start, end;
} Span;

/* A time at which an object may show. */
typedef struct {
  Span span;
  Reason reason;
  gint64 track;
  gdouble severity; /* the object's side in pixels, since a large face is known more easily, times
                       the confidence that it is one */
} Finding;

typedef struct {
  gint64 id;
  Span detected, present;
  gdouble present_before; /* the time of its last frame but one */
  gdouble covered_after; /* NaN unless it was to be left clear, and is not */
  guint last_frame;
  gboolean confident;
  gdouble severity, worst_time; /* of its worst detection */
  gdouble last_severity;
} Track;

struct Review {
  GMutex lock; /* for the next two, which only the streaming thread writes */
  guint frames;
  gdouble now;

  guint64 boxes;
  GHashTable *tracks; /* Track, by its id */
  GArray *findings;
  guint last_untracked[N_REASONS]; /* 1 + its index in those */
};

Review *
review_new (void)
{
  Review *self = g_new0 (Review, 1);

  g_mutex_init (&self->lock);
  self->tracks = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  self->findings = g_array_new (FALSE, FALSE, sizeof (Finding));
  return self;
}

void
review_free (Review *self)
{
  g_mutex_clear (&self->lock);
  g_hash_table_unref (self->tracks);
  g_array_unref (self->findings);
  g_free (self);
}

/* Of a long @span, what lies around the @worst time. */
static void
add_finding (Review *self, Span span, gdouble worst, Finding finding)
{
  finding.span.start = MAX (MIN (worst - MAX_SECONDS / 2, span.end - MAX_SECONDS), span.start);
  finding.span.end = MIN (finding.span.start + MAX_SECONDS, span.end);
  g_array_append_val (self->findings, finding);
}

/* One that concerns no track, and may go on for many frames. */
static void
extend_finding (Review *self, Reason reason, gdouble severity)
{
  const guint index = self->last_untracked[reason];
  Finding *last = index > 0 ? &g_array_index (self->findings, Finding, index - 1) : NULL;

  if (last && self->now - last->span.end < NEAR &&
      (reason == REASON_UNSEARCHED || self->now - last->span.start <= MAX_SECONDS)) {
    last->span.end = self->now;
    last->severity = MAX (last->severity, severity);
    return;
  }
  g_array_append_vals (
      self->findings, &(Finding){ { self->now, self->now }, reason, GST_CL_NO_ID, severity }, 1);
  self->last_untracked[reason] = self->findings->len;
}

static void
add_object (Review *self, const GstClObject *object)
{
  Track *track = g_hash_table_lookup (self->tracks, &object->track);
  const gdouble severity = sqrt ((gdouble) object->width * object->height) *
      (object->confidence < 1 ? MAX (object->confidence, 0) : 1);

  self->boxes++;
  if (object->track == GST_CL_NO_ID) {
    if (object->confidence < WEAK)
      extend_finding (self, REASON_WEAK, severity);
    return;
  }
  if (!track) {
    const Span now = { self->now, self->now };

    track = g_new (Track, 1);
    *track = (Track){ object->track, now, now, .covered_after = NAN, .last_frame = self->frames };
    g_hash_table_add (self->tracks, track);
  }
  track->present_before = track->present.end;
  track->present.end = self->now;
  if (object->carried)
    return;

  if (self->now - track->detected.end > BRIDGE_SECONDS &&
      self->frames - track->last_frame > BRIDGE_FRAMES)
    add_finding (self, (Span){ track->detected.end, self->now },
        (track->detected.end + self->now) / 2,
        (Finding){ .reason = REASON_BRIDGED, track->id, MAX (severity, track->last_severity) });
  if (severity >= track->severity) {
    track->severity = severity;
    track->worst_time = self->now;
  }
  track->last_severity = severity;
  track->detected.end = self->now;
  track->last_frame = self->frames;
  track->confident |= !(object->confidence < WEAK);
}

void
review_add_frame (Review *self, GstClockTime time, GstBuffer *frame)
{
  g_autoptr (GArray) searches = gst_cl_buffer_get_searches (frame);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);
  gboolean searched = FALSE;

  g_mutex_lock (&self->lock);
  self->frames++;
  if (GST_CLOCK_TIME_IS_VALID (time))
    self->now = (gdouble) time / GST_SECOND;
  g_mutex_unlock (&self->lock);

  for (guint i = 0; i < searches->len; i++)
    searched |= g_array_index (searches, GstClSearch, i).searched;
  if (!searched)
    extend_finding (self, REASON_UNSEARCHED, INFINITY);
  for (guint i = 0; i < objects->len; i++)
    add_object (self, &g_array_index (objects, GstClObject, i));
}

void
review_cover_track (Review *self, gint64 id)
{
  Track *track = g_hash_table_lookup (self->tracks, &id);

  track->covered_after = track->present_before;
}

guint
review_get_progress (Review *self, gdouble *seconds)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  *seconds = self->now;
  return self->frames;
}

static void
print_span (Span span)
{
  const glong start = (glong) floor (10 * span.start), end = (glong) ceil (10 * span.end);

  g_print ("%ld:%02ld.%ld to %ld:%02ld.%ld", start / 600, start / 10 % 60, start % 10, end / 600,
      end / 10 % 60, end % 10);
}

/* Those of @findings that have @reason. */
static void
print_reason (const GArray *findings, Reason reason)
{
  static const gchar *const names[] = { "short", "weak", "bridged", "not searched" };
  g_autoptr (GHashTable) named = g_hash_table_new (g_int64_hash, g_int64_equal);
  gboolean any = FALSE;

  for (guint i = 0; i < findings->len; i++) {
    const Finding *finding = &g_array_index (findings, Finding, i);

    if (finding->reason != reason)
      continue;
    if (!any)
      g_print ("  %s", names[reason]);
    any = TRUE;
    if (finding->track != GST_CL_NO_ID && g_hash_table_add (named, (gpointer) &finding->track) &&
        g_hash_table_size (named) <= MAX_NAMED)
      g_print (" #%" G_GINT64_FORMAT, finding->track);
  }
  if (g_hash_table_size (named) > MAX_NAMED)
    g_print (" and %u more", g_hash_table_size (named) - MAX_NAMED);
}

static gint
worst_first (gconstpointer first, gconstpointer second)
{
  const Finding *a = first, *b = second;

  if (a->severity != b->severity)
    return a->severity > b->severity ? -1 : 1;
  if (a->span.start != b->span.start)
    return a->span.start < b->span.start ? -1 : 1;
  return (a->track > b->track) - (a->track < b->track);
}

/* Takes the first of @findings out, and those that meet its span. That grows while it stays short.
 */
static void
print_worst (GArray *findings, gboolean is_photo)
{
  g_autoptr (GArray) taken = g_array_new (FALSE, FALSE, sizeof (Finding));
  Finding *all = (Finding *) findings->data;
  Span span = all[0].span;
  guint left = 0;

  for (guint i = 0; i < findings->len; i++) {
    const Span own = all[i].span, both = { MIN (span.start, own.start), MAX (span.end, own.end) };
    const gboolean meets = own.start < span.end + NEAR && own.end > span.start - NEAR;

    if (meets && both.end - both.start <= MAX_SECONDS)
      span = both;
  }
  for (guint i = 0; i < findings->len; i++) {
    const gdouble middle = (all[i].span.start + all[i].span.end) / 2;

    if (middle >= span.start && middle <= span.end)
      g_array_append_val (taken, all[i]);
    else
      all[left++] = all[i];
  }
  g_array_set_size (findings, left);
  if (!is_photo) {
    g_print ("  ");
    print_span (span);
  }
  for (Reason reason = 0; reason < N_REASONS; reason++)
    print_reason (taken, reason);
  g_print ("\n");
}

static void
print_findings (GArray *findings, gboolean is_photo)
{
  g_array_sort (findings, worst_first);
  if (findings->len > 0)
    g_print ("Worth a look:\n");
  for (guint i = 0; i < MAX_SPANS && findings->len > 0; i++)
    print_worst (findings, is_photo);
  if (findings->len > 0)
    g_print ("  Lesser ones, which are not listed: %u.\n", findings->len);
}

static void
print_kept (const Track *track, gint64 id, gboolean is_photo)
{
  g_print ("Track #%" G_GINT64_FORMAT " %s", id, track ? "is left clear" : "does not exist");
  if (track && !is_photo) {
    g_print (" from ");
    print_span ((Span){ track->present.start, fmin (track->covered_after, track->present.end) });
  }
  g_print (".%s\n",
      track && !isnan (track->covered_after) ? " Then it jumps or meets a cut, and is covered."
                                             : "");
}

void
review_print (Review *self, const GArray *kept, gboolean is_photo)
{
  g_autoptr (GList) tracks = g_hash_table_get_keys (self->tracks);

  for (const GList *link = tracks; link; link = link->next) {
    const Track *track = link->data;
    const gboolean is_short = !is_photo && track->detected.end - track->detected.start < SHORT;

    if (is_short || !track->confident)
      add_finding (self, track->detected, track->worst_time,
          (Finding){ .reason = is_short ? REASON_SHORT : REASON_WEAK, track->id, track->severity });
  }
  g_print ("Frames: %u. Boxes: %" G_GUINT64_FORMAT ". Tracks: %u.\n", self->frames, self->boxes,
      g_hash_table_size (self->tracks));
  for (guint i = 0; i < kept->len; i++) {
    const gint64 id = g_array_index (kept, gint64, i);

    print_kept (g_hash_table_lookup (self->tracks, &id), id, is_photo);
  }
  print_findings (self->findings, is_photo);
  g_print ("%s\n",
      self->boxes == 0
          ? "Nothing was found, so nothing is hidden."
          : "What was never found is not listed. Look at the result before you share it.");
}
