// The parts of plugin.hpp that need a device.
#include <glib.h>
#include <gpuplug/plugin.hpp>

#include <cuda_runtime_api.h>

extern "C" {
#include "gpu.h"
}

namespace {

const char kernels[] =
    "enum Mode { PLAIN, DOUBLED };\n"
    "__global__ void sum(float *out, float a, double b, unsigned long c, int d, Mode mode) {\n"
    "    *out = (a + b + c + d) * (mode == DOUBLED ? 2 : 1);\n"
    "}\n"
    "__global__ void store(float *out, int whole) { *out = whole; }\n"
    "__global__ void call(float *out, float (*function)(float)) { *out = function(10); }\n";

// What the kernel leaves in its first argument, or the negated status of a refusal.
template <class... Arguments>
float result_of(void **state, const char *name, Arguments... arguments) {
    plugin_runtime *runtime = test_runtime(state);
    float *out = static_cast<float *>(test_mapped(sizeof(float)));
    try {
        gpuplug::checked(plugin_load_dispatcher_source, runtime, "kernels", kernels, nullptr);
        gpuplug::launch(gpuplug::kernel(runtime, name), gpuplug::grid(1, 1), out, arguments...);
        gpuplug::checked(plugin_wait, runtime, nullptr);
        return *out;
    } catch (const gpuplug::error &failure) {
        print_message("%s\n", failure.what());
        return -float(failure.status());
    }
}

void numbers_are_converted(void **state) {
    enum Mode { PLAIN, DOUBLED };
    ASSERT_EQUAL(result_of(state, "sum", 2, 0.5F, 30, 400.0, DOUBLED), 865);
    ASSERT_EQUAL(result_of(state, "store", 2.0F), 2);
    ASSERT_EQUAL(result_of(state, "store", 2.5F), -PLUGIN_ERROR_ARGUMENT);
}

void a_slot_is_passed_as_a_function_pointer(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    float (*const f)(float) = gpuplug::pointer<float(float)>(runtime, "f");
    ASSERT_EQUAL(result_of(state, "call", f), 11);
    test_load_adder(runtime, "f", 2);
    ASSERT_EQUAL(result_of(state, "call", f), 12);

    bool refused = false;
    try {
        gpuplug::pointer<int(int)>(runtime, "f");
    } catch (const gpuplug::error &) {
        refused = true;
    }
    assert_true(refused);
}

} // namespace

int main() {
    const struct CMUnitTest tests[] = {
        TEST(numbers_are_converted),
        TEST(a_slot_is_passed_as_a_function_pointer),
    };
    return RUN_TESTS(tests);
}
