#include "../clock.h"

#include <gpuplug/device.cuh>

PLUGIN_SLOT(rule, float(float));

__device__ unsigned long long total;
__constant__ float bias;

// Holds up the work behind it in its stream.
__global__ void delay(unsigned duration_ms) {
    for (const auto start = milliseconds(); milliseconds() - start < duration_ms;)
        __nanosleep(10'000);
}

__global__ void apply_rule(float *value) {
    atomicAdd(&total, 1ull);
    *value = rule(*value) + bias;
}

__global__ void count(plugin_ref<float(float)> function) {
    atomicAdd(&total, (unsigned long long)function(1));
}
