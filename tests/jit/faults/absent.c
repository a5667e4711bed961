// With no driver, a GPU is refused with what to install, and is never silently the CPU.
#include "support.h"

#include <string.h>

static void a_gpu_is_refused(G_GNUC_UNUSED void **state) {
    plugin_runtime *runtime = NULL;
    ASSERT_FAILS(
        PLUGIN_ERROR_NO_DEVICE,
        plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU),
                              &runtime, ERROR),
        "libcuda.so.1", "install");
    assert_null(runtime);
    g_autoptr(plugin_system) system = plugin_system_inspect();
    ASSERT_CONTAINS(system->driver_problem, "libcuda.so.1");
    assert_int_equal(system->driver_version, 0);
    assert_null(system->gpus[0].name);
}

static void count_warning(const plugin_event *event, void *count) {
    if (event->kind == PLUGIN_EVENT_WARNING && strstr(event->message, "libcuda.so.1"))
        ++*(unsigned *)count;
}

static void the_default_is_the_cpu_with_a_warning(void **state) {
    test_fixture *fixture = *state;
    static unsigned warnings;
    ASSERT_OK(plugin_runtime_create(
        PLUGIN_OPTIONS(plugin_runtime_options, .on_event = count_warning, .user = &warnings),
        &fixture->runtime, ERROR));
    assert_int_equal(plugin_runtime_device(fixture->runtime), PLUGIN_DEVICE_CPU);
    assert_int_equal(warnings, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gpu_is_refused),
        TEST_WITHOUT_RUNTIME(the_default_is_the_cpu_with_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
