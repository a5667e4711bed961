// The program's instantiated graphs. Each keeps the graph that it came from, whose nodes are the
// only way to name its own.
#ifndef GP_CUDART_EXECUTABLES_H
#define GP_CUDART_EXECUTABLES_H

#include "cudart/executable.h"

// Leaves alone one that has no kernels.
cudaError_t gp_cudart_add_executable(cudaGraphExec_t handle, cudaGraph_t graph);
void gp_cudart_remove_executable(cudaGraphExec_t handle);
void gp_cudart_forget_executables(const gp_cudart_device *device);

// The executable, locked for gp_cudart_unlock_executable(); or NULL if it is not one of these.
gp_cudart_executable *gp_cudart_lock_executable(cudaGraphExec_t handle, void **held);
cudaError_t gp_cudart_unlock_executable(void *held, cudaError_t result);

// Destroys the graph now, or with the last of its executables.
cudaError_t gp_cudart_destroy_graph(cudaGraph_t graph);
void gp_cudart_lose_node(cudaGraphNode_t node);

#endif
