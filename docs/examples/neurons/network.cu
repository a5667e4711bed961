// The dispatcher. It is compiled once, whatever happens to the models.
#include "update.cuh"

__device__ unsigned long long total_spikes; // the library carries it across each swap

__global__ void step(Network network) {
    const int cell = blockIdx.x * blockDim.x + threadIdx.x;
    if (cell < network.count && update_cell(network, cell))
        atomicAdd(&total_spikes, 1);
}

// Counts the spikes of one cell on its own, under a steady current.
__global__ void isolate(plugin_ref<neuron_model> model, Neuron cell, float current, int steps,
                        int *spikes) {
    *spikes = advance(model, cell, current, steps);
}
