// A whole program with a slot to inline, and a function that only plugins call.
#include <gpuplug/device.cuh>

PLUGIN_SLOT(rule, float(float));

__device__ float gain = 3;

extern "C" __device__ float amplify(float x) {
    return gain * x;
}

__global__ void apply_rule(float *x) {
    *x = rule(*x);
}

__global__ void clear(float *x) {
    *x = 0;
}

int main() {
    clear<<<1, 1>>>(nullptr);
    apply_rule<<<1, 1>>>(nullptr);
}
