/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clremap
 * @title: clremap
 *
 * Undoes a lens's distortion from its calibration file, or moves each pixel as a map says, with the
 * results of OpenCV's initUndistortRectifyMap() and remap(). Objects, points and masks move with
 * the picture.
 *
 * |[
 * gst-launch-1.0 v4l2src ! videoconvert ! clremap calibration=lens.yml alpha=0 \
 *     ! videoconvert ! autovideosink
 * ]|
 */
#include "gstclgeometry.h"
#include "gstclmapfile.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_remap_debug);
#define GST_CAT_DEFAULT gst_cl_remap_debug

#define NO_ALPHA (-1)

typedef enum {
  SOURCE_NONE,
  SOURCE_MAP,
  SOURCE_MAP_PAIR,
  SOURCE_MAP_DATA,
  SOURCE_CALIBRATION,
} Source;

G_DECLARE_FINAL_TYPE (GstClRemap, gst_cl_remap, GST_CL, REMAP, GstClGeometry)

struct _GstClRemap {
  GstClGeometry parent;

  const gchar *map_path, *x_path, *y_path, *calibration_path;
  GstSample *map_data;
  guint camera;
  GstClLens lens;
  gdouble alpha;

  /* What has been read. */
  Source source;
  GstClMapping *map;
  GstClCalibration calibration;
};

G_DEFINE_TYPE (GstClRemap, gst_cl_remap, GST_TYPE_CL_GEOMETRY)
GST_ELEMENT_REGISTER_DEFINE (clremap, "clremap", GST_RANK_NONE, gst_cl_remap_get_type ())

static const GEnumValue lenses[] = {
  { GST_CL_LENS_AUTO, "As the file says", "auto" },
  { GST_CL_LENS_PINHOLE, "Pinhole, with radial and tangential distortion", "pinhole" },
  { GST_CL_LENS_FISHEYE, "Fisheye (equidistant)", "fisheye" },
  { 0 },
};

/* The source that was set last and is not empty, and whether it has to be read again. */
static Source
choose_source (GstClRemap *self, gboolean *changed)
{
  const struct {
    Source source;
    const gchar *property;
    gconstpointer value;
  } candidates[] = {
    { SOURCE_MAP, "map", self->map_path },
    { SOURCE_MAP_PAIR, "map-x", self->x_path },
    { SOURCE_MAP_PAIR, "map-y", self->y_path },
    { SOURCE_MAP_DATA, "map-data", self->map_data },
    { SOURCE_CALIBRATION, "calibration", self->calibration_path },
    { SOURCE_CALIBRATION, "camera" },
    { SOURCE_CALIBRATION, "lens" },
  };
  Source source = SOURCE_NONE;
  guint64 latest = 0;

  for (guint i = 0; i < G_N_ELEMENTS (candidates); i++) {
    const guint64 order = gst_cl_settings_order (self, candidates[i].property);

    if (candidates[i].value && order > latest) {
      latest = order;
      source = candidates[i].source;
    }
  }

  *changed = source != self->source;
  for (guint i = 0; i < G_N_ELEMENTS (candidates); i++)
    *changed |=
        candidates[i].source == source && gst_cl_settings_changed (self, candidates[i].property);
  return source;
}

static gboolean
check_size (const gchar *name, GstClSize size, GError **error)
{
  if (MIN (size.width, size.height) > 0 && MAX (size.width, size.height) <= GST_CL_MAX_SIDE &&
      size.width * size.height <= GST_CL_MAP_MAX_PIXELS)
    return TRUE;
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
      "%s: the map is %dx%d, but its sides must be from 1 to %d, with at most %d pixels", name,
      size.width, size.height, GST_CL_MAX_SIDE, GST_CL_MAP_MAX_PIXELS);
  return FALSE;
}

static GstClMapping *
read_files (const gchar *path, const gchar *y_path, GError **error)
{
  g_autoptr (GstClMapFile) file = gst_cl_map_file_load (path, y_path, error);

  if (!file)
    return NULL;

  const GstClSize size = { file->width, file->height };

  if (!check_size (path, size, error))
    return NULL;
  return gst_cl_mapping_new_map (g_steal_pointer (&file->coordinates), size);
}

static GstClMapping *
read_sample (GstSample *sample, GError **error)
{
  const GstCaps *caps = gst_sample_get_caps (sample);
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  GstClSize size;

  if (!buffer || !caps || gst_caps_get_size (caps) != 1 ||
      !gst_structure_get (gst_caps_get_structure (caps, 0), "width", G_TYPE_INT, &size.width,
          "height", G_TYPE_INT, &size.height, NULL)) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "map-data needs a buffer, and caps such as application/x-map,width=640,height=480");
    return NULL;
  }
  if (!check_size ("map-data", size, error))
    return NULL;

  const gsize bytes = 2 * sizeof (gfloat) * size.width * size.height;
  g_autofree gfloat *coordinates = g_malloc (bytes);

  if (gst_buffer_get_size (buffer) != bytes ||
      gst_buffer_extract (buffer, 0, coordinates, bytes) != bytes) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "map-data has %" G_GSIZE_FORMAT " bytes, but %dx%d pairs of 32-bit floats take "
        "%" G_GSIZE_FORMAT,
        gst_buffer_get_size (buffer), size.width, size.height, bytes);
    return NULL;
  }
  return gst_cl_mapping_new_map (g_steal_pointer (&coordinates), size);
}

static gboolean
read_source (GstClRemap *self, GError **error)
{
  switch (self->source) {
    case SOURCE_NONE:
      return TRUE;
    case SOURCE_CALIBRATION:
      return gst_cl_calibration_load (
          &self->calibration, self->calibration_path, self->camera, self->lens, error);
    case SOURCE_MAP:
      self->map = read_files (self->map_path, NULL, error);
      break;
    case SOURCE_MAP_PAIR:
      if (self->x_path && self->y_path)
        self->map = read_files (self->x_path, self->y_path, error);
      else
        g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
            "map-x and map-y go together; for one file with both coordinates, set map");
      break;
    case SOURCE_MAP_DATA:
      self->map = read_sample (self->map_data, error);
      break;
  }
  return self->map != NULL;
}

static gboolean
gst_cl_remap_configure (GstClFilter *filter, GError **error)
{
  GstClRemap *self = GST_CL_REMAP (filter);
  gboolean changed;

  self->source = choose_source (self, &changed);
  if (!changed)
    return TRUE;

  GST_DEBUG_OBJECT (self, "reading a new map or calibration");
  g_clear_pointer (&self->map, gst_cl_mapping_unref);
  if (!read_source (self, error))
    return FALSE;
  gst_cl_geometry_prefer_size (
      GST_CL_GEOMETRY (self), self->map ? self->map->size : (GstClSize){ 0 });
  return TRUE;
}

static gboolean
gst_cl_remap_prepare (GstClFilter *filter, GError **error)
{
  GstClRemap *self = GST_CL_REMAP (filter);
  GstClGeometry *geometry = GST_CL_GEOMETRY (filter);
  const GstClSize input = gst_cl_geometry_get_input_size (geometry);
  const GstClSize output = gst_cl_geometry_get_output_size (geometry);
  g_autoptr (GstClMapping) mapping = NULL;
  GstClLensModel lens;

  if (self->map) {
    if (self->map->size.width != output.width || self->map->size.height != output.height) {
      g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
          "The map makes frames of %dx%d, but downstream takes only %dx%d; put videoscale after "
          "clremap",
          self->map->size.width, self->map->size.height, output.width, output.height);
      return FALSE;
    }
    mapping = gst_cl_mapping_ref (self->map);
  } else if (self->source == SOURCE_CALIBRATION) {
    if (!gst_cl_camera_fit (&lens, &self->calibration, input, output, self->alpha, error)) {
      g_prefix_error (error, "%s: ", self->calibration_path);
      return FALSE;
    }
    mapping = gst_cl_mapping_new_lens (&lens, output);
  } else {
    mapping = gst_cl_mapping_new_matrix (
        GST_CL_MAPPING_AFFINE, gst_cl_matrix_resize (input, output), FALSE, output);
  }
  gst_cl_geometry_set_mapping (geometry, mapping);
  return TRUE;
}

static void
gst_cl_remap_stop (GstClFilter *filter)
{
  GstClRemap *self = GST_CL_REMAP (filter);

  g_clear_pointer (&self->map, gst_cl_mapping_unref);
  self->source = SOURCE_NONE;
  GST_CL_FILTER_CLASS (gst_cl_remap_parent_class)->stop (filter);
}

static void
gst_cl_remap_class_init (GstClRemapClass *klass)
{
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  filter_class->configure = gst_cl_remap_configure;
  filter_class->prepare = gst_cl_remap_prepare;
  filter_class->stop = gst_cl_remap_stop;

  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClRemap, map_path),
      g_param_spec_string ("map", "Map",
          "A file with each output pixel's source x and y: OpenCV's FileStorage, .npy or .flo",
          NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClRemap, x_path),
      g_param_spec_string ("map-x", "Map x",
          "A file with each output pixel's source x: OpenCV's FileStorage, .npy or FFmpeg's PGM",
          NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClRemap, y_path),
      g_param_spec_string (
          "map-y", "Map y", "The file of source y that goes with map-x", NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClRemap, map_data),
      g_param_spec_boxed ("map-data", "Map data",
          "Each output pixel's source x and y as 32-bit floats, row by row, with the width and "
          "height in the sample's caps",
          GST_TYPE_SAMPLE, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClRemap, calibration_path),
      g_param_spec_string ("calibration", "Calibration",
          "A camera's calibration file: OpenCV's, ROS's, Kalibr's, or plain JSON or YAML", NULL,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClRemap, camera),
      g_param_spec_uint ("camera", "Camera", "Which camera of the calibration, from 0", 0, G_MAXINT,
          0, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClRemap, lens),
      gst_cl_param_spec_enum ("lens", "Lens",
          "The lens model, for a calibration that does not name it", "GstClLens", lenses,
          GST_CL_LENS_AUTO));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClRemap, alpha),
      g_param_spec_double ("alpha", "Alpha",
          "From 0, a view with no border pixels, to 1, the whole source. Negative: the "
          "calibration's projection, else its camera matrix",
          NO_ALPHA, 1, NO_ALPHA, GST_CL_SETTING | GST_PARAM_CONTROLLABLE));

  gst_cl_element_class_describe (klass, "OpenCL remap", "Filter/Effect/Video",
      "Undistorts a lens, or moves pixels by a map", GST_CL_GEOMETRY_CAPS, GST_CL_GEOMETRY_CAPS);
  GST_DEBUG_CATEGORY_INIT (gst_cl_remap_debug, "clremap", 0, "OpenCL remap");
}

static void
gst_cl_remap_init (GstClRemap *self)
{
}
