#include "neuron.h"

__constant__ float time_step;
PLUGIN_SLOT(learning_rule, float(float));
PLUGIN_SLOT(activation, float(float));

__global__ void step(Neuron *cells, plugin_ref<neuron_model> model) {
    model(cells[threadIdx.x], activation(learning_rule(time_step)));
}
