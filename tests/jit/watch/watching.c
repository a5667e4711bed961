#include "watching.h"

#include <stdio.h>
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

void move(test_fixture *fixture, const char *from, const char *to) {
    assert_int_equal(rename(test_path(fixture, from), test_path(fixture, to)), 0);
}

standing standing_of(test_fixture *fixture, const char *plugin) {
    g_autoptr(plugin_report) report = plugin_inspect(fixture->runtime);
    standing found = {0};
    for (size_t i = 0; i < report->plugin_count; i++) {
        const plugin_info *info = report->plugins[i];
        if (g_str_equal(info->name, plugin))
            found = (standing){info->version, info->missing, info->error != NULL};
    }
    return found;
}

void catch_up(test_fixture *fixture, const char *directory) {
    static unsigned count;
    g_autofree char *name = g_strdup_printf("marker%u", ++count);
    g_autofree char *file = g_strdup_printf("%s/%s.cu", directory, name);
    save_plugin(fixture, file, "x");
    ASSERT_EVENTUALLY(plugin_find(fixture->runtime, name));
}
