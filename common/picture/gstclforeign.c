/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Foreign frames, whatever their vendor. */
#include "gstclforeign.h"

#include "gstclcropmeta.h"
#include "gstclcuda.h"
#include "gstclstatus.h"

#define GST_CAT_DEFAULT gst_cl_debug ()

static const GstClForeignKind *const kinds[] = { &gst_cl_cuda_kind };

/* What decoders write. Deeper samples fill the high bits of 16. */
static const struct {
  const gchar *foreign, *plain;
} formats[] = { { "NV12", "NV12" }, { "P010_10LE", "NV12" }, { "P012_LE", "NV12" },
  { "P016_LE", "NV12" }, { "Y444", "Y444" }, { "Y444_16LE", "Y444" } };

static gboolean
is_foreign (const GstCaps *caps, guint index)
{
  const GstCapsFeatures *features = gst_caps_get_features (caps, index);
  gboolean found = FALSE;

  for (gsize i = 0; !gst_caps_features_is_any (features) && i < G_N_ELEMENTS (kinds); i++)
    found |= gst_caps_features_contains (features, kinds[i]->feature);
  return found;
}

static guint
count_foreign (const GstCaps *caps)
{
  guint count = 0;

  for (guint i = 0; i < gst_caps_get_size (caps); i++)
    count += is_foreign (caps, i);
  return count;
}

gboolean
gst_cl_caps_are_foreign (const GstCaps *caps)
{
  return count_foreign (caps) > 0;
}

/* If @fields allow the format @from, adds them to @caps with the format @to. */
static GstCaps *
add_variant (GstCaps *caps, const GstStructure *fields, const gchar *from, const gchar *to,
    const gchar *feature)
{
  g_autoptr (GstStructure) wanted =
      gst_structure_new ("video/x-raw", "format", G_TYPE_STRING, from, NULL);
  GstStructure *variant = gst_structure_intersect (fields, wanted);

  if (!variant)
    return caps;
  gst_structure_set (variant, "format", G_TYPE_STRING, to, NULL);
  return gst_caps_merge_structure_full (
      caps, variant, feature ? gst_caps_features_new (feature, NULL) : NULL);
}

GstCaps *
gst_cl_caps_to_plain (const GstCaps *caps)
{
  if (!gst_cl_caps_are_foreign (caps))
    return gst_caps_copy (caps);

  GstCaps *plain = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    if (!is_foreign (caps, i))
      gst_caps_append (plain, gst_caps_copy_nth (caps, i));
    for (gsize j = 0; is_foreign (caps, i) && j < G_N_ELEMENTS (formats); j++)
      plain = add_variant (
          plain, gst_caps_get_structure (caps, i), formats[j].foreign, formats[j].plain, NULL);
  }
  return plain;
}

/* A decoder takes foreign memory if any is offered, and only then compares the picture. So an offer
 * must not rest on a scaler or a converter between us, which would pass such frames by. */
static gboolean
may_need_converting (const GstStructure *fields)
{
  static const gchar *const names[] = { "width", "height", "pixel-aspect-ratio", "colorimetry" };
  gboolean is_fixed = FALSE;

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    const GValue *value = gst_structure_get_value (fields, names[i]);

    is_fixed |= value && gst_value_is_fixed (value);
  }
  return is_fixed;
}

GstCaps *
gst_cl_caps_add_foreign (GstCaps *caps, GstClContext *context, const GstCaps *upstream)
{
  const guint foreign_ways = upstream ? count_foreign (upstream) : 0;
  const gboolean has_choice = foreign_ways > 0 && foreign_ways < gst_caps_get_size (upstream);
  GstCaps *added = gst_caps_new_empty ();

  for (gsize k = 0; k < G_N_ELEMENTS (kinds); k++) {
    if (context && !gst_cl_external_is_supported (context, kinds[k]->handle))
      continue;
    for (guint i = 0; i < gst_caps_get_size (caps); i++) {
      const GstStructure *fields = gst_caps_get_structure (caps, i);

      for (gsize j = 0; j < G_N_ELEMENTS (formats) && !(has_choice && may_need_converting (fields));
           j++)
        added =
            add_variant (added, fields, formats[j].plain, formats[j].foreign, kinds[k]->feature);
    }
  }
  return gst_caps_merge (caps, gst_caps_simplify (added));
}

static const GstClForeignKind *
find_kind (GstBuffer *buffer)
{
  for (gsize i = 0; gst_buffer_n_memory (buffer) == 1 && i < G_N_ELEMENTS (kinds); i++) {
    if (gst_memory_is_type (gst_buffer_peek_memory (buffer, 0), kinds[i]->memory_type))
      return kinds[i];
  }
  return NULL;
}

/* FALSE if the frame must go through the host. */
static gboolean
expose (GstClImporter *self, GstClQueue *queue, GstBuffer *buffer, GstClFrame *frame)
{
  const GstClForeignKind *kind = find_kind (buffer);
  GstClPlacement place;

  if (!kind || !gst_cl_frame_find_picture (&place, buffer, &self->info))
    return FALSE;
  if (kind != self->kind) {
    gst_cl_importer_clear (self, queue);
    self->kind = kind;
    self->state = g_malloc0 (kind->size);
    self->has_failed =
        !gst_cl_external_is_supported (gst_cl_queue_get_context (queue), kind->handle);
  }
  if (self->has_failed)
    return FALSE;
  gst_cl_queue_finish (queue, NULL);
  *frame = (GstClFrame){ self->info };
  self->has_failed =
      !kind->expose (self->state, queue, gst_buffer_peek_memory (buffer, 0), &place, frame);
  if (self->has_failed)
    GST_WARNING ("frames of %s go through the host", kind->feature);
  return !self->has_failed;
}

GstBuffer *
gst_cl_importer_take (
    GstClImporter *self, GstClQueue *queue, GstBuffer *buffer, const GstVideoInfo *info)
{
  g_autoptr (GstBuffer) input = buffer;
  GstClFrame from, to;

  if (!expose (self, queue, input, &from)) {
    input = gst_cl_frame_import (queue, input, &self->info);
    if (!input || self->info.finfo->format == info->finfo->format)
      return g_steal_pointer (&input);
    gst_cl_frame_open (&from, queue, input, &self->info);
  }

  GstBuffer *resident = gst_cl_frame_copy_as (&to, queue, &from, info);

  gst_cl_buffer_copy_visible_metadata (resident, input);
  return resident;
}

void
gst_cl_importer_clear (GstClImporter *self, GstClQueue *queue)
{
  const GstClForeignKind *kind = g_steal_pointer (&self->kind);

  if (kind)
    kind->clear (self->state, queue);
  g_clear_pointer (&self->state, g_free);
}
