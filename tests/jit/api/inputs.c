#include "inputs.h"

const char *test_input(const char *name) {
    return test_source_path("tests/jit/api/inputs", name);
}

const char *test_built_input(const char *name) {
    return test_build_path("tests/jit/api", name);
}

bool test_fits_built_inputs(plugin_runtime *runtime) {
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    return g_str_equal(report->architecture, "sm_90");
}

void test_load_version(plugin_runtime *runtime, const char *input, int version) {
    g_autofree char *text = g_strdup_printf("%d", version);
    ASSERT_OK(plugin_load(runtime, test_input(input),
                          LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", text})), ERROR));
}
