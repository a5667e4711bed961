// Written for bare NVRTC.
#define M_PI 3.25
#define INFINITY 1000.0f
typedef unsigned long long uint64_t;
typedef unsigned long long uintptr_t;
typedef unsigned char uint8_t;

__device__ float apply(float x) {
    return fminf(INFINITY, uint64_t(x) * uint8_t(2) * M_PI);
}
