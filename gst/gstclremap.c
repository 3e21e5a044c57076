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
#include "gstclinput.h"
#include "gstclsharedmap.h"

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
  const GstClSharedMap *map;
  GstClCalibration calibration;
  GstClSize first_size; /* of the first frames since then */

  GstClMatrix view; /* the output's camera matrix, or zeros; under the object lock */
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
    gconstpointer field, value;
  } candidates[] = {
    { SOURCE_MAP, &self->map_path, self->map_path },
    { SOURCE_MAP_PAIR, &self->x_path, self->x_path },
    { SOURCE_MAP_PAIR, &self->y_path, self->y_path },
    { SOURCE_MAP_DATA, &self->map_data, self->map_data },
    { SOURCE_CALIBRATION, &self->calibration_path, self->calibration_path },
    { SOURCE_CALIBRATION, &self->camera },
    { SOURCE_CALIBRATION, &self->lens },
  };
  Source source = SOURCE_NONE;
  guint64 latest = 0;

  for (guint i = 0; i < G_N_ELEMENTS (candidates); i++) {
    const guint64 order = gst_cl_settings_order (self, candidates[i].field);

    if (candidates[i].value && order > latest) {
      latest = order;
      source = candidates[i].source;
    }
  }

  *changed = source != self->source;
  for (guint i = 0; i < G_N_ELEMENTS (candidates); i++)
    *changed |=
        candidates[i].source == source && gst_cl_settings_changed (self, candidates[i].field);
  return source;
}

static gboolean
read_calibration (GstClRemap *self, GError **error)
{
  if (!gst_cl_calibration_load (
          &self->calibration, self->calibration_path, self->camera, self->lens, error))
    return FALSE;
  if (*self->calibration.unknown_keys)
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
        ("%s has keys that are unknown, and so are ignored: %s. Check that they do not describe "
         "the lens or the frames, and then remove them",
            self->calibration_path, self->calibration.unknown_keys),
        (NULL));
  return TRUE;
}

static gboolean
read_source (GstClRemap *self, GError **error)
{
  GstClQueue *queue = GST_CL_FILTER (self)->queue;

  switch (self->source) {
    case SOURCE_NONE:
      return TRUE;
    case SOURCE_CALIBRATION:
      return read_calibration (self, error);
    case SOURCE_MAP:
      self->map = gst_cl_shared_map_from_files (queue, self->map_path, NULL, error);
      break;
    case SOURCE_MAP_PAIR:
      if (self->x_path && self->y_path)
        self->map = gst_cl_shared_map_from_files (queue, self->x_path, self->y_path, error);
      else
        g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
            "map-x and map-y go together; for one file with both coordinates, set map");
      break;
    case SOURCE_MAP_DATA:
      self->map = gst_cl_shared_map_from_sample (queue, self->map_data, error);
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
  gst_cl_shared_clear (&self->map);
  self->calibration = (GstClCalibration){ 0 };
  self->first_size = (GstClSize){ 0 };
  if (!read_source (self, error))
    return FALSE;
  gst_cl_geometry_prefer_size (GST_CL_GEOMETRY (self),
      self->map ? self->map->mapping->size
                : (GstClSize){ self->calibration.view_width, self->calibration.view_height });
  return TRUE;
}

static void
read_camera_matrix (GstElement *element, GValue *value)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (element));
  const GstClMatrix *view = &GST_CL_REMAP (element)->view;
  GValue number = G_VALUE_INIT;

  g_value_init (&number, G_TYPE_DOUBLE);
  for (guint i = 0; view->m[8] != 0 && i < G_N_ELEMENTS (view->m); i++) {
    g_value_set_double (&number, view->m[i]);
    gst_value_array_append_value (value, &number);
  }
}

static void
set_view (GstClRemap *self, GstClMatrix view)
{
  if (gst_cl_matrix_equal (view, self->view))
    return;
  GST_OBJECT_LOCK (self);
  self->view = view;
  GST_OBJECT_UNLOCK (self);
  g_object_notify (G_OBJECT (self), "camera-matrix");
}

/* A calibration without a size is taken to be for the first frames, unless it cannot be. */
static gboolean
adopt_size (GstClRemap *self, GError **error)
{
  const gdouble *m = self->calibration.camera_matrix;
  const GstClSize size = self->first_size;
  const GstClCameraMatch match = gst_cl_camera_match (&self->calibration, size);
  g_autofree gchar *text = g_strdup_printf (
      "%s gives no size, and its principal point (%.0f, %.0f) is far from the middle of these "
      "%dx%d frames; add the image_width and image_height that it was calibrated at",
      self->calibration_path, m[2], m[5], size.width, size.height);

  if (match == GST_CL_CAMERA_MATCH_NONE)
    return GST_CL_BAD_SETTINGS (error, "%s", text);
  if (match == GST_CL_CAMERA_MATCH_OFF_CENTER)
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS, ("%s", text), (NULL));
  self->calibration.width = size.width;
  self->calibration.height = size.height;
  g_strlcpy (self->calibration.size_key, "the size of the first frames",
      sizeof self->calibration.size_key);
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
  GstClMatrix view = { 0 };
  GstClLensModel lens;

  if (self->first_size.width == 0)
    self->first_size = input;
  if (self->map) {
    if (!gst_cl_size_equal (self->first_size, input))
      return GST_CL_BAD_SETTINGS (error,
          "The map has positions in frames of %dx%d, but the frames are now %dx%d. Set another "
          "map when the size changes, or scale the frames to one size first",
          self->first_size.width, self->first_size.height, input.width, input.height);
    if (!gst_cl_size_equal (self->map->mapping->size, output)) {
      g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
          "The map makes frames of %dx%d, but downstream takes only %dx%d; put videoscale after "
          "clremap",
          self->map->mapping->size.width, self->map->mapping->size.height, output.width,
          output.height);
      return FALSE;
    }
    mapping = gst_cl_mapping_ref (self->map->mapping);
  } else if (self->source == SOURCE_CALIBRATION) {
    if (self->calibration.width == 0 && !adopt_size (self, error))
      return FALSE;
    if (!gst_cl_camera_fit (&lens, &view, &self->calibration, input, output, self->alpha,
            gst_cl_geometry_antialiases (geometry), error)) {
      g_prefix_error (error, "%s: ", self->calibration_path);
      return FALSE;
    }
    mapping = gst_cl_mapping_new_lens (&lens, output);
  } else {
    mapping = gst_cl_mapping_new_matrix (
        GST_CL_MAPPING_AFFINE, gst_cl_matrix_resize (input, output), FALSE, output);
  }
  gst_cl_geometry_set_mapping (geometry, mapping);
  set_view (self, view);
  return TRUE;
}

static void
gst_cl_remap_stop (GstClFilter *filter)
{
  GstClRemap *self = GST_CL_REMAP (filter);

  gst_cl_shared_clear (&self->map);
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

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRemap, map_path),
      g_param_spec_string ("map", "Map",
          "A file with each output pixel's source x and y: OpenCV's FileStorage, NumPy's or .flo",
          NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRemap, x_path),
      g_param_spec_string ("map-x", "Map x",
          "A file with each output pixel's source x: OpenCV's FileStorage, .npy or FFmpeg's PGM",
          NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRemap, y_path),
      g_param_spec_string (
          "map-y", "Map y", "The file of source y that goes with map-x", NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRemap, map_data),
      g_param_spec_boxed ("map-data", "Map data",
          "Each output pixel's source x and y as 32-bit floats, row by row, with the width and "
          "height in the sample's caps",
          GST_TYPE_SAMPLE, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRemap, calibration_path),
      g_param_spec_string ("calibration", "Calibration",
          "A camera's calibration file: OpenCV's, ROS's, Kalibr's, COLMAP's, Gyroflow's, KITTI's, "
          "a .npz, or plain JSON or YAML",
          NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRemap, camera),
      g_param_spec_uint ("camera", "Camera", "Which camera of the calibration, from 0", 0, G_MAXINT,
          0, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRemap, lens),
      gst_cl_param_spec_enum ("lens", "Lens",
          "The lens model, for a calibration that does not name it", "GstClLens", lenses,
          GST_CL_LENS_AUTO));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClRemap, alpha),
      g_param_spec_double ("alpha", "Alpha",
          "From 0, a view with no border pixels, to 1, the whole source. Negative: the "
          "calibration's projection, else its camera matrix",
          NO_ALPHA, 1, NO_ALPHA, GST_CL_SETTING | GST_PARAM_CONTROLLABLE));
  gst_cl_settings_install_read_only (klass, read_camera_matrix,
      gst_param_spec_array ("camera-matrix", "Camera matrix",
          "That of the undistorted output, row by row; empty without a calibration",
          g_param_spec_double ("number", "Number", "An entry of the matrix", -G_MAXDOUBLE,
              G_MAXDOUBLE, 0, GST_CL_READ_ONLY),
          GST_CL_READ_ONLY));

  gst_cl_filter_class_describe (klass, "OpenCL remap", "Filter/Effect/Video",
      "Undistorts a lens, or moves pixels by a map", GST_CL_GEOMETRY_CAPS);
  GST_DEBUG_CATEGORY_INIT (gst_cl_remap_debug, "clremap", 0, "OpenCL remap");
}

static void
gst_cl_remap_init (GstClRemap *self)
{
}
