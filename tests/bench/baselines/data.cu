// Makes and checks data on the device, where 2^28 values take a millisecond.
#include "kernels.hpp"

namespace {

constexpr unsigned blocks = 2048, threads = 256;

template <class Visit>
__device__ void for_each_index(size_t count, Visit visit) {
    for (size_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads)
        visit(i);
}

__global__ void fill(float *values, size_t count, unsigned seed) {
    for_each_index(count, [=](size_t i) {
        size_t bits = size_t(seed) << 32 | i;
        for (int round = 0; round < 3; round++)
            bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15;
        values[i] = float(bits >> 40) * 0x1p-21f - 3;
    });
}

__global__ void compare(const float *left, const float *right, size_t count, unsigned *differing) {
    unsigned found = 0;
    for_each_index(count, [&](size_t i) {
        found += !(fabsf(left[i] - right[i]) <= 1e-5f * fmaxf(1, fabsf(right[i])));
    });
    if (found)
        atomicAdd(differing, found);
}

__global__ void add(const float *values, size_t count, double *total) {
    double part = 0;
    for_each_index(count, [&](size_t i) { part += values[i]; });
    atomicAdd(total, part);
}

} // namespace

void fill_random(float *values, size_t count, unsigned seed, cudaStream_t stream) {
    fill<<<blocks, threads, 0, stream>>>(values, count, seed);
}

void count_differences(const float *left, const float *right, size_t count, unsigned *differing,
                       cudaStream_t stream) {
    compare<<<blocks, threads, 0, stream>>>(left, right, count, differing);
}

void add_exactly(const float *values, size_t count, double *total, cudaStream_t stream) {
    add<<<blocks, threads, 0, stream>>>(values, count, total);
}
