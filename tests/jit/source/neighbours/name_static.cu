namespace {
__device__ float gain = 47;
}
static __device__ float apply(float x) {
    return x * gain;
}
