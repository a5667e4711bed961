// One callback for host and device: the same struct is called from kernels and from host code, and
// both follow a reload.
#include "../example_cuda.hpp"
#include "filter.h"

static void call_everywhere(plugin_runtime *runtime, Filter filter, Filter *managed,
                            float expected) {
    example::expect_value("on the host", gpuplug::call(runtime, filter.response, filter.input),
                          expected);

    const example::device_array<float> output(runtime, {0.0f});
    gpuplug::launch(gpuplug::kernel(runtime, "apply_copy"), gpuplug::grid(1, 1), filter,
                    output.data());
    example::expect_value("on the device", output.read()[0], expected);

    example::expect_value("on the host, from managed memory",
                          gpuplug::call(runtime, managed->response, managed->input), expected);

    gpuplug::launch(gpuplug::kernel(runtime, "apply_in_place"), gpuplug::grid(1, 1), managed);
    gpuplug::checked(plugin_wait, runtime, nullptr);
    example::expect_value("on the device, from managed memory", managed->output, expected);
}

int main() {
    return example::run([] {
        const gpuplug::runtime runtime(PLUGIN_DEVICE_GPU);
        gpuplug::load(runtime, "plugins.yaml");

        const Filter filter{gpuplug::find<float(float)>(runtime, "response"), 3.0f, 0.0f};
        Filter *managed = nullptr;
        example::cuda(cudaMallocManaged(&managed, sizeof *managed));
        *managed = filter;
        call_everywhere(runtime, filter, managed, 10.0f);

        std::puts("\nAfter a reload with another OFFSET, and no change to the structs:");
        const plugin_pair defines[] = {{"OFFSET", "100"}, {}};
        auto options = gpuplug::options<plugin_load_options>();
        options.defines = defines;
        gpuplug::load(runtime, "response.cu", &options);
        call_everywhere(runtime, filter, managed, 109.0f);

        example::cuda(cudaFree(managed));
    });
}
