/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements that move the picture: sampling properties, output size and metadata. */
#include "gstclgeometry.h"

#include "gstclinterlace.h"
#include "gstclmaskmeta.h"
#include "gstclwarpmeta.h"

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

GstClSize
gst_cl_geometry_get_input_size (GstClGeometry *self)
{
  return gst_cl_size_of (&self->parent.in_info);
}

GstClSize
gst_cl_geometry_get_output_size (GstClGeometry *self)
{
  return gst_cl_size_of (&self->parent.out_info);
}

gboolean
gst_cl_geometry_antialiases (GstClGeometry *self)
{
  return self->sampling.antialias;
}

static GstClSize
get_preferred_size (GstClGeometry *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));

  return self->preferred_size;
}

static gboolean
makes_square_pixels (gpointer self)
{
  return g_atomic_int_get (&GST_CL_GEOMETRY (self)->square_pixels);
}

void
gst_cl_geometry_make_square_pixels (GstClGeometry *self, gboolean square)
{
  if (g_atomic_int_compare_and_exchange (&self->square_pixels, !square, square))
    gst_base_transform_reconfigure_src (GST_BASE_TRANSFORM (self));
}

void
gst_cl_geometry_prefer_size (GstClGeometry *self, GstClSize size)
{
  if (gst_cl_size_equal (size, get_preferred_size (self)))
    return;
  GST_OBJECT_LOCK (self);
  self->preferred_size = size;
  GST_OBJECT_UNLOCK (self);
  gst_base_transform_reconfigure_src (GST_BASE_TRANSFORM (self));
}

/* As seen at the middle of the output. */
static GstVideoOrientationMethod
nearest_orientation (const GstClMapping *mapping)
{
  const GstClPosition at = { mapping->size.width / 2.0, mapping->size.height / 2.0 };
  const GstClPosition from = gst_cl_mapping_to_source (mapping, at);
  const GstClPosition across =
      gst_cl_mapping_to_source (mapping, (GstClPosition){ at.x - 1, at.y });
  const GstClPosition down = gst_cl_mapping_to_source (mapping, (GstClPosition){ at.x, at.y - 1 });

  /* The transpose of the way back, since that is the inverse of a rotation. */
  return gst_cl_rotation_from_matrix ((GstClMatrix){
      { from.x - across.x, from.y - across.y, 0, from.x - down.x, from.y - down.y } });
}

void
gst_cl_geometry_set_mapping (GstClGeometry *self, GstClMapping *mapping)
{
  if (!gst_cl_sampler_set_mapping (&self->sampler, mapping))
    return;
  g_clear_pointer (&self->forward, gst_cl_forward_map_free);
  self->forward = gst_cl_forward_map_new (mapping);
  self->rotation = nearest_orientation (mapping);
}

static gboolean
is_identity (GstClGeometry *self)
{
  const GstClMapping *mapping = self->sampler.mapping;

  return gst_cl_mapping_is_matrix (mapping) &&
      gst_cl_matrix_equal (mapping->to_source, GST_CL_MATRIX_IDENTITY) &&
      gst_cl_size_equal (mapping->size, gst_cl_geometry_get_input_size (self));
}

/* Whether each row of the output comes from the same row of the input, and from no other. */
static gboolean
keeps_rows (GstClGeometry *self)
{
  const GstClMapping *mapping = self->sampler.mapping;
  const gdouble *m = mapping->to_source.m;

  return gst_cl_mapping_is_matrix (mapping) && m[3] == 0 && m[4] == m[8] && m[5] == 0 &&
      m[6] == 0 && m[7] == 0 && mapping->size.height == self->parent.in_info.height;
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

  if (gst_cl_buffer_is_interlaced (*buffer, &filter->in_info) && !keeps_rows (self))
    gst_cl_queue_fail (filter->queue,
        g_error_new (GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
            "The video is interlaced, and moving its rows would mix its two fields; put "
            "deinterlace before %s",
            GST_OBJECT_NAME (gst_element_get_factory (GST_ELEMENT (self)))));
  if (!is_identity (self)) {
    g_autoptr (GstBuffer) input = *buffer;
    GstClFrame output;

    *buffer = gst_cl_frame_create (&output, filter->queue, &filter->out_info);
    gst_cl_sampler_warp_frame (&self->sampler, filter->queue, &self->sampling, frame, &output);
    gst_cl_warp_meta_move (input, *buffer, self->forward);
    gst_cl_warp_meta_move_search_records (*buffer, self->sampler.mapping,
        gst_cl_geometry_get_input_size (self),
        self->sampling.border != GST_CL_BORDER_CONSTANT &&
            self->sampling.border != GST_CL_BORDER_REPLICATE);
    warp_mask (self, input, *buffer);
  }
  gst_cl_warp_meta_add_origin (*buffer, self->sampler.mapping);
  gst_cl_orientation_send_rotation (&filter->orientation, &filter->parent, self->rotation);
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
  g_clear_pointer (&self->forward, gst_cl_forward_map_free);
  gst_cl_geometry_prefer_size (self, (GstClSize){ 0 });
}

static GstCaps *
gst_cl_geometry_transform_caps (GstClFilter *filter, GstPadDirection direction, const GstCaps *caps)
{
  GstCaps *other = gst_caps_copy (caps);

  gst_caps_set_simple (other, "width", GST_TYPE_INT_RANGE, 1, GST_CL_MAX_SIDE, "height",
      GST_TYPE_INT_RANGE, 1, GST_CL_MAX_SIDE, NULL);
  for (guint i = 0; makes_square_pixels (filter) && i < gst_caps_get_size (other); i++)
    gst_structure_set (gst_caps_get_structure (other, i), "pixel-aspect-ratio",
        GST_TYPE_FRACTION_RANGE, 1, G_MAXINT, G_MAXINT, 1, NULL);
  return other;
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
  const GstClSize size = preferred.width > 0 ? preferred : gst_cl_size_of (&input);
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
  if (gst_structure_has_field (fields, "pixel-aspect-ratio"))
    gst_structure_fixate_field_nearest_fraction (fields, "pixel-aspect-ratio", 1, 1);

  other = gst_caps_fixate (other);
  keep_color_meaning (&input, other);
  return other;
}

static void
gst_cl_geometry_class_init (GstClGeometryClass *klass)
{
  GST_CL_FILTER_CLASS (klass)->transform_caps = gst_cl_geometry_transform_caps;
  GST_BASE_TRANSFORM_CLASS (klass)->fixate_caps = gst_cl_geometry_fixate_caps;
  GST_CL_FILTER_CLASS (klass)->process = gst_cl_geometry_process;
  GST_CL_FILTER_CLASS (klass)->stop = gst_cl_geometry_stop;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGeometry, sampling.interpolation),
      gst_cl_param_spec_enum ("interpolation", "Interpolation",
          "How a position between pixels is sampled", "GstClInterpolation", interpolations,
          GST_CL_INTERPOLATION_LINEAR));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGeometry, sampling.border),
      gst_cl_param_spec_enum ("border", "Border", "What lies outside the source", "GstClBorder",
          borders, GST_CL_BORDER_CONSTANT));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGeometry, sampling.border_color),
      g_param_spec_uint ("border-color", "Border color",
          "The colour of a constant border, and of pixels that have no source, as 0xAARRGGBB", 0,
          G_MAXUINT32, 0, GST_CL_SETTING | GST_PARAM_CONTROLLABLE));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClGeometry, sampling.antialias),
      g_param_spec_boolean ("antialias", "Antialias",
          "Where the picture shrinks, make each pixel the mean of the area that it covers", FALSE,
          GST_CL_SETTING));

  gst_type_mark_as_plugin_api (GST_TYPE_CL_GEOMETRY, 0);
}

static void
gst_cl_geometry_init (GstClGeometry *self)
{
}
