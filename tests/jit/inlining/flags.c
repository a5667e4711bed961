// The flags for nvcc that the manual and the messages recommend for inlining do work.
#include "inlining.h"

#include <gpuplug/adapter.h>

static const char caller[] = "extern \"C\" __device__ float amplify(float);\n"
                             "__device__ float f(float x) { return amplify(x) + 1; }\n";

static plugin_runtime *start_without_device(void **state) {
    test_start(*state, &(plugin_runtime_options){.device = PLUGIN_DEVICE_NONE});
    return test_runtime(state);
}

static const char *built(const char *name) {
    return test_build_path("tests/jit/inlining", name);
}

static plugin_runtime *start_with_program(void **state, const char *name) {
    plugin_runtime *runtime = start_without_device(state);
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_load_program(transaction, built(name), NULL, ERROR));
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    ASSERT_OK(plugin_load_source(runtime, "f", caller, NULL, ERROR));
    return runtime;
}

static plugin_runtime *start_with_object(void **state, const char *name) {
    plugin_runtime *runtime = start_without_device(state);
    ASSERT_OK(plugin_load_dispatcher(runtime, built(name), NULL, ERROR));
    ASSERT_OK(plugin_load_source(runtime, "f", caller, NULL, ERROR));
    return runtime;
}

static void a_program_built_with_lto_is_inlined_into(void **state) {
    assert_string_equal(inlining_obstacle(start_with_program(state, "with_lto.a")), "");
}

static void a_program_without_lto_is_told_the_flags(void **state) {
    ASSERT_CONTAINS(inlining_obstacle(start_with_program(state, "without_lto")),
                    "code=[compute_90,lto_90]");
}

static void an_object_with_ptx_and_lto_is_rewritten_and_inlined_into(void **state) {
    assert_string_equal(inlining_obstacle(start_with_object(state, "with_ptx.o")), "");
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, ""), 0);
}

static void an_object_without_lto_is_told_the_flags(void **state) {
    ASSERT_CONTAINS(inlining_obstacle(start_with_object(state, "without_lto.o")),
                    "code=[compute_90,lto_90]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(a_program_built_with_lto_is_inlined_into),
        TEST_WITHOUT_RUNTIME(a_program_without_lto_is_told_the_flags),
        TEST_WITHOUT_RUNTIME(an_object_with_ptx_and_lto_is_rewritten_and_inlined_into),
        TEST_WITHOUT_RUNTIME(an_object_without_lto_is_told_the_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
