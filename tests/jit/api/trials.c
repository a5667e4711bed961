// Trial runs: a plugin that gives a wrong answer never goes live.
#include "inputs.h"

#define CHECKS(...) ((const plugin_check[]){__VA_ARGS__, {0}})

static plugin_status load_checked(plugin_runtime *runtime, const char *source,
                                  const plugin_check *checks, plugin_error **error) {
    return plugin_load_source(runtime, "f", source, LOAD_OPTIONS(.checks = checks), error);
}

static void a_wrong_value_is_reported_and_never_goes_live(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const plugin_check *checks =
        CHECKS({.call = "f", .with = "0.5", .expect = "1.5", .tolerance = "1"},
               {.call = "f", .with = "40", .expect = "41"});
    ASSERT_OK(load_checked(runtime, test_adder("f", 1), checks, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_CHECK, load_checked(runtime, test_adder("f", 2), checks, ERROR), "40",
                 "41", "42");
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
}

static void a_result_that_is_not_a_number_fails(void **state) {
    ASSERT_FAILS(PLUGIN_ERROR_CHECK,
                 load_checked(test_runtime(state), "__device__ float f(float x) { return x / x; }",
                              CHECKS({.call = "f", .with = "0", .expect = "1"}), ERROR),
                 "nan");
}

static void arguments_take_the_interfaces_types(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_source(
        runtime, "f", "__device__ int f(int a, double b) { return int(a * b); }",
        LOAD_OPTIONS(.interface = "int(int, double)",
                     .checks = CHECKS({.call = "f", .with = "6, 2.5", .expect = "15"})),
        ERROR));
    assert_int_not_equal(plugin_find(runtime, "f"), 0);
}

static void a_failing_self_test_shows_what_it_printed(void **state) {
    const char *source =
        "__device__ float f(float x) { return x; }\n"
        "__device__ bool fine() { printf(\"all is well\\n\"); return true; }\n"
        "__device__ bool sad() { printf(\"f gave %g\\nx.cu:1: error: odd\", f(7)); return false; "
        "}\n";
    g_autoptr(plugin_error) error = NULL;
    assert_int_equal(load_checked(test_runtime(state), source,
                                  CHECKS({.self_test = "fine"}, {.self_test = "sad"}), &error),
                     PLUGIN_ERROR_CHECK);
    assert_string_equal(plugin_error_diagnostic(error, 1)->message,
                        "it printed:\n    f gave 7\n    x.cu:1: error: odd");
    assert_null(plugin_error_diagnostic(error, 2));
}

static void a_trial_sees_set_values_and_leaves_no_state(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load(
        runtime, test_input("counter.cu"),
        LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", "1"}),
                     .variables = PLUGIN_PAIRS({"calls", "40"}),
                     .checks = CHECKS({.call = "counter", .with = "0", .expect = "1041"})),
        ERROR));
    ASSERT_EQUAL(test_apply(runtime, "counter", 0), 1041);
}

static void a_self_test_decides(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const char *source = "__device__ float f(float x) { return x + 1; }\n"
                         "__device__ bool grows() { return f(1) > 1; }\n"
                         "__device__ bool shrinks() { return f(1) < 1; }\n";
    ASSERT_FAILS(PLUGIN_ERROR_CHECK,
                 load_checked(runtime, source,
                              CHECKS({.self_test = "grows"}, {.self_test = "shrinks"}), ERROR),
                 "shrinks");
    assert_int_equal(plugin_find(runtime, "f"), 0);
    ASSERT_OK(load_checked(runtime, source, CHECKS({.self_test = "grows"}), ERROR));
}

static void an_interfaces_checks_apply_to_each_of_its_functions(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_declare_interface(
        runtime, "rising",
        PLUGIN_OPTIONS(plugin_interface_options, .header = test_input("rising.h"),
                       .checks = CHECKS({.with = "0", .expect = "1"}, {.self_test = "rises"})),
        ERROR));
    const plugin_load_options *options = LOAD_OPTIONS(.interface = "rising");
    ASSERT_OK(plugin_load_source(runtime, "f", test_adder("f", 1), options, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_CHECK,
                 plugin_load_source(runtime, "lifted", test_adder("lifted", 77), options, ERROR),
                 "lifted", "77");
    ASSERT_FAILS(PLUGIN_ERROR_CHECK,
                 plugin_load_source(runtime, "falling",
                                    "__device__ float falling(float x) { return 1 - x; }", options,
                                    ERROR),
                 "falling", "rises");
}

static void a_check_that_cannot_run_is_refused(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const char *source = test_adder("f", 1);
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 load_checked(runtime, source, CHECKS({.call = "f", .with = "1"}), ERROR),
                 "expect");
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND,
                 load_checked(runtime, source,
                              CHECKS({.call = "absent", .with = "1", .expect = "2"}), ERROR),
                 "absent");
    ASSERT_FAILS(
        PLUGIN_ERROR_ARGUMENT,
        load_checked(runtime, source, CHECKS({.call = "f", .with = "1, 2", .expect = "2"}), ERROR),
        "argument");
    assert_int_equal(plugin_find(runtime, "f"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_wrong_value_is_reported_and_never_goes_live),
        TEST(a_result_that_is_not_a_number_fails),
        TEST(arguments_take_the_interfaces_types),
        TEST(a_failing_self_test_shows_what_it_printed),
        TEST(a_trial_sees_set_values_and_leaves_no_state),
        TEST(a_self_test_decides),
        TEST(an_interfaces_checks_apply_to_each_of_its_functions),
        TEST(a_check_that_cannot_run_is_refused),
    };
    return RUN_TESTS(tests);
}
