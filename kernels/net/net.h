/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers of a network, as the host lists them for the kernels.
 *
 * A batch lies in one arena: a header, and then one item of the same layout for each picture. A
 * picture has its channels side by side, padded to whole vectors. The lanes that pad it may hold
 * anything. The layers and the constants of a plan lie in one more buffer, and the weights in a
 * third. */
#pragma once

#define GST_CL_NET_RANK 6

/* Bytes. Its first int is set when a result is too large for 16 bits. */
#define GST_CL_NET_HEADER 256
#define GST_CL_NET_HALF_MAX 65504.0F

/* Channels in a vector. */
#define GST_CL_NET_CPU_LANES 16
#define GST_CL_NET_GPU_LANES 4
#define GST_CL_NET_MATRIX_LANES 8

#define GST_CL_NET_MAX_CHAIN 32

/* On a CPU, an item ends with this, for meeting-cpu.cl. Its parts have cache lines of their own. */
#define GST_CL_NET_MAX_WORKERS 256

typedef struct {
  int taken[GST_CL_NET_MAX_WORKERS]; /* for each share, the last wave in which a worker took it */
  int finished, sleepers; /* shares since wave 0; workers */
  int padding[30];
} GstClMeeting;

/* What multiplies bfloat16 on a CPU. */
#define GST_CL_BFLOAT16_NONE 0
#define GST_CL_BFLOAT16_AVX512 1
#define GST_CL_BFLOAT16_AMX 2
#define GST_CL_BFLOAT16_EMULATED 3 /* plain C, slowly, for the layers that AMX takes */

/* bfloat16-cpu.cl and products-cpu.cl explain these. */
#define GST_CL_NET_SLICE 32 /* channels */
#define GST_CL_NET_PATCH 8192 /* vectors, on the thread's stack */
#define GST_CL_NET_PRODUCT_PIXELS 32
#define GST_CL_NET_BFLOAT16_TAPS 49 /* at most */

typedef enum {
  /* On pictures: dims are height, width and channels, and strides those of a row and a pixel. */
  GST_CL_LAYER_CONVOLUTION, /* of `first`; `second`, if any, is a residual that is added */
  GST_CL_LAYER_DEPTHWISE,
  GST_CL_LAYER_MAX_POOL,
  GST_CL_LAYER_NEAREST,
  GST_CL_LAYER_BILINEAR,

  /* On any tensors, element by element. The last dimension is the innermost loop. */
  GST_CL_LAYER_COPY,
  GST_CL_LAYER_ADD,
  GST_CL_LAYER_SUBTRACT,
  GST_CL_LAYER_MULTIPLY,
  GST_CL_LAYER_DIVIDE,
  GST_CL_LAYER_POWER,
  GST_CL_LAYER_MAXIMUM,
  GST_CL_LAYER_MINIMUM,
  GST_CL_LAYER_PRELU, /* `second` is the slope below 0 */

  /* Each element comes from `depth` elements of each operand. */
  GST_CL_LAYER_PRODUCT, /* of matrices */
  GST_CL_LAYER_REDUCE_SUM,
  GST_CL_LAYER_REDUCE_MAX,

  GST_CL_LAYER_SOFTMAX, /* along the last dimension */
} GstClLayerKind;

#define GST_CL_LAYER_IS_ON_PICTURES(kind) ((kind) <= GST_CL_LAYER_BILINEAR)
#define GST_CL_LAYER_HAS_DEPTH(kind) \
  ((kind) >= GST_CL_LAYER_PRODUCT && (kind) <= GST_CL_LAYER_REDUCE_MAX)

/* How a CPU computes a layer. Workers share a layer on pictures by its cells, which are whole rows
 * unless this says otherwise. */
typedef enum {
  GST_CL_METHOD_PLAIN, /* a pixel or a run at a time: the reference for the others */
  GST_CL_METHOD_TILES, /* several at a time, in registers */
  GST_CL_METHOD_POINTWISE, /* tiles of a 1x1 convolution, across rows; a cell is a pixel */
  GST_CL_METHOD_BFLOAT16, /* any dense convolution, with its factors rounded */

  /* A cell is a square of pixels. */
  GST_CL_METHOD_WINOGRAD, /* 3x3 */
  GST_CL_METHOD_WINOGRAD_STRIDED, /* 3x3 with a stride of 2 */
  GST_CL_METHOD_WINOGRAD_FOCUS, /* 6x6 with a stride of 2, on three packed channels */
} GstClMethod;

#define GST_CL_METHOD_IS_WINOGRAD(method) ((method) >= GST_CL_METHOD_WINOGRAD)
#define GST_CL_NET_WINOGRAD_CELL 4 /* pixels a side */

/* Functions of one number, x. */
typedef enum {
  GST_CL_ACTIVATION_NONE,
  GST_CL_ACTIVATION_RELU,
  GST_CL_ACTIVATION_SIGMOID,
  GST_CL_ACTIVATION_SILU,
  GST_CL_ACTIVATION_CLIP, /* from alpha to beta */
  GST_CL_ACTIVATION_LEAKY_RELU, /* alpha is the slope below 0 */
  GST_CL_ACTIVATION_HARD_SIGMOID, /* alpha * x + beta, from 0 to 1 */
  GST_CL_ACTIVATION_HARD_SWISH, /* x times that */

  /* Layers on pictures do not have these, which keeps their loops small. */
  GST_CL_ACTIVATION_TANH,
  GST_CL_ACTIVATION_EXP,
  GST_CL_ACTIVATION_LOG,
  GST_CL_ACTIVATION_SQRT,
  GST_CL_ACTIVATION_ERF,
  GST_CL_ACTIVATION_SOFTPLUS,
} GstClActivationKind;

#define GST_CL_ACTIVATION_SUITS_PICTURES(kind) ((kind) <= GST_CL_ACTIVATION_HARD_SWISH)

typedef struct {
  int kind;
  float alpha, beta;
} GstClActivation;

/* Offsets and strides count its own elements. */
typedef struct {
  int offset; /* from the start of the item; negative if there is no such operand */
  int is_constant; /* then the offset is from the start of the plan */
  int is_half; /* only on a GPU */
  int strides[GST_CL_NET_RANK];
  int depth_stride;

  /* Within a chain, each of a CPU's workers keeps only its last few rows, in a ring. */
  int row_mask, worker_stride;
} GstClOperand;

/* The window of a convolution or a pool, down and then across. */
typedef struct {
  int size[2], stride[2], padding[2], dilation[2];
} GstClWindow;

/* Pixel i of a resized picture is at scale * i + shift in the input, down and then across. Whole
 * numbers are the input's pixels. The nearest pixel is the floor of that. */
typedef struct {
  float scale[2], shift[2];
} GstClResampling;

/* A GPU divides slowly. For n below 2^31, n / d is mul_hi (2 * n, factor) >> shift. */
typedef struct {
  unsigned factor, shift;
} GstClDivisor;

/* One vector of input in the sum of a dense convolution on a GPU. */
typedef struct {
  int down, across, offset; /* from the corner of the window, in pixels and in elements */
  int channels; /* that it has; the other lanes are padding */
} GstClSummand;

typedef struct {
  int kind;
  GstClActivation activation;
  int dims[GST_CL_NET_RANK]; /* of the result */
  GstClOperand result, first, second;
  int depth; /* of a convolution, its input channels */

  GstClWindow window;
  GstClResampling resampling;
  int input_height, input_width;
  int weights, biases; /* floats into the weights */
  int residual_first; /* it is added before the activation, and not after */
  int residual_shift; /* 1 if it has half the size, so that each of its pixels serves four */

  /* For a CPU. */
  int wave;
  int method;
  int cell_height, cells_across;
  int least_cells; /* workers that would get fewer share the channels too */
  int feeds_next; /* it runs band by band, as the next layer needs them */
  int band; /* rows, in a chain: a power of two */
  int block_rows, block_columns; /* the results of one patch of bfloat16 */

  /* For a GPU. */
  GstClDivisor by_dims[GST_CL_NET_RANK]; /* but the last is for the threads of that dimension */
  int summands,
      n_summands; /* its place in the plan, in summands, and their count; an empty one follows */
  int next_weights, next_size; /* floats: those of the next dense convolution */
  int team; /* threads that share a sum or a softmax; a power of two */
} GstClNetLayer;
