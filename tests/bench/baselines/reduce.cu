#include "kernels.hpp"

#include <cub/device/device_reduce.cuh>

cudaError_t cub_sum(void *space, size_t &bytes, const float *input, float *result, size_t count,
                    cudaStream_t stream) {
    return cub::DeviceReduce::Sum(space, bytes, input, result, int(count), stream);
}
