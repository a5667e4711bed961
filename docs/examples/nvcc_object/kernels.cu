// Compiled ahead of time, by nvcc -dc. The object is not linked into the program: the library reads
// it at run time.
#include <gpuplug/device.cuh>

__constant__ float gain;
PLUGIN_VARIABLE(gain); // lets plugin_set() convert text to its type

__global__ void amplify(plugin_ref<float(float)> curve, float *values) {
    values[threadIdx.x] = gain * curve(values[threadIdx.x]);
}
