/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files that elements are tried with. */
#include "files.h"

#include "protobuf.h"
#include "scene.h"

#define CHANNELS 16

static GBytes *
take_text (gchar *text)
{
  return g_bytes_new_take (text, strlen (text));
}

GBytes *
make_lens (void)
{
  return take_text (g_strdup ("{\"camera_matrix\": [[500, 0, 319.5], [0, 500, 239.5], [0, 0, 1]],"
                              " \"distortion_coefficients\": [-0.25, 0, 0, 0, 0]}"));
}

GBytes *
make_cascade (void)
{
  return take_text (
      g_strdup ("cascade: {featureType: HAAR, stageType: BOOST, width: 16, height: 32,\n"
                "  features: [{rects: [[0, 0, 16, 32, -1], [4, 8, 8, 16, 4]]}],\n"
                "  stages: [{stageThreshold: 0, weakClassifiers: [\n"
                "    {internalNodes: [0, -1, 0, 1.5], leafValues: [-1, 1]}]}]}\n"));
}

/* Upright stripes fill the first and the last of each cell's nine bins, and so score up to 297. */
GBytes *
make_hog_model (void)
{
  GString *text = g_string_new (NULL);

  for (gint cell = 0; cell < 7 * 15 * 4; cell++)
    g_string_append (text, "1 0 0 0 0 0 0 0 1\n");
  return g_string_free_to_bytes (g_string_append (text, "-250\n"));
}

/* The numbers of the fields are those of onnx.proto. */
static void
add_field (GByteArray *graph, gint number, GByteArray *message)
{
  g_autoptr (GByteArray) field = protobuf ("m", number, message);

  g_byte_array_append (graph, field->data, field->len);
}

typedef struct {
  const gchar *input, *output;
  gint from, to, groups;
  gint side; /* 1 copies; 3 halves the picture, by the mean of its last 2x2 taps */
  gfloat gain;
  gfloat biases[CHANNELS];
} Layer;

/* Output channel i takes input channel i, round and round; the last layer's only score is its
 * sixth. */
static void
add_convolution (GByteArray *graph, const Layer *layer)
{
  const gint depth = layer->from / layer->groups, taps = layer->side * layer->side;
  const gint stride = layer->side == 3 ? 2 : 1, pad = stride - 1;
  const gsize count = (gsize) layer->to * depth * taps;
  g_autofree gfloat *weights = g_new0 (gfloat, count);
  g_autofree gchar *w = g_strconcat (layer->output, "-weights", NULL);
  g_autofree gchar *b = g_strconcat (layer->output, "-biases", NULL);

  for (gint i = layer->to < CHANNELS ? 5 : 0; i < layer->to; i++) {
    gfloat *kernel = weights + ((gsize) i * depth + (layer->to < CHANNELS ? 0 : i % depth)) * taps;

    if (taps == 1)
      kernel[0] = layer->gain;
    else
      kernel[4] = kernel[5] = kernel[7] = kernel[8] = layer->gain / 4;
  }
  add_field (graph, 1,
      protobuf ("sssssmmm", 1, layer->input, 1, w, 1, b, 2, layer->output, 4, "Conv", 5,
          protobuf ("sii", 1, "strides", 8, stride, 8, stride), 5,
          protobuf ("siiii", 1, "pads", 8, pad, 8, pad, 8, pad, 8, pad), 5,
          protobuf ("si", 1, "group", 3, layer->groups)));
  add_field (graph, 5,
      protobuf ("iiiiisb", 1, layer->to, 1, depth, 1, layer->side, 1, layer->side, 2, 1, 8, w, 9,
          weights, count * sizeof *weights));
  add_field (graph, 5,
      protobuf ("iisb", 1, layer->to, 2, 1, 8, b, 9, layer->biases, layer->to * sizeof (gfloat)));
}

/* Takes @graph, which leads from a `picture` of any size to @output. */
static GBytes *
finish_model (GByteArray *graph, const gchar *output)
{
  GByteArray *shape = protobuf (
      "mmmm", 1, protobuf (""), 1, protobuf ("i", 1, 3), 1, protobuf (""), 1, protobuf (""));

  add_field (graph, 11,
      protobuf ("sm", 1, "picture", 2, protobuf ("m", 1, protobuf ("im", 1, 1, 2, shape))));
  add_field (graph, 12, protobuf ("s", 1, output));
  return g_byte_array_free_to_bytes (protobuf ("mm", 7, graph, 8, protobuf ("i", 2, 13)));
}

/* The layers that real detectors are made of, and YOLOX's head with one level and one class. */
GBytes *
make_network (void)
{
  static const Layer layers[] = {
    { "picture", "half", 3, CHANNELS, 1, 3, 1.0F / 255 },
    { "half", "quarter", CHANNELS, CHANNELS, CHANNELS, 3, 1 },
    { "quarter", "mixed", CHANNELS, CHANNELS, 1, 1, 1 },
    { "sum", "head", CHANNELS, 6, 1, 3, 0.5F, { 0.5F, 0.5F, 0, 0, 1 } },
  };
  GByteArray *graph = g_byte_array_new ();

  for (gint i = 0; i < 3; i++)
    add_convolution (graph, &layers[i]);
  add_field (graph, 1, protobuf ("ssss", 1, "quarter", 1, "mixed", 2, "sum", 4, "Add"));
  add_convolution (graph, &layers[3]);
  add_field (graph, 1, protobuf ("ssss", 1, "head", 1, "shape", 2, "rows", 4, "Reshape"));
  add_field (graph, 1,
      protobuf ("sssm", 1, "rows", 2, "cells", 4, "Transpose", 5,
          protobuf ("siii", 1, "perm", 8, 0, 8, 2, 8, 1)));
  add_field (graph, 5, protobuf ("iisiii", 1, 3, 2, 7, 8, "shape", 7, 1, 7, 6, 7, -1));
  return finish_model (graph, "cells");
}

GBytes *
make_embedder (void)
{
  GByteArray *graph = g_byte_array_new ();

  add_convolution (graph, &(Layer){ "picture", "half", 3, CHANNELS, 1, 3, 1.0F / 255 });
  add_field (graph, 1, protobuf ("sss", 1, "half", 2, "means", 4, "GlobalAveragePool"));
  return finish_model (graph, "means");
}

GBytes *
make_report (void)
{
  const GstVideoRectangle box = scene_last_box ();

  return take_text (
      g_strdup_printf ("%d,1,%d,%d,%d,%d,1,-1,-1,-1\n", SCENE_FRAMES, box.x, box.y, box.w, box.h));
}
