// What the network and its cell models agree on.
#ifndef NEURON_H
#define NEURON_H

#include <gpuplug/device.cuh>

constexpr int steps_per_ms = 20;
constexpr float step_ms = 1.0f / steps_per_ms;

struct Neuron {
    float v; // the membrane's potential, in mV
    float u; // a second variable, for the model's own use
};

// Advances a cell by step_ms under an input current, and tells whether it fired.
PLUGIN_INTERFACE(neuron_model, bool(Neuron &, float));

#if defined(__CUDACC__) || defined(__device__) // the host program needs only what is above
// Takes a number of steps, and counts the spikes.
template <class Model>
__device__ int integrate(Model model, Neuron &cell, float current, int steps) {
    Neuron state = cell; // stays in registers
    int spikes = 0;
    for (int i = 0; i < steps; i++)
        spikes += model(state, current);
    cell = state;
    return spikes;
}

// Each model gets a copy of that loop with itself inlined, so advance(model, cell, current, steps)
// makes one call through the table, however many steps it takes.
PLUGIN_LOOP(advance, neuron_model, integrate, int(Neuron &, float, int));
#endif

#endif
