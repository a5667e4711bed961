#ifndef VERSION
#define VERSION 0
#endif

// The host sets `stamp` in the load that brings this code, so a result names both.
__device__ int stamp;

__device__ float stamped(float) {
    return 2 * stamp + VERSION;
}
