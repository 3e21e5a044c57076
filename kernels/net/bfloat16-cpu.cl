/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Dense convolutions on a CPU, with factors of bfloat16. Pictures stay float32 in the arena, so no
 * other layer loses anything.
 *
 * For a block of results, the input under it is rounded once, into a patch that includes the
 * padding. A patch has a picture for each slice of channels, with one vector for each pixel.
 *
 * The block's rows are counted on as if they were as long as the patch's. Result number i then has
 * each of its taps at a fixed offset from pixel stride * i, so a product can run across rows. The
 * spare results at the end of each row are dropped. For that to hold with a stride down, the rows
 * of a patch are sorted into phases, by their remainder. */
#include "products-cpu.cl"

/* About what a core does in a cycle. Its inputs and weights come from beyond its own caches. */
#define BYTES_IN_A_CYCLE 4.0f
#define PRODUCTS_IN_A_CYCLE (BFLOAT16 == GST_CL_BFLOAT16_AVX512 ? 50.0f : 200.0f)

typedef struct {
  int top, left, rows, columns; /* of the results */
  int pitch; /* the columns, and the spare ones */
  int phase_step; /* vectors */
} Patch;

/* The slices of one pixel. The lanes that pad its channels become 0. */
INLINE void
round_pixel (global const float *from, int depth, Pairs *to, long slice_step)
{
  for (; depth >= GST_CL_NET_SLICE;
       depth -= GST_CL_NET_SLICE, from += GST_CL_NET_SLICE, to += slice_step)
    *to = round_to_pairs (VECTOR_AT (from), VECTOR_AT (from + LANES));
  if (depth > LANES)
    *to = round_to_pairs (
        VECTOR_AT (from), LANE_NUMBERS < depth - LANES ? VECTOR_AT (from + LANES) : 0.0f);
  else if (depth > 0)
    *to = round_to_pairs (LANE_NUMBERS < depth ? VECTOR_AT (from) : 0.0f, 0.0f);
}

OUTLINE void
fill_patch (const Share *share, const Patch *patch, const Terms *terms, Pairs *pixels)
{
  global const GstClNetLayer *layer = share->layer;
  global const GstClWindow *window = &layer->window;
  const int stride = window->stride[0], top = start_of (window, 0, patch->top);
  const int height = (patch->rows - 1) * stride + extent_of (window, 0);
  const int width = patch->pitch * window->stride[1], left = start_of (window, 1, patch->left);
  const int depth = terms->depth, slices = terms->slices;
  const long slice_step = terms->slice_step, step = share->input.step;

  for (int row = 0; row < height; row++) {
    if (row % stride >= extent_of (window, 0))
      continue;

    const uint inside = (uint) (top + row) < (uint) layer->input_height ? layer->input_width : 0;
    global const float *from = pixel_of (&share->input, top + row, left);
    Pairs *to = pixels + row % stride * patch->phase_step + row / stride * width;

    for (int x = left; x < left + width; x++, from += step, to++) {
      if ((uint) x < inside) {
        round_pixel (from, depth, to, slice_step);
      } else {
        for (int slice = 0; slice < slices; slice++)
          to[slice * slice_step] = 0;
      }
    }
  }
}

/* Makes results of the @count sums from number @start, for the @vectors of filters from @first. */
INLINE void
finish_sums (const Share *share, const Patch *patch, Sums sums, int start, int count, int first,
    int vectors, int activation, bool adds)
{
  global const GstClNetLayer *layer = share->layer;
  const Ending ending = find_ending (layer, activation, adds);
  const Picture result = share->result, residual = share->residual;
  const int shift = layer->residual_shift, left = patch->left, pitch = patch->pitch;
  const Floats biases[] = { VECTOR_AT (share->biases + first),
    vectors > 1 ? VECTOR_AT (share->biases + first + LANES) : 0.0f };

  for (int y = patch->top + start / pitch, row = -(start % pitch); row < count; y++, row += pitch) {
    const int end = min (row + patch->columns, count);
    global float *to = pixel_of (&result, y, left + max (-row, 0)) + first;

    NO_UNROLL
    for (int i = max (row, 0); i < end; i++, to += result.step) {
      global const float *terms =
          adds ? pixel_of (&residual, y >> shift, (left + i - row) >> shift) + first : 0;

      UNROLL
      for (int j = 0; j < PRODUCT_VECTORS; j++) {
        if (j < vectors)
          VECTOR_AT (to + j * LANES) =
              finish_vector (sums[i][j] + biases[j], terms + j * LANES, ending);
      }
    }
  }
}

/* The usual cases have loops of their own. */
OUTLINE void
finish_product (
    const Share *share, const Patch *patch, Sums sums, int start, int count, int first, int vectors)
{
  const int activation = share->layer->activation.kind;
  const bool adds = share->residual.start;

  if (activation == GST_CL_ACTIVATION_SILU && !adds)
    finish_sums (share, patch, sums, start, count, first, vectors, GST_CL_ACTIVATION_SILU, false);
  else if (activation == GST_CL_ACTIVATION_SILU)
    finish_sums (share, patch, sums, start, count, first, vectors, GST_CL_ACTIVATION_SILU, true);
  else if (activation == GST_CL_ACTIVATION_NONE && !adds)
    finish_sums (share, patch, sums, start, count, first, vectors, GST_CL_ACTIVATION_NONE, false);
  else
    finish_sums (share, patch, sums, start, count, first, vectors, activation, adds);
}

/* Fills in the steps of @patch. */
INLINE void
lay_out_patch (global const GstClNetLayer *layer, Patch *patch, Terms *terms)
{
  const GstClWindow window = layer->window;
  const int height = extent_of (&layer->window, 0);

  patch->pitch = patch->columns + (extent_of (&layer->window, 1) - 1) / window.stride[1];

  const int width = patch->pitch * window.stride[1];

  patch->phase_step = (patch->rows + (height - 1) / window.stride[0]) * width;
  terms->depth = layer->depth;
  terms->slices = (layer->depth + GST_CL_NET_SLICE - 1) / GST_CL_NET_SLICE;
  terms->taps = 0;
  terms->pixel_step = window.stride[1];
  /* An odd step spreads the slices of a pixel over the sets of the cache. */
  terms->slice_step = min (window.stride[0], height) * patch->phase_step | 1;
  for (int down = 0; down < height; down += window.dilation[0]) {
    for (int across = 0; across < window.size[1]; across++)
      terms->tap_offsets[terms->taps++] = down % window.stride[0] * patch->phase_step +
          down / window.stride[0] * width + across * window.dilation[1];
  }
  terms->vector_step = terms->slices * terms->taps * LANES;
}

OUTLINE void
convolve_patch (const Share *share, Patch patch)
{
  Pairs pixels[GST_CL_NET_PATCH];
  Sums sums;
  Terms terms;

  lay_out_patch (share->layer, &patch, &terms);
  fill_patch (share, &patch, &terms, pixels);

  const int end = (patch.rows - 1) * patch.pitch + patch.columns;

  for (int first = share->channels.x; first < share->channels.y; first += PRODUCT_FILTERS) {
    global const Pairs *weights =
        (global const Pairs *) share->weights + first / LANES * terms.vector_step;
    const int vectors = first + LANES < share->channels.y ? PRODUCT_VECTORS : 1;

    for (int start = 0; start < end; start += PRODUCT_PIXELS) {
      const int count = min (end - start, PRODUCT_PIXELS);

      multiply_pairs (sums, count, vectors, &terms, pixels + start * terms.pixel_step, weights);
      finish_product (share, &patch, sums, start, count, first, vectors);
    }
  }
}

/* A worker's cycles for each input channel, if the rows are cut into so many @strips and the
 * filters into so many @groups. */
INLINE float
estimate_share (global const GstClNetLayer *layer, int strips, int groups)
{
  global const GstClWindow *window = &layer->window;
  const int rows = (layer->dims[0] + strips - 1) / strips;
  const int pixels = (rows * layer->dims[1] + PRODUCT_PIXELS - 1) & -PRODUCT_PIXELS;
  const float inputs =
      ((rows - 1) * window->stride[0] + extent_of (window, 0)) * (float) layer->input_width;
  const float weights = (float) layer->dims[2] / groups * window->size[0] * window->size[1];

  return (inputs * sizeof (float) + weights * sizeof (ushort)) / BYTES_IN_A_CYCLE +
      pixels * weights / PRODUCTS_IN_A_CYCLE;
}

/* A cell is a row. */
INLINE void
convolve_in_bfloat16 (const Share *share)
{
  global const GstClNetLayer *layer = share->layer;
  const int width = layer->dims[1];

  begin_products ();
  for (int top = share->cells.x, rows; top < share->cells.y; top += rows) {
    rows = min (share->cells.y - top, layer->block_rows);
    for (int left = 0; left < width; left += layer->block_columns)
      convolve_patch (share, (Patch){ top, left, rows, min (width - left, layer->block_columns) });
  }
  end_products ();
}
