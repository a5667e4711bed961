// For blocks of 128 threads: each gets the argument of the thread opposite.
__device__ float mirror(float x) {
    __shared__ float tile[128];
    tile[threadIdx.x] = x;
    __syncthreads();
    const float opposite = tile[127 - threadIdx.x];
    __syncthreads();
    return opposite;
}
