/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What follows from the blobs' classes: the mask, and how fast each pixel's mean is learned. A
 * group owns a row. */

#define HALO 2 /* pixels around a blob that are learned as it is */

typedef struct {
  int left, right, blob_class;
} Span;

INLINE int
final_class (SCENE_ARGUMENTS, const GstClSceneUpdate *update, int entry)
{
  for (int i = 0; i < update->n_confirmed; i++) {
    if (update->confirmed[i] == entry)
      return GST_CL_BLOB_OBJECT;
  }
  return gst_cl_blob_classify (BLOBS[entry], layout.width, layout.height, update->clutter);
}

/* Errors in a blob teach the variances nothing. So where a gust makes a calm tree one blob, they
 * grow until it falls apart, and someone in front of it can be seen again. */
INLINE void
widen_variances (GstClSceneLayout layout, global float *known, floatn rate)
{
  const GstClPixelParams params = gst_cl_pixel_params;
  const float floors[] = { params.luma_floor, params.chroma_floor, params.texture_floor };

#pragma unroll
  for (int i = 0; i < 3; i++) {
    global float *variance = PLANE (known, LUMA_VARIANCE) + i * layout.plane_size;

    approach (variance, params.max_variance_step * (LOAD (variance) + floors[i]), rate);
  }
}

/* Learns the means, and keeps the ages. Under an object, the background only follows the light. */
INLINE void
learn_row (SCENE_ARGUMENTS, const GstClSceneUpdate *update, int y)
{
  const GstClPixelParams params = gst_cl_pixel_params;
  const int shift_x = update->replace ? 0 : VIEW->shift_x,
            shift_y = update->replace ? 0 : VIEW->shift_y;

  FOR_EACH_COLUMN (x)
  {
    const int place = AT (x + shift_x, y + shift_y);
    global const uchar *frame = bytes + AT (x, y);
    global int *ages = PART (int, ages) + place;
    const intn classes = LOAD_INT (PLANE (frame, CLASSES)), old_age = LOAD (ages);
    const intn changed = LOAD_INT (PLANE (frame, CHANGED));
    const intn inside = INSIDE (COLUMNS (x), y, 0) & INSIDE (COLUMNS (x + shift_x), y + shift_y, 0);
    floatn rate = update->mean_rate, max_step = params.max_mean_step;
    intn hidden = 0;

    if (update->replace || ANY ((classes | changed | old_age) != 0)) {
      /* A pixel that has only just changed did not do so for all of a long pause. */
      const intn age = changed == 0 ? max (old_age - params.age_decay * update->elapsed, 0)
          : old_age > 0             ? old_age + update->elapsed
                                    : 1;
      const intn clear = ((classes & (GST_CL_BLOB_OBJECT | GST_CL_BLOB_BEAM)) == 0) &
          (((classes & GST_CL_BLOB_TENTATIVE) == 0) | (age >= params.tentative_time));
      const intn replaced = (age > (update->replace ? -1 : update->absorb)) |
          (clear & ((classes & GST_CL_BLOB_GHOST) != 0));
      const intn lit = clear & ((classes & GST_CL_BLOB_LIGHT) != 0);
      const intn swaying = inside & (changed != 0) & (old_age > 0) &
          ((classes & (GST_CL_BLOB_OBJECT | GST_CL_BLOB_TENTATIVE)) == GST_CL_BLOB_TENTATIVE);

      if (update->sway_rate > 0.0f && ANY (swaying))
        widen_variances (
            layout, PART (float, model) + place, swaying ? (floatn) update->sway_rate : 0.0f);
      hidden = (clear | replaced) == 0;
      rate = replaced ? 1.0f : lit ? update->light_rate : rate;
      max_step = (replaced | lit) ? 255.0f : max_step;
      STORE (inside == 0 ? old_age : replaced ? 0 : age, ages);
    }

#pragma unroll
    for (int i = 0; i < 3; i++) {
      global float *mean = PART (float, model) + place + i * layout.plane_size;
      const floatn seen = LOAD_FLOAT (frame + i * layout.plane_size) - (i ? 128.0f : 0.0f);
      const floatn old = LOAD (mean);
      const floatn target = hidden ? CELL_AT (x, y)->gain * old : seen;

      approach (mean, clamp (target, old - max_step, old + max_step), inside ? rate : 0.0f);
    }
  }
}

/* Fills the row of the plane CLASSES, and the rows of the full-sized mask that it stands for. The
 * lanes each classify a run, and then paint all of those together. */
kernel
GROUPS_OF (LANES, 1) void update_model (
    SCENE_ARGUMENTS, GstClSceneUpdate update, int factor, global uchar *mask, GstClLayout full)
{
  JOINABLE ();

  local Span spans[LANES];
  DECLARE_RUNS ();
  const int y = get_global_id (1), lane = get_local_id (0);
  const int top = y * factor, bottom = y + 1 < layout.height ? top + factor : full.height;
  global uchar *classes = PLANE (bytes, CLASSES) + AT (0, y);
  global uint *words = (global uint *) ROW (mask, full, top);

  /* The runs of this row, and of those a halo above and below it, count as one list. */
  const int own = RUNS_IN_ROW (y), above = y >= HALO ? RUNS_IN_ROW (y - HALO) : 0;
  const int below = y + HALO < layout.height ? RUNS_IN_ROW (y + HALO) : 0;
  const int count = update.replace ? 0 : own + above + below;

  FOR_EACH_COLUMN (x)
  {
    STORE ((ucharn) 0, classes + x);
  }
  for (int i = lane; i < (bottom - top) * full.stride / 4; i += LANES)
    words[i] = 0;

  for (int first = 0; first < count; first += LANES) {
    const int index = min (first + lane, count - 1);
    const int run = index < own ? y * capacity + index
        : index < own + above   ? (y - HALO) * capacity + index - own
                                : (y + HALO) * capacity + index - own - above;

    spans[lane].left = nodes[run].edges[0];
    spans[lane].right = nodes[run].edges[1];
    spans[lane].blob_class = final_class (SCENE, &update, nodes[run].as.entry);
    barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    for (int i = 0; i < min (count - first, LANES); i++) {
      const int left = spans[i].left, right = spans[i].right, blob_class = spans[i].blob_class;
      const int halo_end = min (right + HALO, layout.width);
      const int mask_end = right < layout.width ? right * factor : full.width;

      FOR_EACH_IN_SPAN (x, max (left - HALO, 0), halo_end)
      {
        classes[x] |= blob_class;
      }
      for (int row = top; blob_class == GST_CL_BLOB_OBJECT && first + i < own && row < bottom;
           row++) {
        FOR_EACH_IN_SPAN (x, left * factor, mask_end)
        {
          ROW (mask, full, row)[x] = 255;
        }
      }
    }
    barrier (CLK_LOCAL_MEM_FENCE);
  }
  learn_row (SCENE, &update, y);
}
