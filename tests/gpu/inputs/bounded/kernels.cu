#include <gpuplug/device.cuh>

// Two full blocks on a multiprocessor leave each thread 32 registers.
__global__ void __launch_bounds__(1024, 2) crowded(plugin_ref<float(float)> function, float *out) {
    out[threadIdx.x] = function(3);
}
