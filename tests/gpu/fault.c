// Calls that the driver refuses, and then a device fault, after which this process has no GPU.
#include "gpu.h"

static plugin_runtime *with_rule(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_folder(runtime, "ordering");
    ASSERT_OK(plugin_load(runtime, test_input("reckless.cu"), NULL, ERROR));
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "reckless", NULL, ERROR));
    return runtime;
}

static void a_refused_call_leaves_the_context_working(void **state) {
    plugin_runtime *runtime = with_rule(state);
    plugin_kernel *kernel = test_kernel(runtime, "apply_rule");
    void *memory = NULL;
    ASSERT_FAILS(PLUGIN_ERROR_DRIVER, test_launch(kernel, 1, 4096, NULL, ARGUMENTS(&memory), ERROR),
                 "apply_rule");
    ASSERT_FAILS(PLUGIN_ERROR_DRIVER, plugin_kernel_set_attribute(kernel, 9999, 1, ERROR), "");
    ASSERT_FAILS(PLUGIN_ERROR_DRIVER, plugin_allocate(runtime, (size_t)1 << 50, &memory, ERROR),
                 "memory");
    test_load_adder(runtime, "f", 1);
    ASSERT_EQUAL(test_run_kernel(runtime, "apply_rule", 5), 5);
}

static void after_a_fault_every_call_says_the_same(void **state) {
    plugin_runtime *runtime = with_rule(state);
    plugin_kernel *kernel = test_kernel(runtime, "apply_rule");
    const plugin_slot rule = test_slot(runtime, "rule"), reckless = test_slot(runtime, "reckless");
    float *value = test_mapped(sizeof *value);
    *value = 1;
    ASSERT_OK(test_launch(kernel, 1, 1, NULL, ARGUMENTS(&value), ERROR));
    g_autoptr(plugin_error) error = NULL;
    assert_int_equal(plugin_wait(runtime, NULL, &error), PLUGIN_ERROR_FAULT);
    const char *message = plugin_error_message(error);
    print_message("%s\n", message);
    ASSERT_CONTAINS(message, "apply_rule");
    ASSERT_CONTAINS(message, "reckless");
    ASSERT_CONTAINS(message, "restart");

    void *memory = NULL;
    char *text = NULL;
    ASSERT_FAILS(PLUGIN_ERROR_FAULT, plugin_wait(runtime, NULL, ERROR), message);
    ASSERT_FAILS(PLUGIN_ERROR_FAULT, test_launch(kernel, 1, 1, NULL, ARGUMENTS(&value), ERROR),
                 message);
    ASSERT_FAILS(PLUGIN_ERROR_FAULT, plugin_map(runtime, rule, value, value, 1, NULL, ERROR),
                 message);
    ASSERT_FAILS(PLUGIN_ERROR_FAULT, plugin_bind(runtime, rule, reckless, NULL, ERROR), message);
    ASSERT_FAILS(PLUGIN_ERROR_FAULT, plugin_set(runtime, "bias", "1", NULL, ERROR), message);
    ASSERT_FAILS(PLUGIN_ERROR_FAULT, plugin_get(runtime, "bias", &text, NULL, ERROR), message);
    ASSERT_FAILS(PLUGIN_ERROR_FAULT, plugin_allocate(runtime, 4, &memory, ERROR), message);
    ASSERT_FAILS(PLUGIN_ERROR_FAULT,
                 plugin_load_source(runtime, "f", test_adder("f", 1), NULL, ERROR), message);

    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    ASSERT_CONTAINS(report->fault, "apply_rule");
    test_await_events(*state, PLUGIN_EVENT_FAULT, "", 1);
    test_fixture *fixture = *state;
    g_clear_pointer(&fixture->runtime, plugin_runtime_destroy);
    assert_int_equal(test_count_events(fixture, PLUGIN_EVENT_FAULT, ""), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_refused_call_leaves_the_context_working),
        TEST(after_a_fault_every_call_says_the_same),
    };
    return RUN_TESTS(tests);
}
