// Plugins do not see each other, but share the module's constant and shared memory.
#include "inputs.h"

static plugin_status load_as(plugin_runtime *runtime, const char *name, const char *input,
                             const plugin_pair *defines, plugin_error **error) {
    g_autofree char *source = NULL;
    assert_true(g_file_get_contents(test_input(input), &source, NULL, NULL));
    return plugin_load_source(runtime, name, source, LOAD_OPTIONS(.defines = defines), error);
}

static void two_plugins_may_use_the_same_names(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(load_as(runtime, "one", "namesake.cu", PLUGIN_PAIRS({"VERSION", "1"}), ERROR));
    ASSERT_OK(load_as(runtime, "two", "namesake.cu", PLUGIN_PAIRS({"VERSION", "2"}), ERROR));
    ASSERT_EQUAL(test_apply(runtime, "one/digits", 0), 1111111);
    ASSERT_EQUAL(test_apply(runtime, "two/digits", 0), 2222222);
}

static void identical_plugins_have_their_own_variables(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(load_as(runtime, "one", "namesake.cu", PLUGIN_PAIRS({"VERSION", "1"}), ERROR));
    ASSERT_OK(load_as(runtime, "copy", "namesake.cu", PLUGIN_PAIRS({"VERSION", "1"}), ERROR));
    ASSERT_OK(plugin_set(runtime, "copy/variable", "5", NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "copy/digits", 2), 3111115);
    ASSERT_EQUAL(test_apply(runtime, "one/digits", 0), 1111111);
}

static void a_plugin_may_use_the_dispatchers_names(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_dispatcher_source(
        runtime, "kernels",
        "__device__ float variable = 9;\n"
        "extern \"C\" __device__ __noinline__ float unmangled() { return variable; }\n",
        NULL, ERROR));
    ASSERT_OK(load_as(runtime, "one", "namesake.cu", PLUGIN_PAIRS({"VERSION", "1"}), ERROR));
    ASSERT_EQUAL(test_apply(runtime, "digits", 0), 1111111);
}

static void a_plugin_cannot_reach_into_another(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(load_as(runtime, "one", "namesake.cu", PLUGIN_PAIRS({"VERSION", "1"}), ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                 plugin_load_source(runtime, "peek",
                                    "extern \"C\" __device__ float unmangled();\n"
                                    "__device__ float peek(float) { return unmangled(); }\n",
                                    NULL, ERROR),
                 "unmangled");
}

// `kind` is a macro for hoard.cu. The three sizes pass either budget, and any two fit in both.
static void overflow(plugin_runtime *runtime, const char *kind, const char *memory) {
    ASSERT_OK(load_as(runtime, "biggest", "hoard.cu",
                      PLUGIN_PAIRS({"BYTES", "23552"}, {kind, NULL}), ERROR));
    ASSERT_OK(load_as(runtime, "runner_up", "hoard.cu",
                      PLUGIN_PAIRS({"BYTES", "22528"}, {kind, NULL}), ERROR));
    const plugin_pair *newcomer = PLUGIN_PAIRS({"BYTES", "20480"}, {kind, NULL});
    ASSERT_FAILS(PLUGIN_ERROR_LIMIT, load_as(runtime, "newcomer", "hoard.cu", newcomer, ERROR),
                 memory, "biggest", "runner_up", "newcomer");
    assert_int_equal(plugin_find(runtime, "newcomer/hoard"), 0);
    ASSERT_OK(plugin_unload(runtime, "biggest", ERROR));
    ASSERT_OK(load_as(runtime, "newcomer", "hoard.cu", newcomer, ERROR));
}

static void too_much_constant_memory_names_the_largest_users(void **state) {
    overflow(test_runtime(state), "CONSTANT", "constant");
    ASSERT_EQUAL(test_apply(test_runtime(state), "newcomer/hoard", 0), 1);
}

static void too_much_shared_memory_names_the_largest_users(void **state) {
    if (!test_on_gpu()) // a twin has no shared memory
        test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE));
    overflow(test_runtime(state), "SHARED", "shared");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(two_plugins_may_use_the_same_names),
        TEST(identical_plugins_have_their_own_variables),
        TEST(a_plugin_may_use_the_dispatchers_names),
        TEST(a_plugin_cannot_reach_into_another),
        TEST(too_much_constant_memory_names_the_largest_users),
        TEST(too_much_shared_memory_names_the_largest_users),
    };
    return RUN_TESTS(tests);
}
