__shared__ float everyones[32];

template <class T>
__device__ T warp_sum(T value) {
    for (int by = warpSize / 2; by; by /= 2)
        value += __shfl_down_sync(~0u, value, by);
    return value;
}

__device__ float apply(float x) {
    return x * 41;
}

extern "C" __global__ void __launch_bounds__(128) total(float *__restrict__ out) {
    extern __shared__ float dynamic[];
    __shared__ __align__(16) float own[128];
    own[threadIdx.x] = apply(dynamic[threadIdx.x] + everyones[blockIdx.x % 32]);
    __syncthreads();
    atomicAdd(out, warp_sum(own[blockDim.x - 1 - threadIdx.x]));
}
