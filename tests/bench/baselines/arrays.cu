#include "arrays.hpp"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>

namespace {

constexpr unsigned threads = 256;

__global__ void round_each(const float *values, __half *halves) {
    const size_t i = size_t(blockIdx.x) * threads + threadIdx.x;
    halves[i] = __float2half(values[i]);
}

} // namespace

void round_to_halves(const float *values, __half *halves, size_t count, cudaStream_t stream) {
    round_each<<<unsigned(count / threads), threads, 0, stream>>>(values, halves);
}

cudaError_t cub_argmax(void *space, size_t &bytes, const float *input, float *value, long *index,
                       size_t count, cudaStream_t stream) {
    return cub::DeviceReduce::ArgMax(space, bytes, input, value, index, count, stream);
}

cudaError_t cub_row_sums(void *space, size_t &bytes, const float *input, float *sums, int rows,
                         const int *starts, cudaStream_t stream) {
    return cub::DeviceSegmentedReduce::Sum(space, bytes, input, sums, rows, starts, starts + 1,
                                           stream);
}
