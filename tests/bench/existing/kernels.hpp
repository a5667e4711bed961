// An ordinary CUDA program's device code, which knows nothing of gpuplug. Beside these kernels it
// has 500 that cannot reach a plugin.
#ifndef BENCH_EXISTING_KERNELS_HPP
#define BENCH_EXISTING_KERNELS_HPP

#include <cuda_runtime_api.h>

using Filter = float (*)(float);

// One thread adds filter(x) to `*sum`, or x itself if there is no filter.
void launch_filtered(cudaStream_t stream, Filter filter, float x, float *sum);
extern const void *const filtered_symbol;

// One thread adds x to `*sum`.
void launch_plain(cudaStream_t stream, float x, float *sum);
extern const void *const plain_symbol;

// Each thread makes 2,048 multiply-adds with the elements of a __device__ array.
void launch_weigh(cudaStream_t stream, unsigned blocks, unsigned threads, float *results);
extern const void *const weigh_symbol;

#endif
