// Uses BYTES of constant memory, or of shared memory if SHARED is defined.
#ifdef SHARED
__device__ float hoard(float x) {
    __shared__ volatile char bytes[BYTES];
    bytes[int(x)] = 1;
    return bytes[threadIdx.x];
}
#else
__constant__ char bytes[BYTES] = {1};

__device__ float hoard(float x) {
    return bytes[int(x)];
}
#endif
PLUGIN_EXPORT(float(float), hoard);
