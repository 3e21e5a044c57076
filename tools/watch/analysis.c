/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a camera's pictures through its elements.
 *
 * While nothing moves, most pictures are only held. When clmotion then finds something, that
 * picture goes no further; those that were held are analysed, and then it again. So the detector
 * and the tracker see a visitor from the first picture on, as if the rate had never been lowered.
 */
#include "analysis.h"

#include "feed.h"
#include "gstcleventlog.h"
#include "gstclmaskmeta.h"
#include "gstclobjectprivate.h"
#include "gstclpump.h"
#include "launch.h"
#include "sitevision.h"

/* For which the full rate is kept after any blob of motion. */
#define ALERT_TIME GST_SECOND

/* While all tracked objects stand still, as parked cars do, they are searched for only this often.
 * It leaves time for two more tries before the tracker forgets one that was missed. */
#define REST_TIME (1900 * GST_MSECOND)

struct Analysis {
  const SiteCamera *camera;
  Health *health;
  AnalysisFunc func;
  gpointer data;
  GstClPump *pump;
  GstClEventReader *events;

  GQueue held; /* GstSample */
  GstClockTime last_seen, next_due, last_analysed, alert_until, rest_until;
  gboolean has_learned, was_learning, is_glancing, has_noticed;
  Findings findings;
};

static GstBusSyncReply
on_message (GstBus *bus, GstMessage *message, gpointer data)
{
  Analysis *self = data;
  g_autoptr (GError) warning = NULL;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    return GST_BUS_PASS;
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING) {
    gst_message_parse_warning (message, &warning, NULL);
    health_warn (warning->message, self->health);
  } else if (gst_message_has_name (message, "cl-learned")) {
    self->has_learned = TRUE;
    health_say (self->health, "watching");
  } else if (gst_message_has_name (message, "cl-motion-start")) {
    self->findings.is_moving = TRUE;
  } else if (gst_message_has_name (message, "cl-motion-stop")) {
    self->findings.is_moving = FALSE;
  } else if (gst_message_has_name (message, "cl-scene-change")) {
    self->findings.is_changed = self->has_learned;
  }
  gst_message_unref (message);
  return GST_BUS_DROP;
}

static gboolean
is_alert (const Analysis *self, GstClockTime now)
{
  return !self->has_learned || self->findings.is_moving || now < self->alert_until;
}

/* Without a background the detector would search everywhere, and each signpost that it takes for a
 * person would be an alert. One picture makes no track, and has its kernels compiled in good time.
 */
static gboolean
waits_for_background (Analysis *self, GstBuffer *picture)
{
  gboolean is_learning = FALSE;

  gst_cl_buffer_get_mask (picture, &is_learning);

  const gboolean waits = is_learning && self->was_learning;

  self->was_learning = is_learning;
  self->findings.is_incomplete |= waits;
  return waits;
}

static GstPadProbeReturn
after_motion (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Analysis *self = data;
  g_autoptr (GArray) blobs = gst_cl_buffer_get_objects (probe->data);
  const GstClockTime now = GST_BUFFER_PTS (probe->data);

  if (blobs->len > 0 || self->findings.is_changed)
    self->alert_until = MAX (self->alert_until, now + ALERT_TIME);
  self->has_noticed = self->is_glancing && blobs->len > 0;

  const gboolean rests = !is_alert (self, now) && now < self->rest_until;

  return waits_for_background (self, probe->data) || self->has_noticed || rests ? GST_PAD_PROBE_DROP
                                                                                : GST_PAD_PROBE_OK;
}

/* Whether there are objects, and each is a track that the detector has just found. */
static gboolean
are_settled (GstBuffer *picture)
{
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (picture);
  const GArray *hidden = gst_cl_buffer_get_hidden_tracks (picture);

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (object->track == GST_CL_NO_ID || object->carried)
      return FALSE;
  }
  return objects->len > 0 && !(hidden && hidden->len > 0);
}

/* Takes @events. */
static void
report (Analysis *self, GstSample *picture, GPtrArray *events)
{
  self->findings.picture = picture;
  self->findings.events = events;
  self->func (&self->findings, self->data);
  self->findings = (Findings){ .is_moving = self->findings.is_moving };
  g_ptr_array_unref (events);
}

static GstPadProbeReturn
after_all (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Analysis *self = data;
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autoptr (GstSample) picture = gst_sample_new (probe->data, caps, NULL, NULL);
  guint64 lost;

  self->rest_until = are_settled (probe->data) ? time_of (picture) + REST_TIME : 0;
  report (self, picture, gst_cl_event_reader_read (self->events, probe->data, &lost));
  return GST_PAD_PROBE_DROP;
}

static gboolean
build (Analysis *self, GError **error)
{
  if (!(self->pump = gst_cl_pump_new (
            "videoconvert name=in ! fakesink name=out async=false sync=false", error)))
    return FALSE;

  GstElement *vision = site_vision_new (self->camera, SITE_SEARCH_MOTION, error);
  GstElement *pipeline = gst_cl_pump_find (self->pump, NULL);
  GstElement *in = launch_find (pipeline, "in"), *out = launch_find (pipeline, "out");

  if (!vision)
    return FALSE;
  gst_element_unlink (in, out);
  gst_bin_add (GST_BIN (pipeline), vision);
  gst_element_link_many (in, vision, out, NULL);
  gst_pad_add_probe (launch_find (vision, "motion")->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      after_motion, self, NULL);
  gst_pad_add_probe (out->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, after_all, self, NULL);
  gst_bus_set_sync_handler (GST_ELEMENT_BUS (pipeline), on_message, self, NULL);
  return gst_cl_pump_start (self->pump, error);
}

Analysis *
analysis_new (
    const SiteCamera *camera, Health *health, AnalysisFunc func, gpointer data, GError **error)
{
  g_autoptr (Analysis) self = g_new (Analysis, 1);

  *self = (Analysis){ camera, health, func, data, .events = gst_cl_event_reader_new () };
  return build (self, error) ? g_steal_pointer (&self) : NULL;
}

static void
drop_held (Analysis *self)
{
  g_queue_clear_full (&self->held, (GDestroyNotify) gst_sample_unref);
}

void
analysis_free (Analysis *self)
{
  drop_held (self);
  g_clear_pointer (&self->pump, gst_cl_pump_free);
  gst_cl_event_reader_free (self->events);
  g_free (self);
}

static gboolean
analyse (Analysis *self, GstSample *picture, GError **error)
{
  self->last_analysed = time_of (picture);
  health_add (self->health, COUNT_ANALYSED, 1);
  return gst_cl_pump_push (self->pump, gst_sample_get_caps (picture),
      gst_buffer_ref (gst_sample_get_buffer (picture)), error);
}

/* Half an interval of slack lets all pictures of a camera pass that has just this rate. */
static gboolean
is_due (Analysis *self, GstClockTime now, GstClockTime interval)
{
  if (now < self->last_seen)
    self->next_due = self->last_analysed = 0;
  self->last_seen = now;
  if (now < self->next_due)
    return FALSE;
  self->next_due = MAX (self->next_due + interval, now + interval / 2);
  return TRUE;
}

gboolean
analysis_push (Analysis *self, GstSample *picture, gboolean is_late, GError **error)
{
  const GstClockTime now = time_of (picture), interval = from_seconds (1 / self->camera->rate);

  if (!GST_CLOCK_TIME_IS_VALID (now) || !is_due (self, now, interval))
    return TRUE;
  if (now + interval / 2 < self->last_analysed + from_seconds (1 / self->camera->quiet_rate)) {
    if (!is_alert (self, now)) {
      g_queue_push_tail (&self->held, gst_sample_ref (picture));
      return TRUE;
    }
    if (is_late) {
      self->findings.is_incomplete = TRUE;
      health_add (self->health, COUNT_MISSED, 1);
      return TRUE;
    }
  }

  self->is_glancing = self->held.length > 0;
  self->has_noticed = FALSE;

  gboolean succeeded = analyse (self, picture, error);

  self->is_glancing = FALSE;
  if (self->has_noticed) {
    g_queue_push_tail (&self->held, gst_sample_ref (picture));
    for (const GList *link = self->held.head; link && succeeded; link = link->next)
      succeeded = analyse (self, link->data, error);
  }
  drop_held (self);
  return succeeded;
}

void
analysis_flush (Analysis *self)
{
  guint64 lost;

  drop_held (self);
  gst_cl_pump_flush (self->pump);
  self->rest_until = 0;
  self->findings.is_moving = FALSE;
  report (self, NULL, gst_cl_event_reader_drain (self->events, &lost));
}
