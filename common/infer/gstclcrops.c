/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which parts of a picture a network looks at, and how closely. */
#include "gstclcrops.h"

#include <math.h>

/* Networks are best at things of about a hundred pixels, so a small crop is brought to twice that.
 * Enlarging further than this only blurs. */
#define GOOD_SIDE 192
#define LEAST_SIDE 64
#define MOST_ZOOM 4.0

/* Around a patch of foreground, as a share of its longer side: a mask often has only part of a
 * thing, and a network needs to see where the thing ends. */
#define MARGIN 0.5

/* Patches may together cost as much as the whole picture would, or this share of its own pixels. */
#define BUDGET (1 / 16.0)

/* With more patches than this, as in rain, the picture is searched whole. */
#define MAX_PATCHES 64

/* A plate can be read from about 40 pixels wide, and is found from about half of that. */
#define PLATE_SCALE 0.5

/* Networks do not know a face or a plate that fills a large picture, so a copy of this side is
 * searched too. Only its large and sure boxes count: the search at full size knows the others
 * better. */
#define OVERVIEW_SIDE 192
#define OVERVIEW_LEAST_BOX 300
#define OVERVIEW_LEAST_CONFIDENCE 0.6

/* A still that had to be shrunk is searched again at up to this side. That is done in tiles, which
 * need no more memory than the first search. They overlap by the size of a face that it finds. */
#define DETAIL_SIDE 4096
#define TILE_OVERLAP 128

typedef struct {
  GstClSize picture;
  gint most_side, good_side;
  gdouble whole_scale;
} Scaling;

static gint
longer_side (GstVideoRectangle box)
{
  return MAX (box.w, box.h);
}

static GstVideoRectangle
between (gint left, gint top, gint right, gint bottom)
{
  return (GstVideoRectangle){ left, top, MAX (right - left, 0), MAX (bottom - top, 0) };
}

/* No crop is seen less closely than in a search of the whole picture. */
static GstClCrop
make_crop (const Scaling *scaling, GstVideoRectangle box, guint region, gdouble least_scale)
{
  const gdouble side = longer_side (box), whole = scaling->whole_scale;
  const gdouble good = CLAMP (scaling->good_side / side, least_scale, MOST_ZOOM);

  if (box.w == scaling->picture.width && box.h == scaling->picture.height)
    return (GstClCrop){ box, region, whole };
  return (GstClCrop){ box, region, MIN (MAX (whole, good), scaling->most_side / side) };
}

/* In pixels, with about what padding and launching add. */
static gdouble
cost_of (const GstClCrop *crop)
{
  return (crop->box.w * crop->scale + LEAST_SIDE) * (crop->box.h * crop->scale + LEAST_SIDE);
}

/* Two crops become one where that is no more work, and neither is then seen much less closely. */
static void
merge_crops (GArray *crops, const Scaling *scaling)
{
  for (guint i = 0; i < crops->len; i++) {
    for (guint j = i + 1; j < crops->len; j++) {
      GstClCrop *a = &g_array_index (crops, GstClCrop, i),
                *b = &g_array_index (crops, GstClCrop, j);
      const GstClCrop both = make_crop (scaling,
          between (MIN (a->box.x, b->box.x), MIN (a->box.y, b->box.y),
              MAX (a->box.x + a->box.w, b->box.x + b->box.w),
              MAX (a->box.y + a->box.h, b->box.y + b->box.h)),
          0, MIN (a->scale, b->scale));

      if (cost_of (&both) <= cost_of (a) + cost_of (b) &&
          2 * both.scale >= MAX (a->scale, b->scale)) {
        *a = both;
        g_array_remove_index (crops, j);
        j = i;
      }
    }
  }
}

/* Returns their cost. */
static gdouble
crop_patches (GArray *crops, const GArray *patches, const Scaling *scaling)
{
  gdouble cost = 0;

  for (guint i = 0; i < patches->len; i++) {
    const GstVideoRectangle patch = g_array_index (patches, GstVideoRectangle, i);
    const gint margin = (gint) ceil (MARGIN * longer_side (patch));
    const GstVideoRectangle box = between (MAX (patch.x - margin, 0), MAX (patch.y - margin, 0),
        MIN (patch.x + patch.w + margin, scaling->picture.width),
        MIN (patch.y + patch.h + margin, scaling->picture.height));

    if (box.w > 0 && box.h > 0) {
      const GstClCrop crop = make_crop (scaling, box, 0, 0);

      g_array_append_val (crops, crop);
    }
  }
  merge_crops (crops, scaling);
  for (guint i = 0; i < crops->len; i++)
    cost += cost_of (&g_array_index (crops, GstClCrop, i));
  return cost;
}

/* As closely as the budget allows. FALSE if the whole picture is the better choice. */
static gboolean
add_patches (GArray *crops, const GstClForeground *foreground, Scaling scaling)
{
  const GstClCrop whole = { { 0, 0, scaling.picture.width, scaling.picture.height }, 0,
    scaling.whole_scale };
  const gdouble budget = MAX (cost_of (&whole), BUDGET * whole.box.w * whole.box.h);
  g_autoptr (GArray) patches = gst_cl_foreground_list_patches (foreground);

  for (; patches->len <= MAX_PATCHES && scaling.good_side >= LEAST_SIDE;
       scaling.good_side -= LEAST_SIDE / 2) {
    if (crop_patches (crops, patches, &scaling) <= budget)
      return TRUE;
    g_array_set_size (crops, 0);
  }
  return FALSE;
}

gdouble
gst_cl_crops_get_whole_scale (GstClSize picture, GstClCropRules rules)
{
  const gdouble fit = (gdouble) rules.side / MAX (picture.width, picture.height);

  if (rules.plate_side)
    return MIN (fit, MAX (PLATE_SCALE, fit * rules.plate_side / rules.side));
  return rules.enlarges ? fit : MIN (fit, 1);
}

GArray *
gst_cl_crops_choose (
    const GstClSearchRequest *request, const GstClForeground *foreground, GstClCropRules rules)
{
  const GstClSize picture = request->view.upright;
  const Scaling scaling = { picture, rules.side, GOOD_SIDE,
    gst_cl_crops_get_whole_scale (picture, rules) };
  GArray *crops = g_array_new (FALSE, FALSE, sizeof (GstClCrop));

  if (foreground && !request->within && add_patches (crops, foreground, scaling))
    return crops;

  /* What is sought within a parent is smaller than it, so that is shrunk only if it must be. */
  for (guint i = 0; i < request->regions->len; i++) {
    const GstVideoRectangle box = g_array_index (request->regions, GstVideoRectangle, i);

    if (box.w > 0 && box.h > 0 &&
        (!foreground || gst_cl_foreground_get_share (foreground, box) > 0)) {
      const GstClCrop crop = make_crop (&scaling, box, i, 1);

      g_array_append_val (crops, crop);
    }
  }
  return crops;
}

/* Along one axis of @length, in the picture's pixels. */
typedef struct {
  gint count, side, length;
} Tiling;

static Tiling
tile_axis (gint length, gdouble scale, gint most_side)
{
  const gdouble count = ceil (MAX (length * scale - TILE_OVERLAP, 1) / (most_side - TILE_OVERLAP));

  return (Tiling){ (gint) count, (gint) ((length + (count - 1) * TILE_OVERLAP / scale) / count),
    length };
}

static gint
tile_start (Tiling tiling, gint index)
{
  return index * (tiling.length - tiling.side) / MAX (tiling.count - 1, 1);
}

static void
add_tiles (GArray *crops, GstClCrop whole, gint most_side)
{
  const gdouble scale = MIN ((gdouble) DETAIL_SIDE / longer_side (whole.box), 1);
  const Tiling across = tile_axis (whole.box.w, scale, most_side);
  const Tiling down = tile_axis (whole.box.h, scale, most_side);

  for (gint i = 0; i < across.count * down.count; i++) {
    const GstClCrop tile = { { tile_start (across, i % across.count),
                                 tile_start (down, i / across.count), across.side, down.side },
      whole.region, scale, whole.mirrored };

    g_array_append_val (crops, tile);
  }
}

void
gst_cl_crops_augment (
    GArray *crops, const GstClSearchRequest *request, GstClCropRules rules, gboolean mirrored)
{
  for (guint i = crops->len; i-- > 0;) {
    GstClCrop crop = g_array_index (crops, GstClCrop, i);
    const gboolean is_whole =
        gst_cl_size_equal ((GstClSize){ crop.box.w, crop.box.h }, request->view.upright);

    g_array_index (crops, GstClCrop, i).mirrored = mirrored && rules.may_mirror;
    crop.mirrored = !mirrored && rules.may_mirror;
    if (request->is_still && is_whole && !rules.enlarges && crop.scale < 1)
      add_tiles (crops, crop, rules.side);
    else if (request->is_still && rules.may_mirror)
      g_array_append_val (crops, crop);

    if ((rules.finds_faces || rules.plate_side) && longer_side (crop.box) >= OVERVIEW_LEAST_BOX &&
        crop.scale * longer_side (crop.box) > OVERVIEW_SIDE) {
      crop.scale = (gdouble) OVERVIEW_SIDE / longer_side (crop.box);
      crop.purpose = GST_CL_CROP_OVERVIEW;
      g_array_append_val (crops, crop);
    }
  }
}

gboolean
gst_cl_crop_accepts (const GstClCrop *crop, gdouble side, gdouble confidence)
{
  return crop->purpose != GST_CL_CROP_OVERVIEW ||
      (side >= OVERVIEW_LEAST_BOX && confidence >= OVERVIEW_LEAST_CONFIDENCE);
}
