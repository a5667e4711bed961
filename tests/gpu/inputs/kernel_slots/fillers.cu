#ifndef VERSION
#define VERSION 1
#endif

__global__ void ramp(float *output) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    output[i] = VERSION * i;
}

template <int Slope>
__global__ void sloped(float *output) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    output[i] = Slope * i;
}

PLUGIN_EXPORT(plugin_global<void(float *)>, ramp);
PLUGIN_EXPORT(plugin_global<void(float *)>, sloped<7>);
