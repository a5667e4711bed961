// Calling slots from host code, through their twins.
#include "inputs.h"

static plugin_host_function *acquire(plugin_runtime *runtime, const char *name) {
    plugin_host_function *function = NULL;
    ASSERT_OK(
        plugin_host_acquire(runtime, test_slot(runtime, name), "float(float)", &function, ERROR));
    return function;
}

static float call_once(plugin_runtime *runtime, const char *name, float x) {
    plugin_host_function *function = acquire(runtime, name);
    const float result = test_call(function, x);
    plugin_host_release(function);
    return result;
}

static void the_host_follows_edits_and_rebinds(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    test_load_adder(runtime, "g", 2);
    plugin_slot chosen = 0;
    ASSERT_OK(plugin_declare_slot(runtime, "chosen", "f", &chosen, ERROR));
    ASSERT_EQUAL(call_once(runtime, "chosen", 10), 11);
    test_load_adder(runtime, "f", 3);
    ASSERT_EQUAL(call_once(runtime, "chosen", 10), 13);
    ASSERT_OK(plugin_bind(runtime, chosen, test_slot(runtime, "g"), NULL, ERROR));
    ASSERT_EQUAL(call_once(runtime, "chosen", 10), 12);
    ASSERT_EQUAL(test_apply(runtime, "chosen", 10), 12);
}

static void a_held_function_outlives_its_plugin(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    plugin_host_function *held = acquire(runtime, "f");
    test_load_adder(runtime, "f", 2);
    test_load_adder(runtime, "f", 3);
    ASSERT_OK(plugin_unload(runtime, "f", ERROR));
    ASSERT_EQUAL(test_call(held, 10), 11);
    plugin_host_release(held);
    plugin_host_release(NULL);
}

static void it_has_the_parameters_of_its_moment(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_version(runtime, "line.cu", 1);
    ASSERT_OK(
        plugin_instantiate(runtime, "steep", "line", PLUGIN_PAIRS({"slope", "10"}), NULL, ERROR));
    plugin_host_function *held = acquire(runtime, "steep");
    ASSERT_OK(plugin_set(runtime, "steep.slope", "20", NULL, ERROR));
    ASSERT_EQUAL(test_call(held, 3), 31);
    ASSERT_EQUAL(call_once(runtime, "steep", 3), 61);
    ASSERT_EQUAL(call_once(runtime, "line", 3), 7);
    plugin_host_release(held);
}

static void the_twin_sees_variables_that_the_host_set(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_version(runtime, "counter.cu", 1);
    ASSERT_OK(plugin_set(runtime, "calls", "40", NULL, ERROR));
    ASSERT_EQUAL(call_once(runtime, "counter", 0), 1041);
    ASSERT_OK(plugin_set(runtime, "calls", "70", NULL, ERROR));
    ASSERT_EQUAL(call_once(runtime, "counter", 0), 1071);
}

static void references_reach_the_callers_variables(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_source(runtime, "mix",
                                 "__device__ void mix(int &a, int &b) { a += b; b = a * b; }",
                                 LOAD_OPTIONS(.interface = "void(int &, int &)"), ERROR));
    plugin_host_function *mix = NULL;
    ASSERT_OK(
        plugin_host_acquire(runtime, test_slot(runtime, "mix"), "void (int &,int&)", &mix, ERROR));
    int a = 12, b = 15;
    ((void (*)(int *, int *, const void *))mix->call)(&a, &b, mix->parameters);
    assert_int_equal(a, 27);
    assert_int_equal(b, 405);
    plugin_host_release(mix);
}

static void a_bad_slot_is_refused(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    plugin_host_function *function = NULL;
    ASSERT_FAILS(
        PLUGIN_ERROR_ARGUMENT,
        plugin_host_acquire(runtime, test_slot(runtime, "f"), "int(int)", &function, ERROR),
        "int(int)", "float(float)");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 plugin_host_acquire(runtime, 0, "float(float)", &function, ERROR), "");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 plugin_host_acquire(runtime, 9999, "float(float)", &function, ERROR), "9999");
    assert_null(function);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_host_follows_edits_and_rebinds),
        TEST(a_held_function_outlives_its_plugin),
        TEST(it_has_the_parameters_of_its_moment),
        TEST(the_twin_sees_variables_that_the_host_set),
        TEST(references_reach_the_callers_variables),
        TEST(a_bad_slot_is_refused),
    };
    return RUN_TESTS(tests);
}
