/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of the scene model's kernels, in the order of their use. The host and the tests
 * read the same values. Lengths are in working pixels, and levels go from 0 to 255. */
#pragma once

#ifdef __OPENCL_C_VERSION__
#define GST_CL_CONSTANT static constant
#else
#define GST_CL_CONSTANT static const
#endif

/* Of view.cl. */
typedef struct {
  float shift_margin; /* a shift must fit so many times better than none */
  int shift_outlier; /* levels: objects and glints add no more than this to a shift's cost */
  float min_contrast; /* the variance of the luma from which a cell is textured */
  float min_correlation; /* squared, between a cell and its model, from which the model shows */
  float min_slope; /* of the luma against the lit model's, from which the texture is kept */
  float lost_noise; /* from this noise on, a cell whose texture is not kept is lost */
  int visible_votes; /* in the medians, of a cell where the model shows. A plain cell has 1 */
  float min_visible; /* with a lower share of its textured cells showing, the view is occluded */
  float light_reach; /* a cell whose ratio is further from the view's gain is taken for an object */
  float good_light; /* the mean luma below which the least variances shrink */
  float darkest; /* the share of that down to which they do */
  float colorless; /* |U| + |V| */
} GstClSceneViewParams;

GST_CL_CONSTANT GstClSceneViewParams gst_cl_scene_view_params = {
  .shift_margin = 1.15f,
  .shift_outlier = 32,
  .min_contrast = 40.0f,
  .min_correlation = 0.5f,
  .min_slope = 0.7f,
  .lost_noise = 3.0f,
  .visible_votes = 8,
  .min_visible = 0.3f,
  .light_reach = 0.3f,
  .good_light = 100.0f,
  .darkest = 0.3f,
  .colorless = 1.5f,
};

/* Of pixels.cl and update.cl. Errors are squared. */
typedef struct {
  /* The least variances: what a codec does even to a still picture. */
  float luma_floor, chroma_floor, texture_floor;

  /* The errors, in variances, that make a full score alone. */
  float luma_limit, chroma_limit, texture_limit;

  /* What is allowed beside the learned variance, as shares of other squares. */
  float flicker; /* for the luma, of the mean */
  float defocus; /* for the luma, of the cell's blur. The texture is allowed the blur once */
  float bleeding; /* for the chroma, of its error's gradient: colour spills over outlines */
  float sharpness; /* for the texture, of the model's gradient */
  float penumbra; /* for the texture, of the luma's error */

  /* The ratio of a pixel's light to the model's is taken above @black, which is between that of
   * full and of limited range, and of values of at least @dimmest. */
  float black, dimmest, max_ratio;

  /* Whether the texture matches the model's, or differs from it. */
  float min_flagged_score; /* up to which that is not asked, which spares most of the picture */
  float min_gradient; /* from which the model has a texture */
  float match, loss; /* the most and the least error, as shares of that of unrelated gradients */
  float new_edge; /* the share of a full score from which an edge is new */
  float color_edge_limit; /* in variances, for the score of such an edge */
  float min_tint; /* the chroma's error, in variances, up to which no such edge is looked for */
  float white; /* from this luma on a sensor may clip, and lose the texture */

  /* A pixel is distinct if its luma's error is above these shares of its limit, and of the error's
   * gradient. On a blurred outline, that is about half way up. */
  float distinct_limit, distinct_gradient;

  /* What passes by must not be learned. */
  float max_variance_step; /* an error counts for at most so many variances */
  float max_learned_score; /* from this score on, it does not count */
  float max_mean_step; /* levels, unless a blob's class explains the error */
  int tentative_time; /* milliseconds for which a tentative blob is kept out of the means */
  int age_decay; /* outside a blob, an age falls so many times as fast as it rose */
} GstClPixelParams;

GST_CL_CONSTANT GstClPixelParams gst_cl_pixel_params = {
  .luma_floor = 16.0f,
  .chroma_floor = 4.0f,
  .texture_floor = 16.0f,
  .luma_limit = 10.0f,
  .chroma_limit = 20.0f,
  .texture_limit = 20.0f,
  .flicker = 0.0009f,
  .defocus = 3.0f,
  .bleeding = 0.2f,
  .sharpness = 0.04f,
  .penumbra = 0.02f,
  .black = 10.0f,
  .dimmest = 8.0f,
  .max_ratio = 5.0f,
  .min_flagged_score = 0.2f,
  .min_gradient = 36.0f,
  .match = 0.3f,
  .loss = 0.7f,
  .new_edge = 0.3f,
  .color_edge_limit = 60.0f,
  .min_tint = 4.0f,
  .white = 234.0f,
  .distinct_limit = 0.4f,
  .distinct_gradient = 0.5f,
  .max_variance_step = 2.2f,
  .max_learned_score = 2.0f,
  .max_mean_step = 40.0f,
  .tentative_time = 1000,
  .age_decay = 4,
};

/* Of segment.cl and features.cl. Shares are those of a window of 5x5 pixels. */
typedef struct {
  float support_from, support_to; /* the mean scores that give no support, and full support */
  float min_beside; /* the mean score in the rows next to a pixel, up to which it is passed over */
  float busy, solid; /* the mean scores from which these flags are set */
  float unlike; /* the share of pixels with another texture from which that flag is set */
  float changed, changed_if_distinct; /* the mean support from which a pixel is in a blob */

  /* A colour is familiar if the model has it nearby, with a squared error of the luma below the sum
   * of this floor and these shares of the variances in time and in space of the cells around. */
  float familiar_floor, familiar_variance, familiar_contrast;
  float familiar_chroma; /* the share of that sum that holds for the chroma */

  float min_laplacian; /* of the model, from which its sign is compared with the frame's */
  int old_age; /* milliseconds in a blob, after which a pixel is old */
  int ghost_percent; /* how strong a ghost's outline is in the model, against the frame */
  int clean_error; /* levels beside an outline, at which that piece of it counts half */
} GstClSegmentParams;

GST_CL_CONSTANT GstClSegmentParams gst_cl_segment_params = {
  .support_from = 0.15f,
  .support_to = 0.55f,
  .min_beside = 0.2f,
  .busy = 0.7f,
  .solid = 0.9f,
  .unlike = 0.7f,
  .changed = 0.92f,
  .changed_if_distinct = 0.69f,
  .familiar_floor = 80.0f,
  .familiar_variance = 0.6f,
  .familiar_contrast = 0.07f,
  .familiar_chroma = 0.18f,
  .min_laplacian = 3.0f,
  .old_age = 400,
  .ghost_percent = 105,
  .clean_error = 6,
};

/* Of blobclass.h. They are whole numbers, so that the host and every device agree. */
typedef struct {
  /* Percentages of the picture. */
  int huge; /* a larger blob has too little outline to be judged by */
  int large; /* a blob that is larger inside its rim is no tree, whatever its colours */
  int small; /* in rain, a smaller one may be a drop */

  /* Percentages of the outline. */
  int still; /* old, in a blob that stands still */
  int soft; /* sharp, below which a blob fades out like a lamp's light */
  int hard; /* sharp, from which light is a beam */

  /* Percentages of the blob. */
  int correlated; /* by which Laplacians of the model's sign outnumber the others, under light */
  int unlike; /* with another texture, from which there is an object in that light */
  int thick; /* solid, in a blob of a drop's size that counts from its first frame */
  int hysteresis; /* by which an object may be more familiar, and a tentative blob less */

  int chance; /* the variance of one Laplacian's vote. Neighbours vote alike, so it is above 1 */
  int stray_unlike; /* pixels with another texture that any light may have */
  int drops_in_picture; /* so many of the largest drops of rain would fill it */
  int rim; /* its width, in pixels */
  int min_solid; /* pixels */
} GstClBlobParams;

GST_CL_CONSTANT GstClBlobParams gst_cl_blob_params = {
  .huge = 70,
  .large = 20,
  .small = 1,
  .still = 70,
  .soft = 30,
  .hard = 60,
  .correlated = 18,
  .unlike = 2,
  .thick = 30,
  .hysteresis = 25,
  .chance = 7,
  .stray_unlike = 20,
  .drops_in_picture = 300,
  .rim = 30,
  .min_solid = 3,
};
