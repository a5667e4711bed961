#include "common.h"

#include <sys/stat.h>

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
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    return test_plugin_info(report, name)->cached;
}

plugin_status create_and_load(plugin_device device, const char *architecture) {
    plugin_runtime *runtime = NULL;
    plugin_status status =
        plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options, .device = device,
                                             .architecture = architecture, .cache_directory = ""),
                              &runtime, ERROR);
    if (status == PLUGIN_OK)
        status = plugin_load_source(runtime, "twice", TWICE, NULL, ERROR);
    plugin_runtime_destroy(runtime);
    return status;
}

static const char *write_script(test_fixture *fixture, const char *name, const char *script) {
    const char *path = test_write(fixture, name, script);
    assert_int_equal(chmod(path, 0700), 0);
    return path;
}

void use_as_worker(test_fixture *fixture, const char *script) {
    write_script(fixture, "gpuplug-worker", script);
    g_setenv("GPUPLUG_PROGRAM_DIR", fixture->directory, TRUE);
}

void use_as_compiler(test_fixture *fixture, const char *script) {
    g_setenv("GPUPLUG_CXX", write_script(fixture, "c++", script), TRUE);
}

int tear_down_tools(void **state) {
    g_unsetenv("GPUPLUG_PROGRAM_DIR");
    g_unsetenv("GPUPLUG_CXX");
    return test_tear_down(state);
}
