#include "filler.h"

// Launches a plugin's kernel from the device.
__global__ void parent(plugin_ref<filler> child, int *values, unsigned count) {
    child.launch(1, count, values);
}
