// What has no meaning without a GPU. It is declared and never defined, so a plugin whose exports
// reach it fails to link, while a kernel that they do not reach is dropped and does no harm.
#ifndef GPUPLUG_TWIN_DETAIL_GPU_ONLY_H
#define GPUPLUG_TWIN_DETAIL_GPU_ONLY_H

#include <twin/detail/vectors.h>

// A shared library cannot hold local-exec thread storage, and the warning gives the reason and
// the line. `used` stops the optimizer from removing the variable; on an extern it warns.
#pragma GCC diagnostic ignored "-Wattributes"
#define __shared__                                                                                 \
    thread_local                                                                                   \
        __attribute__((tls_model("local-exec"), used, deprecated("shared memory needs a GPU")))

extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;

void __syncthreads();
int __syncthreads_and(int);
int __syncthreads_or(int);
int __syncthreads_count(int);
void __syncwarp(unsigned = ~0u);
unsigned __activemask();
unsigned __ballot_sync(unsigned, int);
int __all_sync(unsigned, int);
int __any_sync(unsigned, int);
int __uni_sync(unsigned, int);
long long clock64();

#define GPUPLUG_ACROSS_WARP(result, name)                                                          \
    template <class T, class... More>                                                              \
    result name(unsigned mask, T value, More...)
GPUPLUG_ACROSS_WARP(T, __shfl_sync);
GPUPLUG_ACROSS_WARP(T, __shfl_up_sync);
GPUPLUG_ACROSS_WARP(T, __shfl_down_sync);
GPUPLUG_ACROSS_WARP(T, __shfl_xor_sync);
GPUPLUG_ACROSS_WARP(T, __reduce_add_sync);
GPUPLUG_ACROSS_WARP(T, __reduce_min_sync);
GPUPLUG_ACROSS_WARP(T, __reduce_max_sync);
GPUPLUG_ACROSS_WARP(T, __reduce_and_sync);
GPUPLUG_ACROSS_WARP(T, __reduce_or_sync);
GPUPLUG_ACROSS_WARP(T, __reduce_xor_sync);
GPUPLUG_ACROSS_WARP(unsigned, __match_any_sync);
GPUPLUG_ACROSS_WARP(unsigned, __match_all_sync);
#undef GPUPLUG_ACROSS_WARP

#endif
