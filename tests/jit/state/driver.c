// A state directory, when the driver fails a commit or reports a fault.
#include "fake_driver.h"
#include "support.h"

static plugin_runtime *start(void **state) {
    fake_reset();
    plugin_runtime *runtime = NULL;
    ASSERT_OK(
        plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU,
                                             .state_directory = test_path(*state, "state")),
                              &runtime, ERROR));
    return runtime;
}

static void expect_versions(plugin_runtime *runtime, unsigned live, unsigned held) {
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    assert_int_equal(test_plugin_info(report, "add")->version, live);
    assert_int_equal(test_plugin_info(report, "add")->held_version, held);
}

static void a_commit_that_fails_is_taken_off_the_disk(void **state) {
    g_autoptr(plugin_runtime) runtime = start(state);
    test_load_adder(runtime, "add", 1);
    const char *path = test_path(*state, "state/journal");
    const char *before = test_read(*state, path);
    unsigned nth = 1;
    for (;; nth++) {
        fake_fail(nth, CUDA_ERROR_OUT_OF_MEMORY, false);
        const plugin_status status =
            plugin_load_source(runtime, "add", test_adder("add", 2), NULL, NULL);
        fake_stop_failing();
        if (status == PLUGIN_OK)
            break;
        assert_string_equal(test_read(*state, path), before);
    }
    assert_true(nth > 3);
    plugin_runtime_destroy(runtime);
    runtime = start(state);
    expect_versions(runtime, 2, 0);
}

static void a_fault_holds_a_version_back_and_a_reset_does_not(void **state) {
    g_autoptr(plugin_runtime) runtime = start(state);
    test_load_adder(runtime, "add", 1);
    test_load_adder(runtime, "add", 2);
    fake_reset_primary_context();
    assert_int_equal(plugin_wait(runtime, NULL, NULL), PLUGIN_ERROR_FAULT);
    plugin_runtime_destroy(runtime);

    expect_versions(runtime = start(state), 2, 0);
    fake_fail(1, CUDA_ERROR_ILLEGAL_ADDRESS, true);
    assert_int_equal(plugin_wait(runtime, NULL, NULL), PLUGIN_ERROR_FAULT);
    plugin_runtime_destroy(runtime);
    runtime = start(state);
    expect_versions(runtime, 1, 2);
    assert_string_equal(fake_misuse(), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(a_commit_that_fails_is_taken_off_the_disk),
        TEST_WITHOUT_RUNTIME(a_fault_holds_a_version_back_and_a_reset_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
