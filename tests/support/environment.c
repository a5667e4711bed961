#include "environment.h"

#include "assertions.h"

#include <stdio.h>
#include <stdlib.h>

bool test_on_gpu(void) {
    return g_strcmp0(g_getenv("GPUPLUG_TEST_DEVICE"), "gpu") == 0;
}

plugin_device test_device(void) {
    return test_on_gpu() ? PLUGIN_DEVICE_GPU : PLUGIN_DEVICE_CPU;
}

void test_begin(void) {
    if (!test_on_gpu())
        return;
    plugin_system *system = plugin_system_inspect();
    const gboolean usable = !system->driver_problem;
    if (!usable)
        printf("this test needs a GPU: %s\n", system->driver_problem);
    plugin_system_free(system);
    if (!usable)
        exit(g_getenv("GPUPLUG_REQUIRE_GPU") ? 1 : 77);
}

bool test_under_sanitizer(void) {
    return g_getenv("GPUPLUG_TEST_SANITIZER") != NULL;
}

size_t test_amount(size_t usual, size_t reduced) {
    return test_under_sanitizer() ? reduced : usual;
}

void test_skip_under_sanitizer(void) {
    if (test_under_sanitizer())
        skip();
}

unsigned test_setting(const char *variable, unsigned otherwise) {
    const char *text = g_getenv(variable);
    guint64 number = otherwise;
    if (text && !g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &number, NULL))
        fail_msg("%s is \"%s\", not a number from 1 to %d", variable, text, G_MAXINT);
    return (unsigned)number;
}

static const char *path_under(const char *variable, const char *folder, const char *name) {
    const char *root = g_getenv(variable);
    if (!root)
        fail_msg("%s is not set: run this test through meson", variable);
    g_autofree char *path = g_build_filename(root, folder, name, NULL);
    return g_intern_string(path);
}

const char *test_source_path(const char *folder, const char *name) {
    return path_under("GPUPLUG_TEST_SOURCE", folder, name);
}

const char *test_build_path(const char *folder, const char *name) {
    return path_under("GPUPLUG_TEST_BUILD", folder, name);
}
