#include "common.h"

plugin_runtime *start_with(test_fixture *fixture, const char *file, bool fast_math) {
    test_start(fixture, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU));
    plugin_report *report = plugin_inspect(fixture->runtime);
    const bool fits = !file || g_str_equal(report->architecture, "sm_90");
    plugin_report_free(report);
    if (!fits)
        skip();
    const char *path = file ? test_build_path("tests/jit/arithmetic", file)
                            : test_source_path("tests/jit/arithmetic/inputs", "kernels.cu");
    ASSERT_OK(plugin_load_dispatcher(fixture->runtime, path, LOAD_OPTIONS(.fast_math = fast_math),
                                     ERROR));
    return fixture->runtime;
}

const char *inline_halving(plugin_runtime *runtime, const char *slot, bool fast_math) {
    g_autofree char *name = g_strconcat("half_for_", slot, NULL);
    g_autofree char *source =
        g_strdup_printf("__device__ float %s(float x) { return x * 0.5f; }", name);
    ASSERT_OK(
        plugin_load_source(runtime, name, source, LOAD_OPTIONS(.fast_math = fast_math), ERROR));
    ASSERT_OK(plugin_declare_slot(runtime, slot, name, NULL, ERROR));
    ASSERT_OK(plugin_inline(runtime, slot, true, ERROR));
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    const plugin_slot_info *info = test_slot_info(list, slot);
    assert_int_equal(info->form, info->reason ? PLUGIN_FORM_TABLE : PLUGIN_FORM_INLINED);
    return g_intern_string(info->reason);
}
