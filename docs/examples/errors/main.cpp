// What a C++ program gets when something is wrong, and that its code keeps running.
// usage: errors [gpu|cpu]
#include "../example.hpp"

// Prints and returns what `action` throws.
template <class Exception, class Action>
static Exception caught(Action action) {
    try {
        action();
    } catch (const Exception &failure) {
        std::printf("\n%s\n", failure.what());
        return failure;
    }
    throw std::logic_error("that should have been refused");
}

static void make_mistakes(plugin_runtime *runtime) {
    const auto load = [&](const char *source) {
        gpuplug::checked(plugin_load_source, runtime, "halve", source, nullptr);
    };
    load("__device__ float halve(float x) { return x / 2; }");
    const auto halve = gpuplug::find<float(float)>(runtime, "halve");

    const auto typo = caught<gpuplug::error>(
        [&] { load("__device__ float halve(float x) {\n    return y / 2;\n}"); });
    example::expect(typo.status() == PLUGIN_ERROR_SOURCE, "a typo is an error in the source");
    example::expect_value("its line", plugin_error_diagnostic(typo.get(), 0)->line, 2);

    const auto unknown =
        caught<gpuplug::error>([&] { gpuplug::find<float(float)>(runtime, "third"); });
    example::expect(unknown.status() == PLUGIN_ERROR_NOT_FOUND, "an unknown name is not found");

    caught<std::invalid_argument>([&] { gpuplug::find<int(int)>(runtime, "halve"); });
    caught<gpuplug::error>([&] { gpuplug::call(runtime, plugin_ref<int(int)>{halve.slot}, 3); });

    example::expect_value("\nhalve(3), by the last good version", gpuplug::call(runtime, halve, 3),
                          1.5);
}

int main(int argc, char **argv) {
    return example::run([&] {
        const gpuplug::runtime runtime(example::device_named(argc > 1 ? argv[1] : "auto"));
        make_mistakes(runtime);
    });
}
