// One millisecond in the life of one cell.
#ifndef UPDATE_CUH
#define UPDATE_CUH

#include "network.h"

// The change of a synapse's weight, given how long after its spike the cell fired.
PLUGIN_SLOT(learning_rule, float(float));

// The wiring is a hash, and so takes no memory.
__device__ inline unsigned scramble(unsigned x) {
    for (int round = 0; round < 3; round++)
        x = (x ^ x >> 16) * 2654435761u;
    return x >> 8;
}

__device__ inline float ms_since_spike(History history) {
    return float(__ffsll(history) - 1);
}

// Returns whether the cell fired.
__device__ inline bool update_cell(const Network &network, int cell) {
    const int end = synapses_per_cell * network.count;
    float current = 7.0f + float(scramble(end + cell) % 500) / 100; // a steady drive of its own
    for (int synapse = cell; synapse < end; synapse += network.count) {
        const unsigned source = scramble(synapse) % network.count;
        const float sign = source % 5 == 0 ? -4.0f : 1.0f; // a fifth of the cells inhibit
        if (network.history[source] & 1)
            current += sign * network.weights[synapse];
    }

    const bool fired = advance(network.model_of[cell], network.cells[cell], current, steps_per_ms);
    const History own = network.history[cell];
    network.next_history[cell] = own << 1 | fired;
    network.currents[cell] = current;

    for (int synapse = cell; synapse < end; synapse += network.count) {
        const History source = network.history[scramble(synapse) % network.count];
        float &weight = network.weights[synapse];
        if (fired && source)
            weight = fminf(weight + learning_rule(1 + ms_since_spike(source)), 2.0f);
        else if (source & 1 && own)
            weight = fmaxf(weight + learning_rule(-ms_since_spike(own)), 0.0f);
    }
    return fired;
}

#endif
