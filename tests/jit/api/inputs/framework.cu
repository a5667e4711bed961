// Dispatcher code for nvcc to compile.
#include <gpuplug/device.cuh>

PLUGIN_SLOT(rule, float(float));

__constant__ float box = 100;
PLUGIN_VARIABLE(box);
__device__ int steps;
PLUGIN_VARIABLE(steps);

// From LTO-IR alone, the linker offers plugins only the functions that are marked as used.
__device__ float unmarked(float x) {
    return 3 * x;
}

__device__ __attribute__((used)) float doubled(float x) {
    return 2 * x;
}
PLUGIN_EXPORT(float(float), doubled);

namespace physics {
__global__ void step(float *value) {
    ++steps;
    *value = rule(*value) + box;
}
} // namespace physics
