#include "shortcuts.h"

#include <math.h>

const char *test_adder(const char *name, int amount) {
    g_autofree char *source =
        g_strdup_printf("__device__ float %s(float x) { return x + %d; }\n", name, amount);
    return g_intern_string(source);
}

void test_load_adder(plugin_runtime *runtime, const char *name, int amount) {
    ASSERT_OK(plugin_load_source(runtime, name, test_adder(name, amount), NULL, ERROR));
}

plugin_slot test_slot(plugin_runtime *runtime, const char *name) {
    plugin_slot slot = 0;
    ASSERT_OK(plugin_lookup(runtime, name, &slot, ERROR));
    return slot;
}

plugin_kernel *test_kernel(plugin_runtime *runtime, const char *name) {
    plugin_kernel *kernel = NULL;
    ASSERT_OK(plugin_kernel_get(runtime, name, &kernel, ERROR));
    return kernel;
}

double test_number(plugin_runtime *runtime, const char *name) {
    double number = NAN;
    ASSERT_OK(plugin_get_numbers(runtime, name, &number, 1, NULL, ERROR));
    return number;
}

const plugin_slot_info *test_slot_info(const plugin_slot_list *list, const char *name) {
    for (size_t i = 0; i < list->count; i++) {
        if (g_str_equal(list->slots[i]->name, name))
            return list->slots[i];
    }
    fail_msg("the slot %s is not listed", name);
    g_assert_not_reached();
}

const plugin_info *test_plugin_info(const plugin_report *report, const char *name) {
    for (size_t i = 0; i < report->plugin_count; i++) {
        if (g_str_equal(report->plugins[i]->name, name))
            return report->plugins[i];
    }
    fail_msg("the plugin %s is not reported", name);
    g_assert_not_reached();
}

plugin_slot_list *test_list(plugin_runtime *runtime, const char *interface) {
    plugin_slot_list *list = NULL;
    ASSERT_OK(plugin_list(runtime, interface, &list, ERROR));
    return list;
}

uint64_t test_generation(plugin_runtime *runtime) {
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    return report->generation;
}

void *test_upload(plugin_runtime *runtime, const void *host, size_t bytes) {
    void *device = NULL;
    ASSERT_OK(plugin_allocate(runtime, bytes, &device, ERROR));
    ASSERT_OK(plugin_copy(runtime, device, host, bytes, NULL, ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    return device;
}

void test_download(plugin_runtime *runtime, void *host, const void *device, size_t bytes) {
    ASSERT_OK(plugin_copy(runtime, host, device, bytes, NULL, ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
}

float test_apply(plugin_runtime *runtime, const char *name, float x) {
    const plugin_slot slot = test_slot(runtime, name);
    float *value = test_upload(runtime, &x, sizeof x);
    ASSERT_OK(plugin_map(runtime, slot, value, value, 1, NULL, ERROR));
    test_download(runtime, &x, value, sizeof x);
    plugin_free(runtime, value);
    return x;
}

float test_call(const plugin_host_function *function, float x) {
    return ((float (*)(float, const void *))function->call)(x, function->parameters);
}

plugin_status test_launch(plugin_kernel *kernel, unsigned blocks, unsigned threads,
                          plugin_stream stream, void *const *arguments, plugin_error **error) {
    return plugin_launch(kernel,
                         PLUGIN_OPTIONS(plugin_launch_config, .grid = {blocks}, .block = {threads},
                                        .stream = stream),
                         arguments, error);
}

float test_run_kernel(plugin_runtime *runtime, const char *name, float x) {
    plugin_kernel *kernel = test_kernel(runtime, name);
    float *value = test_upload(runtime, &x, sizeof x);
    ASSERT_OK(test_launch(kernel, 1, 1, NULL, ARGUMENTS(&value), ERROR));
    test_download(runtime, &x, value, sizeof x);
    plugin_free(runtime, value);
    return x;
}
