// Kernels that nvcc compiles ahead of time: the baselines, and those that make and check data. Each
// call only queues work. Counts are powers of two, and at least 2^16.
#ifndef BENCH_KERNELS_HPP
#define BENCH_KERNELS_HPP

#include <cuda_runtime_api.h>

// Uniform from -3 to 5.
void fill_random(float *values, size_t count, unsigned seed, cudaStream_t stream);

// Adds to *differing the number of pairs that are NaN, or differ by more than rounding.
void count_differences(const float *left, const float *right, size_t count, unsigned *differing,
                       cudaStream_t stream);

// Adds the values to *total, in double precision.
void add_exactly(const float *values, size_t count, double *total, cudaStream_t stream);

enum class Elementwise { gelu, multiply_add, gated_gelu };

struct Tuning {
    unsigned vectors; // of four floats, for each thread: 1, 2 or 4
    unsigned threads; // in a block
};

// Only gated_gelu reads `right`.
void inlined_elementwise(Elementwise function, Tuning tuning, const float *left, const float *right,
                         float *output, size_t count, cudaStream_t stream);

// As cub::DeviceReduce::Sum().
cudaError_t cub_sum(void *space, size_t &bytes, const float *input, float *result, size_t count,
                    cudaStream_t stream);

// Kernels for cudaLaunchKernel(), with the arguments of their counterparts in device/. In place of
// slots, cells_by_switch takes each model's place in device/models.cu, from 0.
extern const void *const passes_symbol;
extern const void *const cells_symbol;
extern const void *const cells_by_switch_symbol;
extern const void *const count_launch_symbol;
extern const void *const build_scene_symbol;
extern const void *const trace_symbol;
extern const void *const weigh_symbol;

#endif
