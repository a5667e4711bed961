// Leaky integrate-and-fire: the potential relaxes towards a level that the current sets.
#include "../neuron.h"

__device__ bool leaky(Neuron &cell, float current) {
    const float tau_ms = 15.0f, rest = -65.0f, threshold = -50.0f, resistance = 3.0f;
    cell.v += step_ms / tau_ms * (rest + resistance * current - cell.v);
    if (cell.v < threshold)
        return false;
    cell.v = rest;
    return true;
}
