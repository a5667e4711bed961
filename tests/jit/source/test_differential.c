// Each file that NVRTC is chosen for is compiled by nvcc too. They must agree on its variables and,
// on a GPU, on its value.
#include "cases.h"

// Whether each variable of `by_nvcc` has the same type in `by_nvrtc`. That may have more, since
// NVRTC takes a variable without a qualifier for the device's.
static bool variables_agree(const plugin_pair *by_nvrtc, const plugin_pair *by_nvcc) {
    for (const plugin_pair *wanted = by_nvcc; wanted->name; wanted++) {
        const plugin_pair *found = by_nvrtc;
        while (found->name && !g_str_equal(found->name, wanted->name))
            found++;
        if (!found->name || !g_str_equal(found->value, wanted->value)) {
            print_error("%s is %s under nvcc, but %s under NVRTC\n", wanted->name, wanted->value,
                        found->name ? found->value : "missing");
            return false;
        }
    }
    return true;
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
        source_case forced = *item;
        forced.compiler = "nvcc";
        // A file that nvcc refuses, or warns of, has only the meaning that NVRTC gives it.
        const unsigned warned = test_count_events(fixture, PLUGIN_EVENT_WARNING, "host");
        if (g_str_equal(test_plugin_info(report, item->name)->compiler, "nvrtc") &&
            source_case_load(&forced, runtime) == PLUGIN_OK &&
            test_count_events(fixture, PLUGIN_EVENT_WARNING, "host") == warned) {
            compared++;
            g_autoptr(plugin_report) second = plugin_inspect(runtime);
            if (!variables_agree(test_plugin_info(report, item->name)->variables,
                                 test_plugin_info(second, item->name)->variables)) {
                print_error("in %s\n", item->name);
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
