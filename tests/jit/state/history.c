// The versions that a runtime keeps, from C and with no state directory.
#include "support.h"

#include <stdio.h>

#define OFFSET                                                                                     \
    "#include <offset.h>\n#ifndef __CUDA_ARCH__\n#include <twin.h>\n#endif\n"                      \
    "__device__ float f(float x) { return x + OFFSET + MORE; }\n"

static void load_with_offset(void **state, const char *header) {
    test_write(*state, "my headers/offset.h", header);
    test_write(*state, "my headers/twin.h", "");
    ASSERT_OK(
        plugin_load(test_runtime(state), test_write(*state, "f.cu", OFFSET),
                    LOAD_OPTIONS(.include_paths = PLUGIN_STRINGS(test_path(*state, "my headers")),
                                 .defines = PLUGIN_PAIRS({"MORE", "100"})),
                    ERROR));
}

static void an_old_version_returns_with_its_headers(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const int64_t start = g_get_real_time();
    load_with_offset(state, "#define OFFSET 1 // caf\xE9\n");
    load_with_offset(state, "#define OFFSET 2\n");
    load_with_offset(state, "#define OFFSET 3\n");
    assert_int_equal(remove(test_path(*state, "my headers/offset.h")), 0);
    ASSERT_OK(plugin_rollback_to(runtime, "f", 1, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 101);

    g_autoptr(plugin_version_list) list = NULL;
    ASSERT_OK(plugin_history(runtime, "f", &list, ERROR));
    assert_int_equal(list->count, 3);
    assert_true(list->versions[0]->live && !list->versions[2]->live);
    assert_true(list->versions[0]->time >= start);
    assert_string_equal(list->versions[0]->origin, "the program");
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    assert_string_equal(test_plugin_info(report, "f")->hash, list->versions[0]->hash);
    assert_string_equal(test_plugin_info(report, "f")->path, test_path(*state, "f.cu"));
    assert_int_equal(test_plugin_info(report, "f")->previous_version, 3);

    g_autofree char *header = NULL;
    ASSERT_OK(plugin_version_source(runtime, "f", 0, "offset.h", &header, ERROR));
    assert_string_equal(header, "#define OFFSET 1 // caf\xE9\n");
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND,
                 plugin_version_source(runtime, "f", 2, "set.h", &(char *){NULL}, ERROR),
                 "offset.h");
    g_autofree char *manifest = NULL;
    ASSERT_OK(plugin_export_manifest(runtime, &manifest, ERROR));
    ASSERT_CONTAINS(manifest, "offset.h: this file is no longer what");

    ASSERT_OK(plugin_rollback(runtime, "f", ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 103);
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_rollback_to(runtime, "f", 9, ERROR), "1, 2, 3");
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_release(runtime, NULL, ERROR), "nothing is held");
    ASSERT_OK(plugin_unload(runtime, "f", ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND,
                 plugin_history(runtime, "f", &(plugin_version_list *){NULL}, ERROR), "no plugin");
}

static void further_files_and_interfaces_are_kept_too(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const char *path = test_write(*state, "f.cu",
                                  "__device__ float part();\n"
                                  "__device__ float f(float x) { return part() + BASE; }\n");
    for (int version = 1; version <= 3; version++) {
        g_autofree char *base = g_strdup_printf("#define BASE %d0\n", version);
        g_autofree char *part =
            g_strdup_printf("__device__ float part() { return %d; }\n", version);
        ASSERT_OK(plugin_declare_interface(
            runtime, "rule",
            PLUGIN_OPTIONS(plugin_interface_options, .signature = "float(float)",
                           .header = test_write(*state, "rule.h", base)),
            ERROR));
        ASSERT_OK(plugin_load(
            runtime, path,
            LOAD_OPTIONS(.interface = "rule",
                         .sources = PLUGIN_STRINGS(test_write(*state, "part.cu", part))),
            ERROR));
    }
    ASSERT_OK(plugin_rollback_to(runtime, "f", 1, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 11);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_old_version_returns_with_its_headers),
        TEST(further_files_and_interfaces_are_kept_too),
    };
    return RUN_TESTS(tests);
}
