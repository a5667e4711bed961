// Names, paths and defines stay text in generated code and on compilers' command lines.
#include "common.h"

#include <string.h>
#include <unistd.h>

static const char *const odd_names[] = {
    "two words", "quo\"te", "apo'strophe",  "back\\slash", "$(touch ran);`touch ran`",
    "-o",        "@list",   "%s%n, (2): x", "grün 日本",   "*",
    "?\?=#",     NULL};

static void odd_directories(void **state) {
    test_fixture *fixture = *state;
    assert_int_equal(chdir(fixture->directory), 0);
    for (int i = 0; odd_names[i]; i++) {
        g_autofree char *source = g_build_filename(odd_names[i], "*/f.cu", NULL);
        g_autofree char *header = g_build_filename(odd_names[i], "scale.h", NULL);
        g_autofree char *scale = g_strdup_printf("#define SCALE %d\n", i);
        g_autofree char *cache = g_build_filename(fixture->directory, odd_names[i], "cache", NULL);
        test_write(fixture, header, scale);
        test_write(fixture, source,
                   "#include <scale.h>\n__device__ float f(float x) { return SCALE * x; }\n");
        test_start(fixture, PLUGIN_OPTIONS(plugin_runtime_options,
                                           .cache_directory = i % 4 == 1 ? cache : NULL));
        ASSERT_OK(plugin_load(fixture->runtime, source,
                              LOAD_OPTIONS(.include_paths = PLUGIN_STRINGS(odd_names[i])), ERROR));
        ASSERT_EQUAL(test_apply(fixture->runtime, "f", 1), (float)i);
    }
    assert_false(g_file_test("ran", G_FILE_TEST_EXISTS));
    assert_int_equal(chdir("/"), 0);
}

static void diagnostics_name_odd_paths_exactly(void **state) {
    test_fixture *fixture = *state;
    for (const char *const *name = odd_names; *name; name++) {
        g_autofree char *relative = g_build_filename(*name, "f.cu", NULL);
        const char *path =
            test_write(fixture, relative, "\n__device__ float f(float x) { return y; }\n");
        assert_int_equal(plugin_load(fixture->runtime, path, NULL, ERROR), PLUGIN_ERROR_SOURCE);
        const plugin_diagnostic *first = plugin_error_diagnostic(test_error, 0);
        if (g_strcmp0(first->file, path) != 0 || first->line != 2)
            fail_msg("expected %s:2 in:\n%s", path, plugin_error_message(test_error));
        g_clear_pointer(&test_error, plugin_error_free);
    }
}

// A name is either refused as an argument or works; it never reaches a compiler as code.
static void odd_plugin_names(void **state) {
    test_fixture *fixture = *state;
    const plugin_load_options *options = LOAD_OPTIONS(.functions = PLUGIN_PAIRS({"twice", NULL}));
    unsigned accepted = 0;
    for (const char *const *name = odd_names; *name; name++) {
        const plugin_status status =
            plugin_load_source(fixture->runtime, *name, TWICE, options, ERROR);
        if (status == PLUGIN_ERROR_ARGUMENT) {
            ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, status, "name");
            continue;
        }
        ASSERT_OK(status);
        g_autofree char *function = g_strconcat(*name, "/twice", NULL);
        ASSERT_EQUAL(test_apply(fixture->runtime, function, 4), 8);
        accepted++;
    }
    assert_true(accepted > 0);
}

static void odd_values_of_defines(void **state) {
    test_fixture *fixture = *state;
    // The static_assert holds NVRTC to the same text as the twin.
    const char *source =
        "static_assert(sizeof(TEXT) == LENGTH + 1);\n"
        "__device__ float letter(float i) { return (unsigned char)TEXT[(int)i]; }\n";
    const char *text = "a b, -DX=1 $(id) `id` 'q' \"d\" \\ %s /* // */ @f ü";
    g_autofree char *escaped = g_strescape(text, "ü");
    g_autofree char *literal = g_strdup_printf("\"%s\"", escaped);
    g_autofree char *length = g_strdup_printf("%zu", strlen(text));
    ASSERT_OK(plugin_load_source(
        fixture->runtime, "letter", source,
        LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"TEXT", literal}, {"LENGTH", length})), ERROR));
    for (size_t i = 0; text[i]; i++)
        ASSERT_EQUAL(test_apply(fixture->runtime, "letter", (float)i), (guchar)text[i]);
}

static void options_cannot_carry_code(void **state) {
    const test_fixture *fixture = *state;
    const plugin_load_options refused[] = {
        {.defines = PLUGIN_PAIRS({"A -DB", "1"})},
        {.defines = PLUGIN_PAIRS({"A", "1\n#error escaped"})},
        {.functions = PLUGIN_PAIRS({"twice; int escaped", NULL})},
        {.interface = "float(float); int escaped"},
        {.interface = "float(float)\n#error escaped"},
        {.standard = "c++17 -DB"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        plugin_load_options options = refused[i];
        options.size = sizeof options;
        ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                     plugin_load_source(fixture->runtime, "twice", TWICE, &options, ERROR), NULL);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(odd_directories),
        TEST(diagnostics_name_odd_paths_exactly),
        TEST(odd_plugin_names),
        TEST(odd_values_of_defines),
        TEST(options_cannot_carry_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
