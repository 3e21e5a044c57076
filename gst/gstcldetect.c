/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cldetect
 * @title: cldetect
 *
 * Finds faces, people, cars and more with a small neural network from an ONNX file: YuNet,
 * CenterFace, SCRFD, YOLOX, or any YOLO from YOLOv5 to YOLO26. It needs no inference library.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 filesrc location=street.mp4 ! decodebin ! videoconvert \
 *     ! cldetect model=objects labels=person,car ! cloverlay \
 *     ! videoconvert ! autovideosink
 * ]|
 */
#include "gstclclassnames.h"
#include "gstcldetector.h"
#include "gstcllabels.h"
#include "gstclnetsearch.h"
#include "gstclnetsettings.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_detect_debug);
#define GST_CAT_DEFAULT gst_cl_detect_debug

G_DECLARE_FINAL_TYPE (GstClDetect, gst_cl_detect, GST_CL, DETECT, GstClDetector)

struct _GstClDetect {
  GstClDetector parent;

  const gchar *model_name, *names_path;
  const gchar *const *wanted;
  GstClFamily family;
  GstClNetSettings settings;
  GstClNetOptions options;

  GstClRunner *runner;
  const GstClBoxHead *head;
  GstClNetSearch *search;
  GStrv names; /* from the file, or NULL */
  GPtrArray *labels; /* those that are searched for, each once */
  GStrv classes; /* under the object lock */
};

G_DEFINE_TYPE (GstClDetect, gst_cl_detect, GST_TYPE_CL_DETECTOR)
GST_ELEMENT_REGISTER_DEFINE (cldetect, "cldetect", GST_RANK_NONE, gst_cl_detect_get_type ())

static void
forget_model (GstClDetect *self)
{
  g_clear_pointer (&self->search, gst_cl_net_search_free);
  g_clear_pointer (&self->runner, gst_cl_runner_free);
}

static gboolean
load_model (GstClDetect *self, GError **error)
{
  GstClQueue *queue = GST_CL_FILTER (self)->queue;

  forget_model (self);
  self->runner = gst_cl_runner_new (queue,
      &(GstClModelRecipe){ self->model_name ? self->model_name : "", &gst_cl_box_head_type,
          self->family, self->settings.precision },
      error);
  if (!self->runner)
    return FALSE;

  const GstClModel *model = gst_cl_runner_get_model (self->runner);

  self->head = model->head;
  GST_INFO_OBJECT (self, "%s: %s, %d classes, %d landmarks, usually %dx%d, at most %dx%d",
      model->path, gst_cl_family_get_facts (self->head->layout.family)->name, self->head->n_classes,
      self->head->layout.n_landmarks, model->size.width, model->size.height, model->largest.width,
      model->largest.height);
  self->search = gst_cl_net_search_new (queue, self->runner);
  return TRUE;
}

static gboolean
check_names (const GstClDetect *self, GStrv names, GError **error)
{
  if ((gint) g_strv_length (names) != self->head->n_classes) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "%s has %u names, but the model has %d classes. Give one name on each line, in their order",
        self->names_path, g_strv_length (names), self->head->n_classes);
    return FALSE;
  }
  for (const gchar *const *label = self->wanted; *label; label++) {
    if (g_str_equal (*label, GST_CL_ANY_LABEL) ||
        gst_cl_labels_contain ((const gchar *const *) names, *label))
      continue;

    g_autofree gchar *all = g_strjoinv (", ", names);

    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "labels has \"%s\", but the model's classes are: %.1000s", *label, all);
    return FALSE;
  }
  return TRUE;
}

static void
publish_classes (GstClDetect *self, GStrv names)
{
  if (self->classes && g_strv_equal ((const gchar **) self->classes, (const gchar **) names))
    return;
  GST_OBJECT_LOCK (self);
  g_strfreev (self->classes);
  self->classes = g_strdupv (names);
  GST_OBJECT_UNLOCK (self);
  g_object_notify (G_OBJECT (self), "classes");
}

static gboolean
gst_cl_detect_configure (GstClFilter *filter, GError **error)
{
  GstClDetect *self = GST_CL_DETECT (filter);

  if ((gst_cl_settings_changed (self, &self->model_name) ||
          gst_cl_settings_changed (self, &self->family) ||
          gst_cl_settings_changed (self, &self->settings.precision)) &&
      !load_model (self, error))
    return FALSE;
  if (gst_cl_settings_changed (self, &self->names_path)) {
    g_clear_pointer (&self->names, g_strfreev);
    if (self->names_path && !(self->names = gst_cl_class_names_load (self->names_path, error)))
      return FALSE;
  }

  GStrv names = self->names ? self->names : self->head->names;
  g_autofree const gchar **by_class = g_new0 (const gchar *, self->head->n_classes);

  if (!check_names (self, names, error))
    return FALSE;
  publish_classes (self, names);
  g_ptr_array_set_size (self->labels, 0);
  for (guint i = 0; names[i]; i++) {
    if (!gst_cl_labels_select (self->wanted, names[i]))
      continue;
    by_class[i] = g_intern_string (names[i]);
    if (!g_ptr_array_find (self->labels, by_class[i], NULL))
      g_ptr_array_add (self->labels, (gpointer) by_class[i]);
  }
  g_ptr_array_add (self->labels, NULL);
  self->parent.labels = (const gchar *const *) self->labels->pdata;

  self->options.convention =
      (GstClConvention){ gst_cl_family_get_facts (self->head->layout.family)->colors,
        GST_CL_FIT_PAD };
  return gst_cl_net_settings_apply (&self->settings, gst_cl_runner_get_model (self->runner),
             &self->options.convention, error) &&
      gst_cl_net_search_configure (self->search, &self->options, by_class, error) &&
      GST_CL_FILTER_CLASS (gst_cl_detect_parent_class)->configure (filter, error);
}

static void
gst_cl_detect_enqueue (GstClDetector *detector, const GstClSearchRequest *request)
{
  gst_cl_net_search_enqueue (GST_CL_DETECT (detector)->search, request);
}

static void
gst_cl_detect_collect (GstClDetector *detector, GArray *detections)
{
  gst_cl_net_search_collect (GST_CL_DETECT (detector)->search, detections);
}

static void
gst_cl_detect_stop (GstClFilter *filter)
{
  forget_model (GST_CL_DETECT (filter));
  g_clear_pointer (&GST_CL_DETECT (filter)->names, g_strfreev);
}

static void
gst_cl_detect_finalize (GObject *object)
{
  g_ptr_array_unref (GST_CL_DETECT (object)->labels);
  g_strfreev (GST_CL_DETECT (object)->classes);

  G_OBJECT_CLASS (gst_cl_detect_parent_class)->finalize (object);
}

static void
read_classes (GstElement *element, GValue *value)
{
  GST_OBJECT_LOCK (element);
  g_value_set_boxed (value, GST_CL_DETECT (element)->classes);
  GST_OBJECT_UNLOCK (element);
}

static void
gst_cl_detect_class_init (GstClDetectClass *klass)
{
  static GEnumValue families[GST_CL_N_FAMILIES + 1];
  static const GEnumValue efforts[] = {
    { GST_CL_SEARCH_EFFORT_AUTO, "Thorough if clredact hides what is found, else single", "auto" },
    { GST_CL_SEARCH_EFFORT_SINGLE, "One pass of the network", "single" },
    { GST_CL_SEARCH_EFFORT_THOROUGH,
        "Also mirrored and at other sizes, with a second look at doubtful objects", "thorough" },
    { 0 },
  };

  for (gint i = 0; i < GST_CL_N_FAMILIES; i++) {
    const GstClFamilyFacts *facts = gst_cl_family_get_facts (i);

    families[i] = (GEnumValue){ i, facts->about, facts->name };
  }
  G_OBJECT_CLASS (klass)->finalize = gst_cl_detect_finalize;
  GST_CL_FILTER_CLASS (klass)->configure = gst_cl_detect_configure;
  GST_CL_FILTER_CLASS (klass)->stop = gst_cl_detect_stop;
  GST_CL_DETECTOR_CLASS (klass)->enqueue = gst_cl_detect_enqueue;
  GST_CL_DETECTOR_CLASS (klass)->collect = gst_cl_detect_collect;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClDetect, model_name),
      g_param_spec_string ("model", "Model",
          "The path of an ONNX file, or a stock name that `gst-clvision-models` lists", "yunet",
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClDetect, family),
      gst_cl_param_spec_enum ("family", "Family", "How the model's input and outputs are meant",
          "GstClDetectFamily", families, GST_CL_FAMILY_AUTO));
  gst_cl_net_settings_install (klass, G_STRUCT_OFFSET (GstClDetect, settings));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClDetect, options.threshold),
      g_param_spec_double ("threshold", "Threshold",
          "The least confidence of an object; negative: what is usual for the family", -1, 1, -1,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClDetect, options.overlap),
      g_param_spec_double ("overlap", "Overlap",
          "Of two boxes of one class whose intersection over union is above this, the weaker is "
          "dropped; negative: what is usual for the family",
          -1, 1, -1, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClDetect, wanted),
      gst_cl_param_spec_labels (
          "labels", "Labels", "The classes to keep, such as person,car (empty: all)"));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClDetect, names_path),
      g_param_spec_string ("names", "Names",
          "A file with the name of a class on each line. Empty: the model's own, else COCO's for "
          "80 classes, else what its landmarks show or the class's number",
          NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClDetect, options.size),
      g_param_spec_int ("size", "Size",
          "The longer side at which the picture is searched; 0: the model's, or for faces the "
          "picture's own up to 1920, and for plates half of that",
          0, GST_CL_CONVERT_MAX_SIDE, 0, GST_CL_SETTING));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClDetect, options.effort),
      gst_cl_param_spec_enum ("search", "Search", "How much work goes into each search",
          "GstClDetectSearch", efforts, GST_CL_SEARCH_EFFORT_AUTO));
  gst_cl_settings_install_read_only (klass, read_classes,
      g_param_spec_boxed ("classes", "Classes",
          "The names of the model's classes, once the element has started", G_TYPE_STRV,
          GST_CL_READ_ONLY));

  gst_cl_filter_class_describe (klass, "OpenCL neural detector", "Filter/Analyzer/Video",
      "Finds faces and other objects with YuNet, CenterFace, SCRFD or a YOLO",
      GST_CL_CAPS (GST_CL_FORMATS));
  GST_DEBUG_CATEGORY_INIT (gst_cl_detect_debug, "cldetect", 0, "OpenCL neural detector");
}

static void
gst_cl_detect_init (GstClDetect *self)
{
  self->labels = g_ptr_array_new ();
}
