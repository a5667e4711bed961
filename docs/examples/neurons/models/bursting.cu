// A chattering cell: its high reset gives tight bursts of spikes.
#include "izhikevich.h"

__device__ bool bursting(Neuron &cell, float current) {
    return izhikevich(cell, current, 0.02f, 0.2f, -50.0f, 2.0f);
}
