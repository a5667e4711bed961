#include <gpuplug/device.cuh>

PLUGIN_SLOT(rule, unsigned(unsigned));

// A hot loop, in which a call through the table would cost far more than the rule itself.
__global__ void iterate(unsigned *states, int steps) {
    unsigned state = states[threadIdx.x];
    for (int i = 0; i < steps; i++)
        state = rule(state);
    states[threadIdx.x] = state;
}
