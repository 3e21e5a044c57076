/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a blob is, by its features. The host asks this for its list of objects, and a kernel for the
 * mask, which spares a launch or a transfer between the two. */
#pragma once

#include "parameters.h"
#include "scene.h"

/* These are bits, so that those of neighbouring pixels can be joined. */
enum {
  GST_CL_BLOB_NONE = 0,
  GST_CL_BLOB_OBJECT = 1,
  GST_CL_BLOB_TENTATIVE = 2, /* leaves, water or rain; or an object, if it travels */
  GST_CL_BLOB_SPECK = 4, /* too thin; also an object if it travels */
  GST_CL_BLOB_LIGHT = 8, /* the background, lit otherwise */
  GST_CL_BLOB_BEAM = 16, /* light that moves and has an outline: learning it would leave a trail */
  GST_CL_BLOB_GHOST = 32, /* the background, where the model holds an object that has left */
};

/* It has come from nowhere, and is as small as a drop of rain. */
static inline int
gst_cl_blob_is_drop (GstClSceneBlob entry, int width, int height)
{
  return 2 * entry.features.seen_before < entry.blob.area &&
      entry.blob.area < width * height / gst_cl_blob_params.drops_in_picture;
}

/* The background's texture shows, and no part has another, as an object beside its shadow would.
 * Either its edges show, or, where it has few, its faint grain does so more than by chance. */
static inline int
gst_cl_blob_shows_background (GstClBlobFeatures seen, int area)
{
  const GstClBlobParams params = gst_cl_blob_params;
  const int max_unlike = params.stray_unlike + area * params.unlike / 100;
  const int votes = seen.correlated + seen.anticorrelated;
  const int lead = seen.correlated - seen.anticorrelated - votes * params.correlated / 100;

  return (seen.matching > seen.differing && seen.unlike < max_unlike) ||
      (lead > 0 && lead > params.chance * votes / lead && seen.inner_unlike < max_unlike);
}

static inline int
gst_cl_blob_classify (GstClSceneBlob entry, int width, int height, GstClSceneClutter clutter)
{
  const GstClBlobParams params = gst_cl_blob_params;
  const GstClBlobFeatures seen = entry.features;
  const GstClArea bounds = entry.blob.bounds;
  const int area = entry.blob.area, border = GST_CL_SCENE_MAX_SHIFT + 2;
  const int outlined = 100 * area < params.huge * width * height;
  const int still = 100 * seen.old_outline > params.still * seen.outline;

  /* A shaking camera shows the border only at times, and gradients need two pixels more. */
  if (area == 0 || bounds.right <= border || bounds.bottom <= border ||
      bounds.left >= width - border || bounds.top >= height - border)
    return GST_CL_BLOB_NONE;
  if (outlined && still && seen.edge_excess > 0)
    return GST_CL_BLOB_GHOST;
  if (outlined && 100 * seen.sharp_outline < params.soft * seen.outline)
    return GST_CL_BLOB_LIGHT;
  if (gst_cl_blob_shows_background (seen, area))
    return still || 100 * seen.sharp_outline < params.hard * seen.outline ? GST_CL_BLOB_LIGHT
                                                                          : GST_CL_BLOB_BEAM;
  if (seen.solid < params.min_solid ||
      (gst_cl_blob_is_drop (entry, width, height) && 100 * seen.solid < params.thick * area))
    return GST_CL_BLOB_SPECK;
  if ((area - params.large * width * height / 100) / params.rim > seen.outline)
    return GST_CL_BLOB_OBJECT;

  const int max_familiar = clutter.max_familiar + params.hysteresis * seen.history / area;
  const int may_be_rain = clutter.raining && 100 * area < params.small * width * height &&
      2 * seen.old_outline < seen.outline;

  return may_be_rain || 100 * seen.familiar > max_familiar * seen.sampled ? GST_CL_BLOB_TENTATIVE
                                                                          : GST_CL_BLOB_OBJECT;
}
