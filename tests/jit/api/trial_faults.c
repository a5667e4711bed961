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

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_fault_stays_in_the_trial),
        TEST(an_overrun_is_cut_short),
    };
    return RUN_TESTS(tests);
}
