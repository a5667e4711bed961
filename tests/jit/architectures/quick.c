// For every architecture, the few sources that between them have each kind of symbol.
#include "each_gpu.h"

static const char *demo_kernels(void) {
    return test_source_path("docs/examples/demo", "kernels.cu");
}

static void launch_shape(plugin_runtime *runtime) {
    void *nowhere = NULL; // the fake runs no kernel
    ASSERT_OK(test_launch(test_kernel(runtime, "shape"), 1, 5, NULL, ARGUMENTS(&nowhere, &nowhere),
                          ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
}

// The kernel has a five-case switch and double-precision pow().
static void load_and_launch(plugin_runtime *runtime, const char *kernels) {
    ASSERT_OK(plugin_load_dispatcher(runtime, kernels, NULL, ERROR));
    test_load_adder(runtime, "f", 1);
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "f", NULL, ERROR));
    launch_shape(runtime);
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    assert_null(test_plugin_info(report, "kernels")->variables[0].name);
}

static void the_demos_kernel_loads_and_is_inlined(void **state) {
    for (const int *architecture = architectures(); *architecture; architecture++) {
        plugin_runtime *runtime = start_on(*state, *architecture);
        load_and_launch(runtime, demo_kernels());
        ASSERT_OK(plugin_inline(runtime, "rule", true, ERROR));
        ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
        g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
        const plugin_slot_info *rule = test_slot_info(list, "rule");
        if (rule->form != PLUGIN_FORM_INLINED)
            fail_msg("sm_%d: %s", *architecture, rule->reason);
        launch_shape(runtime);
    }
}

static void every_kind_of_symbol_loads_as_on_the_reference(void **state) {
    const char *path = test_source_path("tests/jit/architectures/inputs", "symbols.cu");
    const char *expected[2] = {NULL};
    for (const int *architecture = architectures(); *architecture; architecture++) {
        plugin_runtime *runtime = start_on(*state, *architecture);
        for (int dispatcher = 0; dispatcher < 2; dispatcher++) {
            const char *outcome = outcome_of(runtime, path, dispatcher, NULL, "loaded:");
            expected[dispatcher] = expected[dispatcher] ? expected[dispatcher] : outcome;
            ASSERT_CONTAINS(outcome, " packed (");
            assert_string_equal(outcome, expected[dispatcher]);
        }
    }
}

static void objects_from_nvcc_load(void **state) {
    const char *kernels = test_build_path("tests/jit/architectures", "kernels.o");
    const char *symbols = test_build_path("tests/jit/architectures", "symbols.o");
    if (!g_getenv("GPUPLUG_TEST_HAS_NVCC"))
        skip();
    const char *expected = NULL;
    for (const int *architecture = architectures(); *architecture; architecture++) {
        plugin_runtime *runtime = start_on(*state, *architecture);
        const char *outcome = outcome_of(runtime, symbols, true, NULL, "loaded:");
        expected = expected ? expected : outcome;
        ASSERT_CONTAINS(outcome, " packed (");
        assert_string_equal(outcome, expected);
        load_and_launch(runtime, kernels);
    }
}

static void a_launch_from_the_device_loads_or_is_blamed_on_the_toolkit(void **state) {
    const char *path = test_source_path("tests/gpu/inputs/kernel_slots", "kernels.cu");
    for (const int *architecture = architectures(); *architecture; architecture++) {
        const char *outcome =
            outcome_of(start_on(*state, *architecture), path, true, NULL, "loaded:");
        if (*architecture == REFERENCE_ARCHITECTURE || !g_str_equal(outcome, NO_DEVICE_RUNTIME))
            assert_string_equal(outcome, "loaded:");
    }
}

// The linker keeps one definition of an inline variable without a word, and a commit would then
// copy past its end.
static void a_check_without_a_device_refuses_what_a_load_would(void **state) {
    test_fixture *fixture = *state;
    const char *source = "inline __device__ int cells[COUNT];\n"
                         "__global__ void NAME(int i) { cells[i]++; }\n";
    for (int on_device = 0; on_device < 2; on_device++) {
        if (on_device)
            start_on(fixture, REFERENCE_ARCHITECTURE);
        else
            test_start(fixture, &(plugin_runtime_options){.device = PLUGIN_DEVICE_NONE});
        ASSERT_OK(plugin_load_dispatcher_source(
            fixture->runtime, "few", source,
            LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"COUNT", "2"}, {"NAME", "few"})), ERROR));
        ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                     plugin_load_dispatcher_source(
                         fixture->runtime, "many", source,
                         LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"COUNT", "200"}, {"NAME", "many"})),
                         ERROR),
                     "many:1: error: 'cells'", "smaller size");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(the_demos_kernel_loads_and_is_inlined),
        TEST_WITHOUT_RUNTIME(every_kind_of_symbol_loads_as_on_the_reference),
        TEST_WITHOUT_RUNTIME(objects_from_nvcc_load),
        TEST_WITHOUT_RUNTIME(a_launch_from_the_device_loads_or_is_blamed_on_the_toolkit),
        TEST_WITHOUT_RUNTIME(a_check_without_a_device_refuses_what_a_load_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
