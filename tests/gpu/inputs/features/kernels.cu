#include <gpuplug/device.cuh>

__global__ void apply(plugin_ref<float(float)> function, const float *input, float *output) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    output[i] = function.resolve_block()(input[i]);
}
