// The dispatcher of the hot loops.
#include "loops.cuh"

PLUGIN_SLOT(pass, float(float));
PLUGIN_SLOT(cell_model, neuron_model);

__global__ void passes_by_slot(const float *input, float *output, int steps) {
    iterate(pass, input, output, steps);
}

__global__ void cells_by_slot(const float *input, float *spikes, int steps) {
    const auto run = [=](unsigned, Neuron &cell, float current) {
        return integrate(cell_model, cell, current, steps);
    };
    simulate(run, input, spikes);
}

__global__ void cells_by_loop(const float *input, float *spikes, int steps,
                              const plugin_ref<neuron_model> *model_of) {
    const auto run = [=](unsigned i, Neuron &cell, float current) {
        return advance(model_of[i], cell, current, steps);
    };
    simulate(run, input, spikes);
}

__global__ void cells_by_table(const float *input, float *spikes, int steps,
                               const plugin_ref<neuron_model> *model_of) {
    const auto run = [=](unsigned i, Neuron &cell, float current) {
        return integrate(model_of[i], cell, current, steps);
    };
    simulate(run, input, spikes);
}
