// The benchmark's plugins, inlined into kernels as one would write them without gpuplug.
#include "kernels.hpp"

#include "device/count.cu"
#include "device/functions.cu"
#include "device/loops.cuh"
#include "device/models.cu"

namespace {

template <auto Function>
struct Inlined {
    template <class... A>
    __device__ auto operator()(A &&...a) const {
        return Function(a...);
    }
};

template <Elementwise Function>
__device__ float apply(float left, float right) {
    switch (Function) {
    case Elementwise::gelu:
        return gelu(left);
    case Elementwise::multiply_add:
        return multiply_add(left);
    default:
        return gated_gelu(left, right);
    }
}

template <Elementwise Function, int Vectors>
__global__ void elementwise(const float4 *__restrict__ left, const float4 *__restrict__ right,
                            float4 *__restrict__ output) {
    const unsigned first = blockIdx.x * blockDim.x * Vectors + threadIdx.x;
    float4 a[Vectors], b[Vectors] = {};
#pragma unroll
    for (int i = 0; i < Vectors; i++) {
        a[i] = left[first + i * blockDim.x];
        if (Function == Elementwise::gated_gelu)
            b[i] = right[first + i * blockDim.x];
    }
#pragma unroll
    for (int i = 0; i < Vectors; i++)
        output[first + i * blockDim.x] = {
            apply<Function>(a[i].x, b[i].x), apply<Function>(a[i].y, b[i].y),
            apply<Function>(a[i].z, b[i].z), apply<Function>(a[i].w, b[i].w)};
}

template <Elementwise Function>
auto elementwise_of(unsigned vectors) {
    return vectors == 1   ? elementwise<Function, 1>
           : vectors == 2 ? elementwise<Function, 2>
                          : elementwise<Function, 4>;
}

__global__ void passes(const float *input, float *output, int steps) {
    iterate(Inlined<multiply_add>{}, input, output, steps);
}

__global__ void cells(const float *input, float *spikes, int steps) {
    const auto run = [=](unsigned, Neuron &cell, float current) {
        return integrate(Inlined<regular>{}, cell, current, steps);
    };
    simulate(run, input, spikes);
}

__global__ void cells_by_switch(const float *input, float *spikes, int steps,
                                const unsigned *model_of) {
    const auto run = [=](unsigned i, Neuron &cell, float current) {
        switch (model_of[i]) {
        case 0:
            return integrate(Inlined<regular>{}, cell, current, steps);
        case 1:
            return integrate(Inlined<intrinsic>{}, cell, current, steps);
        case 2:
            return integrate(Inlined<chattering>{}, cell, current, steps);
        case 3:
            return integrate(Inlined<fast>{}, cell, current, steps);
        case 4:
            return integrate(Inlined<low_threshold>{}, cell, current, steps);
        case 5:
            return integrate(Inlined<linear>{}, cell, current, steps);
        case 6:
            return integrate(Inlined<quadratic>{}, cell, current, steps);
        default:
            return integrate(Inlined<exponential>{}, cell, current, steps);
        }
    };
    simulate(run, input, spikes);
}

} // namespace

void inlined_elementwise(Elementwise function, Tuning tuning, const float *left, const float *right,
                         float *output, size_t count, cudaStream_t stream) {
    const auto choose = function == Elementwise::gelu ? elementwise_of<Elementwise::gelu>
                        : function == Elementwise::multiply_add
                            ? elementwise_of<Elementwise::multiply_add>
                            : elementwise_of<Elementwise::gated_gelu>;
    const auto kernel = choose(tuning.vectors);
    kernel<<<count / 4 / tuning.vectors / tuning.threads, tuning.threads, 0, stream>>>(
        (const float4 *)left, (const float4 *)right, (float4 *)output);
}

const void *const passes_symbol = (const void *)passes;
const void *const cells_symbol = (const void *)cells;
const void *const cells_by_switch_symbol = (const void *)cells_by_switch;
const void *const count_launch_symbol = (const void *)count_launch;
