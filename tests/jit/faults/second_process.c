// The program has a GPU, and the process of its trials cannot get one: the fake driver is in this
// process alone, and any other finds a libcuda.so.1 that does not load.
#include "fake_driver.h"
#include "support.h"

#include <string.h>

static plugin_status load_checked(void **state, int amount, plugin_error **error) {
    g_clear_pointer(&((test_fixture *)*state)->runtime, plugin_runtime_destroy);
    fake_reset();
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU));
    const plugin_check checks[] = {{.with = "1", .expect = "2"}, {0}};
    return plugin_load_source(test_runtime(state), "f", test_adder("f", amount),
                              LOAD_OPTIONS(.checks = checks), error);
}

static void the_plugin_is_not_blamed(void **state) {
    g_unsetenv("GPUPLUG_TRIAL_DEVICE");
    g_autoptr(plugin_error) error = NULL;
    assert_int_equal(load_checked(state, 1, &error), PLUGIN_ERROR_NO_DEVICE);
    const char *message = plugin_error_message(error);
    ASSERT_CONTAINS(message, "its trial cannot run");
    ASSERT_CONTAINS(message, "EXCLUSIVE_PROCESS");
    ASSERT_CONTAINS(message, "GPUPLUG_TRIAL_DEVICE=cpu");
    assert_null(strstr(message, "failed its trial"));
    assert_int_equal(plugin_find(test_runtime(state), "f"), 0);
}

static void the_twin_can_run_the_checks(void **state) {
    g_setenv("GPUPLUG_TRIAL_DEVICE", "cpu", TRUE);
    ASSERT_FAILS(PLUGIN_ERROR_CHECK, load_checked(state, 2, ERROR), "wrong value: 3");
    ASSERT_OK(load_checked(state, 1, ERROR));
}

static void an_unknown_device_is_refused(void **state) {
    g_setenv("GPUPLUG_TRIAL_DEVICE", "twin", TRUE);
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, load_checked(state, 1, ERROR), "must be 'cpu'");
}

int main(void) {
    g_setenv("LD_LIBRARY_PATH", test_source_path("tests/jit/faults", "inputs"), TRUE);
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(the_plugin_is_not_blamed),
        TEST_WITHOUT_RUNTIME(the_twin_can_run_the_checks),
        TEST_WITHOUT_RUNTIME(an_unknown_device_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
