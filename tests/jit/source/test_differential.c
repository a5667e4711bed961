// Each file that NVRTC is chosen for is compiled by nvcc too. They must agree on its variables and,
// on a GPU, on its value.
#include "cases.h"

#include <string.h>

// The plugin's variables with their types, and its interface's. Static.
static const char *describe(plugin_runtime *runtime, const source_case *item) {
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (const plugin_pair *v = test_plugin_info(report, item->name)->variables; v->name; v++) {
        // Only NVRTC takes a variable without a qualifier for the device's.
        if (!g_str_has_prefix(v->value, "const "))
            g_ptr_array_add(lines, g_strdup_printf("%s: %s", v->name, v->value));
    }
    g_autoptr(GString) text = g_string_new(NULL);
    while (lines->len) {
        guint first = 0;
        for (guint i = 1; i < lines->len; i++)
            first = strcmp(lines->pdata[i], lines->pdata[first]) < 0 ? i : first;
        g_string_append_printf(text, "%s\n", (const char *)lines->pdata[first]);
        g_ptr_array_remove_index(lines, first);
    }
    return g_intern_string(text->str);
}

static guint64 share, shares = 1;

static void both_compilers_agree(void **state) {
    test_fixture *fixture = *state;
    test_start(fixture, &(plugin_runtime_options){.device = test_on_gpu() ? PLUGIN_DEVICE_GPU
                                                                          : PLUGIN_DEVICE_NONE});
    plugin_runtime *runtime = fixture->runtime;
    unsigned compared = 0, wrong = 0;
    for (const source_case *item = source_cases(); item->name; item++) {
        if (!item->has_value || (guint64)(item - source_cases()) % shares != share)
            continue;
        ASSERT_OK(source_case_load(item, runtime));
        g_autoptr(plugin_report) report = plugin_inspect(runtime);
        const char *by_nvrtc = describe(runtime, item);
        source_case forced = *item;
        forced.compiler = "nvcc";
        // A file that nvcc refuses, or warns of, has only the meaning that NVRTC gives it.
        const unsigned warned = test_count_events(fixture, PLUGIN_EVENT_WARNING, "host");
        if (g_str_equal(test_plugin_info(report, item->name)->compiler, "nvrtc") &&
            source_case_load(&forced, runtime) == PLUGIN_OK &&
            test_count_events(fixture, PLUGIN_EVENT_WARNING, "host") == warned) {
            compared++;
            if (by_nvrtc != describe(runtime, item)) {
                print_error("%s has\n%sbut under nvcc\n%s", item->name, by_nvrtc,
                            describe(runtime, item));
                wrong++;
            }
            if (test_on_gpu())
                wrong += !source_case_agrees(item, test_apply(runtime, item->slot, 2));
        }
        ASSERT_OK(plugin_unload(runtime, item->name, ERROR));
    }
    print_message("compared %u files\n", compared);
    assert_int_not_equal(compared, 0);
    assert_int_equal(wrong, 0);
}

int main(int argc, char **argv) {
    test_begin();
    if (argc != 3 || !g_ascii_string_to_unsigned(argv[2], 10, 1, 64, &shares, NULL) ||
        !g_ascii_string_to_unsigned(argv[1], 10, 0, shares - 1, &share, NULL))
        return 2;
    const struct CMUnitTest tests[] = {TEST_WITHOUT_RUNTIME(both_compilers_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
