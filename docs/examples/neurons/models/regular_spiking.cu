// The commonest excitatory cell of the cortex: single spikes, which slow down at first.
#include "izhikevich.h"

__device__ bool regular_spiking(Neuron &cell, float current) {
    return izhikevich(cell, current, 0.02f, 0.2f, -65.0f, 8.0f);
}
