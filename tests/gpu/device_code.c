// Compiles and links all of tests/gpu/inputs with no device, so that CI finds mistakes in it.
#include "gpu.h"

static void every_folder_compiles_and_links(void **state) {
    g_autoptr(GDir) folders = g_dir_open(test_gpu_input(""), 0, NULL);
    assert_non_null(folders);
    unsigned count = 0;
    for (const char *name; (name = g_dir_read_name(folders));) {
        if (!g_file_test(test_gpu_input(name), G_FILE_TEST_IS_DIR))
            continue;
        test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE));
        test_load_folder(test_runtime(state), name);
        g_autoptr(plugin_report) report = plugin_inspect(test_runtime(state));
        assert_true(report->plugin_count > 0);
        count++;
    }
    assert_true(count > 0);
}

static void what_the_tests_inline_can_be_inlined(void **state) {
    const plugin_pair plugins[] = {{"held", "holder"}, {"homes", "table"}};
    for (size_t i = 0; i < G_N_ELEMENTS(plugins); i++) {
        test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE));
        test_load_folder(test_runtime(state), plugins[i].name);
        test_inline(test_runtime(state), "rule", plugins[i].value);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_folder_compiles_and_links),
        TEST(what_the_tests_inline_can_be_inlined),
    };
    return RUN_TESTS(tests);
}
