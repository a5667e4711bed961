#include <gpuplug/device.cuh>

PLUGIN_INTERFACE(rising, float(float));

inline __device__ bool rises(plugin_ref<rising> f) {
    return f(1) < f(2);
}
