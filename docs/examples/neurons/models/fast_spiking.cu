// An interneuron: it recovers quickly, so it fires fast and hardly adapts.
#include "izhikevich.h"

__device__ bool fast_spiking(Neuron &cell, float current) {
    return izhikevich(cell, current, 0.1f, 0.2f, -65.0f, 2.0f);
}
