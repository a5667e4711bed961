// Trial runs: a plugin that faults or overruns its time never reaches the live context.
#include "inputs.h"

static void expect_failed_trial(plugin_runtime *runtime, const char *argument, const char *words) {
    test_load_version(runtime, "counter.cu", 1);
    ASSERT_EQUAL(test_apply(runtime, "counter", 0), 1001);
    const plugin_check checks[] = {{.call = "reckless", .with = argument, .expect = argument}, {0}};
    ASSERT_FAILS(
        PLUGIN_ERROR_CHECK,
        plugin_load(runtime, test_input("reckless.cu"), LOAD_OPTIONS(.checks = checks), ERROR),
        "reckless", words);
    assert_int_equal(plugin_find(runtime, "reckless"), 0);
    test_load_adder(runtime, "f", 1);
    ASSERT_EQUAL(test_apply(runtime, "counter", 0), 1002);
}

static void a_fault_stays_in_the_trial(void **state) {
    expect_failed_trial(test_runtime(state), "1", "fault");
}

static void an_overrun_is_cut_short(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options,
                                      .limits = PLUGIN_OPTIONS(plugin_limits, .trial_ms = 300)));
    expect_failed_trial(test_runtime(state), "2", "300");
}

static void a_failed_assertion_is_shown(void **state) {
    const plugin_check checks[] = {{.self_test = "test"}, {0}};
    ASSERT_FAILS(PLUGIN_ERROR_CHECK,
                 plugin_load_source(test_runtime(state), "f",
                                    "#include <cassert>\n"
                                    "__device__ float f(float x) { return x; }\n"
                                    "__device__ bool test() { assert(f(1) == 2); return true; }\n",
                                    LOAD_OPTIONS(.checks = checks), ERROR),
                 "faulted", "f(1) == 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_fault_stays_in_the_trial),
        TEST(an_overrun_is_cut_short),
        TEST(a_failed_assertion_is_shown),
    };
    return RUN_TESTS(tests);
}
