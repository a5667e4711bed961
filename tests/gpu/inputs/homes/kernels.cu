#include <gpuplug/device.cuh>

PLUGIN_SLOT(rule, float(float));

__device__ int counts[4] = {10, 20, 30, 40};
__managed__ int visits = 5;
__constant__ int limits[4] = {1, 2, 3, 4};

__global__ void apply_rule(float *value) {
    *value = rule(*value);
}

// Each of these takes an index, and returns what it finds there.
__global__ void count(float *value) {
    *value = ++counts[int(*value)];
}

__global__ void limit(float *value) {
    *value = limits[int(*value)];
}

__global__ void visit(float *value) {
    *value = ++visits;
}
