#include "kernels.hpp"

#include "device/loops.cuh"
#include "sort.cuh"

PLUGIN_SLOT(pass, float(float));
PLUGIN_SLOT(cell_model, neuron_model);
PLUGIN_SLOT(before, bool(float, float));

__global__ void passes(const float *input, float *output, int steps) {
    iterate(pass, input, output, steps);
}

__global__ void cells(const float *input, float *spikes, int steps) {
    const auto run = [=](unsigned, Neuron &cell, float current) {
        return integrate(cell_model, cell, current, steps);
    };
    simulate(run, input, spikes);
}

struct BySlot {
    __device__ bool operator()(float a, float b) const { return before(a, b); }
};

void launch_passes(cudaStream_t stream, unsigned blocks, unsigned threads, const float *input,
                   float *output, int steps) {
    passes<<<blocks, threads, 0, stream>>>(input, output, steps);
}

void launch_cells(cudaStream_t stream, unsigned blocks, unsigned threads, const float *input,
                  float *spikes, int steps) {
    cells<<<blocks, threads, 0, stream>>>(input, spikes, steps);
}

void sort_by_slot(cudaStream_t stream, float *keys, size_t count, char *scratch) {
    sort_with(BySlot{}, stream, keys, count, {scratch});
}
