// A variadic template kernel that takes a callback. The host names the instances that it wants.
#include "../example.hpp"

template <class... Arguments>
static bool refused(plugin_kernel *kernel, Arguments... arguments) {
    try {
        gpuplug::launch(kernel, gpuplug::grid(1, 3), arguments...);
        return false;
    } catch (const gpuplug::error &failure) {
        std::puts(failure.what());
        return failure.status() == PLUGIN_ERROR_ARGUMENT;
    }
}

int main() {
    return example::run([] {
        const gpuplug::runtime runtime(PLUGIN_DEVICE_GPU);
        gpuplug::load(runtime, "plugins.yaml");
        const example::device_array<double> numbers(runtime, {1.5, 2.5, -3.0});
        const example::device_array<int> whole(runtime, {0, 0, 0});

        plugin_kernel *const on_doubles = gpuplug::kernel(runtime, "kernel<double>");
        const auto square = gpuplug::find<void(double *)>(runtime, "square<double>");
        gpuplug::launch(on_doubles, gpuplug::grid(1, 3), square, numbers.data());
        example::expect(numbers.read() == std::vector{2.25, 6.25, 9.0},
                        "kernel<double> gives 2.25, 6.25 and 9");

        gpuplug::launch(gpuplug::kernel(runtime, "kernel<double, int>"), gpuplug::grid(1, 3),
                        gpuplug::find<void(double *, int *)>(runtime, "truncate_into"),
                        numbers.data(), whole.data());
        example::expect(whole.read() == std::vector{2, 6, 9},
                        "kernel<double, int> gives 2, 6 and 9");

        example::expect(refused(on_doubles, square), "a missing argument is refused");
        example::expect(refused(on_doubles, square, 1.0f), "one of the wrong size is refused");
    });
}
