#include "cell.h"

__global__ void step(Cell *cells, plugin_ref<cell_model> model) {
    model(cells[threadIdx.x], 1);
}
