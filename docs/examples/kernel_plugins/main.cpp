// Kernels as plugins: one slot is launched by a kernel of the program's, and by the host.
#include "../example.hpp"
#include "filler.h"

static void launch_both_ways(plugin_runtime *runtime, const std::string &name,
                             const std::vector<int> &expected) {
    const unsigned count = expected.size();
    example::device_array<int> values(runtime, std::vector<int>(count, -1));
    gpuplug::launch(gpuplug::kernel(runtime, "parent"), gpuplug::grid(1, 1),
                    gpuplug::find<filler>(runtime, name), values.data(), count);
    example::expect(values.read() == expected, name + " is right when a kernel launches it");

    values.write(std::vector<int>(count, -1));
    gpuplug::launch(gpuplug::kernel(runtime, name), gpuplug::grid(1, count), values.data());
    example::expect(values.read() == expected, name + " is right when the host launches it");
}

int main() {
    return example::run([] {
        const gpuplug::runtime runtime(PLUGIN_DEVICE_GPU);
        gpuplug::load(runtime, "plugins.yaml");
        launch_both_ways(runtime, "squares", {0, 1, 4, 9, 16});
        launch_both_ways(runtime, "multiples<7>", {0, 7, 14, 21, 28});
    });
}
