#include "check.h"
#include <builtin_types.h>
#include <cuda_runtime_api.h>
#include <device_atomic_functions.h>
#include <vector_functions.h>
#include <vector_types.h>

struct __align__(32) Wide {
    float x;
};
static_assert(alignof(Wide) == 32 && sizeof(float3) == 12 && alignof(float3) == 4);
static_assert(alignof(uchar2) == 2 && alignof(char4) == 4 && alignof(short4) == 8);
static_assert(alignof(float2) == 8 && alignof(int4) == 16 && alignof(double2) == 16);
static_assert(sizeof(dim3) == 12);
#if __CUDACC_VER_MAJOR__ >= 13
static_assert(alignof(double4_16a) == 16 && alignof(long4_32a) == 32);
#endif

// Helper headers have such a part for host compilers.
#ifndef __CUDACC__
inline int max(int a, int b) {
    return a > b ? a : b;
}
inline float rsqrtf(float x) {
    return 1 / sqrtf(x);
}
#endif

__device__ __forceinline__ float3 operator*(float3 v, float k) {
    return make_float3(v.x * k, v.y * k, v.z * k);
}

__constant__ float4 colour = {1, 2, 3, 4};
__device__ int word;
__device__ unsigned wrapping;
__device__ double real;

__device__ float apply(float x) {
    const int n = max(int(x), 0);
    CHECK((make_float3(colour.x, colour.y, colour.w) * x).z == 8 && dim3(n).y == 1);

    atomicExch(&word, 10);
    CHECK(atomicAdd(&word, n) == 10 && atomicSub(&word, 1) == 12 && atomicMax(&word, 3) == 11);
    CHECK(atomicMin(&word, 6) == 11 && atomicOr(&word, 1) == 6 && atomicAnd_block(&word, 5) == 7);
    CHECK(atomicXor(&word, 1) == 5 && atomicCAS(&word, 3, 9) == 4 && atomicCAS(&word, 4, 9) == 4);
    __threadfence();
    CHECK(__ldcv(&word) == 9);
    atomicExch(&wrapping, 0);
    CHECK(atomicDec(&wrapping, n) == 0 && atomicInc(&wrapping, n) == 2);
    CHECK(atomicInc(&wrapping, n) == 0);
    const double before = atomicAdd(&real, x);
    CHECK(atomicAdd(&real, 0) == before + 2);
    return x;
}
