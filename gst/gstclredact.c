/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clredact
 *
 * Pixelates, blurs or fills the objects that upstream detectors found, and keeps them covered
 * through frames in which they were missed. It fails closed: without a detector, or if the device
 * fails, it posts an error and sends nothing.
 *
 * |[
 * gst-launch-1.0 filesrc location=input.avi ! decodebin ! clcascade ! cllktrack follow=face \
 *   ! clredact ! videoconvert ! autovideosink
 * ]|
 */
#include "gstclconceal.h"
#include "gstclfilter.h"
#include "gstclheld.h"
#include "gstclsearches.h"

#include <math.h>

GST_DEBUG_CATEGORY_STATIC (gst_cl_redact_debug);
#define GST_CAT_DEFAULT gst_cl_redact_debug

G_DECLARE_FINAL_TYPE (GstClRedact, gst_cl_redact, GST_CL, REDACT, GstClFilter)

struct _GstClRedact {
  GstClFilter parent;

  const gchar *const *labels;
  gint mode;
  gdouble strength, margin;
  guint hold;
  gboolean require_detector;

  GstClConcealer concealer;
  /* Since the last flush or change of size: */
  gint width, height;
  GArray *held; /* GstClHeld, of every label, since `labels` may change */
  GHashTable *searched; /* interned label to the serial of its last search that came here */
};

G_DEFINE_TYPE (GstClRedact, gst_cl_redact, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (clredact, "clredact", GST_RANK_NONE, gst_cl_redact_get_type ())

static gboolean
is_wanted (const GstClRedact *self, const gchar *label)
{
  for (guint i = 0; self->labels[i]; i++) {
    if (g_ascii_strcasecmp (self->labels[i], label) == 0)
      return TRUE;
  }
  return self->labels[0] == NULL;
}

static gboolean
check_detectors (const GstClRedact *self, const GArray *searches, GError **error)
{
  if (searches->len == 0) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        "No detector has seen this frame, so it would leave uncovered. Put clcascade or clhog "
        "before clredact, with no element between them that drops metadata (videoflip, videocrop, "
        "an encoder). For another plugin's detector, set require-detector=false");
    return FALSE;
  }
  for (guint i = 0; self->labels[i]; i++) {
    if (!gst_cl_find_search (searches, self->labels[i])) {
      g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
          "No detector looks for \"%s\", so it would leave uncovered (one looks for \"%s\"). "
          "Correct labels or, for another plugin's detector, set require-detector=false",
          self->labels[i], g_array_index (searches, GstClSearch, 0).label);
      return FALSE;
    }
  }
  return TRUE;
}

/* TRUE unless each detector's latest search has come here: its objects could be anywhere. */
static gboolean
note_searches (GstClRedact *self, const GArray *searches)
{
  gboolean blind = FALSE;

  for (guint i = 0; i < searches->len; i++) {
    const GstClSearch *search = &g_array_index (searches, GstClSearch, i);
    gpointer known;

    if (search->searched)
      g_hash_table_insert (
          self->searched, (gpointer) search->label, GUINT_TO_POINTER (search->serial));
    blind |= is_wanted (self, search->label) &&
        (!g_hash_table_lookup_extended (self->searched, search->label, NULL, &known) ||
            GPOINTER_TO_UINT (known) != search->serial);
  }
  return blind;
}

static GArray *
plan_covers (const GstClRedact *self, const GstVideoInfo *info, gboolean blind)
{
  GArray *covers = g_array_new (FALSE, FALSE, sizeof (GstClCover));

  if (blind)
    gst_cl_covers_add (covers, info, 0, 0, info->width, info->height, self->strength);
  for (guint i = 0; i < self->held->len; i++) {
    const GstClObject *object = &g_array_index (self->held, GstClHeld, i).object;
    const gdouble across = round (self->margin * object->width);
    const gdouble down = round (self->margin * object->height);

    if (is_wanted (self, object->label))
      gst_cl_covers_add (covers, info, object->x - across, object->y - down,
          object->width + 2 * across, object->height + 2 * down, self->strength);
  }
  return covers;
}

static void
gst_cl_redact_forget (GstClFilter *filter)
{
  GstClRedact *self = GST_CL_REDACT (filter);

  g_clear_pointer (&self->held, g_array_unref);
  g_clear_pointer (&self->searched, g_hash_table_unref);
}

static gboolean
gst_cl_redact_process (GstClFilter *filter, GstBuffer **buffer, GstClFrame *frame, GError **error)
{
  GstClRedact *self = GST_CL_REDACT (filter);
  g_autoptr (GArray) searches = gst_cl_buffer_get_searches (*buffer);
  g_autoptr (GArray) objects = gst_cl_buffer_get_objects (*buffer);

  if (self->require_detector && !check_detectors (self, searches, error))
    return FALSE;
  if (!self->held || self->width != frame->info.width || self->height != frame->info.height) {
    gst_cl_redact_forget (filter);
    self->width = frame->info.width;
    self->height = frame->info.height;
    self->held = g_array_new (FALSE, FALSE, sizeof (GstClHeld));
    self->searched = g_hash_table_new (NULL, NULL);
  }
  gst_cl_held_update (self->held, objects, searches, self->hold);

  g_autoptr (GArray) covers = plan_covers (self, &frame->info, note_searches (self, searches));

  GST_LOG_OBJECT (self, "%u objects, %u covers", objects->len, covers->len);
  if (covers->len > 0)
    gst_cl_frame_make_drawable (frame, filter->queue, *buffer);
  gst_cl_concealer_run (&self->concealer, filter->queue, frame, covers, self->mode);
  return TRUE;
}

static void
gst_cl_redact_stop (GstClFilter *filter)
{
  gst_cl_redact_forget (filter);
  gst_cl_concealer_clear (&GST_CL_REDACT (filter)->concealer);
}

static void
gst_cl_redact_class_init (GstClRedactClass *klass)
{
  static const GEnumValue modes[] = { { GST_CL_CONCEAL_PIXELATE, "Flat cells", "pixelate" },
    { GST_CL_CONCEAL_BLUR, "Cells that blend smoothly", "blur" },
    { GST_CL_CONCEAL_FILL, "Black", "fill" }, { 0 } };
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  filter_class->process = gst_cl_redact_process;
  filter_class->flush = gst_cl_redact_forget;
  filter_class->stop = gst_cl_redact_stop;

  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClRedact, labels),
      gst_cl_param_spec_words (
          "labels", "Labels", "The objects to cover, such as <face,person> (empty: all)"));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClRedact, mode),
      gst_cl_param_spec_enum ("mode", "Mode", "What replaces an object", "GstClRedactMode", modes,
          GST_CL_CONCEAL_PIXELATE));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClRedact, strength),
      g_param_spec_double ("strength", "Strength",
          "The side of a cell, as a share of the covered area's longer side", 0.02, 1, 0.2,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClRedact, margin),
      g_param_spec_double ("margin", "Margin",
          "What is covered on each side of a box, as a share of its width and height", 0, 4, 0.2,
          GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClRedact, hold),
      g_param_spec_uint ("hold", "Hold",
          "Searched frames for which a box stays covered after its object was last there", 0,
          100000, 30, GST_CL_SETTING));
  gst_cl_settings_install (klass, G_STRUCT_OFFSET (GstClRedact, require_detector),
      g_param_spec_boolean ("require-detector", "Require a detector",
          "Fail on a frame that no detector of this plugin has marked", TRUE, GST_CL_SETTING));

  gst_cl_element_class_describe (klass, "OpenCL redactor", "Filter/Effect/Video",
      "Pixelates, blurs or fills detected objects, and fails closed", GST_CL_CAPS (GST_CL_FORMATS),
      GST_CL_CAPS (GST_CL_FORMATS));
  GST_DEBUG_CATEGORY_INIT (gst_cl_redact_debug, "clredact", 0, "OpenCL redactor");
}

static void
gst_cl_redact_init (GstClRedact *self)
{
}
