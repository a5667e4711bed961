// An object from nvcc with machine code and LTO-IR, but no PTX, is rewritten by way of its LTO-IR.
#include "fake_driver.h"
#include "support.h"

static void dynamic_shared_memory_is_no_obstacle(void **state) {
    fake_reset();
    test_start(*state, &(plugin_runtime_options){.device = PLUGIN_DEVICE_GPU});
    g_autofree char *path =
        g_build_filename(g_getenv("GPUPLUG_TEST_BUILD"), "tests/jit/faults/dynamic_shared.o", NULL);
    ASSERT_OK(plugin_load_dispatcher(test_runtime(state), path, NULL, ERROR));
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "no PTX"), 0);
    void *total = NULL;
    ASSERT_OK(plugin_variable_address(test_runtime(state), "total", &total, NULL, ERROR));
    assert_int_equal(*(int *)total, 5);
}

int main(void) {
    fake_reset();
    const struct CMUnitTest tests[] = {TEST_WITHOUT_RUNTIME(dynamic_shared_memory_is_no_obstacle)};
    test_begin();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
