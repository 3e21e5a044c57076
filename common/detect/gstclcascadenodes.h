/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cascade, laid out on the device as cascade.h describes. */
#pragma once

#include "gstclcascademodel.h"
#include "gstclqueue.h"

typedef struct {
  GstClArray stages, roots, nodes;
  gint n_stages, n_nodes;
  gfloat leaf_unit; /* what 1 in a fixed-point sum stands for */
  gboolean stumps; /* the nodes are GstClHaarStump */
} GstClCascadeNodes;

/* For integrals of @pitch entries a row; the tilted one starts at @plane. */
void gst_cl_cascade_nodes_init (GstClCascadeNodes *nodes, GstClQueue *queue,
    const GstClCascadeModel *model, gint pitch, gint plane, gboolean in_local);
void gst_cl_cascade_nodes_clear (GstClCascadeNodes *nodes);
