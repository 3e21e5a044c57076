/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One tracked object: its motion, its appearance, its label, and the evidence that it is real. */
#include "gstcltrack.h"

/* Costs are in the unit of gst_cl_box_filter_cost(). */
static const struct {
  gdouble max_cost; /* it leaves out one right match in a thousand */
  gdouble weakness_cost, new_label_cost;

  /* Intersections over union. The first is for a label that the track has never had, with the boxes
   * on one centre. From the second, a match is allowed at any cost if the track has no better. */
  gdouble min_shape_iou, sure_iou;

  /* A confirmed track has first choice, or a stray box of its object would start a rival. */
  gdouble tentative_priority;

  /* The distance between two appearances of one object is about 0.05, and between those of two
   * about 0.2. Within a factor of the middle, a match costs by the logarithm of its distance. */
  gdouble same_appearance, appearance_range, appearance_cost;
  gdouble appearance_rate; /* the share of a new one in the mean */

  gdouble min_flow_support; /* the share of a box's points that must agree */
} matching = { .max_cost = 18,
  .weakness_cost = 10,
  .new_label_cost = 6,
  .min_shape_iou = 0.6,
  .sure_iou = 0.5,
  .tentative_priority = 0.15,
  .same_appearance = 0.1,
  .appearance_range = 3.5,
  .appearance_cost = 10,
  .appearance_rate = 0.05,
  .min_flow_support = 0.3 };

/* Three kinds of evidence add up, and a sum of 1 confirms a track. False alarms are mostly weak,
 * and either brief or fixed to the background. */
static const struct {
  gdouble strength; /* for each of the detector's best detections */
  gdouble seconds; /* of being detected, for a sum of 1 */
  gdouble travel; /* in its own sizes, across the scene, for a sum of 1 */
  gdouble max_weak; /* for each detection, from time and from travel */
} evidence = { .strength = 0.6, .seconds = 2, .travel = 0.75, .max_weak = 0.34 };

static const struct {
  guint misses_to_end; /* any detector misses once */

  /* Rain and glints last for less than this many seconds. What is tentative, or has not yet been
   * detected for so long, is not carried when it is missed, and is remembered no longer. */
  gdouble transient_seconds;

  gdouble quality_rate, quality_to_carry;

  /* An object is carried for this long behind another, which is about as long as it keeps to its
   * way. */
  gdouble occluded_seconds;

  /* Shares of a box that lie in the frame. An object that is missed at the edge has left. */
  gdouble inside_to_carry, inside_to_last;
  gdouble leaving_speed; /* in sizes a second, toward an edge that cuts its box */
} lifetime = { .misses_to_end = 2,
  .transient_seconds = 0.15,
  .quality_rate = 0.2,
  .quality_to_carry = 0.2,
  .occluded_seconds = 0.7,
  .inside_to_carry = 0.9,
  .inside_to_last = 0.5,
  .leaving_speed = 0.3 };

static const struct {
  /* An object is stationary after so many seconds within this share of its size from one place. */
  gdouble seconds, radius;
  gdouble search_seconds; /* after which detectors are asked to search there */
  gdouble min_correlation; /* with its template, for it to be still there */

  /* Its template alone keeps it for so many times as long as it was detected there. The bound is
   * for a false alarm on the background, which never leaves. */
  gdouble patience;
} stationary = {
  .seconds = 2, .radius = 0.25, .search_seconds = 0.7, .min_correlation = 0.6, .patience = 20
};

/* Sums of frame times are not exact. */
#define EPSILON 1e-6

static gboolean
is_near (const GstClBox *place, const GstClBox *box)
{
  const gdouble x = box->x - place->x, y = box->y - place->y;

  return x * x + y * y <= stationary.radius * stationary.radius * box->width * box->height;
}

static gboolean
is_stationary (const GstClTrack *track)
{
  return track->stopped + EPSILON >= stationary.seconds;
}

gboolean
gst_cl_track_get_still_area (const GstClTrack *track, GstClBox *area)
{
  const gdouble slack = 2 * stationary.radius * gst_cl_box_size (&track->stop);

  *area = (GstClBox){ track->stop.x, track->stop.y, track->stop.width + slack,
    track->stop.height + slack };
  return track->id != GST_CL_NO_ID && track->stopped + EPSILON >= stationary.search_seconds;
}

static gboolean
is_transient (const GstClTrack *track)
{
  return track->id == GST_CL_NO_ID || track->unbroken + EPSILON < lifetime.transient_seconds;
}

static void
add_evidence (GstClTrack *track, const GstClMeasurement *measurement)
{
  const gdouble seconds = track->undetected / (track->misses + 1);

  /* A box that stays inside another is often a part of it, so then only time counts. */
  if (measurement->part)
    track->origin = measurement->box;
  else
    track->evidence += evidence.strength * measurement->strength;
  track->evidence += MIN (seconds / evidence.seconds, evidence.max_weak);
  if (track->misses > 0)
    track->quality *= pow (1 - lifetime.quality_rate, track->misses);
  else
    track->unbroken += track->undetected;
  track->quality += lifetime.quality_rate * (measurement->strength - track->quality);
}

static void
vote (GstClTrack *track, const GstClObject *object)
{
  gst_cl_label_vote_add (
      &track->vote, object->label, object->confidence > 0 ? object->confidence : 1);
}

static void
add_measurement (GstClTrack *track, const GstClMeasurement *measurement)
{
  const GstClObject *object = measurement->object;

  track->last = *object;
  track->detections++;
  vote (track, object);
  if (measurement->runner_up)
    vote (track, measurement->runner_up);
  add_evidence (track, measurement);

  track->stopped += track->undetected;
  if (!is_near (&track->stop, &track->coasting.box)) {
    track->stop = track->coasting.box;
    track->stopped = 0;
  }
  if (measurement->appearance) {
    gst_cl_appearance_blend (&track->appearance, measurement->appearance,
        MAX (1.0 / track->detections, matching.appearance_rate));
    memcpy (
        track->appearance.cells, measurement->appearance->cells, sizeof track->appearance.cells);
  }
  track->template_box = gst_cl_box_of (object);
  track->flowing = track->coasting;
  track->visible = TRUE;
  track->undetected = track->unseen = 0;
  track->misses = 0;
}

void
gst_cl_track_start (GstClTrack *track, gint64 tracklet, const GstClMeasurement *first)
{
  *track = (GstClTrack){ GST_CL_NO_ID, tracklet, .coasting = gst_cl_box_filter_start (&first->box),
    .origin = first->box, .stop = first->box };
  add_measurement (track, first);
}

gboolean
gst_cl_track_wants_flow (const GstClTrack *track)
{
  return track->misses == 0 || track->visible;
}

static void
shift (GstClBox *box, GstClBoxStep step)
{
  box->x += step.dx;
  box->y += step.dy;
}

GstClBox
gst_cl_track_expect (const GstClTrack *track, gdouble seconds, const GstClMatrix *camera)
{
  GstClBox box = is_stationary (track) ? track->template_box : track->flowing.box;

  shift (&box,
      gst_cl_box_filter_expect_step (&track->flowing, is_stationary (track) ? 0 : seconds, camera));
  return box;
}

/* Whether the @appearance at its expected box is its own. While the template shows that a
 * stationary object is there, the histograms follow any change of light. */
static gboolean
recognize (GstClTrack *track, const GstClAppearance *appearance)
{
  const gboolean alike =
      gst_cl_appearance_distance (&track->appearance, appearance) < matching.same_appearance;

  if (alike || !is_stationary (track) ||
      gst_cl_appearance_correlation (&track->appearance, appearance) < stationary.min_correlation)
    return alike;
  track->appearance = *appearance;
  return TRUE;
}

void
gst_cl_track_predict (GstClTrack *track, gdouble seconds, const GstClMatrix *camera,
    const GstClBoxStep *step, const GstClAppearance *appearance)
{
  const gboolean alike = appearance && recognize (track, appearance);
  const gboolean flows = step && step->support >= matching.min_flow_support &&
      (track->misses == 0 || (track->visible && alike));
  const GstClBoxStep at_flowing = gst_cl_box_camera_step (&track->flowing.box, camera);
  const GstClBoxStep at_coasting = gst_cl_box_camera_step (&track->coasting.box, camera);

  if (track->age == 0) {
    gst_cl_box_filter_start_speed (&track->coasting, seconds, track->id == GST_CL_NO_ID);
    track->flowing = track->coasting;
  }
  gst_cl_box_filter_advance (&track->flowing, seconds, &at_flowing, flows ? step : NULL);
  shift (&track->origin, at_coasting);
  shift (&track->stop, at_coasting);
  shift (&track->template_box, at_coasting);
  if (is_stationary (track) && track->misses > 0) {
    /* The jitter of its detections is no speed. It stays, and may come into view again. */
    track->coasting.speed_x = track->coasting.speed_y = 0;
    shift (&track->coasting.box, at_coasting);
    track->visible = alike;
  } else {
    gst_cl_box_filter_advance (&track->coasting, seconds, &at_coasting, NULL);

    /* Once flow has lost it, what it finds there is something else. */
    track->visible &= flows && alike;
  }
  if (!flows && track->misses > 0)
    track->flowing = track->coasting;
  if (track->visible && flows && !is_near (&track->stop, &track->flowing.box))
    track->stopped = 0;
  track->occluded = FALSE;
  track->age += seconds;
  track->undetected += seconds;
  track->unseen += seconds;
}

GstClBox
gst_cl_track_get_gate (const GstClTrack *track)
{
  const GstClBox *a = &track->flowing.box, *b = &track->coasting.box;
  const gdouble reach =
      MAX (gst_cl_box_filter_reach (&track->flowing), gst_cl_box_filter_reach (&track->coasting));

  return (GstClBox){ (a->x + b->x) / 2, (a->y + b->y) / 2, fabs (a->x - b->x) + 2 * reach,
    fabs (a->y - b->y) + 2 * reach };
}

gdouble
gst_cl_track_get_gain (const GstClTrack *track, const GstClMeasurement *measurement)
{
  if (measurement->duplicate || measurement->object->kind != track->last.kind)
    return 0;

  const gdouble flowing = gst_cl_box_filter_cost (&track->flowing, &measurement->box);
  const gdouble coasting = gst_cl_box_filter_cost (&track->coasting, &measurement->box);
  gdouble gain = matching.max_cost - matching.weakness_cost * (1 - measurement->strength) -
      MIN (flowing, coasting);

  if (!isfinite (gain))
    return 0;
  if (!gst_cl_label_vote_has (&track->vote, measurement->object->label)) {
    GstClBox centered = measurement->box;

    centered.x = track->flowing.box.x;
    centered.y = track->flowing.box.y;
    if (gst_cl_box_iou (&centered, &track->flowing.box) < matching.min_shape_iou)
      return 0;
    gain -= matching.new_label_cost;
  }
  if (measurement->appearance) {
    const gdouble ratio = gst_cl_appearance_distance (&track->appearance, measurement->appearance) /
        matching.same_appearance;

    gain -= matching.appearance_cost *
        log (CLAMP (ratio, 1 / matching.appearance_range,
            measurement->occluded ? 1 : matching.appearance_range));
  }
  if (gain <= 0 && gst_cl_track_wants_flow (track) &&
      gst_cl_box_iou (&track->flowing.box, &measurement->box) > matching.sure_iou)
    gain = EPSILON;
  return track->id == GST_CL_NO_ID ? matching.tentative_priority * gain : gain;
}

void
gst_cl_track_update (GstClTrack *track, const GstClMeasurement *measurement)
{
  if (gst_cl_box_filter_cost (&track->flowing, &measurement->box) <
      gst_cl_box_filter_cost (&track->coasting, &measurement->box))
    track->coasting = track->flowing;
  gst_cl_box_filter_correct (&track->coasting, &measurement->box);
  add_measurement (track, measurement);
}

gboolean
gst_cl_track_is_proven (const GstClTrack *track, const GstClTrackSettings *settings)
{
  const GstClBox *box = &track->coasting.box;
  const gdouble travel =
      hypot (box->x - track->origin.x, box->y - track->origin.y) / gst_cl_box_size (box);
  const gdouble sum =
      track->evidence + MIN (travel / evidence.travel, track->detections * evidence.max_weak);

  return settings->confirm == 0 ||
      (track->age + EPSILON >= settings->confirm && sum + EPSILON >= 1);
}

static gboolean
is_lost (const GstClTrack *track, const GstClTrackSettings *settings)
{
  /* What the picture shows moving on is neither a glint nor a false alarm on the background. */
  const gboolean moves_on = track->visible && !is_near (&track->template_box, &track->flowing.box);

  /* Without a speed, it would soon match any box near it. */
  const gdouble memory = track->detections > 1 ? lifetime.transient_seconds : 0;

  if (is_transient (track) && !moves_on && track->misses >= lifetime.misses_to_end &&
      track->undetected > memory)
    return TRUE;
  if (track->undetected <= settings->forget + EPSILON)
    return FALSE;
  if (is_stationary (track) && track->undetected <= stationary.patience * track->stopped)
    return track->unseen > settings->forget + EPSILON;
  return track->misses >= lifetime.misses_to_end || !track->visible;
}

/* A detector cuts its boxes to the frame, so an object that leaves seems to slow down and shrink.
 * Its track must not wait there for the next one that comes in. */
static gboolean
has_left (const GstClTrack *track, GstClSize size)
{
  const GstClObject *last = &track->last;
  const GstClBoxFilter *filter = &track->coasting;
  const gdouble least = lifetime.leaving_speed * gst_cl_box_size (&filter->box);

  return (last->x <= 1 && filter->speed_x < -least) || (last->y <= 1 && filter->speed_y < -least) ||
      (last->x + (gint64) last->width >= size.width - 1 && filter->speed_x > least) ||
      (last->y + (gint64) last->height >= size.height - 1 && filter->speed_y > least);
}

gboolean
gst_cl_track_miss (GstClTrack *track, const GstClTrackSettings *settings, GstClSize size,
    gboolean searched, const GstClBox **carried)
{
  const GstClBox frame = gst_cl_box_from_edges (0, 0, size.width, size.height);

  track->misses += searched;
  if (track->visible || track->occluded)
    track->unseen = 0;

  const GstClBox *box = track->misses == 0 ? &track->flowing.box : gst_cl_track_get_box (track);
  const gdouble inside = gst_cl_box_share_inside (box, &frame);
  const gboolean is_there = track->quality >= lifetime.quality_to_carry && !is_transient (track) &&
      (track->occluded ? track->undetected <= lifetime.occluded_seconds + EPSILON : track->visible);

  *carried = track->misses == 0 ||
          (is_there && inside >= lifetime.inside_to_carry &&
              track->undetected <= settings->carry + EPSILON)
      ? box
      : NULL;
  return inside >= lifetime.inside_to_last &&
      !(track->misses >= lifetime.misses_to_end && has_left (track, size)) &&
      !is_lost (track, settings);
}
