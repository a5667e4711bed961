// A kernel whose launch bounds leave 32 registers, and a function that nvcc fits into them. With
// ONLY_KERNEL or ONLY_FUNCTION, it is one of two objects.
typedef float (*function)(float);

__device__ float mix(function f, float x);

#ifndef ONLY_KERNEL
__device__ __noinline__ float mix(function f, float x) {
    return f(x) * x + f(x + 1) * f(x * 3) + f(x * 5) * f(x * 7);
}
#endif

#ifndef ONLY_FUNCTION
extern "C" __global__ void __launch_bounds__(256, 8) bounded(function f, float *x) {
    x[threadIdx.x] = mix(f, x[threadIdx.x]);
}
#endif
