extern "C" {
__device__ float gain = 50;
__noinline__ __device__ float helper(float x) {
    return x * gain;
}
__device__ __forceinline__ float apply(const float x) {
    return helper(x);
}
}
