#include "cell.h"

__device__ void leak(Cell &cell, float input) {
    cell.channels[0] += input;
}
PLUGIN_EXPORT(cell_model, leak);
