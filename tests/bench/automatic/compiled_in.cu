// The sort's baseline, which is built without -rdc.
#include "kernels.hpp"

#include "sort.cuh"

struct ByMagnitude {
    __device__ bool operator()(float a, float b) const { return fabsf(a) < fabsf(b); }
};

void sort_compiled_in(cudaStream_t stream, float *keys, size_t count, char *scratch) {
    sort_with(ByMagnitude{}, stream, keys, count, {scratch});
}
