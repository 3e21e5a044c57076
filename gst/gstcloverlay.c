/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cloverlay
 *
 * Draws what upstream elements found: boxes with labels, the paths of tracks, points with their
 * trails, and the foreground mask.
 *
 * |[
 * gst-launch-1.0 filesrc location=input.avi ! decodebin ! clhog ! cllktrack follow=person \
 *   ! cloverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "gstclfilter.h"
#include "gstclobjectmeta.h"
#include "gstclpointmeta.h"
#include "gstcltrails.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_overlay_debug);
#define GST_CAT_DEFAULT gst_cl_overlay_debug

/* Frames. A track keeps its path while it is briefly hidden; a lost point never returns. */
#define PATH_LENGTH 64
#define PATH_PATIENCE 64
#define POINT_TRAIL_LENGTH 16

#define MAX_LABEL_CHARACTERS 48

#define UNTRACKED_COLOR 0xffffff
#define POINT_COLOR 0x00ff00
#define MASK_COLOR 0xff0000
#define GRAY_MASK_COLOR 0xffffff

/* All light enough for dark text, and neighbours far apart in hue. */
static const guint32 track_colors[] = { 0xffe020, 0x20e0ff, 0xff80e0, 0xa0ff40, 0xff9830, 0x90a8ff,
  0x40ffb8, 0xff8888, 0xd098ff, 0xd8d890 };

G_DECLARE_FINAL_TYPE (GstClOverlay, gst_cl_overlay, GST_CL, OVERLAY, GstClFilter)

struct _GstClOverlay {
  GstClFilter parent;

  gboolean boxes, labels, points, trails, mask;
  gint thickness;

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
  const GstClTrail *path = gst_cl_trails_extend (self->paths, object->label, object->track,
      object->x + object->width / 2.0f - 0.5f, object->y - 1.0f + object->height, FALSE);

  gst_cl_trail_draw (path, self->drawing, self->thickness, color_of (object));
}

static void
draw_label (GstClOverlay *self, const GstClObject *object)
{
  g_autofree gchar *valid = g_utf8_make_valid (object->label, -1);
  g_autofree gchar *ascii = g_str_to_ascii (valid, "C");
  g_autoptr (GString) text = g_string_truncate (g_string_new (ascii), MAX_LABEL_CHARACTERS);
  GstClArea visible;

  if (object->track != GST_CL_NO_ID)
    g_string_append_printf (text, " %" G_GINT64_FORMAT, object->track);
  if (text->len > 0 &&
      gst_cl_canvas_clip (
          &self->info, object->x, object->y, object->width, object->height, &visible))
    gst_cl_drawing_add_tag (self->drawing, visible.left, visible.top, text->str, color_of (object));
}

/* Boxes lie over all paths, and labels over all boxes. */
static void
draw_objects (GstClOverlay *self, GstBuffer *buffer)
{
  g_autoptr (GArray) list = gst_cl_buffer_get_objects (buffer);
  const GstClObject *objects = (GstClObject *) list->data;

  /* Nothing has seen these in this frame, and most were false alarms. */
  for (guint i = list->len; i-- > 0;) {
    if (objects[i].tentative && objects[i].carried)
      g_array_remove_index (list, i);
  }
  GST_LOG_OBJECT (self, "%u objects", list->len);
  for (guint i = 0; self->trails && i < list->len; i++) {
    if (objects[i].track != GST_CL_NO_ID)
      draw_path (self, &objects[i]);
  }
  for (guint i = 0; self->boxes && i < list->len; i++)
    gst_cl_drawing_add_box (self->drawing, objects[i].x, objects[i].y, objects[i].width,
        objects[i].height, self->thickness, objects[i].carried, color_of (&objects[i]));
  for (guint i = 0; self->labels && i < list->len; i++)
    draw_label (self, &objects[i]);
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
  GstClPlane mask;
  gboolean learning;

  if (!self->drawing || !gst_video_info_is_equal (&self->info, &frame->info)) {
    gst_cl_overlay_forget (filter);
    self->info = frame->info;
    self->drawing = gst_cl_drawing_new (&frame->info);
    self->paths = gst_cl_trails_new (PATH_LENGTH, PATH_PATIENCE);
    self->point_trails = gst_cl_trails_new (POINT_TRAIL_LENGTH, 1);
  }
  draw_points (self, *buffer);
  draw_objects (self, *buffer);

  const gboolean masked =
      self->mask && gst_cl_frame_open_mask (&mask, filter->queue, *buffer, &learning);

  if ((masked && !learning) || !gst_cl_drawing_is_empty (self->drawing))
    gst_cl_frame_make_drawable (frame, filter->queue, *buffer);
  /* Tinting nothing has the kernel compiled now, and not when learning ends. */
  if (masked && learning)
    mask.layout.width = 0;
  if (masked)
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
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClOverlay, field), \
      g_param_spec_boolean (#field, nick, blurb, TRUE, GST_CL_SETTING))

  INSTALL_SWITCH (boxes, "Boxes", "Outline each object: dashed if a tracker carried it there");
  INSTALL_SWITCH (labels, "Labels", "Write each object's label and track above it");
  INSTALL_SWITCH (points, "Points", "Mark tracked points");
  INSTALL_SWITCH (trails, "Trails", "Draw where tracks and points have lately been");
  INSTALL_SWITCH (mask, "Mask", "Tint the foreground");
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClOverlay, thickness),
      g_param_spec_int (
          "thickness", "Thickness", "Of outlines and paths, in pixels", 1, 64, 2, GST_CL_SETTING));

  gst_cl_element_class_describe (klass, "OpenCL overlay", "Filter/Editor/Video",
      "Draws objects, tracks, points and the foreground mask", GST_CL_CAPS (GST_CL_FORMATS),
      GST_CL_CAPS (GST_CL_FORMATS));
  GST_DEBUG_CATEGORY_INIT (gst_cl_overlay_debug, "cloverlay", 0, "OpenCL overlay");
}

static void
gst_cl_overlay_init (GstClOverlay *self)
{
}
