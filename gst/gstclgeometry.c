/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements that move the picture: sampling properties, output size and metadata. */
#include "gstclgeometry.h"

#include "gstclcarry.h"
#include "gstclmaskmeta.h"

G_DEFINE_ABSTRACT_TYPE (GstClGeometry, gst_cl_geometry, GST_TYPE_CL_FILTER)

static const GEnumValue interpolations[] = {
  { GST_CL_INTERPOLATION_NEAREST, "The nearest pixel", "nearest" },
  { GST_CL_INTERPOLATION_LINEAR, "Bilinear, from 2x2 pixels", "linear" },
  { GST_CL_INTERPOLATION_CUBIC, "Bicubic, from 4x4 pixels", "cubic" },
  { 0 },
};

static const GEnumValue borders[] = {
  { GST_CL_BORDER_CONSTANT, "The border colour", "constant" },
  { GST_CL_BORDER_REPLICATE, "The edge pixel: aa|abcd|dd", "replicate" },
  { GST_CL_BORDER_REFLECT, "A mirror image: ba|abcd|dc", "reflect" },
  { GST_CL_BORDER_REFLECT_101, "A mirror image about the edge pixel: cb|abcd|cb", "reflect-101" },
  { GST_CL_BORDER_WRAP, "The opposite side: cd|abcd|ab", "wrap" },
  { 0 },
};

static GstClSize
size_of (const GstVideoInfo *info)
{
  return (GstClSize){ info->width, info->height };
}

static gboolean
same_size (GstClSize a, GstClSize b)
{
  return a.width == b.width && a.height == b.height;
}

GstClSize
gst_cl_geometry_get_input_size (GstClGeometry *self)
{
  return size_of (&self->parent.in_info);
}

GstClSize
gst_cl_geometry_get_output_size (GstClGeometry *self)
{
  return size_of (&self->parent.out_info);
}

static GstClSize
get_preferred_size (GstClGeometry *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));

  return self->preferred_size;
}

void
gst_cl_geometry_prefer_size (GstClGeometry *self, GstClSize size)
{
  if (same_size (size, get_preferred_size (self)))
    return;
  GST_OBJECT_LOCK (self);
  self->preferred_size = size;
  GST_OBJECT_UNLOCK (self);
  gst_base_transform_reconfigure_src (GST_BASE_TRANSFORM (self));
}

void
gst_cl_geometry_set_mapping (GstClGeometry *self, GstClMapping *mapping)
{
  if (!gst_cl_sampler_set_mapping (&self->sampler, mapping))
    return;
  g_clear_pointer (&self->locator, gst_cl_locator_free);
  self->locator = gst_cl_locator_new (mapping);
}

static gboolean
is_identity (GstClGeometry *self)
{
  const GstClMapping *mapping = self->sampler.mapping;

  return gst_cl_mapping_is_matrix (mapping) &&
      gst_cl_matrix_equal (mapping->to_source, GST_CL_MATRIX_IDENTITY) &&
      same_size (mapping->size, gst_cl_geometry_get_input_size (self));
}

static void
warp_mask (GstClGeometry *self, GstBuffer *input, GstBuffer *output)
{
  GstClQueue *queue = self->parent.queue;
  const GstClSize size = gst_cl_geometry_get_output_size (self);
  gboolean learning;
  GstVideoInfo info;
  GstClPlane from;
  GstClFrame to;

  if (!gst_cl_frame_open_mask (&from, queue, input, &learning))
    return;
  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_GRAY8, size.width, size.height);

  g_autoptr (GstBuffer) mask = gst_cl_frame_create (&to, queue, &info);

  gst_cl_sampler_warp_mask (&self->sampler, queue, self->sampling.border, &from,
      gst_cl_geometry_get_input_size (self), &to);
  gst_buffer_add_video_meta (
      mask, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, size.width, size.height);
  gst_cl_buffer_set_mask (output, mask, learning);
}

void
gst_cl_geometry_warp (GstClGeometry *self, GstBuffer **buffer, const GstClFrame *frame)
{
  GstClFilter *filter = GST_CL_FILTER (self);

  if (!is_identity (self)) {
    g_autoptr (GstBuffer) input = *buffer;
    GstClFrame output;

    *buffer = gst_cl_frame_create (&output, filter->queue, &filter->out_info);
    gst_cl_sampler_warp_frame (&self->sampler, filter->queue, &self->sampling, frame, &output);
    gst_cl_carry_metadata (input, *buffer, self->locator);
    warp_mask (self, input, *buffer);
  }
  gst_cl_carry_origin (*buffer, self->sampler.mapping);
}

static gboolean
gst_cl_geometry_process (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error)
{
  gst_cl_geometry_warp (GST_CL_GEOMETRY (filter), buffer, frame);
  return TRUE;
}

static void
gst_cl_geometry_stop (GstClFilter *filter)
{
  GstClGeometry *self = GST_CL_GEOMETRY (filter);

  gst_cl_sampler_clear (&self->sampler);
  g_clear_pointer (&self->locator, gst_cl_locator_free);
  gst_cl_geometry_prefer_size (self, (GstClSize){ 0 });
}

static GstCaps *
gst_cl_geometry_transform_caps (
    GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  g_autoptr (GstCaps) other = gst_caps_copy (caps);

  gst_caps_set_simple (other, "width", GST_TYPE_INT_RANGE, 1, GST_CL_MAX_SIDE, "height",
      GST_TYPE_INT_RANGE, 1, GST_CL_MAX_SIDE, NULL);
  return filter ? gst_caps_intersect_full (filter, other, GST_CAPS_INTERSECT_FIRST)
                : g_steal_pointer (&other);
}

/* Where caps leave colorimetry and siting out, their defaults depend on the height. The samples
 * keep their meaning at any size, so the output may have to say what the input did not. */
static void
keep_color_meaning (const GstVideoInfo *input, GstCaps *caps)
{
  GstVideoInfo output;

  if (!GST_VIDEO_INFO_IS_YUV (input) || !gst_video_info_from_caps (&output, caps))
    return;

  g_autofree gchar *colorimetry = gst_video_colorimetry_to_string (&input->colorimetry);
  g_autofree gchar *site = gst_video_chroma_site_to_string (input->chroma_site);
  const GstStructure *fields = gst_caps_get_structure (caps, 0);

  if (colorimetry && !gst_structure_has_field (fields, "colorimetry") &&
      !gst_video_colorimetry_is_equal (&input->colorimetry, &output.colorimetry))
    gst_caps_set_simple (caps, "colorimetry", G_TYPE_STRING, colorimetry, NULL);
  if (site && !gst_structure_has_field (fields, "chroma-site") &&
      input->chroma_site != output.chroma_site)
    gst_caps_set_simple (caps, "chroma-site", G_TYPE_STRING, site, NULL);
}

static GstCaps *
gst_cl_geometry_fixate_caps (
    GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps, GstCaps *other)
{
  GstVideoInfo input;

  if (gst_caps_is_empty (other) || !gst_video_info_from_caps (&input, caps))
    return other;

  const GstClSize preferred = get_preferred_size (GST_CL_GEOMETRY (transform));
  const GstClSize size = preferred.width > 0 ? preferred : size_of (&input);
  g_autoptr (GstCaps) sized = gst_caps_new_simple (
      "video/x-raw", "width", G_TYPE_INT, size.width, "height", G_TYPE_INT, size.height, NULL);

  if (gst_caps_can_intersect (other, sized))
    gst_caps_take (&other, gst_caps_intersect_full (other, sized, GST_CAPS_INTERSECT_FIRST));
  other = gst_caps_make_writable (gst_caps_truncate (other));

  /* A side that downstream leaves open keeps the picture's shape. */
  GstStructure *fields = gst_caps_get_structure (other, 0);
  gint width = input.width, height = input.height;

  if (gst_structure_get_int (fields, "height", &height))
    width = (gint) gst_util_uint64_scale_int_round (height, input.width, input.height);
  gst_structure_fixate_field_nearest_int (fields, "width", width);
  gst_structure_get_int (fields, "width", &width);
  gst_structure_fixate_field_nearest_int (
      fields, "height", (gint) gst_util_uint64_scale_int_round (width, input.height, input.width));

  other = gst_caps_fixate (other);
  keep_color_meaning (&input, other);
  return other;
}

static void
gst_cl_geometry_class_init (GstClGeometryClass *klass)
{
  GST_BASE_TRANSFORM_CLASS (klass)->transform_caps = gst_cl_geometry_transform_caps;
  GST_BASE_TRANSFORM_CLASS (klass)->fixate_caps = gst_cl_geometry_fixate_caps;
  GST_CL_FILTER_CLASS (klass)->process = gst_cl_geometry_process;
  GST_CL_FILTER_CLASS (klass)->stop = gst_cl_geometry_stop;

  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGeometry, sampling.interpolation),
      gst_cl_param_spec_enum ("interpolation", "Interpolation",
          "How a position between pixels is sampled", "GstClInterpolation", interpolations,
          GST_CL_INTERPOLATION_LINEAR));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGeometry, sampling.border),
      gst_cl_param_spec_enum ("border", "Border", "What lies outside the source", "GstClBorder",
          borders, GST_CL_BORDER_CONSTANT));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClGeometry, sampling.border_color),
      g_param_spec_uint ("border-color", "Border color",
          "The colour of a constant border, and of pixels that have no source, as 0xAARRGGBB", 0,
          G_MAXUINT32, 0, GST_CL_SETTING | GST_PARAM_CONTROLLABLE));

  gst_type_mark_as_plugin_api (GST_TYPE_CL_GEOMETRY, 0);
}

static void
gst_cl_geometry_init (GstClGeometry *self)
{
}
