#include "watching.h"

#include <string.h>

void save_plugin(test_fixture *fixture, const char *file, const char *expression) {
    g_autofree char *name = g_path_get_basename(file);
    *strrchr(name, '.') = '\0';
    g_autofree char *text =
        g_strdup_printf("__device__ float %s(float x) { return %s; }\n", name, expression);
    test_write(fixture, file, text);
}

const char *save_manifest(test_fixture *fixture, const char *body) {
    g_autofree char *text = g_strconcat("version: 1\n", body, "\n", NULL);
    return test_write(fixture, "plugins.yaml", text);
}

standing standing_of(test_fixture *fixture, const char *plugin) {
    plugin_report *report = plugin_inspect(fixture->runtime);
    standing found = {0};
    for (size_t i = 0; i < report->plugin_count; i++) {
        const plugin_info *info = report->plugins[i];
        if (g_str_equal(info->name, plugin))
            found = (standing){info->version, info->missing, info->error != NULL};
    }
    plugin_report_free(report);
    return found;
}

uint64_t generation_of(test_fixture *fixture) {
    plugin_report *report = plugin_inspect(fixture->runtime);
    const uint64_t generation = report->generation;
    plugin_report_free(report);
    return generation;
}

void keep_waiting(test_fixture *fixture, gint64 start, const char *condition) {
    if (g_get_monotonic_time() - start > 60 * G_TIME_SPAN_SECOND) {
        const char *error = plugin_inspect(fixture->runtime)->last_error;
        fail_msg("never true: %s\nlast error: %s", condition, error ? error : "none");
    }
    g_usleep(5 * G_TIME_SPAN_MILLISECOND);
}

void catch_up(test_fixture *fixture, const char *directory) {
    static unsigned count;
    g_autofree char *name = g_strdup_printf("marker%u", ++count);
    g_autofree char *file = g_strdup_printf("%s/%s.cu", directory, name);
    save_plugin(fixture, file, "x");
    AWAIT(fixture, plugin_find(fixture->runtime, name));
}
