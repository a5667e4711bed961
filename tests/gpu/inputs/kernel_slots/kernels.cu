#include <gpuplug/device.cuh>

PLUGIN_INTERFACE(filler, plugin_global<void(float *)>);

__global__ void parent(plugin_ref<filler> child, float *output) {
    child.launch(2, 4, output);
}
