/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements that pass each event on to a file or a receiver. */
#include "gstcleventfilter.h"

G_DEFINE_ABSTRACT_TYPE (GstClEventFilter, gst_cl_event_filter, GST_TYPE_CL_META_FILTER)

/* For any thread. */
static void
finish_stopping (GstObject *object)
{
  GstClEventFilter *self = GST_CL_EVENT_FILTER (object);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->stop_lock);

  if (!self->is_stopping)
    return;
  GST_CL_EVENT_FILTER_CLASS (G_OBJECT_GET_CLASS (self))->finish (self);
  g_clear_pointer (&self->events, gst_cl_event_reader_free);
  self->is_stopping = FALSE;
}

static void
gst_cl_event_filter_stop (GstClMetaFilter *filter)
{
  GstClEventFilter *self = GST_CL_EVENT_FILTER (filter);

  g_mutex_lock (&self->stop_lock);
  self->is_stopping = self->events != NULL;

  const gboolean waits =
      self->events && gst_cl_event_reader_wait (self->events, finish_stopping, GST_OBJECT (self));

  g_mutex_unlock (&self->stop_lock);
  if (!waits)
    finish_stopping (GST_OBJECT (self));
}

/* If only this element has stopped, it waits no longer than until it leaves READY. */
static GstStateChangeReturn
gst_cl_event_filter_change_state (GstElement *element, GstStateChange transition)
{
  GstClEventFilter *self = GST_CL_EVENT_FILTER (element);

  if (GST_STATE_TRANSITION_CURRENT (transition) == GST_STATE_READY)
    finish_stopping (GST_OBJECT (self));
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !self->events)
    self->events = gst_cl_event_reader_new ();
  return GST_ELEMENT_CLASS (gst_cl_event_filter_parent_class)->change_state (element, transition);
}

static void
gst_cl_event_filter_finalize (GObject *object)
{
  g_clear_pointer (&GST_CL_EVENT_FILTER (object)->events, gst_cl_event_reader_free);
  g_mutex_clear (&GST_CL_EVENT_FILTER (object)->stop_lock);

  G_OBJECT_CLASS (gst_cl_event_filter_parent_class)->finalize (object);
}

static void
gst_cl_event_filter_class_init (GstClEventFilterClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_cl_event_filter_finalize;
  GST_ELEMENT_CLASS (klass)->change_state = gst_cl_event_filter_change_state;
  GST_CL_META_FILTER_CLASS (klass)->stop = gst_cl_event_filter_stop;
  gst_type_mark_as_plugin_api (GST_TYPE_CL_EVENT_FILTER, 0);
}

static void
gst_cl_event_filter_init (GstClEventFilter *self)
{
  g_mutex_init (&self->stop_lock);
}
