#define SITE 1
#include "model.h"

__global__ void run(const plugin_ref<model> *model_of, float *states, int *sites, int steps) {
    float state = states[threadIdx.x];
    sites[threadIdx.x] = advance(model_of[threadIdx.x], state, steps);
    states[threadIdx.x] = state;
}
