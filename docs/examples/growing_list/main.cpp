// A list built at run time: the host appends functions to arrays in __device__ and __constant__
// memory, the last of them one that did not exist when the program started.
#include "../example.hpp"
#include "list.h"

#include <array>

namespace {

struct List {
    plugin_runtime *runtime;
    std::array<plugin_ref<operation>, list_capacity> entries{};
    unsigned length = 0;

    void append(const std::string &name) {
        entries.at(length++) = gpuplug::find<operation>(runtime, name);
        for (const char *array : {"device_list", "constant_list"})
            gpuplug::checked(plugin_write, runtime, array, entries.data(), sizeof entries, nullptr);
    }

    void expect_results(const std::vector<int> &expected) const {
        for (const bool from_constant : {false, true}) {
            const example::device_array<int> output(runtime, std::vector<int>(length));
            gpuplug::launch(gpuplug::kernel(runtime, "call_each"), gpuplug::grid(1, length),
                            from_constant, 12, 15, output.data());
            const std::vector<int> results = output.read();
            std::puts(from_constant ? "From __constant__ memory" : "From __device__ memory");
            for (size_t i = 0; i < expected.size(); i++)
                example::expect_value(plugin_slot_name(runtime, entries[i].slot), results.at(i),
                                      expected[i]);
        }
    }
};

} // namespace

int main() {
    return example::run([] {
        const gpuplug::runtime runtime(PLUGIN_DEVICE_GPU);
        gpuplug::load(runtime, "plugins.yaml");

        List list{runtime};
        list.append("add");
        list.append("subtract");
        list.append("multiply");
        list.expect_results({27, -3, 180});

        std::puts("\nWith a function that was written after start-up:");
        auto options = gpuplug::options<plugin_load_options>();
        options.interface = "operation";
        gpuplug::checked(plugin_load_source, runtime, "larger",
                         "__device__ void larger(int &a, int &b) { a = a > b ? a : b; }", &options);
        list.append("larger");
        list.expect_results({27, -3, 180, 15});
    });
}
