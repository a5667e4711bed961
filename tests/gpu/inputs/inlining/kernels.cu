#include <gpuplug/device.cuh>

PLUGIN_SLOT(first, float(float));
PLUGIN_SLOT(second, float(float));

__device__ int launches;

__global__ void call_first(float *value) {
    ++launches;
    *value = first(*value);
}

__global__ void call_second(float *value) {
    *value = second(*value);
}
