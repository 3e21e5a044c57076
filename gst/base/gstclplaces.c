/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settings that are places in the picture. */
#include "gstclplaces.h"

#include "gstclinput.h"

gboolean
gst_cl_places_get_size (
    gpointer element, gconstpointer field, GstClFrameShape current, GstClSize *size, GError **error)
{
  const GstClFrameShape first = gst_cl_settings_get_first_frame (element, field, current);

  *size = first.size;
  return gst_cl_sizes_show_same_view (first.size, current.size, 1) ||
      gst_cl_sizes_show_same_view (
          first.size, current.size, current.pixel_aspect / first.pixel_aspect) ||
      GST_CL_BAD_SETTINGS (error,
          "%s was set for frames of %dx%d, and cannot be scaled to frames of %dx%d, which have "
          "another shape. Set it again when the size changes, or scale the frames to one size "
          "first",
          gst_cl_settings_name (element, field), first.size.width, first.size.height,
          current.size.width, current.size.height);
}

gboolean
gst_cl_places_scale (gpointer element, const GstClNumbers *field, GstClPlacesKind kind,
    GstClFrameShape current, gdouble **scaled, GError **error)
{
  GstClSize first = current.size;

  if (field->count > 0 && !gst_cl_places_get_size (element, field, current, &first, error))
    return FALSE;

  const gdouble from[] = { first.width, first.height };
  const gdouble to[] = { current.size.width, current.size.height };
  const gdouble half = kind == GST_CL_PLACES_POINTS ? 0.5 : 0;

  *scaled = g_memdup2 (field->values, field->count * sizeof (gdouble));
  for (guint i = 0; !gst_cl_size_equal (first, current.size) && i < field->count; i++)
    (*scaled)[i] = (field->values[i] + half) * to[i % 2] / from[i % 2] - half;
  return TRUE;
}
