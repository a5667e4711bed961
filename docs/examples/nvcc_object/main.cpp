// A loose object from nvcc as the dispatcher, for a host program that has no CUDA runtime. Kernels
// are launched, and variables set, through the library and by name.
#include "../example.hpp"

static std::vector<float> amplified(plugin_runtime *runtime) {
    const example::device_array<float> values(runtime, {1, 2, 3});
    gpuplug::launch(gpuplug::kernel(runtime, "amplify"), gpuplug::grid(1, 3),
                    gpuplug::find<float(float)>(runtime, "clip"), values.data());
    return values.read();
}

int main() {
    return example::run([] {
        const gpuplug::runtime runtime(PLUGIN_DEVICE_GPU);
        gpuplug::load(runtime, "plugins.yaml");
        gpuplug::checked(plugin_set, runtime, "gain", "10", nullptr);
        example::expect(amplified(runtime) == std::vector<float>{10, 20, 20},
                        "it gives 10, 20 and 20");

        gpuplug::checked(plugin_unload, runtime, "clip");
        gpuplug::checked(plugin_load_source, runtime, "clip",
                         "__device__ float clip(float x) { return fmaxf(x, 2.0f); }", nullptr);
        example::expect(amplified(runtime) == std::vector<float>{20, 20, 30},
                        "with another plugin, and the gain kept, it gives 20, 20 and 30");
    });
}
