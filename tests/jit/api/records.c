// The records in code from nvcc: those of variables, and their versions.
#include "inputs.h"

static plugin_runtime *linking_only(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE,
                                      .architecture = "sm_90"));
    return test_runtime(state);
}

// A copy of some PTX whose records have another mangled name.
static const char *with_records_called(void **state, const char *input, const char *name) {
    g_autoptr(GString) ptx = g_string_new(test_read(*state, test_built_input(input)));
    assert_true(g_string_replace(ptx, "17gpuplug_record_v1", name, 0));
    return test_write(*state, input, ptx->str);
}

static void expect_only_origin_to_be_const(plugin_runtime *runtime) {
    const guint64 bytes = 0;
    ASSERT_OK(plugin_write(runtime, "tally", &bytes, sizeof bytes, NULL, ERROR));
    ASSERT_OK(plugin_write(runtime, "restricted", &bytes, sizeof bytes, NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_set(runtime, "origin", "3, 4", NULL, ERROR),
                 "const");
}

static void variables_get_their_types(void **state) {
    plugin_runtime *runtime = linking_only(state);
    ASSERT_OK(plugin_load_dispatcher(runtime, test_built_input("variables.o"), NULL, ERROR));
    expect_only_origin_to_be_const(runtime);
    ASSERT_EQUAL(test_number(runtime, "physics::gain"), 2);
    ASSERT_OK(plugin_set(runtime, "physics::gain", "2.5", NULL, ERROR));
    ASSERT_EQUAL(test_number(runtime, "physics::gain"), 2.5);
}

static void a_declaration_is_held_to_a_record(void **state) {
    plugin_runtime *runtime = linking_only(state);
    ASSERT_OK(plugin_load_dispatcher(runtime, test_built_input("variables.o"), NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                 plugin_load_source(runtime, "f",
                                    "extern __device__ const int *restricted;\n"
                                    "__device__ float f(float x) { return *restricted; }",
                                    NULL, ERROR),
                 "f:1: error", "'const int*' in this file");
    ASSERT_OK(plugin_load_source(runtime, "f",
                                 "struct Tally { int step, sum; };\n"
                                 "extern __device__ Tally tally;\n"
                                 "extern __device__ const float *restricted;\n"
                                 "__device__ float f(float x) { return *restricted + tally.sum; }",
                                 NULL, ERROR));
}

static void records_without_a_version_are_read(void **state) {
    plugin_runtime *runtime = linking_only(state);
    const char *const inputs[] = {"framework.ptx", "variables.ptx"};
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        ASSERT_OK(plugin_load_dispatcher(
            runtime, with_records_called(state, inputs[i], "14gpuplug_record"), NULL, ERROR));
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "doubled", NULL, ERROR));
    ASSERT_EQUAL(test_number(runtime, "box"), 100);
    expect_only_origin_to_be_const(runtime);
}

static void records_of_a_later_version_are_refused(void **state) {
    plugin_runtime *runtime = linking_only(state);
    const char *later = with_records_called(state, "framework.ptx", "18gpuplug_record_v99");
    ASSERT_FAILS(PLUGIN_ERROR_UNSUPPORTED, plugin_load_dispatcher(runtime, later, NULL, ERROR),
                 "framework.ptx: error", "later gpuplug", "version 99");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(variables_get_their_types),
        TEST_WITHOUT_RUNTIME(a_declaration_is_held_to_a_record),
        TEST_WITHOUT_RUNTIME(records_without_a_version_are_read),
        TEST_WITHOUT_RUNTIME(records_of_a_later_version_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
