// The twin runs functions, not kernels. Without a GPU, this plugin takes the place of step().
#include "update.cuh"

__device__ void step_on_cpu(const Network &network) {
    for (int cell = 0; cell < network.count; cell++)
        update_cell(network, cell);
}
PLUGIN_EXPORT(void(const Network &), step_on_cpu);
