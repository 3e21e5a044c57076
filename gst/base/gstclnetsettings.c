/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties of every element that runs a network. */
#include "gstclnetsettings.h"

#include "gstclinput.h"
#include "gstcllabels.h"
#include "gstclsettings.h"

#include <math.h>

#define AUTO_ORDER (-1)

/* Keeps every input within 16 bits. */
#define LEAST_DEVIATION 0.1
#define MOST 4096

static GstClSettingField
shift (GstClSettingField field, glong offset)
{
  field.offset += offset;
  return field;
}

/* Several elements share each type. */
static GParamSpec *
enum_spec (const gchar *name, const gchar *nick, const gchar *blurb, const gchar *type_name,
    const GEnumValue *values)
{
  const GType type = g_type_from_name (type_name);

  return type ? g_param_spec_enum (name, nick, blurb, type, values->value, GST_CL_SETTING)
              : gst_cl_param_spec_enum (name, nick, blurb, type_name, values, values->value);
}

void
gst_cl_net_settings_install (gpointer klass, glong offset)
{
  static const GEnumValue precisions[] = {
    { GST_CL_PRECISION_AUTO, "16 bits where that is faster", "auto" },
    { GST_CL_PRECISION_FLOAT32, "32 bits", "float32" },
    { GST_CL_PRECISION_FLOAT16, "16 bits on any GPU", "float16" },
    { 0 },
  };
  static const GEnumValue orders[] = {
    { AUTO_ORDER, "What is usual for the model", "auto" },
    { GST_CL_COLOR_ORDER_RGB, "Red, green, blue", "rgb" },
    { GST_CL_COLOR_ORDER_BGR, "Blue, green, red", "bgr" },
    { GST_CL_COLOR_ORDER_GRAY, "Grey in every channel", "gray" },
    { 0 },
  };
  static const GEnumValue fits[] = {
    { GST_CL_FIT_AUTO, "What is usual for the model", "auto" },
    { GST_CL_FIT_PAD, "Keep the proportions, and pad the rest", "pad" },
    { GST_CL_FIT_STRETCH, "Stretch the picture to the model's proportions", "stretch" },
    { 0 },
  };

  gst_cl_settings_install (klass, shift (GST_CL_FIELD (GstClNetSettings, precision), offset),
      enum_spec ("precision", "Precision",
          "The bits of the numbers that the network multiplies. Sums always have 32",
          "GstClPrecision", precisions));
  gst_cl_settings_install (klass, shift (GST_CL_FIELD (GstClNetSettings, order), offset),
      enum_spec ("order", "Order", "The channels of the model's input", "GstClColorOrder", orders));
  gst_cl_settings_install (klass, shift (GST_CL_FIELD (GstClNetSettings, mean), offset),
      g_param_spec_string ("mean", "Mean",
          "What is taken from values of 0 to 255: one number, or one for each of the model's "
          "channels. Empty: what is usual for the model",
          NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, shift (GST_CL_FIELD (GstClNetSettings, deviation), offset),
      g_param_spec_string ("deviation", "Deviation",
          "What they are then divided by, in the same form", NULL, GST_CL_SETTING));
  gst_cl_settings_install (klass, shift (GST_CL_FIELD (GstClNetSettings, fit), offset),
      enum_spec ("fit", "Fit", "How a picture of other proportions fills the model's input",
          "GstClFit", fits));
}

static gboolean
read_channels (
    const gchar *name, const gchar *text, gdouble least, gfloat channels[3], GError **error)
{
  if (!text)
    return TRUE;

  g_auto (GStrv) words = gst_cl_labels_parse (text);
  const guint count = words ? g_strv_length (words) : 0;
  gboolean valid = count == 1 || count == 3;

  for (guint i = 0; valid && i < 3; i++) {
    gchar *end;

    channels[i] = (gfloat) g_ascii_strtod (words[i % count], &end);
    valid = *end == '\0' && channels[i] >= (gfloat) least && channels[i] <= MOST;
  }
  return valid ||
      GST_CL_BAD_SETTINGS (error,
          "%s is \"%.100s\", but must be one number or three, each from %g to %d", name, text,
          least, MOST);
}

static gboolean
is_fraction (gfloat number)
{
  return number > 0 && number < 1;
}

gboolean
gst_cl_net_settings_apply (const GstClNetSettings *self, const GstClModel *model,
    GstClConvention *convention, GError **error)
{
  GstClTensorColors *colors = &convention->colors;
  const gboolean is_gray = model->onnx->input.channels == 1;

  if (model->scales_input)
    *colors = (GstClTensorColors){ colors->order, { 0 }, { 1, 1, 1 }, colors->padding };
  if (is_gray && self->order != AUTO_ORDER && self->order != GST_CL_COLOR_ORDER_GRAY)
    return GST_CL_BAD_SETTINGS (
        error, "%s takes one channel, so order must be gray or auto", model->path);
  if (is_gray || self->order != AUTO_ORDER)
    colors->order = is_gray ? GST_CL_COLOR_ORDER_GRAY : self->order;
  if (self->fit != GST_CL_FIT_AUTO)
    convention->fit = self->fit;
  if (!read_channels ("mean", self->mean, -MOST, colors->mean, error) ||
      !read_channels ("deviation", self->deviation, LEAST_DEVIATION, colors->deviation, error))
    return FALSE;
  return !is_fraction (colors->mean[0]) ||
      GST_CL_BAD_SETTINGS (error,
          "mean is %.100s, as if for values from 0 to 1; multiply mean and deviation by 255",
          self->mean);
}
