// Returning to a plugin's previous good version.
#include "support.h"

#include <stdio.h>

static void a_second_rollback_undoes_the_first(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    for (int amount = 1; amount <= 3; amount++)
        test_load_adder(runtime, "f", amount);
    const plugin_slot slot = test_slot(runtime, "f");
    ASSERT_OK(plugin_rollback(runtime, "f", ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 2);
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    assert_int_equal(test_plugin_info(report, "f")->version, 2);
    assert_int_equal(test_plugin_info(report, "f")->previous_version, 3);

    ASSERT_OK(plugin_rollback(runtime, "f", ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 3);
    assert_int_equal(test_slot(runtime, "f"), slot);
}

static void it_needs_neither_the_files_nor_the_cache(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .cache_directory = ""));
    plugin_runtime *runtime = test_runtime(state);
    const char *header = test_write(*state, "step.h", "#define STEP 1\n");
    const char *path = test_write(
        *state, "f.cu", "#include \"step.h\"\n__device__ float f(float x) { return x + STEP; }\n");
    ASSERT_OK(plugin_load(runtime, path, NULL, ERROR));
    test_write(*state, "step.h", "#define STEP 2\n");
    ASSERT_OK(plugin_load(runtime, path, NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 2);

    assert_int_equal(remove(header), 0);
    assert_int_equal(remove(path), 0);
    ASSERT_OK(plugin_rollback(runtime, "f", ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
}

static void a_failed_edit_is_not_a_version(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    test_load_adder(runtime, "f", 2);
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_load_source(runtime, "f", "not C++", NULL, ERROR), "");
    ASSERT_OK(plugin_rollback(runtime, "f", ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
}

static void there_must_be_a_version_to_return_to(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_rollback(runtime, "absent", ERROR), "absent");
    test_load_adder(runtime, "f", 1);
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_rollback(runtime, "f", ERROR), "version");
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
}

static void a_named_slot_follows_a_rollback(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    test_load_adder(runtime, "f", 2);
    ASSERT_OK(plugin_declare_slot(runtime, "chosen", "f", NULL, ERROR));
    ASSERT_OK(plugin_rollback(runtime, "f", ERROR));
    ASSERT_EQUAL(test_apply(runtime, "chosen", 0), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_second_rollback_undoes_the_first), TEST(it_needs_neither_the_files_nor_the_cache),
        TEST(a_failed_edit_is_not_a_version),     TEST(there_must_be_a_version_to_return_to),
        TEST(a_named_slot_follows_a_rollback),
    };
    return RUN_TESTS(tests);
}
