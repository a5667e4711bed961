// The same code compiles and links for each generation of GPU that CUDA 13 supports.
#include "common.h"

static const char dispatcher[] = "#include <gpuplug/device.cuh>\n"
                                 "PLUGIN_SLOT(rule, float(float));\n"
                                 "__global__ void step(float *x) { *x = rule(*x); }\n";

// It compiles only for the architecture that was asked for.
static const char plugin[] = "static_assert(__CUDA_ARCH__ == WANTED * 10);\n"
                             "__constant__ float scale = 3;\n"
                             "__device__ float wave(float x) { return scale * sin((double)x); }\n";

static void links_for_each_architecture(void **state) {
    test_fixture *fixture = *state;
    for (const char *const *number = PLUGIN_STRINGS("75", "80", "90", "100", "120"); *number;
         number++) {
        g_autofree char *architecture = g_strconcat("sm_", *number, NULL);
        test_start(fixture, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE,
                                           .architecture = architecture));
        plugin_runtime *runtime = fixture->runtime;
        ASSERT_OK(plugin_load_dispatcher_source(runtime, "network", dispatcher, NULL, ERROR));
        ASSERT_OK(plugin_load_source(runtime, "wave", plugin,
                                     LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"WANTED", *number})),
                                     ERROR));
        ASSERT_OK(plugin_declare_slot(runtime, "rule", "wave", NULL, ERROR));
        assert_int_not_equal(plugin_find(runtime, "wave"), 0);
        g_autoptr(plugin_report) report = plugin_inspect(runtime);
        assert_string_equal(report->architecture, architecture);
    }
}

static void names_an_architecture_that_it_cannot_build_for(G_GNUC_UNUSED void **state) {
    for (const char *const *name = PLUGIN_STRINGS("sm_35", "sm_999", "hopper", "sm_90 -G"); *name;
         name++) {
        assert_int_not_equal(create_and_load(PLUGIN_DEVICE_NONE, *name), PLUGIN_OK);
        ASSERT_CONTAINS(plugin_error_message(test_error), *name);
        g_clear_pointer(&test_error, plugin_error_free);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(links_for_each_architecture),
        cmocka_unit_test(names_an_architecture_that_it_cannot_build_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
