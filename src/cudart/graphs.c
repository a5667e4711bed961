// The graph calls. A graph holds the program's own kernels, or those of the generation in which it
// was captured. Only its executables are pointed at the live ones.
#include "cudart/executables.h"

GP_WRAPPED(cudaGraphAddKernelNode);
GP_WRAPPED(cudaGraphKernelNodeGetParams);
GP_WRAPPED(cudaGraphDestroy);
GP_WRAPPED(cudaGraphDestroyNode);
GP_WRAPPED(cudaGraphNodeSetParams);
GP_WRAPPED(cudaGraphInstantiate);
GP_WRAPPED(cudaGraphInstantiateWithFlags);
GP_WRAPPED_TWICE(cudaGraphInstantiateWithParams, _ptsz);
GP_WRAPPED(cudaGraphExecUpdate);
GP_WRAPPED(cudaGraphExecKernelNodeSetParams);
GP_WRAPPED(cudaGraphExecChildGraphNodeSetParams);
GP_WRAPPED(cudaGraphExecNodeSetParams);
GP_WRAPPED(cudaGraphExecDestroy);
GP_WRAPPED_TWICE(cudaGraphLaunch, _ptsz);
GP_WRAPPED_TWICE(cudaGraphUpload, _ptsz);

// CUDA 12 has two forms, and the one that CUDA 13 kept has another name there.
#if CUDART_VERSION < 13000
GP_DECLARE_WRAPPED(cudaGraphAddNode, "cudaGraphAddNode_v2", cudaGraphAddNode_v2);
GP_DECLARE_WRAPPED(cudaGraphAddNode_without_edges, "cudaGraphAddNode", cudaGraphAddNode);

cudaError_t wrap_cudaGraphAddNode_without_edges(cudaGraphNode_t *node, cudaGraph_t graph,
                                                const cudaGraphNode_t *dependencies, size_t count,
                                                struct cudaGraphNodeParams *parameters) {
    return wrap_cudaGraphAddNode(node, graph, dependencies, NULL, count, parameters);
}
#else
GP_WRAPPED(cudaGraphAddNode);
#endif

// A node belongs to the device that is current when it is added, which may not be so later.
cudaError_t wrap_cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                        const cudaGraphNode_t *dependencies, size_t count,
                                        const struct cudaKernelNodeParams *parameters) {
    gp_cudart_start_device();
    return real_cudaGraphAddKernelNode(node, graph, dependencies, count, parameters);
}

cudaError_t wrap_cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                  const cudaGraphNode_t *dependencies,
                                  const cudaGraphEdgeData *edges, size_t count,
                                  struct cudaGraphNodeParams *parameters) {
    gp_cudart_start_device();
    const cudaError_t code =
        real_cudaGraphAddNode(node, graph, dependencies, edges, count, parameters);
    if (!code && parameters->type == cudaGraphNodeTypeConditional)
        gp_cudart_note_bodies(graph, *node, &parameters->conditional);
    return code;
}

// The CUDA runtime knows no host function for a generation's kernel.
cudaError_t wrap_cudaGraphKernelNodeGetParams(cudaGraphNode_t node,
                                              struct cudaKernelNodeParams *parameters) {
    const gp_cudart_launch launch = gp_cudart_read_node(node);
    if (!launch.kernel || !parameters)
        return real_cudaGraphKernelNodeGetParams(node, parameters);
    const CUDA_KERNEL_NODE_PARAMS *from = &launch.parameters;
    *parameters = (struct cudaKernelNodeParams){(void *)launch.kernel->host,
                                                {from->gridDimX, from->gridDimY, from->gridDimZ},
                                                {from->blockDimX, from->blockDimY, from->blockDimZ},
                                                from->sharedMemBytes,
                                                from->kernelParams,
                                                from->extra};
    return cudaSuccess;
}

cudaError_t wrap_cudaGraphDestroy(cudaGraph_t graph) {
    return gp_cudart_destroy_graph(graph);
}

cudaError_t wrap_cudaGraphDestroyNode(cudaGraphNode_t node) {
    const cudaError_t code = real_cudaGraphDestroyNode(node);
    if (!code)
        gp_cudart_lose_node(node);
    return code;
}

// A child graph is replaced whole, so the nodes that were instantiated from it are gone.
cudaError_t wrap_cudaGraphNodeSetParams(cudaGraphNode_t node,
                                        struct cudaGraphNodeParams *parameters) {
    const cudaError_t code = real_cudaGraphNodeSetParams(node, parameters);
    if (!code && parameters->type == cudaGraphNodeTypeGraph)
        gp_cudart_lose_node(node);
    return code;
}

cudaError_t wrap_cudaGraphExecDestroy(cudaGraphExec_t handle) {
    gp_cudart_remove_executable(handle);
    return real_cudaGraphExecDestroy(handle);
}

static cudaError_t instantiated(cudaError_t code, cudaGraphExec_t *handle, cudaGraph_t graph) {
    if (code || !gp_cudart_start_device())
        return code;
    code = gp_cudart_add_executable(*handle, graph);
    if (code) {
        wrap_cudaGraphExecDestroy(*handle);
        *handle = NULL;
    }
    return code;
}

cudaError_t wrap_cudaGraphInstantiate(cudaGraphExec_t *handle, cudaGraph_t graph,
                                      unsigned long long flags) {
    return instantiated(real_cudaGraphInstantiate(handle, graph, flags), handle, graph);
}

cudaError_t wrap_cudaGraphInstantiateWithFlags(cudaGraphExec_t *handle, cudaGraph_t graph,
                                               unsigned long long flags) {
    return instantiated(real_cudaGraphInstantiateWithFlags(handle, graph, flags), handle, graph);
}

// What was uploaded had the kernels of the graph.
cudaError_t wrap_cudaGraphInstantiateWithParams(cudaGraphExec_t *handle, cudaGraph_t graph,
                                                cudaGraphInstantiateParams *parameters) {
    const cudaError_t code =
        instantiated(real_cudaGraphInstantiateWithParams(handle, graph, parameters), handle, graph);
    return !code && parameters->flags & cudaGraphInstantiateFlagUpload
               ? wrap_cudaGraphUpload(*handle, parameters->uploadStream)
               : code;
}

cudaError_t wrap_cudaGraphInstantiateWithParams_per_thread(cudaGraphExec_t *handle,
                                                           cudaGraph_t graph,
                                                           cudaGraphInstantiateParams *parameters) {
    const cudaError_t code = instantiated(
        real_cudaGraphInstantiateWithParams_per_thread(handle, graph, parameters), handle, graph);
    return !code && parameters->flags & cudaGraphInstantiateFlagUpload
               ? wrap_cudaGraphUpload_per_thread(*handle, parameters->uploadStream)
               : code;
}

static cudaError_t updated(cudaError_t code, cudaGraphExec_t handle, cudaGraphNode_t child,
                           cudaGraph_t graph) {
    void *held = NULL;
    gp_cudart_executable *executable = code ? NULL : gp_cudart_lock_executable(handle, &held);
    return gp_cudart_unlock_executable(
        held, executable ? gp_cudart_executable_update(executable, child, graph) : code);
}

static cudaError_t was_set(cudaError_t code, cudaGraphExec_t handle, cudaGraphNode_t node,
                           const struct cudaKernelNodeParams *parameters) {
    void *held = NULL;
    gp_cudart_executable *executable = code ? NULL : gp_cudart_lock_executable(handle, &held);
    return gp_cudart_unlock_executable(
        held, executable ? gp_cudart_executable_set(executable, node, parameters) : code);
}

cudaError_t wrap_cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t graph,
                                     cudaGraphExecUpdateResultInfo *result) {
    return updated(real_cudaGraphExecUpdate(handle, graph, result), handle, NULL, graph);
}

cudaError_t wrap_cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t handle, cudaGraphNode_t node,
                                                      cudaGraph_t child) {
    return updated(real_cudaGraphExecChildGraphNodeSetParams(handle, node, child), handle, node,
                   child);
}

cudaError_t wrap_cudaGraphExecKernelNodeSetParams(cudaGraphExec_t handle, cudaGraphNode_t node,
                                                  const struct cudaKernelNodeParams *parameters) {
    return was_set(real_cudaGraphExecKernelNodeSetParams(handle, node, parameters), handle, node,
                   parameters);
}

cudaError_t wrap_cudaGraphExecNodeSetParams(cudaGraphExec_t handle, cudaGraphNode_t node,
                                            struct cudaGraphNodeParams *parameters) {
    const cudaError_t code = real_cudaGraphExecNodeSetParams(handle, node, parameters);
    if (!code && parameters->type == cudaGraphNodeTypeGraph)
        return updated(code, handle, node, parameters->graph.graph);
    if (code || parameters->type != cudaGraphNodeTypeKernel)
        return code;
    const struct cudaKernelNodeParamsV2 *from = &parameters->kernel;
    return was_set(code, handle, node,
                   &(struct cudaKernelNodeParams){from->func, from->gridDim, from->blockDim,
                                                  from->sharedMemBytes, from->kernelParams,
                                                  from->extra});
}

static cudaError_t submit(__typeof__(cudaGraphLaunch) *call, cudaGraphExec_t handle,
                          cudaStream_t stream) {
    void *held = NULL;
    gp_cudart_executable *executable = gp_cudart_lock_executable(handle, &held);
    return gp_cudart_unlock_executable(
        held,
        executable ? gp_cudart_executable_submit(executable, call, stream) : call(handle, stream));
}

cudaError_t wrap_cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t stream) {
    return submit(real_cudaGraphLaunch, handle, stream);
}

cudaError_t wrap_cudaGraphLaunch_per_thread(cudaGraphExec_t handle, cudaStream_t stream) {
    return wrap_cudaGraphLaunch(handle, gp_cudart_per_thread(stream));
}

cudaError_t wrap_cudaGraphUpload(cudaGraphExec_t handle, cudaStream_t stream) {
    return submit(real_cudaGraphUpload, handle, stream);
}

cudaError_t wrap_cudaGraphUpload_per_thread(cudaGraphExec_t handle, cudaStream_t stream) {
    return wrap_cudaGraphUpload(handle, gp_cudart_per_thread(stream));
}
