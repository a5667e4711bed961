#include <gpuplug/device.cuh>

PLUGIN_INTERFACE(model, void(float &, float));

// Returns SITE, which tells whose copy of the loop ran.
template <class Model>
__device__ int integrate(Model step, float &state, int steps) {
    for (int i = 0; i < steps; i++)
        step(state, i);
    return SITE;
}
PLUGIN_LOOP(advance, model, integrate, int(float &, int));
