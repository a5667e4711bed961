#include "each_gpu.h"

#include "../faults/fake_driver.h"
#include "toolchain/toolkit.h"

#include <nvrtc.h>
#include <string.h>

const int *architectures(void) {
    static int list[64] = {REFERENCE_ARCHITECTURE};
    int supported[G_N_ELEMENTS(list)];
    int count = 0;
    assert_int_equal(nvrtcGetNumSupportedArchs(&count), NVRTC_SUCCESS);
    assert_in_range(count, 2, G_N_ELEMENTS(list) - 2);
    assert_int_equal(nvrtcGetSupportedArchs(supported), NVRTC_SUCCESS);
    for (int from = 0, to = 1; from < count; from++) {
        if (supported[from] != REFERENCE_ARCHITECTURE && supported[from] >= GP_OLDEST_ARCHITECTURE)
            list[to++] = supported[from];
    }
    return list;
}

plugin_runtime *start_on(test_fixture *fixture, int architecture) {
    g_clear_pointer(&fixture->runtime, plugin_runtime_destroy);
    assert_string_equal(fake_misuse(), "");
    fake_reset();
    fake.architecture = architecture;
    test_start(fixture, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU));
    g_autoptr(plugin_report) report = plugin_inspect(fixture->runtime);
    g_autofree char *name = g_strdup_printf("sm_%d", architecture);
    assert_string_equal(report->architecture, name);
    return fixture->runtime;
}

static int by_text(const void *a, const void *b) {
    return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

static bool by_nvrtc;

bool latest_was_by_nvrtc(void) {
    return by_nvrtc;
}

// Describes the runtime's only plugin or dispatcher file, and unloads it.
static char *describe_and_unload(plugin_runtime *runtime) {
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    size_t at = 0;
    while (at < report->plugin_count && !report->plugins[at]->version)
        at++;
    assert_true(at < report->plugin_count);
    const plugin_info *loaded = report->plugins[at];
    by_nvrtc = g_strcmp0(loaded->compiler, "nvrtc") == 0;
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    for (const plugin_pair *variable = loaded->variables; variable->name; variable++)
        g_ptr_array_add(parts, g_strdup_printf(" %s (%s);", variable->name, variable->value));
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    for (size_t i = 0; i < list->count; i++) {
        const plugin_slot_info *slot = list->slots[i];
        if (slot->kind == PLUGIN_SLOT_FUNCTION)
            g_ptr_array_add(parts, g_strdup_printf(" %s (%s);", slot->name, slot->interface));
    }
    ASSERT_OK(plugin_unload(runtime, loaded->name, ERROR));
    g_ptr_array_sort(parts, by_text);
    g_ptr_array_insert(parts, 0, g_strdup("loaded:"));
    g_ptr_array_add(parts, NULL);
    return g_strjoinv("", (char **)parts->pdata);
}

const char *outcome_of(plugin_runtime *runtime, const char *path, bool dispatcher,
                       const plugin_load_options *options, const char *expected) {
    by_nvrtc = false;
    g_autoptr(plugin_error) error = NULL;
    const plugin_status status =
        (dispatcher ? plugin_load_dispatcher : plugin_load)(runtime, path, options, &error);
    if (status == PLUGIN_ERROR_UNSUPPORTED &&
        strstr(plugin_error_message(error), "this toolkit has no device runtime"))
        return NO_DEVICE_RUNTIME;
    g_autofree char *outcome = status == PLUGIN_OK
                                   ? describe_and_unload(runtime)
                                   : g_strconcat("refused: ", plugin_status_name(status), NULL);
    if (error && expected && !g_str_equal(outcome, expected))
        print_error("%s\n", plugin_error_message(error));
    return g_intern_string(outcome);
}
