// The functions of the group "arrays".
#include <cuda_fp16.h>

__device__ __half silu(__half given) {
    const float x = __half2float(given);
    return __float2half(x / (1 + expf(-x)));
}

// These intrinsics are far more accurate than a half.
__device__ __half quick_silu(__half given) {
    const float x = __half2float(given);
    return __float2half(__fdividef(x, 1 + __expf(-x)));
}

__device__ long mix(long a, long b, long c) {
    return long((unsigned long)a * b + c);
}

__device__ float add(float a, float b) {
    return a + b;
}

struct Best {
    float value;
    long index;
};

__device__ Best candidate(float x, plugin_index i) {
    return {x, i};
}

__device__ Best better(Best a, Best b) {
    return b.value > a.value ? b : a;
}
