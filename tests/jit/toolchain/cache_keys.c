// The cache answers when nothing that matters has changed, and never otherwise.
#include "common.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define SCALED "#include \"scale.h\"\n__device__ float scaled(float x) { return SCALE * x; }\n"

// Loads scaled.cu into a new runtime, so that only the disk can remember it.
static bool load_afresh(test_fixture *fixture, plugin_device device,
                        const plugin_load_options *options) {
    restart(fixture, device);
    ASSERT_OK(plugin_load(fixture->runtime, test_path(fixture, "scaled.cu"), options, ERROR));
    return was_cached(fixture->runtime, "scaled");
}

static void expect_scale(test_fixture *fixture, const plugin_load_options *options, bool cached,
                         float scale) {
    assert_int_equal(load_afresh(fixture, PLUGIN_DEVICE_CPU, options), cached);
    ASSERT_EQUAL(test_apply(fixture->runtime, "scaled", 1), scale);
}

// Changes a file's content, and leaves its inode, size and time stamps as they were.
static void edit_by_stealth(const char *path, const char *text) {
    struct stat before, after;
    assert_int_equal(stat(path, &before), 0);
    FILE *file = fopen(path, "r+");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
    const struct timespec times[] = {before.st_atim, before.st_mtim};
    assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
    assert_int_equal(stat(path, &after), 0);
    assert_int_equal(after.st_size, before.st_size);
}

static void sees_an_edit_that_keeps_size_and_time(void **state) {
    test_fixture *fixture = *state;
    const char *source =
        test_write(fixture, "scaled.cu", "__device__ float scaled(float x) { return 2 * x; }\n");
    expect_scale(fixture, NULL, false, 2);
    expect_scale(fixture, NULL, true, 2);
    edit_by_stealth(source, "__device__ float scaled(float x) { return 3 * x; }\n");
    expect_scale(fixture, NULL, false, 3);
}

static void sees_such_an_edit_in_a_nested_header(void **state) {
    test_fixture *fixture = *state;
    test_write(fixture, "scaled.cu", SCALED);
    test_write(fixture, "scale.h", "#define INNER \"deep/inner.h\"\n#include INNER\n");
    const char *inner = test_write(fixture, "deep/inner.h", "#define SCALE 2\n");
    expect_scale(fixture, NULL, false, 2);
    expect_scale(fixture, NULL, true, 2);
    edit_by_stealth(inner, "#define SCALE 3\n");
    expect_scale(fixture, NULL, false, 3);
}

static void sees_a_new_header_that_shadows_an_old_one(void **state) {
    test_fixture *fixture = *state;
    const plugin_load_options *options =
        LOAD_OPTIONS(.include_paths =
                         PLUGIN_STRINGS(test_path(fixture, "first"), test_path(fixture, "second")));
    test_write(fixture, "scaled.cu", SCALED);
    test_write(fixture, "first/other.h", "");
    test_write(fixture, "second/scale.h", "#define SCALE 2\n");
    expect_scale(fixture, options, false, 2);
    expect_scale(fixture, options, true, 2);
    test_write(fixture, "first/scale.h", "#define SCALE 3\n");
    expect_scale(fixture, options, false, 3);
    test_write(fixture, "scale.h", "#define SCALE 4\n");
    expect_scale(fixture, options, false, 4);
}

static void sees_a_header_that_was_only_asked_after(void **state) {
    test_fixture *fixture = *state;
    test_write(fixture, "scaled.cu", SCALED);
    test_write(fixture, "scale.h",
               "#if __has_include(\"local.h\")\n#define SCALE 3\n#else\n#define SCALE 2\n#endif\n");
    expect_scale(fixture, NULL, false, 2);
    test_write(fixture, "local.h", "");
    expect_scale(fixture, NULL, false, 3);
}

static void does_not_hide_a_deleted_header(void **state) {
    test_fixture *fixture = *state;
    const char *source = test_write(fixture, "scaled.cu", SCALED);
    const char *header = test_write(fixture, "scale.h", "#define SCALE 2\n");
    assert_false(load_afresh(fixture, PLUGIN_DEVICE_NONE, NULL));
    assert_int_equal(remove(header), 0);
    restart(fixture, PLUGIN_DEVICE_NONE);
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_load(fixture->runtime, source, NULL, ERROR),
                 "scaled.cu:1", "scale.h");
}

static void keeps_equal_sources_with_different_headers_apart(void **state) {
    test_fixture *fixture = *state;
    test_write(fixture, "scaled.cu", SCALED);
    test_write(fixture, "scale.h", "#define SCALE 2\n");
    expect_scale(fixture, NULL, false, 2);
    const char *other = test_write(fixture, "other/scaled.cu", SCALED);
    test_write(fixture, "other/scale.h", "#define SCALE 3\n");
    restart(fixture, PLUGIN_DEVICE_CPU);
    ASSERT_OK(plugin_load(fixture->runtime, other, NULL, ERROR));
    ASSERT_EQUAL(test_apply(fixture->runtime, "scaled", 1), 3);
}

static void has_each_code_option_in_the_key(void **state) {
    test_fixture *fixture = *state;
    test_write(fixture, "scaled.cu",
               "__device__ float gain = 2;\n"
               "template <class T> __device__ T scaled(T x) { return gain * x; }\n" TWICE);
    const plugin_load_options variants[] = {
        {.size = 0},
        {.interface = "double(double)"},
        {.functions = PLUGIN_PAIRS({"twice", NULL})},
        {.defines = PLUGIN_PAIRS({"A", NULL})},
        {.defines = PLUGIN_PAIRS({"A", ""})},
        {.defines = PLUGIN_PAIRS({"A", "B2"})},
        {.defines = PLUGIN_PAIRS({"AB", "2"})},
        {.include_paths = PLUGIN_STRINGS(fixture->directory)},
        {.standard = "c++20"},
        {.fast_math = true},
        {.max_registers = 32},
    };
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
            plugin_load_options options = variants[i];
            options.size = sizeof options;
            if (load_afresh(fixture, PLUGIN_DEVICE_NONE, &options) != pass)
                fail_msg("variant %zu was %s", i, pass ? "compiled again" : "taken for another");
        }
    }
    assert_true(load_afresh(fixture, PLUGIN_DEVICE_NONE,
                            LOAD_OPTIONS(.variables = PLUGIN_PAIRS({"gain", "3"}))));
}

static void has_the_full_architecture_in_the_key(void **state) {
    test_fixture *fixture = *state;
    const char *const architectures[] = {"sm_90", "sm_90a", "sm_90"};
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++) {
        test_start(fixture, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE,
                                           .architecture = architectures[i],
                                           .cache_directory = own_cache(fixture)));
        ASSERT_OK(plugin_load_source(fixture->runtime, "twice", TWICE, NULL, ERROR));
        assert_int_equal(was_cached(fixture->runtime, "twice"), i == 2);
    }
}

// The static_assert shows what NVRTC saw; a result would only show what the twin's compiler did.
static void load_heavy(test_fixture *fixture, const char *includes, int scale,
                       const plugin_load_options *options) {
    g_autofree char *source = g_strdup_printf(
        "%sstatic_assert(SCALE == %d);\n"
        "__device__ float heavy(float x) { return cuda::std::numeric_limits<float>::max(); }\n",
        includes, scale);
    ASSERT_OK(
        plugin_load(fixture->runtime, test_write(fixture, "heavy.cu", source), options, ERROR));
}

static void precompiled_headers_follow_the_users_headers(void **state) {
    test_fixture *fixture = *state;
    restart(fixture, PLUGIN_DEVICE_NONE);
    for (const char *const *includes =
             PLUGIN_STRINGS("#include <cuda/std/limits>\n#include \"scale.h\"\n",
                            "#include \"scale.h\"\n#include <cuda/std/limits>\n");
         *includes; includes++) {
        const char *header = test_write(fixture, "scale.h", "#define SCALE 1\n");
        for (int scale = 2; scale <= 4; scale++) {
            g_autofree char *text = g_strdup_printf("#define SCALE %d\n", scale);
            edit_by_stealth(header, text);
            load_heavy(fixture, *includes, scale, NULL);
        }
    }
}

static void precompiled_headers_follow_the_defines(void **state) {
    test_fixture *fixture = *state;
    restart(fixture, PLUGIN_DEVICE_NONE);
    for (int scale = 2; scale <= 4; scale++) {
        g_autofree char *value = g_strdup_printf("%d", scale);
        load_heavy(fixture, "#include <cuda/std/limits>\n", scale,
                   LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"SCALE", value})));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(sees_an_edit_that_keeps_size_and_time),
        TEST_WITHOUT_RUNTIME(sees_such_an_edit_in_a_nested_header),
        TEST_WITHOUT_RUNTIME(sees_a_new_header_that_shadows_an_old_one),
        TEST_WITHOUT_RUNTIME(sees_a_header_that_was_only_asked_after),
        TEST_WITHOUT_RUNTIME(does_not_hide_a_deleted_header),
        TEST_WITHOUT_RUNTIME(keeps_equal_sources_with_different_headers_apart),
        TEST_WITHOUT_RUNTIME(has_each_code_option_in_the_key),
        TEST_WITHOUT_RUNTIME(has_the_full_architecture_in_the_key),
        TEST_WITHOUT_RUNTIME(precompiled_headers_follow_the_users_headers),
        TEST_WITHOUT_RUNTIME(precompiled_headers_follow_the_defines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
