// The part of the dispatcher that nvcc compiles, with PTX and without.
#include <gpuplug/device.cuh>

using unary = float (*)(float);

extern __device__ int in_source;
__device__ int in_object = 5;
PLUGIN_VARIABLE(in_object);

__device__ float tripled(float x) {
    return 3 * x;
}

__device__ unary preset = tripled;
__device__ unary kept;

__device__ unary give() {
    return tripled;
}

__device__ float call(unary function, float x) {
    return function(x);
}

__global__ void count_in_object(float *value) {
    *value = 100 * ++in_object + ++in_source;
}

__global__ void call_kept(float *value) {
    *value = kept(*value);
}
