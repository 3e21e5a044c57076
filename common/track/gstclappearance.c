/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The appearance of boxes, which the device computes: colour histograms and a small template. */
#include "gstclappearance.h"

#include "gstclview.h"

/* The shares of a box's sides that are sampled. Its rim is mostly background. */
#define SPAN_ACROSS 0.6
#define SPAN_DOWN 0.9

#define HISTOGRAMS (3 * GST_CL_APPEARANCE_BANDS)

/* The bins of a band's brightness, and then those of its colour. */
#define HALF_BAND (GST_CL_APPEARANCE_BINS / 2)

typedef struct {
  GstClPlane plane;
  cl_int4 format;
} Component;

#define COMPONENT(component) GST_CL_PLANE (&(component).plane), GST_CL_VALUE ((component).format)

static Component
component_of (const GstClFrame *frame, guint wanted)
{
  const GstVideoFormatInfo *format = frame->info.finfo;
  const guint index = wanted < format->n_components ? wanted : 0;
  Component component = { frame->planes[format->plane[index]],
    { { format->pixel_stride[index], (gint) format->w_sub[index], (gint) format->h_sub[index] } } };

  component.plane.layout.offset += (gint) format->poffset[index];
  return component;
}

void
gst_cl_describer_enqueue (GstClDescriber *describer, GstClQueue *queue, const GstClFrame *frame,
    GstVideoOrientationMethod rotation, const GArray *boxes)
{
  const Component parts[] = { component_of (frame, 0), component_of (frame, 1),
    component_of (frame, 2) };
  const GstClMatrix upright = gst_cl_rotation_to_matrix (rotation);
  const gsize count = boxes->len, items = count * GST_CL_APPEARANCE_BANDS;
  const gsize group =
      gst_cl_queue_is_gpu (queue) ? GST_CL_APPEARANCE_GRID * GST_CL_APPEARANCE_GRID : 1;
  g_autofree GstClAppearanceArea *areas = g_new (GstClAppearanceArea, count);

  for (gsize i = 0; i < count; i++) {
    const GstClBox *box = &g_array_index (boxes, GstClBox, i);

    areas[i] = (GstClAppearanceArea){ box->x, box->y, SPAN_ACROSS * box->width * upright.m[0],
      SPAN_ACROSS * box->height * upright.m[1], SPAN_DOWN * box->width * upright.m[3],
      SPAN_DOWN * box->height * upright.m[4] };
  }
  gst_cl_array_write (&describer->areas, queue, areas, count * sizeof *areas);
  gst_cl_array_reserve (&describer->results, queue, count * sizeof (GstClAppearance));
  gst_cl_queue_run (queue, gst_cl_queue_load (queue, "appearance.cl", NULL), "describe_boxes",
      gst_cl_or_idle (gst_cl_or_wider (gst_cl_grid (items * group, 1, group, 1))),
      COMPONENT (parts[0]), COMPONENT (parts[1]), COMPONENT (parts[2]),
      GST_CL_INT (GST_VIDEO_INFO_IS_YUV (&frame->info)), GST_CL_INT (count),
      GST_CL_ARRAY (&describer->areas), GST_CL_ARRAY (&describer->results));
  if (count > 0)
    describer->read =
        gst_cl_queue_read (queue, describer->results.memory, 0, count * sizeof (GstClAppearance));
}

const GstClAppearance *
gst_cl_describer_collect (GstClDescriber *describer, GstClQueue *queue)
{
  return gst_cl_queue_collect (queue, describer->read);
}

void
gst_cl_describer_clear (GstClDescriber *describer)
{
  gst_cl_array_clear (&describer->areas);
  gst_cl_array_clear (&describer->results);
}

static gint
squared_difference (const guint8 *a, const guint8 *b)
{
  gint sum = 0;

  for (gint i = 0; i < HALF_BAND; i++)
    sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

gdouble
gst_cl_appearance_distance (const GstClAppearance *a, const GstClAppearance *b)
{
  gint brightness = 0, colour = 0;

  for (gsize i = 0; i < sizeof a->bins; i += GST_CL_APPEARANCE_BINS) {
    brightness += squared_difference (&a->bins[i], &b->bins[i]);
    colour += squared_difference (&a->bins[i + HALF_BAND], &b->bins[i + HALF_BAND]);
  }

  /* Colour makes about half of a distance, so without it all things would seem alike. In grey
   * video, whatever its format, brightness stands in for it. */
  return (brightness + (colour > 0 ? colour : brightness)) / (2.0 * HISTOGRAMS * 255 * 255);
}

gdouble
gst_cl_appearance_correlation (const GstClAppearance *a, const GstClAppearance *b)
{
  const gint count = sizeof a->cells;
  gint sum_a = 0, sum_b = 0, aa = 0, ab = 0, bb = 0;

  for (gint i = 0; i < count; i++) {
    sum_a += a->cells[i];
    sum_b += b->cells[i];
    aa += a->cells[i] * a->cells[i];
    ab += a->cells[i] * b->cells[i];
    bb += b->cells[i] * b->cells[i];
  }

  /* Each variance gains one grey level of noise. */
  return (count * ab - sum_a * sum_b) /
      sqrt ((gdouble) (count * (aa + count) - sum_a * sum_a) *
          (count * (bb + count) - sum_b * sum_b));
}

void
gst_cl_appearance_blend (GstClAppearance *appearance, const GstClAppearance *other, gdouble share)
{
  const guint16 parts = (guint16) lrint (256 * share);
  const GstClAppearance added = *other;

  for (gsize i = 0; i < sizeof appearance->bins; i++)
    appearance->bins[i] =
        (guint16) (appearance->bins[i] * (256 - parts) + added.bins[i] * parts + 128) >> 8;
}
