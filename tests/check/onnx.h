/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Networks whose answers can be worked out by hand.
 *
 * The detector has YOLOX's head with one level, and takes any size. Each cell of 8x8 pixels is a
 * box, and its scores for three classes are its mean blue, green and red, from 0 to 1. It is known
 * as a YOLOX because they are clipped, and because its objectness is not the channel before them.
 */
#pragma once

#include "../../tools/check/protobuf.h"
#include "support.h"

/* The numbers of the fields are those of onnx.proto. */
static inline const gchar *
write_color_detector (void)
{
  const gfloat biases[8] = { 0.5F, 0.5F, 0, 0, 0, 0, 0, 1 };
  gfloat weights[8][3][64] = { { { 0 } } };

  for (gint i = 0; i < 3 * 64; i++)
    weights[4 + i / 64][i / 64][i % 64] = 1.0F / 64 / 255;

  GByteArray *shape = protobuf (
      "mmmm", 1, protobuf (""), 1, protobuf ("i", 1, 3), 1, protobuf (""), 1, protobuf (""));
  GByteArray *graph = protobuf ("mmmmmmmmmmm", 1,
      protobuf ("sssssm", 1, "x", 1, "w", 1, "b", 2, "y", 4, "Conv", 5,
          protobuf ("sii", 1, "strides", 8, 8, 8, 8)),
      1,
      protobuf ("sssmm", 1, "y", 2, "clipped", 4, "Clip", 5, protobuf ("si", 1, "min", 3, 0), 5,
          protobuf ("si", 1, "max", 3, 1)),
      1,
      protobuf ("ssssm", 1, "clipped", 1, "order", 2, "joined", 4, "Gather", 5,
          protobuf ("si", 1, "axis", 3, 1)),
      5,
      protobuf (
          "iisiiiiiiii", 1, 8, 2, 7, 8, "order", 7, 0, 7, 1, 7, 2, 7, 3, 7, 7, 7, 4, 7, 5, 7, 6),
      1, protobuf ("ssss", 1, "joined", 1, "s", 2, "z", 4, "Reshape"), 1,
      protobuf ("sssm", 1, "z", 2, "cells", 4, "Transpose", 5,
          protobuf ("siii", 1, "perm", 8, 0, 8, 2, 8, 1)),
      5, protobuf ("iiiiisb", 1, 8, 1, 3, 1, 8, 1, 8, 2, 1, 8, "w", 9, weights, sizeof weights), 5,
      protobuf ("iisb", 1, 8, 2, 1, 8, "b", 9, biases, sizeof biases), 5,
      protobuf ("iisiii", 1, 3, 2, 7, 8, "s", 7, 1, 7, 8, 7, -1), 11,
      protobuf ("sm", 1, "x", 2, protobuf ("m", 1, protobuf ("im", 1, 1, 2, shape))), 12,
      protobuf ("s", 1, "cells"));
  g_autoptr (GByteArray) model = protobuf ("mm", 7, graph, 8, protobuf ("i", 2, 13));

  return scratch_file ("colors.onnx", model->data, model->len);
}

/* A classifier. Its logits are a picture's mean red, green and blue, in ImageNet's units. */
static inline const gchar *
write_color_classifier (void)
{
  GByteArray *shape = protobuf ("mmmm", 1, protobuf (""), 1, protobuf ("i", 1, 3), 1,
      protobuf ("i", 1, 8), 1, protobuf ("i", 1, 8));
  GByteArray *graph =
      protobuf ("mmmmm", 1, protobuf ("sss", 1, "x", 2, "means", 4, "GlobalAveragePool"), 1,
          protobuf ("sss", 1, "means", 2, "logits", 4, "Flatten"), 1,
          protobuf ("sss", 1, "logits", 2, "y", 4, "Softmax"), 11,
          protobuf ("sm", 1, "x", 2, protobuf ("m", 1, protobuf ("im", 1, 1, 2, shape))), 12,
          protobuf ("s", 1, "y"));
  g_autoptr (GByteArray) model = protobuf ("mmm", 7, graph, 8, protobuf ("i", 2, 13), 14,
      protobuf ("ss", 1, "names", 2, "['red', 'green', 'blue']"));

  return scratch_file ("classes.onnx", model->data, model->len);
}
