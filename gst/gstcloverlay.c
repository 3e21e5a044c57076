/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cloverlay
 *
 * Draws what upstream elements found: boxes with labels, attributes and landmarks, the paths of
 * tracks, lines and zones with their counts, points with their trails, and the foreground mask.
 *
 * |[
 * gst-launch-1.0 filesrc location=input.avi ! decodebin ! clhog ! cllktrack follow=person \
 *   ! cloverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "gstclfilter.h"
#include "gstclmaskmeta.h"
#include "gstclobjectprivate.h"
#include "gstcloutlinemeta.h"
#include "gstclpointmeta.h"
#include "gstcltrails.h"

#include <math.h>

GST_DEBUG_CATEGORY_STATIC (gst_cl_overlay_debug);
#define GST_CAT_DEFAULT gst_cl_overlay_debug

/* Frames. A track keeps its path while it is briefly hidden; a lost point never returns. */
#define PATH_LENGTH 64
#define PATH_PATIENCE 64
#define POINT_TRAIL_LENGTH 16

#define MAX_LABEL_CHARACTERS 48

#define UNTRACKED_COLOR 0xffffff
#define OUTLINE_COLOR 0xffff80
#define POINT_COLOR 0x00ff00
#define MASK_COLOR 0xff0000
#define GRAY_MASK_COLOR 0xffffff

/* All light enough for dark text, and neighbours far apart in hue. */
static const guint32 track_colors[] = { 0xffe020, 0x20e0ff, 0xff80e0, 0xa0ff40, 0xff9830, 0x90a8ff,
  0x40ffb8, 0xff8888, 0xd098ff, 0xd8d890 };

/* COCO's keypoints are the nose, and then the left and the right eye, ear, shoulder, elbow, wrist,
 * hip, knee and ankle. */
#define BODY_KEYPOINTS 17
#define LEAST_LANDMARK_CONFIDENCE 0.5f

static const guint8 skeleton[][2] = { { 0, 1 }, { 0, 2 }, { 1, 3 }, { 2, 4 }, { 3, 5 }, { 4, 6 },
  { 5, 6 }, { 5, 7 }, { 6, 8 }, { 7, 9 }, { 8, 10 }, { 5, 11 }, { 6, 12 }, { 11, 12 }, { 11, 13 },
  { 12, 14 }, { 13, 15 }, { 14, 16 } };

G_DECLARE_FINAL_TYPE (GstClOverlay, gst_cl_overlay, GST_CL, OVERLAY, GstClFilter)

struct _GstClOverlay {
  GstClFilter parent;

  gboolean boxes, labels, points, trails, mask, zones, landmarks;
  gint thickness;

  GstVideoOrientationMethod rotation; /* that makes this frame upright */
  GstVideoInfo info; /* that the following were made for */
  GstClDrawing *drawing;
  GstClTrails *paths, *point_trails;
};

G_DEFINE_TYPE (GstClOverlay, gst_cl_overlay, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (cloverlay, "cloverlay", GST_RANK_NONE, gst_cl_overlay_get_type ())

static guint32
color_of (const GstClObject *object)
{
  return object->track == GST_CL_NO_ID
      ? UNTRACKED_COLOR
      : track_colors[(guint64) object->track % G_N_ELEMENTS (track_colors)];
}

static void
draw_points (GstClOverlay *self, GstBuffer *buffer)
{
  g_autoptr (GArray) points = gst_cl_buffer_get_points (buffer);

  for (guint i = 0; self->points && i < points->len; i++) {
    const GstClPoint *point = &g_array_index (points, GstClPoint, i);

    if (point->lost)
      continue;
    if (self->trails)
      gst_cl_trail_draw (gst_cl_trails_extend (self->point_trails, NULL, point->id, point->x,
                             point->y, point->age == 0),
          self->drawing, MAX (self->thickness / 2.0f, 1), POINT_COLOR);
    gst_cl_drawing_add_line (
        self->drawing, point->x, point->y, point->x, point->y, self->thickness + 2, POINT_COLOR);
  }
  gst_cl_trails_end_frame (self->point_trails);
}

/* A path follows the middle of the box's bottom edge, where a walker meets the ground. */
static void
draw_path (GstClOverlay *self, const GstClObject *object)
{
  const GstClMatrix rotation = gst_cl_rotation_to_matrix (self->rotation);
  const GstClTrail *path =
      gst_cl_trails_extend (self->paths, gst_cl_label_try_intern (object->label), object->track,
          (gfloat) (object->x + (object->width - 1.0) * (1 + rotation.m[3]) / 2),
          (gfloat) (object->y + (object->height - 1.0) * (1 + rotation.m[4]) / 2), FALSE);

  gst_cl_trail_draw (path, self->drawing, self->thickness, color_of (object));
}

/* As much of a user's text as the font and a tag can show. */
static GString *
start_tag (const gchar *name)
{
  g_autofree gchar *valid = g_utf8_make_valid (name, -1);
  g_autofree gchar *ascii =
      g_str_is_ascii (valid) ? g_steal_pointer (&valid) : g_str_to_ascii (valid, "C");

  return g_string_truncate (g_string_new (ascii), MAX_LABEL_CHARACTERS);
}

static void
draw_label (GstClOverlay *self, GstBuffer *buffer, const GstClObject *object)
{
  const GPtrArray *attributes = gst_cl_buffer_peek_attributes (buffer, object->id);
  g_autoptr (GString) text = start_tag (object->label);
  GstClArea visible;

  if (object->track != GST_CL_NO_ID)
    g_string_append_printf (text, " %" G_GINT64_FORMAT, object->track);
  for (guint i = 0; attributes && i < attributes->len && text->len < MAX_LABEL_CHARACTERS; i++) {
    const GstClAttribute *attribute = attributes->pdata[i];
    g_autoptr (GString) value = attribute->value ? start_tag (attribute->value) : NULL;

    if (value)
      g_string_append_printf (text, " %s", value->str);
  }
  if (text->len > 0 &&
      gst_cl_area_clip (&visible, gst_cl_size_of (&self->info), object->x, object->y, object->width,
          object->height))
    gst_cl_drawing_add_tag (self->drawing, &visible, text->str, color_of (object));
}

/* Between the landmarks @a and @b, or a dot if they are one; unless the detector doubts either. */
static void
join_landmarks (GstClOverlay *self, const GArray *places, const GArray *confidences, guint a,
    guint b, guint32 color)
{
  const gfloat *from = &g_array_index (places, gfloat, 2 * a);
  const gfloat *to = &g_array_index (places, gfloat, 2 * b);

  if (MAX (a, b) >= confidences->len ||
      MIN (g_array_index (confidences, gfloat, a), g_array_index (confidences, gfloat, b)) >=
          LEAST_LANDMARK_CONFIDENCE)
    gst_cl_drawing_add_line (self->drawing, from[0] - 0.5f, from[1] - 0.5f, to[0] - 0.5f,
        to[1] - 0.5f, a == b ? self->thickness + 2 : MAX (self->thickness / 2.0f, 1), color);
}

static void
draw_landmarks (GstClOverlay *self, GstBuffer *buffer, const GstClObject *object)
{
  g_autoptr (GArray) places = gst_cl_buffer_get_landmarks (buffer, object->id);
  g_autoptr (GArray) confidences = gst_cl_buffer_get_landmark_confidences (buffer, object->id);
  const guint count = places->len / 2;

  for (gsize i = 0; count == BODY_KEYPOINTS && i < G_N_ELEMENTS (skeleton); i++)
    join_landmarks (self, places, confidences, skeleton[i][0], skeleton[i][1], color_of (object));
  for (guint i = 0; i < count; i++)
    join_landmarks (self, places, confidences, i, i, color_of (object));
}

static GstClPosition
place_of (const GstClOutline *outline, guint index)
{
  const gdouble *pair = &g_array_index (outline->places, gdouble, 2 * index);

  return (GstClPosition){ pair[0] - 0.5, pair[1] - 0.5 };
}

static void
draw_outline (GstClOverlay *self, const GstClOutline *outline)
{
  const guint corners = outline->places->len / 2 - 1;

  for (guint i = 0; i < corners - !outline->closed; i++) {
    const GstClPosition from = place_of (outline, i), to = place_of (outline, (i + 1) % corners);

    gst_cl_drawing_add_line (
        self->drawing, from.x, from.y, to.x, to.y, self->thickness, OUTLINE_COLOR);
  }
}

/* A line's counts have arrows that point as the viewer saw the objects go. */
static void
draw_counts (GstClOverlay *self, const GstClOutline *outline)
{
  const GstClPosition first = place_of (outline, 0);
  const GstClPosition beside = place_of (outline, outline->places->len / 2 - 1);
  const GstClPosition left = gst_cl_matrix_apply (gst_cl_rotation_to_matrix (self->rotation),
      (GstClPosition){ beside.x - first.x, beside.y - first.y });
  const gboolean sideways = fabs (left.x) >= fabs (left.y);
  const gint forward = (sideways ? left.x : left.y) > 0 ? 0 : 1;
  const gint x = (gint) fmin (fmax (first.x, 0), self->info.width - 1);
  const gint y = (gint) fmin (fmax (first.y, 0), self->info.height - 1);
  g_autoptr (GString) text = start_tag (outline->name);

  if (outline->closed)
    g_string_append_printf (text, " %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT,
        outline->counts[0], outline->counts[1]);
  else
    g_string_append_printf (text, " %c%" G_GUINT64_FORMAT " %c%" G_GUINT64_FORMAT,
        sideways ? '<' : '^', outline->counts[1 - forward], sideways ? '>' : 'v',
        outline->counts[forward]);
  gst_cl_drawing_add_tag (
      self->drawing, &(GstClArea){ x, y, x + 1, y + 1 }, text->str, OUTLINE_COLOR);
}

/* Boxes lie over all lines and paths, and tags over all boxes. Counts have first choice of room. */
static void
draw_objects (GstClOverlay *self, GstBuffer *buffer)
{
  g_autoptr (GArray) outlines = gst_cl_buffer_get_outlines (buffer);
  g_autoptr (GArray) list = gst_cl_buffer_peek_objects (buffer);
  const GstClObject *objects = (GstClObject *) list->data;

  /* Nothing has seen these in this frame, and most were false alarms. */
  for (guint i = list->len; i-- > 0;) {
    if (objects[i].tentative && objects[i].carried)
      g_array_remove_index (list, i);
  }
  for (guint i = 0; self->zones && i < outlines->len; i++)
    draw_outline (self, &g_array_index (outlines, GstClOutline, i));
  GST_LOG_OBJECT (self, "%u objects", list->len);
  for (guint i = 0; self->trails && i < list->len; i++) {
    if (objects[i].track != GST_CL_NO_ID)
      draw_path (self, &objects[i]);
  }
  for (guint i = 0; self->boxes && i < list->len; i++)
    gst_cl_drawing_add_box (self->drawing, objects[i].x, objects[i].y, objects[i].width,
        objects[i].height, self->thickness, objects[i].carried, color_of (&objects[i]));
  for (guint i = 0; self->landmarks && i < list->len; i++)
    draw_landmarks (self, buffer, &objects[i]);
  for (guint i = 0; self->zones && i < outlines->len; i++)
    draw_counts (self, &g_array_index (outlines, GstClOutline, i));
  for (guint i = 0; self->labels && i < list->len; i++)
    draw_label (self, buffer, &objects[i]);
  gst_cl_trails_end_frame (self->paths);
}

static void
gst_cl_overlay_forget (GstClFilter *filter)
{
  GstClOverlay *self = GST_CL_OVERLAY (filter);

  g_clear_pointer (&self->drawing, gst_cl_drawing_free);
  g_clear_pointer (&self->paths, gst_cl_trails_free);
  g_clear_pointer (&self->point_trails, gst_cl_trails_free);
}

static gboolean
gst_cl_overlay_process (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error)
{
  GstClOverlay *self = GST_CL_OVERLAY (filter);
  GstClPlane mask = { 0 };
  gboolean learning;

  if (!self->drawing || !gst_video_info_is_equal (&self->info, &frame->info)) {
    gst_cl_overlay_forget (filter);
    self->info = frame->info;
    self->drawing = gst_cl_drawing_new (&frame->info);
    self->paths = gst_cl_trails_new (PATH_LENGTH, PATH_PATIENCE);
    self->point_trails = gst_cl_trails_new (POINT_TRAIL_LENGTH, 1);
  }
  self->rotation = gst_cl_filter_get_rotation (filter);
  gst_cl_drawing_set_rotation (self->drawing, self->rotation);
  draw_points (self, *buffer);
  draw_objects (self, *buffer);

  if (self->mask && gst_cl_buffer_get_mask (*buffer, &learning) && !learning)
    gst_cl_frame_open_mask (&mask, filter->queue, *buffer, NULL);
  gst_cl_frame_make_drawable (
      frame, filter->queue, *buffer, mask.memory || !gst_cl_drawing_is_empty (self->drawing));
  gst_cl_tint (filter->queue, frame, &mask,
      GST_VIDEO_INFO_IS_GRAY (&frame->info) ? GRAY_MASK_COLOR : MASK_COLOR);
  gst_cl_drawing_finish (self->drawing, filter->queue, frame);
  return TRUE;
}

static void
gst_cl_overlay_class_init (GstClOverlayClass *klass)
{
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  filter_class->process = gst_cl_overlay_process;
  filter_class->flush = gst_cl_overlay_forget;
  filter_class->stop = gst_cl_overlay_forget;

#define INSTALL_SWITCH(field, nick, blurb) \
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClOverlay, field), \
      g_param_spec_boolean (#field, nick, blurb, TRUE, GST_CL_SETTING))

  INSTALL_SWITCH (boxes, "Boxes", "Outline each object: dashed if a tracker carried it there");
  INSTALL_SWITCH (labels, "Labels", "Write each object's label, track and attributes above it");
  INSTALL_SWITCH (points, "Points", "Mark tracked points");
  INSTALL_SWITCH (trails, "Trails", "Draw where tracks and points have lately been");
  INSTALL_SWITCH (mask, "Mask", "Tint the foreground");
  INSTALL_SWITCH (zones, "Zones", "Draw the lines and zones of clzones, with their counts");
  INSTALL_SWITCH (landmarks, "Landmarks", "Mark each object's landmarks");
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClOverlay, thickness),
      g_param_spec_int (
          "thickness", "Thickness", "Of outlines and paths, in pixels", 1, 64, 2, GST_CL_SETTING));

  gst_cl_filter_class_describe (klass, "OpenCL overlay", "Filter/Editor/Video",
      "Draws objects, tracks, zones, points and the foreground mask", GST_CL_CAPS (GST_CL_FORMATS));
  GST_DEBUG_CATEGORY_INIT (gst_cl_overlay_debug, "cloverlay", 0, "OpenCL overlay");
}

static void
gst_cl_overlay_init (GstClOverlay *self)
{
}
