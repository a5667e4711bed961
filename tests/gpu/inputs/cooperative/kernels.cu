#include <cooperative_groups.h>
#include <gpuplug/device.cuh>

// After a barrier across the grid, each block takes the next one's result.
__global__ void rotate(plugin_ref<float(float)> function, float *cells, float *output) {
    const auto grid = cooperative_groups::this_grid();
    if (!grid.is_valid())
        return;
    cells[blockIdx.x] = function(blockIdx.x);
    grid.sync();
    output[blockIdx.x] = cells[(blockIdx.x + 1) % gridDim.x];
}
