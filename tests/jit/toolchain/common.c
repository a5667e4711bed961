#include "common.h"

char *endless_source(void) {
    GString *source = g_string_new("#define M0\n");
    for (int level = 1; level <= 40; level++)
        g_string_append_printf(source, "#define M%d M%d M%d\n", level, level - 1, level - 1);
    g_string_append(source, "M40\n__device__ float endless(float x) { return x; }\n");
    return g_string_free(source, FALSE);
}

const char *own_cache(test_fixture *fixture) {
    return test_path(fixture, "cache");
}

void restart(test_fixture *fixture, plugin_device device) {
    test_start(fixture, PLUGIN_OPTIONS(plugin_runtime_options, .device = device,
                                       .cache_directory = own_cache(fixture)));
}

bool was_cached(plugin_runtime *runtime, const char *name) {
    plugin_report *report = plugin_inspect(runtime);
    size_t found = 0;
    bool cached = false;
    for (size_t i = 0; i < report->plugin_count; i++) {
        if (g_str_equal(report->plugins[i]->name, name)) {
            found++;
            cached = report->plugins[i]->cached;
        }
    }
    plugin_report_free(report);
    assert_int_equal(found, 1);
    return cached;
}
