extern __shared__ int scratch[];
__device__ int total = 5;

__global__ void gather(const int *x) {
    scratch[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    atomicAdd(&total, scratch[blockDim.x - 1 - threadIdx.x]);
}
