// A CUDA graph whose kernel nodes follow their handles.
#ifndef GP_DEVICE_GPU_GRAPH_H
#define GP_DEVICE_GPU_GRAPH_H

#include "device/gpu/kernel.h"

typedef struct gp_graph gp_graph;

gp_graph *gp_graph_new(gp_gpu *gpu, CUgraph captured, GError **error);
void gp_graph_free(gp_graph *graph);

// Under gp_device_submit().
gboolean gp_graph_launch(gp_graph *graph, CUstream stream, GError **error);

#endif
