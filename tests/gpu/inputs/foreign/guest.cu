// Trades function pointers with object_kernels.cu.
#ifndef VERSION
#define VERSION 1
#endif

using unary = float (*)(float);

extern __device__ unary preset, kept;
__device__ unary give();
__device__ float call(unary function, float x);

__device__ float own(float x) {
    return x + VERSION;
}

__device__ float takes(float x) {
    return give()(x);
}

__device__ float reads(float x) {
    return preset(x);
}

__device__ float passes(float x) {
    return call(own, x);
}

__device__ float leaves(float) {
    kept = own;
    return 0;
}

PLUGIN_EXPORT(float(float), takes);
PLUGIN_EXPORT(float(float), reads);
PLUGIN_EXPORT(float(float), passes);
PLUGIN_EXPORT(float(float), leaves);
