__device__ unsigned long long calls;

__device__ float tally(float x) {
    atomicAdd(&calls, 1ull);
    return x;
}
