#include <gpuplug/device.cuh>

PLUGIN_SLOT(rule, float(float));

__global__ void apply_rule(float *value) {
    *value = rule(*value);
}

// Stores the shape of the launch, as decimal digits.
__global__ void shape(unsigned *digits) {
    *digits = gridDim.x * 100000 + gridDim.y * 10000 + gridDim.z * 1000 + blockDim.x * 100 +
              blockDim.y * 10 + blockDim.z;
}

namespace physics {
__global__ void step(float *value) {
    *value += 1;
}
} // namespace physics

__global__ void store(float *value) {
    *value = 1;
}

__global__ void store(float *value, int number) {
    *value = number;
}

extern "C" __global__ void unmangled(float *value) {
    *value = 7;
}

template <class T, class... Extra>
__global__ void with_callback(plugin_ref<void(T *)> callback, T *value, Extra... extra) {
    callback(value);
    ((*value += extra), ...);
}

__global__ void through_shared(float *value, unsigned last) {
    extern __shared__ float cells[];
    cells[last] = rule(*value);
    __syncthreads();
    *value = static_cast<volatile float *>(cells)[last];
}

__global__ void cluster_size(float *value) {
#if __CUDA_ARCH__ >= 900
    *value = rule(__clusterSizeInBlocks());
#endif
}
