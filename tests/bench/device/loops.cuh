// What each thread does in the hot loops, both in the dispatcher and in the baselines.
#ifndef BENCH_LOOPS_CUH
#define BENCH_LOOPS_CUH

#include "neuron.h"

template <class Function>
__device__ void iterate(Function function, const float *input, float *output, int steps) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = input[i];
    for (int step = 0; step < steps; step++)
        x = function(x);
    output[i] = x;
}

// `run(i, cell, current)` returns the number of spikes. The current makes every model fire.
template <class Run>
__device__ void simulate(Run run, const float *input, float *spikes) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    Neuron cell{-65.0f, -13.0f};
    spikes[i] = float(run(i, cell, input[i] + 12.0f));
}

#endif
