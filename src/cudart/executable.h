// One instantiated graph, whose kernel nodes are pointed at each generation in turn. Calls for one
// executable must not overlap.
#ifndef GP_CUDART_EXECUTABLE_H
#define GP_CUDART_EXECUTABLE_H

#include "cudart/graph_nodes.h"

typedef struct gp_cudart_executable gp_cudart_executable;

// Takes the list, which is of the graph that `handle` was made from.
gp_cudart_executable *gp_cudart_executable_new(cudaGraphExec_t handle, gp_cudart_nodes list);
void gp_cudart_executable_free(gp_cudart_executable *executable);

// After the executable has taken its parameters from `graph`: all of them, or those within `child`.
cudaError_t gp_cudart_executable_update(gp_cudart_executable *executable, cudaGraphNode_t child,
                                        cudaGraph_t graph);

// After one node has been given these.
cudaError_t gp_cudart_executable_set(gp_cudart_executable *executable, cudaGraphNode_t node,
                                     const struct cudaKernelNodeParams *parameters);

// The node's handle will no longer serve. This may overlap with other calls.
void gp_cudart_executable_lose(gp_cudart_executable *executable, cudaGraphNode_t node);

bool gp_cudart_executable_uses(const gp_cudart_executable *executable,
                               const gp_cudart_device *device);

// Launches or uploads it, by `call`, with the kernels of the live generation.
cudaError_t gp_cudart_executable_submit(gp_cudart_executable *executable,
                                        __typeof__(cudaGraphLaunch) *call, cudaStream_t stream);

#endif
