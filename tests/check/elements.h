/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For tests of every element at once: the list of them, settings that keep each busy on small
 * frames, a scene to show them, and all that they make of it as text to compare. */
#pragma once

#include "onnx.h"

/* A little larger than the window of the people model. */
#define SCENE_WIDTH 88
#define SCENE_HEIGHT 136

/* One feature: a window whose lower half is the brighter is a hit. */
#define CASCADE_TEXT \
  "<?xml version=\"1.0\"?><opencv_storage><cascade><stageType>BOOST</stageType>" \
  "<featureType>HAAR</featureType><height>20</height><width>20</width>" \
  "<featureParams><maxCatCount>0</maxCatCount></featureParams><stageNum>1</stageNum>" \
  "<stages><_><maxWeakCount>1</maxWeakCount><stageThreshold>0.25</stageThreshold>" \
  "<weakClassifiers><_><internalNodes>0 -1 0 0.6</internalNodes>" \
  "<leafValues>-0.5 0.5</leafValues></_></weakClassifiers></_></stages>" \
  "<features><_><rects><_>0 0 20 20 -1.</_><_>0 10 20 10 2.</_></rects></_></features>" \
  "</cascade></opencv_storage>\n"

#define CALIBRATION_TEXT \
  "%YAML:1.0\n---\ncamera_matrix: !!opencv-matrix\n  rows: 3\n  cols: 3\n  dt: d\n" \
  "  data: [ 120.5, 0., 43.5, 0., 120.5, 67.5, 0., 0., 1. ]\n" \
  "distortion_coefficients: !!opencv-matrix\n  rows: 1\n  cols: 5\n  dt: d\n" \
  "  data: [ -0.25, 0.0625, 0., 0., 0. ]\n"

/* A count that an environment variable can change. */
static inline guint64
count_from (const gchar *variable, guint64 usual)
{
  return g_getenv (variable) ? g_ascii_strtoull (g_getenv (variable), NULL, 10) : usual;
}

static inline gint
compare_feature_names (gconstpointer a, gconstpointer b)
{
  return strcmp (GST_OBJECT_NAME (a), GST_OBJECT_NAME (b));
}

/* The names of the plugin's elements that use a device, sorted. */
static inline GStrv
computing_elements (void)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  GList *features =
      g_list_sort (gst_registry_get_feature_list_by_plugin (gst_registry_get (), "clvision"),
          compare_feature_names);

  if (!features)
    g_error ("The plugin clvision is not on GST_PLUGIN_PATH");
  for (const GList *link = features; link; link = link->next) {
    g_autoptr (GstElement) element =
        gst_object_ref_sink (gst_element_factory_create (link->data, NULL));

    if (g_object_class_find_property (G_OBJECT_GET_CLASS (element), "device"))
      g_strv_builder_add (names, GST_OBJECT_NAME (link->data));
  }
  gst_plugin_feature_list_free (features);
  return g_strv_builder_end (names);
}

/* Settings with which an element has work to do on the scene, and sends a frame for each frame.
 * `change` alters its results, and needs no other build of its kernels. */
typedef struct {
  const gchar *element, *settings, *change[2];
  const gchar *in_pixels; /* more settings, which are places or sizes */
  const gchar *file_property, *file_text;
  const gchar *(*write_file) (void); /* for a file that is not text */
} Workload;

static inline const Workload *
workload_of (const gchar *element)
{
  static const Workload workloads[] = {
    { "clcascade", "scale-factor=1.5 min-neighbors=1", { "min-neighbors", "0" },
        "min-height=30 max-height=50 ignore=<0,0,40,60>", "model", CASCADE_TEXT },
    { "clclassify", "", { "attribute", "colour" }, NULL, "model", NULL, write_color_classifier },
    { "cldetect", "size=64 threshold=0.7", { "threshold", "0.8" }, "ignore=<0,0,40,60>", "model",
        NULL, write_color_detector },
    { "clgmg", "init-frames=2 min-area=4", { "decision-threshold", "0.5" },
        "ignore=<10,30,20,40>" },
    { "clhog", "hit-threshold=-100 min-neighbors=0 scale-factor=1.5", { "label", "walker" },
        "min-height=70 max-height=120 ignore=<0,0,40,60>" },
    { "cllktrack", "max-points=20 follow=*", { "min-distance", "3" }, "ignore=<10,30,20,40>" },
    { "clmotion", "min-area=4", { "sensitivity", "0.8" }, "ignore=<10,30,20,40>" },
    { "cloverlay", "", { "thickness", "5" } },
    { "clredact", "require-detector=false labels=\"<thing>\"", { "margin", "0.5" }, "hold=0" },
    { "clremap", "", { "border-color", "0xff3060c0" }, NULL, "calibration", CALIBRATION_TEXT },
    { "clstabilize", "lookahead=0", { "tripod", "true" } },
    { "clwarp", "angle=3", { "shift-x", "2.5" }, "shift-x=7 shift-y=-3" },
  };
  static const Workload defaults = { "", "", { "qos", "false" } };

  for (gsize i = 0; i < G_N_ELEMENTS (workloads); i++) {
    if (g_str_equal (workloads[i].element, element))
      return &workloads[i];
  }
  return &defaults;
}

/* The element with its workload, as in a launch line. */
static inline gchar *
busy (const gchar *element)
{
  const Workload *workload = workload_of (element);

  if (!workload->file_property)
    return g_strdup_printf ("%s %s", element, workload->settings);
  return g_strdup_printf ("%s %s %s=%s", element, workload->settings, workload->file_property,
      workload->file_text ? scratch_file (workload->file_property, workload->file_text, -1)
                          : workload->write_file ());
}

/* A calibration is for frames of one shape, so here clremap has none. */
static inline gchar *
busy_at_any_size (const gchar *element)
{
  return g_str_equal (element, "clremap") ? g_strdup (element) : busy (element);
}

/* Every computing element, busy, with @link between each two. */
static inline gchar *
busy_chain (const gchar *link)
{
  g_auto (GStrv) parts = computing_elements ();

  for (gchar **part = parts; *part; part++) {
    g_autofree gchar *name = *part;

    *part = busy_at_any_size (name);
  }
  return g_strjoinv (link, parts);
}

static inline guint8
tile_shade (guint column, guint row, guint component)
{
  return (guint8) ((column * 73856093U ^ row * 19349663U ^ component * 83492791U) % 251);
}

/* Frame @number of a square that crosses a tiled floor, and is attached as the object `thing`. */
static inline GstBuffer *
scene (const GstVideoInfo *info, guint number)
{
  const GstClObject thing = { GST_CL_NO_ID, GST_CL_NO_ID, g_intern_static_string ("thing"),
    (gint) (number * 3 % info->width), info->height / 4, MAX (info->width / 3, 1),
    MAX (info->height / 3, 1), 1, .track = GST_CL_NO_ID };
  guint8 *bytes = g_malloc0 (info->size);

  for (guint c = 0; c < GST_VIDEO_INFO_N_COMPONENTS (info); c++) {
    for (gint y = 0; y < GST_VIDEO_INFO_COMP_HEIGHT (info, c); y++) {
      guint8 *row = bytes + GST_VIDEO_INFO_COMP_OFFSET (info, c) +
          (gsize) y * GST_VIDEO_INFO_COMP_STRIDE (info, c);

      for (gint x = 0; x < GST_VIDEO_INFO_COMP_WIDTH (info, c); x++) {
        const guint u = (x << info->finfo->w_sub[c]) - thing.x;
        const guint v = (y << info->finfo->h_sub[c]) - thing.y;

        row[x * GST_VIDEO_INFO_COMP_PSTRIDE (info, c)] =
            u < (guint) thing.width && v < (guint) thing.height ? tile_shade (u / 5, v / 5, c + 4)
                                                                : tile_shade (x / 9, y / 9, c);
      }
    }
  }

  GstBuffer *frame = gst_buffer_new_wrapped (bytes, info->size);

  GST_BUFFER_PTS (frame) = number * FRAME_DURATION;
  GST_BUFFER_DURATION (frame) = FRAME_DURATION;
  gst_cl_buffer_set_objects (frame, &thing, 1);
  gst_cl_buffer_mark_search (frame, thing.label, TRUE, 0);
  return frame;
}

/* Takes @frame, and returns it with padded rows and the same metadata. */
static inline GstBuffer *
with_padding (GstBuffer *frame, const GstVideoInfo *info, gint padding)
{
  GstBuffer *padded = frame_padded (frame, info, padding);

  gst_buffer_copy_into (padded, frame, GST_BUFFER_COPY_METADATA, 0, -1);
  gst_buffer_unref (frame);
  return padded;
}

/* Of the samples alone: the padding of rows is undefined. */
static inline guint32
hash_picture (GstBuffer *buffer, const GstVideoInfo *info)
{
  g_autofree guint8 *bytes = bytes_of (buffer);
  guint32 hash = 0;

  fail_unless (gst_buffer_get_size (buffer) >= info->size);
  for (guint c = 0; c < GST_VIDEO_INFO_N_COMPONENTS (info); c++) {
    for (gint y = 0; y < GST_VIDEO_INFO_COMP_HEIGHT (info, c); y++) {
      const guint8 *row = bytes + GST_VIDEO_INFO_COMP_OFFSET (info, c) +
          (gsize) y * GST_VIDEO_INFO_COMP_STRIDE (info, c);

      for (gint x = 0; x < GST_VIDEO_INFO_COMP_WIDTH (info, c); x++)
        hash = (hash ^ row[x * GST_VIDEO_INFO_COMP_PSTRIDE (info, c)]) * 16777619U + 1;
    }
  }
  return hash;
}

/* Appends a line with the frame's pixels, mask, objects, attributes and points. It leaves out the
 * ids of points and tracks, which a running element never uses twice. */
static inline void
describe_frame (GString *text, GstBuffer *frame, const GstVideoInfo *info)
{
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (frame);
  g_autoptr (GArray) points = gst_cl_buffer_get_points (frame);
  gboolean learning;
  GstBuffer *mask = gst_cl_buffer_get_mask (frame, &learning);

  g_string_append_printf (text, "%s %dx%d at %" G_GINT64_FORMAT ": %08x", info->finfo->name,
      info->width, info->height, (gint64) GST_BUFFER_PTS (frame), hash_picture (frame, info));
  if (mask) {
    const GstVideoMeta *size = gst_buffer_get_video_meta (mask);
    const GstVideoInfo gray =
        video_info (GST_VIDEO_FORMAT_GRAY8, (gint) size->width, (gint) size->height);

    g_string_append_printf (text, " mask(%d %08x)", learning, hash_picture (mask, &gray));
  }
  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);
    g_autoptr (GPtrArray) attributes = gst_cl_buffer_get_attributes (frame, object->id);

    g_string_append_printf (text, " %s(%d %d %d %d %.9g%s)", object->label, object->x, object->y,
        object->width, object->height, object->confidence,
        object->track == GST_CL_NO_ID ? "" : " tracked");
    for (guint j = 0; j < attributes->len; j++) {
      const GstClAttribute *attribute = attributes->pdata[j];

      g_string_append_printf (
          text, "[%s=%s %.9g]", attribute->name, attribute->value, attribute->confidence);
    }
  }
  for (guint i = 0; i < points->len; i++) {
    const GstClPoint *point = &g_array_index (points, GstClPoint, i);

    g_string_append_printf (text, " (%.9g %.9g %u)", point->x, point->y, point->age);
  }
  g_string_append_c (text, '\n');
}

/* Fails with the place where two descriptions first differ. */
static inline void
assert_same_text (const gchar *actual, const gchar *expected, const gchar *what)
{
  gsize at = 0, line = 0, number = 0;

  for (; actual[at] && actual[at] == expected[at]; at++) {
    if (actual[at] == '\n') {
      line = at + 1;
      number++;
    }
  }

  const gsize from = MAX (line + 60, at) - 60;

  fail_unless (actual[at] == expected[at],
      "%.900s\nframe %" G_GSIZE_FORMAT " (%.40s):\n got    %.120s\n wanted %.120s", what, number,
      expected + line, actual + from, expected + from);
}

/* The next frame to come out, perhaps from another thread. An error on the bus fails the test. */
static inline GstBuffer *
harness_wait (GstHarness *harness)
{
  GstBuffer *frame;

  while (!(frame = gst_harness_try_pull (harness))) {
    GstMessage *error = harness_pop_message (harness, GST_MESSAGE_ERROR);

    if (error)
      fail ("%s: %s", GST_MESSAGE_SRC_NAME (error), error_text (error));
    g_usleep (200);
  }
  return frame;
}

/* Shows @count frames of the scene, and describes what comes out. */
static inline gchar *
describe_scene (GstHarness *harness, const GstVideoInfo *info, guint count, gint padding)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < count; i++)
    gst_harness_push (
        harness, padding ? with_padding (scene (info, i), info, padding) : scene (info, i));
  for (guint i = 0; i < count; i++) {
    g_autoptr (GstBuffer) frame = harness_wait (harness);

    describe_frame (text, frame, info);
  }
  return g_string_free (text, FALSE);
}

static inline gchar *
describe_alone (const gchar *line, const GstVideoInfo *info, guint count)
{
  g_autoptr (GstHarness) harness = harness_new (info, "%s", line);

  return describe_scene (harness, info, count, 0);
}

/* The process's context. While a test holds it, its programs need not be built again. */
static inline GstClContext *
default_context (void)
{
  g_autoptr (GError) error = NULL;
  GstClContext *context = gst_cl_context_get (g_getenv ("GST_CL_DEVICE"), &error);

  fail_unless (context, "%s", error ? error->message : "");
  return context;
}
