/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tracker and the zones together, on boxes alone, on seeded roads whose counts are known. */
#include "gstcleventmeta.h"
#include "gstcltracker.h"
#include "gstclzonestate.h"
#include "support.h"

#define LANES 4
#define PER_LANE 5
#define VEHICLES (LANES * PER_LANE)
#define ROADS 40

static const GstClSize size = { 1280, 720 };

/* Each road draws its values from these ranges. */
typedef struct {
  const gchar *name;
  gdouble min_length, max_length; /* of a vehicle, in pixels */
  gdouble max_step; /* in lengths a frame */
  gdouble min_score;
  gdouble wrong_labels, double_labels, misses; /* chances in each frame */
  gdouble false_alarms; /* likewise */
  gint allowed_errors; /* in all its roads, of 800 vehicles */
} Conditions;

static const Conditions all_conditions[] = {
  { "plain", 60, 200, 0.2, 0.8 },
  { "small", 14, 30, 0.2, 0.8 },
  { "fast", 60, 120, 0.7, 0.8 },
  { "weak", 60, 200, 0.2, 0.25 },
  { "label noise", 60, 200, 0.2, 0.8, .wrong_labels = 0.25, .double_labels = 0.3 },
  { "misses", 60, 200, 0.2, 0.8, .misses = 0.2, .false_alarms = 0.5, .allowed_errors = 12 },
  { "all at once", 30, 150, 0.4, 0.25, 0.2, 0.2, 0.1, 0.5, 4 },
};

typedef struct {
  gdouble length, score, delay; /* the last in pixels before the frame's edge */
  gboolean is_truck;
} Vehicle;

typedef struct {
  const Conditions *conditions;
  GRand *dice;
  gdouble step; /* pixels a frame */
  Vehicle vehicles[VEHICLES];
} Road;

static gdouble
between (const Road *road, gdouble least, gdouble most)
{
  return g_rand_double_range (road->dice, least, most);
}

static void
add_object (GArray *objects, gboolean is_truck, GstClBox box, gdouble score)
{
  const gint left = (gint) lrint (MAX (box.x - box.width / 2, 0));
  const gint right = (gint) lrint (MIN (box.x + box.width / 2, size.width));
  const GstClObject object = { (gint) objects->len, GST_CL_NO_ID,
    g_intern_string (is_truck ? "truck" : "car"), left, (gint) lrint (box.y - box.height / 2),
    right - left, (gint) lrint (box.height), (gfloat) score, .track = GST_CL_NO_ID };

  if (object.width > box.width / 2)
    g_array_append_val (objects, object);
}

/* Even lanes lead to the right. Returns whether any vehicle has yet to leave. */
static gboolean
detect (const Road *road, gint frame, GArray *objects)
{
  const Conditions *conditions = road->conditions;
  gboolean busy = FALSE;

  g_array_set_size (objects, 0);
  for (gint i = 0; i < VEHICLES; i++) {
    const Vehicle *vehicle = &road->vehicles[i];
    const gint lane = i / PER_LANE;
    const gdouble way = road->step * frame - vehicle->delay, length = vehicle->length;
    const gdouble noise[] = { between (road, -0.03, 0.03), between (road, -0.02, 0.02),
      between (road, 0.95, 1.05), between (road, 0.9, 1) };
    const GstClBox box = { (lane % 2 ? size.width - way : way) + length * noise[0],
      360 + (lane - 1.5) * 0.7 * conditions->max_length + length * noise[1], length * noise[2],
      length / 2 };
    const gboolean called_truck =
        vehicle->is_truck != (between (road, 0, 1) < conditions->wrong_labels);

    busy |= way < size.width + length;
    if (between (road, 0, 1) < conditions->misses)
      continue;
    add_object (objects, called_truck, box, vehicle->score * noise[3]);
    if (between (road, 0, 1) < conditions->double_labels)
      add_object (objects, !called_truck,
          (GstClBox){ box.x + 0.05 * length, box.y, box.width, box.height }, vehicle->score / 2);
  }
  if (between (road, 0, 1) < conditions->false_alarms) {
    const gdouble x = between (road, 50, 1230), y = between (road, 50, 670);

    add_object (objects, FALSE, (GstClBox){ x, y, 60, 40 }, between (road, 0.25, 0.5));
  }
  return busy;
}

static Road
build_road (const Conditions *conditions, GRand *dice)
{
  Road road = { conditions, dice };
  const gdouble length = between (&road, conditions->min_length, conditions->max_length);

  road.step = length * conditions->max_step * between (&road, 0.3, 1);
  for (gint i = 0; i < VEHICLES; i++) {
    Vehicle *vehicle = &road.vehicles[i];

    vehicle->length = length * between (&road, 0.9, 1.1);
    vehicle->score = between (&road, conditions->min_score, 0.95);
    vehicle->delay = (i % PER_LANE ? vehicle[-1].delay : 0) + length * between (&road, 1.6, 4);
    vehicle->is_truck = between (&road, 0, 1) < 0.3;
  }
  return road;
}

static void
count_frame (
    GstClZoneState *state, const GstClTracker *tracker, const GArray *objects, gdouble seconds)
{
  g_autoptr (GPtrArray) zones = g_ptr_array_new ();

  gst_cl_zone_state_begin_frame (state, size, seconds);
  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);
    const gint64 tracklet = g_array_index (gst_cl_tracker_get_tracklets (tracker), gint64, i);
    const GstClPosition anchor = { object->x + object->width / 2.0, object->y + object->height };

    if (object->track != GST_CL_NO_ID)
      gst_cl_zone_state_update (state, object, tracklet, NULL, anchor, zones);
    else if (tracklet > 0)
      gst_cl_zone_state_update_tentative (state, object, tracklet, anchor);
  }
  gst_cl_zone_state_end_frame (state, gst_cl_tracker_get_hidden (tracker));
}

/* How far the counts at a line, in a thin zone and of trucks at the end are from the truth. */
static gint
count_errors (const Road *road, GstClCounts *counts, const GPtrArray *events)
{
  gint trucks = 0;

  for (gint i = 0; i < VEHICLES; i++)
    trucks += road->vehicles[i].is_truck;
  for (guint i = 0; i < events->len; i++) {
    const GstStructure *event = g_ptr_array_index (events, i);

    trucks -= g_str_equal (gst_structure_get_string (event, "type"), "end") &&
        g_str_equal (gst_structure_get_string (event, "label"), "truck");
  }
  return ABS ((gint) gst_cl_counts_get_total (counts, 0, GST_CL_COUNT_LEFT) - VEHICLES / 2) +
      ABS ((gint) gst_cl_counts_get_total (counts, 0, GST_CL_COUNT_RIGHT) - VEHICLES / 2) +
      ABS ((gint) gst_cl_counts_get_total (counts, 1, GST_CL_COUNT_ENTER) - VEHICLES) +
      (gint) gst_cl_counts_get_total (counts, 1, GST_CL_COUNT_OCCUPANCY) + ABS (trucks);
}

static gint
play (const Road *road, gdouble seconds)
{
  static const gchar *const all[] = { "*", NULL };
  const GstClZoneSettings zone_settings = { -1 };
  GstClTrackSettings settings = GST_CL_DEFAULT_TRACK_SETTINGS;
  g_autoptr (GstClTracker) tracker = gst_cl_tracker_new ();
  g_autoptr (GArray) objects = g_array_new (FALSE, FALSE, sizeof (GstClObject));
  g_autoptr (GArray) searches = g_array_new (FALSE, FALSE, sizeof (GstClSearch));
  g_autoptr (GArray) shapes = gst_cl_zone_shapes_new ();
  g_autoptr (GPtrArray) events = gst_cl_events_new ();
  GstClCounts *counts = gst_cl_counts_new ();
  GstClZoneState *state = gst_cl_zone_state_new (&zone_settings, counts, events);

  settings.labels = all;
  gst_cl_tracker_configure (tracker, &settings);
  g_array_append_vals (searches,
      (GstClSearch[]){ { g_intern_string ("car"), TRUE }, { g_intern_string ("truck"), TRUE } }, 2);
  fail_unless (gst_cl_zone_shapes_parse (shapes, "near=300,0,300,720", FALSE, NULL));
  fail_unless (gst_cl_zone_shapes_parse (shapes, "thin=640,0,648,0,648,720,640,720", TRUE, NULL));
  gst_cl_zone_state_set_shapes (state, shapes);
  for (gint frame = 0; detect (road, frame, objects); frame++) {
    gst_cl_tracker_update (tracker, &(GstClTrackFrame){ size, seconds, searches }, objects);
    count_frame (state, tracker, objects, seconds);
  }
  gst_cl_zone_state_end_all (state);

  const gint errors = count_errors (road, counts, events);

  gst_cl_zone_state_free (state);
  gst_cl_counts_free (counts);
  return errors;
}

GST_START_TEST (each_vehicle_is_counted_once_under_its_label)
{
  static const gdouble rates[] = { 5, 10, 25, 60 };
  const Conditions *conditions = &all_conditions[__i__];
  g_autoptr (GRand) dice = g_rand_new_with_seed (__i__);
  gint errors = 0;

  for (gint i = 0; i < ROADS; i++) {
    const Road road = build_road (conditions, dice);

    errors += play (&road, 1 / rates[i % G_N_ELEMENTS (rates)]);
  }
  fail_unless (errors <= conditions->allowed_errors, "%s: %d errors", conditions->name, errors);
}
GST_END_TEST

static Suite *
counting_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("counting", &tests);

  tcase_add_loop_test (
      tests, each_vehicle_is_counted_once_under_its_label, 0, G_N_ELEMENTS (all_conditions));
  return suite;
}

GST_CHECK_MAIN (counting)
