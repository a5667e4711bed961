// The occupancy calls, which answer for the live generation.
#include "cudart/submit.h"

GP_WRAPPED(cudaOccupancyMaxActiveBlocksPerMultiprocessor);
GP_WRAPPED(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);
GP_WRAPPED(cudaOccupancyAvailableDynamicSMemPerBlock);
GP_WRAPPED(cudaOccupancyMaxPotentialClusterSize);
GP_WRAPPED(cudaOccupancyMaxActiveClusters);

typedef struct blocks_query {
    int *blocks;
    int threads;
    size_t shared;
    unsigned flags;
} blocks_query;

static cudaError_t ask_blocks(const void *function, const void *data) {
    const blocks_query *q = data;
    return real_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        q->blocks, function, q->threads, q->shared, q->flags);
}

cudaError_t wrap_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks,
                                                                        const void *function,
                                                                        int threads, size_t shared,
                                                                        unsigned flags) {
    return gp_cudart_with_kernel(function, PLUGIN_NO_STREAM, GP_CUDART_OCCUPANCY, ask_blocks,
                                 &(blocks_query){blocks, threads, shared, flags});
}

cudaError_t wrap_cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                               int threads, size_t shared) {
    return wrap_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks, function, threads, shared, cudaOccupancyDefault);
}

typedef struct shared_query {
    size_t *shared;
    int blocks, threads;
} shared_query;

static cudaError_t ask_shared(const void *function, const void *data) {
    const shared_query *q = data;
    return real_cudaOccupancyAvailableDynamicSMemPerBlock(q->shared, function, q->blocks,
                                                          q->threads);
}

cudaError_t wrap_cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared, const void *function,
                                                           int blocks, int threads) {
    return gp_cudart_with_kernel(function, PLUGIN_NO_STREAM, GP_CUDART_OCCUPANCY, ask_shared,
                                 &(shared_query){shared, blocks, threads});
}

typedef struct cluster_query {
    __typeof__(cudaOccupancyMaxActiveClusters) *real;
    int *answer;
    const cudaLaunchConfig_t *config;
} cluster_query;

static cudaError_t ask_clusters(const void *function, const void *data) {
    const cluster_query *q = data;
    return q->real(q->answer, function, q->config);
}

cudaError_t wrap_cudaOccupancyMaxPotentialClusterSize(int *size, const void *function,
                                                      const cudaLaunchConfig_t *config) {
    return gp_cudart_with_kernel(
        function, PLUGIN_NO_STREAM, GP_CUDART_OCCUPANCY, ask_clusters,
        &(cluster_query){real_cudaOccupancyMaxPotentialClusterSize, size, config});
}

cudaError_t wrap_cudaOccupancyMaxActiveClusters(int *count, const void *function,
                                                const cudaLaunchConfig_t *config) {
    return gp_cudart_with_kernel(
        function, PLUGIN_NO_STREAM, GP_CUDART_OCCUPANCY, ask_clusters,
        &(cluster_query){real_cudaOccupancyMaxActiveClusters, count, config});
}
