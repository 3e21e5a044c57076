/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shapes, collected on the host and drawn on the device. */
#include "gstcldrawing.h"

#include "gstclfont.h"
#include "gstcltagspace.h"
#include "gstclview.h"

#include <math.h>

/* A shape costs its whole area, so lines are cut into pieces of at most so many pixels. */
#define PIECE_LENGTH 32

/* Text grows by a pixel a dot with every so many pixels of the frame's shorter side. */
#define SIDE_PER_DOT 360.0

struct GstClDrawing {
  GstVideoInfo info;
  GstClView view, cell; /* of the frame and of one glyph, as text is read */
  GArray *shapes;
  GstClTagSpace *tags; /* or NULL before this frame's first */
  GstClArray uploaded, owners;
  guint32 next_owner; /* above all in @owners; 0 if they must be cleared */
};

GstClDrawing *
gst_cl_drawing_new (const GstVideoInfo *info)
{
  GstClDrawing *drawing = g_new0 (GstClDrawing, 1);

  drawing->info = *info;
  drawing->shapes = g_array_new (FALSE, FALSE, sizeof (GstClShape));
  gst_cl_drawing_set_rotation (drawing, GST_VIDEO_ORIENTATION_IDENTITY);
  return drawing;
}

void
gst_cl_drawing_set_rotation (GstClDrawing *drawing, GstVideoOrientationMethod rotation)
{
  const GstClSize upright = { GST_CL_GLYPH_WIDTH, GST_CL_GLYPH_HEIGHT };

  drawing->view = gst_cl_view_new (gst_cl_size_of (&drawing->info), rotation, 1);
  drawing->cell = gst_cl_view_new (gst_cl_view_new (upright, rotation, 1).upright, rotation, 1);
}

void
gst_cl_drawing_free (GstClDrawing *drawing)
{
  g_array_unref (drawing->shapes);
  g_clear_pointer (&drawing->tags, gst_cl_tag_space_free);
  gst_cl_array_clear (&drawing->uploaded);
  gst_cl_array_clear (&drawing->owners);
  g_free (drawing);
}

static void
add_shape (
    GstClDrawing *drawing, GstClShape shape, gdouble x, gdouble y, gdouble width, gdouble height)
{
  if (gst_cl_area_clip (&shape.area, gst_cl_size_of (&drawing->info), x, y, width, height))
    g_array_append_val (drawing->shapes, shape);
}

void
gst_cl_drawing_add_box (GstClDrawing *drawing, gint x, gint y, gint width, gint height,
    gint thickness, gboolean dashed, guint32 rgb)
{
  const GstClShape side = { .kind = GST_CL_SHAPE_RECTANGLE,
    .color = gst_cl_canvas_color (&drawing->info, rgb) };
  const gdouble across = MIN (thickness, width), down = MIN (thickness, height);
  const gint dash = dashed ? 2 * thickness + 2 : MAX (drawing->info.width, drawing->info.height);
  GstClArea visible;

  if (!gst_cl_area_clip (&visible, gst_cl_size_of (&drawing->info), x, y, width, height))
    return;
  for (gint left = visible.left; left < visible.right; left += 2 * dash) {
    const gint length = MIN (dash, visible.right - left);

    add_shape (drawing, side, left, y, length, down);
    add_shape (drawing, side, left, y - down + height, length, down);
  }
  for (gint top = visible.top; top < visible.bottom; top += 2 * dash) {
    const gint length = MIN (dash, visible.bottom - top);

    add_shape (drawing, side, x, top, across, length);
    add_shape (drawing, side, x - across + width, top, across, length);
  }
}

/* Narrows the shares @from and @to of a step to where it is between @low and @high. */
static void
clip_step (gdouble start, gdouble step, gdouble low, gdouble high, gdouble *from, gdouble *to)
{
  const gdouble a = (low - start) / step, b = (high - start) / step;

  *from = fmax (*from, fmin (a, b));
  *to = fmin (*to, fmax (a, b));
}

void
gst_cl_drawing_add_line (GstClDrawing *drawing, gfloat x, gfloat y, gfloat end_x, gfloat end_y,
    gfloat thickness, guint32 rgb)
{
  const gdouble across = (gdouble) end_x - x, down = (gdouble) end_y - y;
  gdouble from = 0, to = 1;

  clip_step (x, across, -thickness, drawing->info.width + thickness, &from, &to);
  clip_step (y, down, -thickness, drawing->info.height + thickness, &from, &to);
  if (!isfinite (across + down) || from > to)
    return;
  end_x = (gfloat) (x + to * across);
  end_y = (gfloat) (y + to * down);
  x = (gfloat) (x + from * across);
  y = (gfloat) (y + from * down);

  const gfloat length = fminf (hypotf (end_x - x, end_y - y), 2 * GST_CL_MAX_SIDE);
  const gint pieces = (gint) (length / PIECE_LENGTH) + 1;
  GstClShape piece = { .kind = GST_CL_SHAPE_LINE,
    .color = gst_cl_canvas_color (&drawing->info, rgb),
    .dx = (end_x - x) / pieces,
    .dy = (end_y - y) / pieces,
    .size = thickness / 2 };

  for (gint i = 0; i < pieces; i++) {
    piece.x = x + i * piece.dx;
    piece.y = y + i * piece.dy;
    add_shape (drawing, piece, piece.x + MIN (piece.dx, 0) - piece.size,
        piece.y + MIN (piece.dy, 0) - piece.size, fabsf (piece.dx) + thickness + 1,
        fabsf (piece.dy) + thickness + 1);
  }
}

/* @box is upright. */
static void
add_rotated (GstClDrawing *drawing, GstClShape shape, GstVideoRectangle box)
{
  box = gst_cl_view_move_box (&drawing->view.to_frame, box);
  shape.x = (gfloat) box.x;
  shape.y = (gfloat) box.y;
  add_shape (drawing, shape, box.x, box.y, box.w, box.h);
}

/* Sets the dots of @character as they lie in the frame. @cell is the view of one glyph. */
static void
rotate_glyph (GstClShape *glyph, const GstClView *cell, gchar character)
{
  const guint64 upright = gst_cl_font_glyph (character);
  const gboolean plain = gst_cl_view_is_plain (cell);
  guint64 dots = plain ? upright : 0;

  for (gint i = 0; !plain && i < GST_CL_GLYPH_WIDTH * GST_CL_GLYPH_HEIGHT; i++) {
    if (!(upright >> i & 1))
      continue;

    const GstVideoRectangle dot = gst_cl_view_move_box (&cell->to_frame,
        (GstVideoRectangle){ i % GST_CL_GLYPH_WIDTH, i / GST_CL_GLYPH_WIDTH, 1, 1 });

    dots |= G_GUINT64_CONSTANT (1) << (dot.y * cell->frame.width + dot.x);
  }
  glyph->columns = cell->frame.width;
  glyph->dots[0] = (guint32) dots;
  glyph->dots[1] = (guint32) (dots >> 32);
}

void
gst_cl_drawing_add_tag (
    GstClDrawing *drawing, const GstClArea *over, const gchar *text, guint32 rgb)
{
  const GstVideoInfo *info = &drawing->info;
  const GstVideoRectangle box = gst_cl_view_move_box (&drawing->view.to_upright,
      (GstVideoRectangle){
          over->left, over->top, over->right - over->left, over->bottom - over->top });
  const gint dot = MAX ((gint) lround (MIN (info->width, info->height) / SIDE_PER_DOT), 1);
  const gint advance = (GST_CL_GLYPH_WIDTH + 1) * dot;
  const gint width = (gint) strlen (text) * advance + dot, height = (GST_CL_GLYPH_HEIGHT + 2) * dot;
  const GstClShape tag = { .kind = GST_CL_SHAPE_RECTANGLE,
    .color = gst_cl_canvas_color (info, rgb) };
  GstClShape glyph = {
    .kind = GST_CL_SHAPE_GLYPH, .color = gst_cl_canvas_color (info, 0), .size = dot
  };
  GstVideoRectangle place;

  if (!drawing->tags)
    drawing->tags = gst_cl_tag_space_new (drawing->view.upright, height);
  if (!gst_cl_tag_space_take (drawing->tags, box, width, &place))
    return;

  /* Subsampled chroma is coarser than the strokes, so they keep the tag's. */
  if (info->finfo->w_sub[1] > 0)
    glyph.color = (glyph.color & 0xff) | (tag.color & ~0xffu);
  add_rotated (drawing, tag, place);
  for (gint i = 0; text[i]; i++) {
    rotate_glyph (&glyph, &drawing->cell, text[i]);
    add_rotated (drawing, glyph,
        (GstVideoRectangle){ place.x + dot + i * advance, place.y + dot, GST_CL_GLYPH_WIDTH * dot,
            GST_CL_GLYPH_HEIGHT * dot });
  }
}

gboolean
gst_cl_drawing_is_empty (const GstClDrawing *drawing)
{
  return drawing->shapes->len == 0;
}

void
gst_cl_drawing_finish (GstClDrawing *drawing, GstClQueue *queue, const GstClFrame *frame)
{
  const GstClCanvas canvas = gst_cl_canvas_of (&frame->info);
  const guint count = drawing->shapes->len;
  const GstClGrid grid = gst_cl_or_idle (gst_cl_canvas_groups (queue, count, 1));
  GstClProgram *program = gst_cl_queue_load (queue, "draw.cl", NULL);

  if (count > 0 && (drawing->next_owner == 0 || drawing->next_owner > G_MAXUINT32 - count)) {
    gst_cl_array_zero (&drawing->owners, queue, sizeof (cl_uint) * canvas.width * canvas.height);
    drawing->next_owner = 1;
  }
  gst_cl_array_write (
      &drawing->uploaded, queue, drawing->shapes->data, count * sizeof (GstClShape));
  gst_cl_queue_run (queue, program, "claim_pixels", grid, GST_CL_VALUE (canvas),
      GST_CL_ARRAY (&drawing->uploaded), GST_CL_ARRAY (&drawing->owners),
      GST_CL_VALUE (drawing->next_owner));
  gst_cl_queue_run (queue, program, "paint_pixels", grid, GST_CL_VALUE (canvas),
      GST_CL_ARRAY (&drawing->uploaded), GST_CL_ARRAY (&drawing->owners),
      GST_CL_VALUE (drawing->next_owner), GST_CL_VALUE (frame->planes[0].memory));
  drawing->next_owner += count;
  g_array_set_size (drawing->shapes, 0);
  g_clear_pointer (&drawing->tags, gst_cl_tag_space_free);
}

void
gst_cl_tint (GstClQueue *queue, const GstClFrame *frame, const GstClPlane *mask, guint32 rgb)
{
  const GstClCanvas canvas = gst_cl_canvas_of (&frame->info);
  const guint32 color = mask->memory ? gst_cl_canvas_color (&frame->info, rgb) : 0;
  const gint rows = mask->memory ? canvas.height : 0;
  const GstClGrid grid = gst_cl_or_idle (gst_cl_queue_is_gpu (queue)
          ? gst_cl_grid (gst_cl_divide_up (mask->layout.width, 4), rows, 128, 1)
          : gst_cl_grid (1, rows, 1, 1));

  gst_cl_queue_run (queue, gst_cl_queue_load (queue, "draw.cl", NULL), "tint", grid,
      GST_CL_VALUE (canvas), GST_CL_VALUE (frame->planes[0].memory), GST_CL_PLANE (mask),
      GST_CL_VALUE (color));
}
