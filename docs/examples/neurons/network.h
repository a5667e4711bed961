// The network's state, which is all in the program's own device memory.
#ifndef NETWORK_H
#define NETWORK_H

#include "neuron.h"

// When a cell fired: bit i is set for a spike i milliseconds before the latest one simulated.
using History = unsigned long long;

constexpr int synapses_per_cell = 16;

struct Network {
    int count;
    Neuron *cells;
    const plugin_ref<neuron_model> *model_of;
    float *weights;  // of the synapses onto each cell: [synapses_per_cell][count]
    float *currents; // the latest input of each cell
    const History *history;
    History *next_history;
};

#endif
