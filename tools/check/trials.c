/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What each element is given, and what it must answer. The answers follow from the scene. */
#include "trials.h"

#include "files.h"

#include <gst/cl/cl.h>
#include <math.h>

#define SAMPLE_TOLERANCE 4 /* levels, for interpolating the texture */
#define BOX_TOLERANCE 8 /* pixels, for each side */
#define STEP_TOLERANCE 0.1

typedef struct {
  gdouble x, y;
} Place;

static const Place centre = { (SCENE_WIDTH - 1) / 2.0, (SCENE_HEIGHT - 1) / 2.0 };

static gint
sample_at (const GstVideoFrame *frame, gint component, gint x, gint y)
{
  const guint8 *first = GST_VIDEO_FRAME_COMP_DATA (frame, component);

  return first[y * GST_VIDEO_FRAME_COMP_STRIDE (frame, component) +
      x * GST_VIDEO_FRAME_COMP_PSTRIDE (frame, component)];
}

static gchar *
count_wrong (gint wrong)
{
  return wrong ? g_strdup_printf ("%d samples are wrong", wrong) : NULL;
}

/* Each pixel shows the texture at its @source, where the input, which has moved by @pan, has it. */
static gchar *
shows_texture (const Outcome *outcome, Place (*source) (Place), Place pan)
{
  const GstVideoFrame *frame = &outcome->output;
  gint wrong = 0;

  for (gint c = 0; c < (gint) GST_VIDEO_FRAME_N_COMPONENTS (frame); c++) {
    const gint width = GST_VIDEO_FRAME_COMP_WIDTH (frame, c), size = SCENE_WIDTH / width;

    for (gint i = 0; i < width * GST_VIDEO_FRAME_COMP_HEIGHT (frame, c); i++) {
      const gint x = i % width, y = i / width;
      const Place at = source ((Place){ (x + 0.5) * size - 0.5, (y + 0.5) * size - 0.5 });

      wrong += fabs (at.x + pan.x - centre.x) < centre.x - 2 * size &&
          fabs (at.y + pan.y - centre.y) < centre.y - 2 * size &&
          fabs (sample_at (frame, c, x, y) - scene_texture (c, at.x, at.y)) > SAMPLE_TOLERANCE;
    }
  }
  return count_wrong (wrong);
}

static Place
turn_back (Place to)
{
  const gdouble x = to.x - centre.x, y = to.y - centre.y, angle = G_PI / 18;

  return (Place){ centre.x + x * cos (angle) - y * sin (angle),
    centre.y + x * sin (angle) + y * cos (angle) };
}

static Place
distort (Place to)
{
  const gdouble x = to.x - centre.x, y = to.y - centre.y;
  const gdouble scale = 1 + LENS_K1 * (x * x + y * y) / (LENS_FOCAL_LENGTH * LENS_FOCAL_LENGTH);

  return (Place){ centre.x + x * scale, centre.y + y * scale };
}

static Place
stay (Place to)
{
  return to;
}

static gchar *
is_turned (const Outcome *outcome)
{
  return shows_texture (outcome, turn_back, (Place){ 0 });
}

static gchar *
is_undistorted (const Outcome *outcome)
{
  return shows_texture (outcome, distort, (Place){ 0 });
}

static gchar *
is_held_still (const Outcome *outcome)
{
  return shows_texture (
      outcome, stay, (Place){ (SCENE_FRAMES - 1) * SCENE_PAN_X, (SCENE_FRAMES - 1) * SCENE_PAN_Y });
}

/* How far a pixel is outside the thing; 0 on its outermost pixels. */
static gint
distance_from_thing (gint x, gint y)
{
  const GstVideoRectangle box = scene_last_box ();

  return MAX (MAX (box.x - x, x - (box.x + box.w - 1)), MAX (box.y - y, y - (box.y + box.h - 1)));
}

static gchar *
is_pixelated (const Outcome *outcome)
{
  gint wrong = 0;

  for (gint i = 0; i < SCENE_WIDTH * SCENE_HEIGHT; i++) {
    const gint x = i % SCENE_WIDTH, y = i / SCENE_WIDTH;
    const gint level = sample_at (&outcome->output, 0, x, y);

    wrong += distance_from_thing (x, y) > 0 ? level != sample_at (&outcome->input, 0, x, y)
                                            : ABS (level - SCENE_THING_LEVEL) > SAMPLE_TOLERANCE;
  }
  return count_wrong (wrong);
}

/* The tag lies above the box. */
static gchar *
is_outlined (const Outcome *outcome)
{
  const gint top = scene_last_box ().y;
  gint wrong = 0;

  for (gint i = top * SCENE_WIDTH; i < SCENE_WIDTH * SCENE_HEIGHT; i++) {
    const gint x = i % SCENE_WIDTH, y = i / SCENE_WIDTH, distance = distance_from_thing (x, y);
    gboolean changed = FALSE;

    for (gint c = 0; c < 3; c++)
      changed |= sample_at (&outcome->output, c, x, y) != sample_at (&outcome->input, c, x, y);
    wrong += distance == 0 ? !changed : changed && ABS (distance) > BOX_TOLERANCE;
  }
  return count_wrong (wrong);
}

static gchar *
finds_box (const Outcome *outcome, GstVideoRectangle box)
{
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (outcome->output.buffer);

  if (objects->len != 1)
    return g_strdup_printf ("%u objects instead of one", objects->len);

  const GstClObject *found = &g_array_index (objects, GstClObject, 0);

  if (MAX (ABS (found->x - box.x), ABS (found->x + found->width - box.x - box.w)) > BOX_TOLERANCE ||
      MAX (ABS (found->y - box.y), ABS (found->y + found->height - box.y - box.h)) > BOX_TOLERANCE)
    return g_strdup_printf ("a box of %dx%d at %d,%d instead of %dx%d at %d,%d", found->width,
        found->height, found->x, found->y, box.w, box.h, box.x, box.y);
  return NULL;
}

static gchar *
finds_thing (const Outcome *outcome)
{
  return finds_box (outcome, scene_last_box ());
}

static gchar *
finds_window (const Outcome *outcome)
{
  const GstVideoRectangle box = scene_last_box ();

  return finds_box (
      outcome, (GstVideoRectangle){ box.x - box.w / 2, box.y - box.h / 2, 2 * box.w, 2 * box.h });
}

static gchar *
finds_cells (const Outcome *outcome)
{
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (outcome->output.buffer);
  const guint cells = scene_last_box ().w * scene_last_box ().h / (8 * 8);
  guint right = 0;

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *cell = &g_array_index (objects, GstClObject, i);

    right += distance_from_thing (cell->x, cell->y) <= 0 && cell->width == 8 &&
        fabsf (255 * cell->confidence - SCENE_THING_LEVEL) < 1;
  }
  if (right == cells && objects->len == cells)
    return NULL;
  return g_strdup_printf ("%u of %u objects are right; %u should be", right, objects->len, cells);
}

static gchar *
describes_thing (const Outcome *outcome)
{
  g_autoptr (GstClAttribute) found =
      gst_cl_buffer_get_attribute (outcome->output.buffer, 0, "vector");
  guint length;
  const gfloat level = found ? 255 * *gst_cl_attribute_get_vector (found, &length) : NAN;

  return fabsf (level - SCENE_THING_LEVEL) < 1
      ? NULL
      : g_strdup_printf ("the object's level is %g instead of %d", level, SCENE_THING_LEVEL);
}

/* The thing drags along the points near it, as seen from the top of the pyramid. */
static gchar *
follows_pan (const Outcome *outcome)
{
  g_autoptr (GArray) points = gst_cl_buffer_get_points (outcome->output.buffer);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (outcome->output.buffer);
  guint right = 0, clear = 0;

  for (guint i = 0; i < points->len; i++) {
    const GstClPoint *point = &g_array_index (points, GstClPoint, i);

    if (point->age == 0 || point->lost || distance_from_thing (point->x, point->y) < 160)
      continue;
    clear++;
    right += hypotf (point->dx - SCENE_PAN_X, point->dy - SCENE_PAN_Y) < STEP_TOLERANCE;
  }
  if (right < MAX (50, clear * 4 / 5))
    return g_strdup_printf ("only %u of %u points follow the picture", right, clear);
  if (objects->len == 1 && g_array_index (objects, GstClObject, 0).track == GST_CL_NO_ID)
    return g_strdup ("the object has no track");
  return finds_thing (outcome);
}

static gchar *
is_in_zone (const Outcome *outcome)
{
  g_auto (GStrv) zones = gst_cl_buffer_get_zones (outcome->output.buffer, 0);

  return zones && g_strv_equal ((const gchar **) zones, (const gchar *[]){ "right", NULL })
      ? NULL
      : g_strdup ("the object is not in its zone");
}

static gchar *
is_reported (const Outcome *outcome)
{
  const GstVideoRectangle box = scene_last_box ();
  g_autofree gchar *row = g_strdup_printf (",%d,%d,%d,%d,", box.x, box.y, box.w, box.h);
  g_autofree gchar *text = NULL;

  return g_file_get_contents (outcome->file, &text, NULL, NULL) && strstr (text, row)
      ? NULL
      : g_strdup ("the report lacks the last box");
}

#define FORMAT(name) GST_VIDEO_FORMAT_##name
#define MARKED (SCENE_HAS_THING | SCENE_MARKS_THING)
#define TRACKED (MARKED | SCENE_TRACKS_THING)

const Trial trials[] = {
  { "clcascade", "min-height=305 max-height=335 min-neighbors=1", FORMAT (NV12), SCENE_HAS_THING,
      finds_window, "model", make_cascade },
  { "clclassify", "kind=vector order=bgr mean=0 deviation=1", FORMAT (BGRx), MARKED,
      describes_thing, "model", make_embedder },
  { "cldetect", "family=yolox size=640 threshold=0.8", FORMAT (BGRx), SCENE_HAS_THING, finds_cells,
      "model", make_network },
  { "cldetect", "family=yolox size=640 threshold=0.8 precision=float16", FORMAT (BGRx),
      SCENE_HAS_THING, finds_cells, "model", make_network },
  { "clgmg", "init-frames=15 min-area=400", FORMAT (NV12), SCENE_HAS_THING, finds_thing },
  { "clhog", "scale-factor=1 min-height=160 min-neighbors=1", FORMAT (NV12), SCENE_HAS_THING,
      finds_thing, "model", make_hog_model },
  { "cllktrack", "follow=thing", FORMAT (NV12), SCENE_PANS | MARKED, follows_pan },
  { "clmotion", "min-area=400", FORMAT (NV12), SCENE_HAS_THING, finds_thing },
  { "cloverlay", "", FORMAT (RGB), MARKED, is_outlined },
  /* It has no kernel, and a check must send nothing. */
  { "clpublish", "", FORMAT (NV12), MARKED, finds_thing },
  { "clredact", "margin=0 strength=0.1 hold=0", FORMAT (NV12), MARKED, is_pixelated },
  { "clremap", "", FORMAT (NV12), 0, is_undistorted, "calibration", make_lens },
  { "clreplay", "", FORMAT (NV12), 0, finds_thing, "location", make_report },
  { "clreport", "format=csv", FORMAT (NV12), TRACKED, is_reported, "location" },
  { "clstabilize", "tripod=true crop=0", FORMAT (I420), SCENE_PANS, is_held_still },
  { "clwarp", "angle=10", FORMAT (I420), 0, is_turned },
  { "clwarp", "angle=10 interpolation=cubic", FORMAT (RGBA), 0, is_turned },
  { "clzones", "zones=\"left=0,0,320,0,320,480,0,480;right=320,0,640,0,640,480,320,480\"",
      FORMAT (NV12), TRACKED, is_in_zone },
  { NULL },
};
