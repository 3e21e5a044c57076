/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shapes, collected on the host and drawn on the device. */
#include "gstcldrawing.h"

#include "gstclfont.h"

#include <math.h>

/* A shape costs its whole area, so lines are cut into pieces of at most so many pixels. */
#define PIECE_LENGTH 32
#define MAX_LINE_LENGTH 65536

/* Text grows by a pixel a dot with every so many pixels of the frame's shorter side. */
#define SIDE_PER_DOT 360.0

struct GstClDrawing {
  GstVideoInfo info;
  GArray *shapes;
  GstClArray uploaded, owners;
  guint32 next_owner; /* above all in @owners; 0 if they must be cleared */
};

GstClDrawing *
gst_cl_drawing_new (const GstVideoInfo *info)
{
  GstClDrawing *drawing = g_new0 (GstClDrawing, 1);

  drawing->info = *info;
  drawing->shapes = g_array_new (FALSE, FALSE, sizeof (GstClShape));
  return drawing;
}

void
gst_cl_drawing_free (GstClDrawing *drawing)
{
  g_array_unref (drawing->shapes);
  gst_cl_array_clear (&drawing->uploaded);
  gst_cl_array_clear (&drawing->owners);
  g_free (drawing);
}

static void
add_shape (
    GstClDrawing *drawing, GstClShape shape, gdouble x, gdouble y, gdouble width, gdouble height)
{
  if (gst_cl_canvas_clip (&drawing->info, x, y, width, height, &shape.area))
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

  if (!gst_cl_canvas_clip (&drawing->info, x, y, width, height, &visible))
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

void
gst_cl_drawing_add_line (GstClDrawing *drawing, gfloat x, gfloat y, gfloat end_x, gfloat end_y,
    gfloat thickness, guint32 rgb)
{
  const gfloat length = hypotf (end_x - x, end_y - y);

  if (!isless (length, MAX_LINE_LENGTH))
    return;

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

void
gst_cl_drawing_add_tag (GstClDrawing *drawing, gint x, gint y, const gchar *text, guint32 rgb)
{
  const GstVideoInfo *info = &drawing->info;
  const gint dot = MAX ((gint) lround (MIN (info->width, info->height) / SIDE_PER_DOT), 1);
  const gint advance = (GST_CL_GLYPH_WIDTH + 1) * dot;
  const gint width = (gint) strlen (text) * advance + dot, height = (GST_CL_GLYPH_HEIGHT + 2) * dot;
  const gint left = MAX (MIN (x, info->width - width), 0), top = MAX (y, height) - height;
  const GstClShape tag = { .kind = GST_CL_SHAPE_RECTANGLE,
    .color = gst_cl_canvas_color (info, rgb) };
  GstClShape glyph = {
    .kind = GST_CL_SHAPE_GLYPH, .color = gst_cl_canvas_color (info, 0), .y = top + dot, .size = dot
  };

  /* Subsampled chroma is coarser than the strokes, so they keep the tag's. */
  if (info->finfo->w_sub[1] > 0)
    glyph.color = (glyph.color & 0xff) | (tag.color & ~0xffu);
  add_shape (drawing, tag, left, top, width, height);
  for (gint i = 0; text[i]; i++) {
    const guint64 dots = gst_cl_font_glyph (text[i]);

    glyph.x = left + dot + i * advance;
    glyph.dots[0] = (guint32) dots;
    glyph.dots[1] = (guint32) (dots >> 32);
    add_shape (
        drawing, glyph, glyph.x, glyph.y, GST_CL_GLYPH_WIDTH * dot, GST_CL_GLYPH_HEIGHT * dot);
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
  /* A CPU's driver compiles a kernel at its first launch, so the first frame gets an empty shape.
   */
  if (drawing->next_owner == 0 && gst_cl_drawing_is_empty (drawing))
    g_array_append_vals (drawing->shapes, &(GstClShape){ 0 }, 1);

  const GstClCanvas canvas = gst_cl_canvas_of (&frame->info);
  const guint count = drawing->shapes->len;
  const GstClGrid grid = gst_cl_canvas_groups (queue, count, 1, GST_CL_CANVAS_LANES);
  GstClProgram *program = gst_cl_queue_load (queue, "draw.cl", NULL);

  if (count == 0)
    return;
  if (drawing->next_owner == 0 || drawing->next_owner > G_MAXUINT32 - count) {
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
}

void
gst_cl_tint (GstClQueue *queue, const GstClFrame *frame, const GstClPlane *mask, guint32 rgb)
{
  const GstClCanvas canvas = gst_cl_canvas_of (&frame->info);
  const guint32 color = gst_cl_canvas_color (&frame->info, rgb);
  const GstClGrid grid = gst_cl_queue_is_gpu (queue)
      ? gst_cl_grid (mask->layout.stride / 4, canvas.height, 128, 1)
      : gst_cl_grid (1, canvas.height, 1, 1);

  gst_cl_queue_run (queue, gst_cl_queue_load (queue, "draw.cl", NULL), "tint", grid,
      GST_CL_VALUE (canvas), GST_CL_VALUE (frame->planes[0].memory), GST_CL_PLANE (mask),
      GST_CL_VALUE (color));
}
