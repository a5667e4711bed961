// Compiled without the interface's header, and so without its loop.
__device__ void unaware(float &state, float input) {
    state -= input;
}
PLUGIN_EXPORT(void(float &, float), unaware);
