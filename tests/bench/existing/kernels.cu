#include "kernels.hpp"

__global__ void filtered(Filter filter, float x, float *sum) {
    *sum += filter ? filter(x) : x;
}

__global__ void plain(float x, float *sum) {
    *sum += x;
}

__device__ float weights[256] = {0.5f, 0.25f, 0.125f};

__global__ void weigh(float *results) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = i;
    for (int pass = 0; pass < 2048; pass++)
        sum = sum * 0.999f + weights[pass % 256];
    results[i] = sum;
}

#define OTHER(n)                                                                                   \
    __global__ void other##n(float *x) {                                                           \
        x[threadIdx.x] = x[threadIdx.x] * n + weights[n % 256];                                    \
    }
#define FIVE(make, n) make(n##0) make(n##1) make(n##2) make(n##3) make(n##4)
#define TEN(n) FIVE(OTHER, n##0) FIVE(OTHER, n##1)
#define FIFTY(n) TEN(n##0) TEN(n##1) TEN(n##2) TEN(n##3) TEN(n##4)
#define HUNDRED(n) FIFTY(n##0) FIFTY(n##1)
// clang-format off
HUNDRED(1) HUNDRED(2) HUNDRED(3) HUNDRED(4) HUNDRED(5)
    // clang-format on

    void launch_filtered(cudaStream_t stream, Filter filter, float x, float *sum) {
    filtered<<<1, 1, 0, stream>>>(filter, x, sum);
}

void launch_plain(cudaStream_t stream, float x, float *sum) {
    plain<<<1, 1, 0, stream>>>(x, sum);
}

void launch_weigh(cudaStream_t stream, unsigned blocks, unsigned threads, float *results) {
    weigh<<<blocks, threads, 0, stream>>>(results);
}

const void *const filtered_symbol = reinterpret_cast<const void *>(filtered);
const void *const plain_symbol = reinterpret_cast<const void *>(plain);
const void *const weigh_symbol = reinterpret_cast<const void *>(weigh);
