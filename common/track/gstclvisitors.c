/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Watches tracks at lines and zones, and tells what they do there as events.
 *
 * Nothing is decided while an anchor is within the margin of a border. So jitter counts nothing,
 * and the way between two sightings is all that matters of the time when a track was hidden. */
#include "gstclvisitors.h"

#include "gstclbox.h"
#include "gstcleventmeta.h"

/* By default the margin is as much as detections jitter: this share of a box's size, or pixels. */
#define USUAL_MARGIN 0.1
#define LEAST_MARGIN 5

/* For a track to return, if its tracker does not say when it ends. More than ours waits. */
#define PATIENCE_SECONDS 5

/* Of one track at one border. */
typedef struct {
  gboolean known;

  /* A line: the side where it was last clear, and its crossings to the left since. */
  gboolean left;
  gint crossings;

  /* A zone. A visit is timed from border to border, not from margin to margin. */
  gboolean inside, visiting, loitering;
  gdouble passed_border, entered;
} Standing;

typedef struct {
  GstClTrackName name;
  GList link; /* in the order in which they came */
  GstClPosition place;
  gdouble last_seen, last_named; /* by a box; and by that or as hidden */
  Standing *standings;
} Visitor;

struct GstClVisitors {
  const GstClVisitRules *rules;
  GstClTally *tally;
  GPtrArray *events;
  GArray *borders;
  GHashTable *by_name;
  GQueue all;
  GstClSize size;
  gdouble now;
};

static void
visitor_free (gpointer visitor)
{
  g_free (((Visitor *) visitor)->standings);
  g_free (visitor);
}

GstClVisitors *
gst_cl_visitors_new (const GstClVisitRules *rules, GstClTally *tally, GPtrArray *events)
{
  GstClVisitors *visitors = g_new (GstClVisitors, 1);

  *visitors = (GstClVisitors){ rules, tally, events, gst_cl_borders_new (),
    g_hash_table_new_full (gst_cl_track_name_hash, gst_cl_track_name_equal, visitor_free, NULL) };
  gst_cl_tally_set_borders (tally, visitors->borders);
  return visitors;
}

void
gst_cl_visitors_free (GstClVisitors *visitors)
{
  g_array_unref (visitors->borders);
  g_hash_table_unref (visitors->by_name);
  g_free (visitors);
}

static const GstClBoundary *
border_at (const GstClVisitors *visitors, guint index)
{
  return &g_array_index (visitors->borders, GstClBoundary, index);
}

/* @name is that of a border, or NULL. */
static GstStructure *
add_event (GstClVisitors *visitors, const gchar *type, const gchar *name, const Visitor *visitor)
{
  GstStructure *event = gst_structure_new (GST_CL_EVENT, "type", G_TYPE_STRING, type, NULL);
  g_autofree gchar *label = g_utf8_make_valid (visitor->name.label, -1);

  if (name)
    gst_structure_set (event, "name", G_TYPE_STRING, name, NULL);
  gst_structure_set (
      event, "track", G_TYPE_INT64, visitor->name.track, "label", G_TYPE_STRING, label, NULL);
  g_ptr_array_add (visitors->events, event);
  return event;
}

/* @until ends the time that is given for the visit. */
static void
add_zone_event (
    GstClVisitors *visitors, GstClCount what, guint index, const Visitor *visitor, gdouble until)
{
  static const gchar *const types[] = {
    [GST_CL_COUNT_ENTER] = "enter", [GST_CL_COUNT_LEAVE] = "leave", [GST_CL_COUNT_LOITER] = "loiter"
  };
  GstStructure *event =
      add_event (visitors, types[what], border_at (visitors, index)->name, visitor);
  const gdouble milliseconds = round (1000 * (until - visitor->standings[index].entered));
  const guint64 occupancy = gst_cl_tally_add (visitors->tally, index, visitor->name.label, what);

  if (what != GST_CL_COUNT_ENTER)
    gst_structure_set (event, "seconds", G_TYPE_DOUBLE, milliseconds / 1000, NULL);
  gst_structure_set (event, "occupancy", G_TYPE_INT, (gint) occupancy, NULL);
}

static void
close_visit (GstClVisitors *visitors, Visitor *visitor, guint index)
{
  Standing *standing = &visitor->standings[index];

  if (standing->visiting)
    add_zone_event (visitors, GST_CL_COUNT_LEAVE, index, visitor,
        standing->inside ? visitor->last_seen : standing->passed_border);
  standing->visiting = standing->loitering = FALSE;
}

static void
watch_line (
    GstClVisitors *visitors, Visitor *visitor, guint index, GstClPosition place, gdouble margin)
{
  const GstClBoundary *line = border_at (visitors, index);
  Standing *standing = &visitor->standings[index];

  standing->crossings += gst_cl_border_count_crossings (line, visitor->place, place);
  if (!gst_cl_border_is_clear (line, place, margin, NULL))
    return;

  const gboolean left = gst_cl_border_has_on_left (line, place);

  /* Jitter round the end of a line adds up to crossings, though the object keeps to its side. */
  if (standing->known && left != standing->left && standing->crossings != 0) {
    const gboolean to_left = standing->crossings > 0;

    gst_structure_set (add_event (visitors, "cross", line->name, visitor), "to", G_TYPE_STRING,
        to_left ? "left" : "right", NULL);
    gst_cl_tally_add (visitors->tally, index, visitor->name.label,
        to_left ? GST_CL_COUNT_LEFT : GST_CL_COUNT_RIGHT);
  }
  *standing = (Standing){ TRUE, left };
}

static void
watch_zone (
    GstClVisitors *visitors, Visitor *visitor, guint index, GstClPosition place, gdouble margin)
{
  const GstClBoundary *zone = border_at (visitors, index);
  Standing *standing = &visitor->standings[index];
  const gboolean inside = gst_cl_border_contains (zone, place);
  const gdouble loiter = visitors->rules->loiter;

  if (inside != standing->inside)
    standing->passed_border = visitors->now;
  standing->inside = inside;

  /* Even a narrow zone can be entered, and one that reaches the frame's edge. */
  if (inside && !standing->visiting &&
      (!standing->known ||
          gst_cl_border_is_clear (zone, place, MIN (margin, zone->depth), &visitors->size))) {
    standing->visiting = TRUE;
    standing->entered = standing->passed_border;
    add_zone_event (visitors, GST_CL_COUNT_ENTER, index, visitor, visitors->now);
  } else if (!inside && standing->visiting && gst_cl_border_is_clear (zone, place, margin, NULL)) {
    close_visit (visitors, visitor, index);
  }
  standing->known = TRUE;

  if (inside && standing->visiting && !standing->loitering && loiter > 0 &&
      visitors->now - standing->entered + 1e-6 >= loiter) {
    standing->loitering = TRUE;
    add_zone_event (visitors, GST_CL_COUNT_LOITER, index, visitor, visitors->now);
  }
}

static Visitor *
add_visitor (GstClVisitors *visitors, GstClTrackName name, GstClPosition place)
{
  Visitor *visitor = g_new (Visitor, 1);

  *visitor = (Visitor){ name, { visitor }, place, .last_seen = -1,
    .standings = g_new0 (Standing, visitors->borders->len) };
  g_hash_table_add (visitors->by_name, visitor);
  g_queue_push_tail_link (&visitors->all, &visitor->link);
  add_event (visitors, "start", NULL, visitor);
  return visitor;
}

/* A box that the frame cuts off has its anchor on the edge. It is moved in a little, so that shapes
 * that were drawn up to the last pixel take it in. */
static gdouble
keep_inside (gdouble position, gint length)
{
  return MAX (MIN (position, length - 1.5), 0.5);
}

void
gst_cl_visitors_see (
    GstClVisitors *visitors, const GstClObject *object, GstClPosition anchor, GPtrArray *zones)
{
  const GstClTrackName name = { object->label, object->track };
  const GstClPosition place = { keep_inside (anchor.x, visitors->size.width),
    keep_inside (anchor.y, visitors->size.height) };
  const GstClBox box = gst_cl_box_of (object);
  const gdouble margin = visitors->rules->margin < 0
      ? MAX (USUAL_MARGIN * gst_cl_box_size (&box), LEAST_MARGIN)
      : visitors->rules->margin;
  Visitor *visitor = g_hash_table_lookup (visitors->by_name, &name);

  if (!visitor)
    visitor = add_visitor (visitors, name, place);

  /* A second box of one track would make it leap to and fro. */
  if (visitor->last_seen == visitors->now)
    return;
  visitor->last_seen = visitor->last_named = visitors->now;
  for (guint i = 0; i < visitors->borders->len; i++) {
    (border_at (visitors, i)->closed ? watch_zone : watch_line) (
        visitors, visitor, i, place, margin);
    if (visitor->standings[i].visiting)
      g_ptr_array_add (zones, (gpointer) border_at (visitors, i)->name);
  }
  visitor->place = place;
}

static void
end_visitor (GstClVisitors *visitors, Visitor *visitor)
{
  for (guint i = 0; i < visitors->borders->len; i++)
    close_visit (visitors, visitor, i);
  add_event (visitors, "end", NULL, visitor);
  g_queue_unlink (&visitors->all, &visitor->link);
  g_hash_table_remove (visitors->by_name, visitor);
}

void
gst_cl_visitors_end_all (GstClVisitors *visitors)
{
  while (visitors->all.head)
    end_visitor (visitors, visitors->all.head->data);
}

void
gst_cl_visitors_begin_frame (GstClVisitors *visitors, GstClSize size, gdouble seconds)
{
  if (!gst_cl_size_equal (size, visitors->size))
    gst_cl_visitors_end_all (visitors);
  visitors->size = size;
  visitors->now += seconds;
}

void
gst_cl_visitors_end_frame (GstClVisitors *visitors, const GArray *hidden)
{
  for (guint i = 0; hidden && i < hidden->len; i++) {
    Visitor *visitor =
        g_hash_table_lookup (visitors->by_name, &g_array_index (hidden, GstClTrackName, i));

    if (visitor)
      visitor->last_named = visitors->now;
  }
  for (GList *link = visitors->all.head; link;) {
    Visitor *visitor = link->data;

    link = link->next;
    if (visitors->now - visitor->last_named > (hidden ? 0 : PATIENCE_SECONDS))
      end_visitor (visitors, visitor);
  }
}

void
gst_cl_visitors_set_borders (GstClVisitors *visitors, GArray *borders)
{
  const guint n_old = visitors->borders->len;
  g_autofree guint *new_indices = g_new0 (guint, n_old + 1);

  for (guint i = 0; i < n_old; i++) {
    while (new_indices[i] < borders->len &&
        !gst_cl_border_equal (
            border_at (visitors, i), &g_array_index (borders, GstClBoundary, new_indices[i])))
      new_indices[i]++;
  }
  for (GList *link = visitors->all.head; link; link = link->next) {
    Visitor *visitor = link->data;
    Standing *standings = g_new0 (Standing, borders->len);

    for (guint i = 0; i < n_old; i++) {
      if (new_indices[i] < borders->len)
        standings[new_indices[i]] = visitor->standings[i];
      else
        close_visit (visitors, visitor, i);
    }
    g_free (visitor->standings);
    visitor->standings = standings;
  }
  g_array_unref (visitors->borders);
  visitors->borders = g_array_ref (borders);
  gst_cl_tally_set_borders (visitors->tally, borders);
}
