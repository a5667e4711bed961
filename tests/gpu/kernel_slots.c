// Kernels as plugins, launched through their slots from the host and from another kernel.
#include "gpu.h"

enum { BLOCKS = 2, THREADS = 4, COUNT = BLOCKS * THREADS };

static void load_fillers(plugin_runtime *runtime, const char *version) {
    ASSERT_OK(plugin_load(runtime, test_gpu_input("kernel_slots/fillers.cu"),
                          LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", version})), ERROR));
}

// The slope of what a launch wrote.
static float slope_of(plugin_runtime *runtime, const float *output) {
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    for (int i = 0; i < COUNT; i++)
        ASSERT_EQUAL(output[i], output[1] * (float)i);
    return output[1];
}

static float from_host(plugin_runtime *runtime, plugin_kernel *kernel) {
    float *output = test_mapped(COUNT * sizeof *output);
    ASSERT_OK(test_launch(kernel, BLOCKS, THREADS, NULL, ARGUMENTS(&output), ERROR));
    return slope_of(runtime, output);
}

static float *launch_parent(plugin_runtime *runtime, plugin_slot child) {
    float *output = test_mapped(COUNT * sizeof *output);
    ASSERT_OK(
        test_launch(test_kernel(runtime, "parent"), 1, 1, NULL, ARGUMENTS(&child, &output), ERROR));
    return output;
}

static float from_device(plugin_runtime *runtime, const char *name) {
    return slope_of(runtime, launch_parent(runtime, test_slot(runtime, name)));
}

static void the_host_launches_a_slot_and_follows_its_binding(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_fillers(runtime, "1");
    plugin_slot chosen = 0;
    ASSERT_OK(plugin_declare_slot(runtime, "chosen", "ramp", &chosen, ERROR));
    plugin_kernel *direct = test_kernel(runtime, "ramp"), *named = test_kernel(runtime, "chosen");
    ASSERT_EQUAL(from_host(runtime, direct), 1);
    load_fillers(runtime, "2");
    ASSERT_EQUAL(from_host(runtime, direct), 2);
    ASSERT_EQUAL(from_host(runtime, named), 2);
    ASSERT_OK(plugin_bind(runtime, chosen, test_slot(runtime, "sloped<7>"), NULL, ERROR));
    ASSERT_EQUAL(from_host(runtime, named), 7);
}

static void a_kernel_launches_a_slot(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_folder(runtime, "kernel_slots");
    ASSERT_EQUAL(from_device(runtime, "ramp"), 1);
    ASSERT_EQUAL(from_device(runtime, "sloped<7>"), 7);
    load_fillers(runtime, "2");
    ASSERT_EQUAL(from_device(runtime, "ramp"), 2);
}

static void a_kernel_cannot_launch_a_function(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_folder(runtime, "kernel_slots");
    ASSERT_OK(plugin_load_source(runtime, "mimic", "__device__ void mimic(float *x) { x[1] = 1; }",
                                 LOAD_OPTIONS(.interface = "void(float *)"), ERROR));
    const float *output = launch_parent(runtime, test_slot(runtime, "mimic"));
    ASSERT_FAILS(PLUGIN_ERROR_CALL, plugin_wait(runtime, NULL, ERROR), "mimic");
    ASSERT_EQUAL(slope_of(runtime, output), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_host_launches_a_slot_and_follows_its_binding),
        TEST(a_kernel_launches_a_slot),
        TEST(a_kernel_cannot_launch_a_function),
    };
    return RUN_TESTS(tests);
}
