/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the decoded frames of a video alike. */
#include "canvas.h"

#include "container.h"

#include <gst/video/video.h>
#include <libavfilter/avfilter.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/pixdesc.h>
#include <math.h>

#define MATRIX_SIZE (9 * sizeof (gint32))

typedef struct {
  const gchar *filters; /* NULL if the frame is upright */
  gboolean swaps_sides;
} Orientation;

struct Canvas {
  Orientation of_container, of_stream; /* the second holds until a frame states another */
  Orientation at_start; /* of_stream, for the first frame */
  Margins crop;
  AVRational pixel_shape; /* the container's, or 0 */
  gboolean shows_alpha, is_drawn_on;
  AVFrame *model;

  gchar *recipe; /* of the graph */
  AVFilterGraph *graph;
};

/* A display matrix takes x, y to ax + cy, bx + dy. This is the nearest of the eight orientations.
 */
static Orientation
read_matrix (const gint32 *matrix, gsize size)
{
  /* vflip alone would give rows that run backward in memory. */
  static const gchar *const flips[] = { NULL, "hflip", "vflip,copy", "vflip,hflip" };
  static const gchar *const transposes[] = { "transpose=cclock_flip", "transpose=clock",
    "transpose=cclock", "transpose=clock_flip" };

  if (!matrix || size < MATRIX_SIZE)
    return (Orientation){ 0 };

  const gdouble a = matrix[0], b = matrix[1], c = matrix[3], d = matrix[4];

  if (fabs (a) + fabs (d) >= fabs (b) + fabs (c))
    return (Orientation){ flips[(a < 0) + 2 * (d < 0)] };
  return (Orientation){ transposes[(c < 0) + 2 * (b < 0)], TRUE };
}

Canvas *
canvas_new (const gchar *path, const AVFormatContext *format, const AVStream *stream)
{
  Canvas *self = g_new0 (Canvas, 1);
  const gchar *kind = format->iformat->name;
  const Presentation stated = g_str_has_prefix (kind, "matroska") ? container_read_matroska (path)
      : g_str_has_prefix (kind, "mov") ? container_read_mp4 (path, stream->id)
                                       : (Presentation){ 0 };
  gsize size;
  const gint32 *matrix = libav_get_side_data (stream, AV_PKT_DATA_DISPLAYMATRIX, &size);

  self->of_container = read_matrix (matrix, size);
  if (!matrix && stated.has_matrix)
    self->of_container = read_matrix (stated.matrix, sizeof stated.matrix);
  self->crop = stated.crop;
  self->pixel_shape = stream->sample_aspect_ratio;
  /* In AVI, screen recorders leave the fourth byte of a pixel at 0. */
  self->shows_alpha = !g_str_equal (kind, "avi");
  return self;
}

void
canvas_free (Canvas *self)
{
  av_frame_free (&self->model);
  avfilter_graph_free (&self->graph);
  g_free (self->recipe);
  g_free (self);
}

const AVFrame *
canvas_get_model (const Canvas *self)
{
  return self->model;
}

/* A frame as a player shows it. */
typedef struct {
  GstVideoRectangle shown; /* of the frame as it lies */
  Orientation orientation;
  gint width, height;
  AVRational pixel_shape;
  gboolean has_alpha, is_rgb, has_full_range;
} View;

/* Players ignore a crop that would leave nothing. */
static GstVideoRectangle
crop_frame (const AVFrame *frame, Margins crop)
{
  const GstVideoRectangle rest = { (gint) crop.left, (gint) crop.top,
    frame->width - (gint) (crop.left + crop.right),
    frame->height - (gint) (crop.top + crop.bottom) };

  return rest.w > 0 && rest.h > 0 ? rest : (GstVideoRectangle){ 0, 0, frame->width, frame->height };
}

static View
view_of (Canvas *self, const AVFrame *frame)
{
  const AVFrameSideData *side = av_frame_get_side_data (frame, AV_FRAME_DATA_DISPLAYMATRIX);
  const AVPixFmtDescriptor *pixel = av_pix_fmt_desc_get (frame->format);
  AVRational shape = self->pixel_shape.num > 0 ? self->pixel_shape : frame->sample_aspect_ratio;
  View view = { crop_frame (frame, self->crop) };

  if (side)
    self->of_stream = read_matrix ((const gint32 *) side->data, side->size);
  if (shape.num <= 0 || shape.den <= 0)
    shape = (AVRational){ 1, 1 };
  /* All players follow the container, and only some the stream. */
  view.orientation = self->of_container.filters ? self->of_container : self->of_stream;
  view.width = view.orientation.swaps_sides ? view.shown.h : view.shown.w;
  view.height = view.orientation.swaps_sides ? view.shown.w : view.shown.h;
  view.pixel_shape = view.orientation.swaps_sides ? av_inv_q (shape) : shape;
  view.has_alpha = self->shows_alpha && (pixel->flags & AV_PIX_FMT_FLAG_ALPHA);
  view.is_rgb = view.has_alpha || (pixel->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL));
  view.has_full_range = !view.is_rgb &&
      (frame->color_range == AVCOL_RANGE_JPEG || pixel->nb_components < 3 ||
          g_str_has_prefix (pixel->name, "yuvj"));
  return view;
}

void
canvas_fit (Canvas *self, const AVFrame *frame)
{
  const View view = view_of (self, frame);

  if (!self->model) {
    self->model = libav_need (av_frame_alloc ());
    self->at_start = self->of_stream;
  }

  AVFrame *model = self->model;
  const gboolean resizes =
      model->width > 0 && (view.width != model->width || view.height != model->height);

  if (view.width > model->width) {
    libav_copy_description (model, frame);
    model->sample_aspect_ratio = view.pixel_shape;
    model->color_range = view.has_full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    if (view.is_rgb || model->colorspace == AVCOL_SPC_RGB)
      model->colorspace = AVCOL_SPC_BT709;
  }
  model->width = MAX (model->width, view.width);
  model->height = MAX (model->height, view.height);
  if (resizes || view.orientation.filters || model->height % 4 != 0 || view.shown.y % 2 != 0)
    libav_set_progressive (model);

  /* Halved chroma, which every player takes, needs even sides. */
  if (model->color_range == AVCOL_RANGE_JPEG)
    model->format = (model->width | model->height) % 2 ? AV_PIX_FMT_YUVJ444P : AV_PIX_FMT_YUVJ420P;
  else
    model->format = (model->width | model->height) % 2 ? AV_PIX_FMT_YUV444P : AV_PIX_FMT_YUV420P;
}

/* @share of a canvas's side, which is kept even unless it is all of it. */
static gint
scale_side (gint side, gdouble share)
{
  const gint scaled = 2 * (gint) MAX (lround (MIN (share, 1) * side / 2), 1);

  return scaled >= side - 1 ? side : scaled;
}

static gchar *
write_recipe (Canvas *self, const AVFrame *frame)
{
  const AVFrame *model = self->model;
  const View view = view_of (self, frame);
  const gboolean wants_full_range = model->color_range == AVCOL_RANGE_JPEG;
  const gboolean resizes = view.width != model->width || view.height != model->height;
  const gdouble widening = !resizes
      ? 1
      : av_q2d (av_div_q (view.pixel_shape, model->sample_aspect_ratio)) * view.width /
          view.height * model->height / model->width;
  GString *line = g_string_new (NULL);

  g_string_printf (line, "buffer@in=video_size=%dx%d:pix_fmt=%d:time_base=1/1,", frame->width,
      frame->height, frame->format);
  if (view.shown.w != frame->width || view.shown.h != frame->height)
    g_string_append_printf (line, "crop=%d:%d:%d:%d:exact=1,copy,", view.shown.w, view.shown.h,
        view.shown.x, view.shown.y);
  if (view.has_alpha)
    g_string_append (line, "scale,format=gbrap,premultiply=inplace=1,");
  if (resizes || frame->format != model->format || view.has_full_range != wants_full_range) {
    const gint width = scale_side (model->width, widening),
               height = scale_side (model->height, 1 / widening);
    const gboolean swaps = view.orientation.swaps_sides;

    g_string_append_printf (line, "scale=%d:%d:interl=%d:in_range=%s:out_range=%s%s,format=%s,",
        swaps ? height : width, swaps ? width : height, libav_is_interlaced (model),
        view.is_rgb               ? "auto"
            : view.has_full_range ? "pc"
                                  : "tv",
        wants_full_range ? "pc" : "tv", view.is_rgb ? ":out_color_matrix=bt709" : "",
        av_get_pix_fmt_name (model->format));
  }
  if (view.orientation.filters)
    g_string_append_printf (line, "%s,", view.orientation.filters);
  if (resizes)
    g_string_append_printf (line, "pad=%d:%d:-1:-1,", model->width, model->height);
  g_string_append_printf (line, "format=%s,buffersink@out", av_get_pix_fmt_name (model->format));
  return g_string_free (line, FALSE);
}

static gint
build_graph (Canvas *self)
{
  AVFilterInOut *inputs = NULL, *outputs = NULL;

  avfilter_graph_free (&self->graph);
  self->graph = libav_need (avfilter_graph_alloc ());

  const gint status = avfilter_graph_parse2 (self->graph, self->recipe, &inputs, &outputs);

  avfilter_inout_free (&inputs);
  avfilter_inout_free (&outputs);
  return status < 0 ? status : avfilter_graph_config (self->graph, NULL);
}

gboolean
canvas_draw (Canvas *self, AVFrame *frame, GError **error)
{
  gint status = 0;

  if (!self->is_drawn_on)
    self->of_stream = self->at_start;
  self->is_drawn_on = TRUE;

  g_autofree gchar *recipe = write_recipe (self, frame);

  if (g_strcmp0 (recipe, self->recipe) != 0) {
    g_free (self->recipe);
    self->recipe = g_steal_pointer (&recipe);
    status = build_graph (self);
  }
  if (status >= 0)
    status = av_buffersrc_add_frame (avfilter_graph_get_filter (self->graph, "buffer@in"), frame);
  if (status >= 0)
    status =
        av_buffersink_get_frame (avfilter_graph_get_filter (self->graph, "buffersink@out"), frame);
  return libav_check (status, "Its frames cannot be converted", error);
}
