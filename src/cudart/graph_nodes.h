// The kernel nodes of a graph, with those in its child graphs and conditional bodies.
#ifndef GP_CUDART_GRAPH_NODES_H
#define GP_CUDART_GRAPH_NODES_H

#include "cudart/devices.h"

typedef struct gp_cudart_node {
    cudaGraphNode_t node;
    bool is_kernel;
    size_t inside; // otherwise, how many of the entries after this one are within it
} gp_cudart_node;

typedef struct gp_cudart_nodes {
    gp_cudart_node *entries; // for the caller to free, also after a failure
    size_t count;
} gp_cudart_nodes;

// Two graphs that cudaGraphExecUpdate() takes for alike give their nodes in the same order.
cudaError_t gp_cudart_list_nodes(cudaGraph_t graph, gp_cudart_nodes *list);

// Only the call that adds a conditional node tells its bodies.
void gp_cudart_note_bodies(cudaGraph_t graph, cudaGraphNode_t node,
                           const struct cudaConditionalNodeParams *conditional);
void gp_cudart_forget_bodies(cudaGraph_t graph);

// A kernel node's parameters. `device` and `kernel` are NULL unless the kernel is the program's,
// from its own module or from any generation.
typedef struct gp_cudart_launch {
    CUDA_KERNEL_NODE_PARAMS parameters;
    gp_cudart_device *device;
    const gp_cudart_kernel *kernel;
} gp_cudart_launch;

gp_cudart_launch gp_cudart_read_node(cudaGraphNode_t node);

#endif
