#include "shared.h"

#include <gpuplug/device.cuh>

PLUGIN_SLOT(rule, float(float));

__device__ Shape *shape;
__device__ float (*stored)(float);
__device__ int destroyed;
__constant__ float (*listed[2])(float);

__global__ void apply_rule(float *value) {
    *value = rule(*value);
}

__global__ void call_stored(float *value) {
    *value = stored(*value);
}

__global__ void call_listed(float *value) {
    *value = listed[1](listed[0](*value));
}

__global__ void call_given(float *value, float (*function)(float)) {
    *value = function(*value);
}

__global__ void call_shape(float *value) {
    *value = shape->area(*value);
}

__global__ void delete_shape(float *value) {
    delete shape;
    *value = destroyed;
}
