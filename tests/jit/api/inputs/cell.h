#include <gpuplug/device.cuh>

#ifndef ALIGNMENT
#define ALIGNMENT 4
#endif
#ifndef CHANNELS
#define CHANNELS 4
#endif

struct alignas(ALIGNMENT) Cell {
    float channels[CHANNELS];
};

PLUGIN_INTERFACE(cell_model, void(Cell &, float));
