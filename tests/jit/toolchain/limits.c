// Past a limit, or given something that is not a file, one load fails and the rest goes on.
#include "common.h"

#include <sys/stat.h>
#include <unistd.h>

#define IDENTITY "__device__ float f(float x) { return x; }\n"

// A runtime with these limits, in which "twice" is loaded.
static plugin_runtime *start(test_fixture *fixture, const plugin_limits *limits) {
    test_start(fixture, PLUGIN_OPTIONS(plugin_runtime_options, .limits = limits));
    ASSERT_OK(plugin_load_source(fixture->runtime, "twice", TWICE, NULL, ERROR));
    return fixture->runtime;
}

// The old code serves, and the compilers still work: the path makes this source new to the cache.
static void expect_unharmed(test_fixture *fixture) {
    ASSERT_EQUAL(test_apply(fixture->runtime, "twice", 4), 8);
    g_autofree char *edited = g_strdup_printf(
        "__device__ float twice(float x) { return 3 * x; } // %s\n", fixture->directory);
    ASSERT_OK(plugin_load_source(fixture->runtime, "twice", edited, NULL, ERROR));
    ASSERT_EQUAL(test_apply(fixture->runtime, "twice", 4), 12);
}

static void source_bytes(void **state) {
    test_fixture *fixture = *state;
    plugin_runtime *runtime = start(fixture, PLUGIN_OPTIONS(plugin_limits, .source_bytes = 1000));
    g_autofree char *fits = g_strdup_printf("%-1000s", IDENTITY);
    g_autofree char *too_long = g_strdup_printf("%-1001s", IDENTITY);
    ASSERT_OK(plugin_load(runtime, test_write(fixture, "f.cu", fits), NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_LIMIT,
                 plugin_load(runtime, test_write(fixture, "f.cu", too_long), NULL, ERROR), "f.cu",
                 "1000");
    ASSERT_FAILS(PLUGIN_ERROR_LIMIT, plugin_load_source(runtime, "memory", too_long, NULL, ERROR),
                 "memory", "1000");
    test_write(fixture, "long.h", too_long);
    const char *includer = test_write(fixture, "f.cu", "#include \"long.h\"\n");
    ASSERT_FAILS(PLUGIN_ERROR_LIMIT, plugin_load(runtime, includer, NULL, ERROR), "long.h", "1000");
    expect_unharmed(fixture);
}

static void object_bytes(void **state) {
    test_fixture *fixture = *state;
    plugin_runtime *runtime = start(fixture, PLUGIN_OPTIONS(plugin_limits, .object_bytes = 1000));
    const char *object = test_write(fixture, "kernels.cubin", "");
    assert_int_equal(truncate(object, 1001), 0);
    ASSERT_FAILS(PLUGIN_ERROR_LIMIT, plugin_load_dispatcher(runtime, object, NULL, ERROR),
                 "kernels.cubin", "1000");
    expect_unharmed(fixture);
}

static void include_depth(void **state) {
    test_fixture *fixture = *state;
    plugin_runtime *runtime = start(fixture, PLUGIN_OPTIONS(plugin_limits, .include_depth = 3));
    const char *source = test_write(fixture, "f.cu", "#include \"1.h\"\n" IDENTITY);
    test_write(fixture, "1.h", "#include \"2.h\"\n");
    test_write(fixture, "2.h", "#include \"3.h\"\n");
    test_write(fixture, "3.h", "");
    ASSERT_OK(plugin_load(runtime, source, NULL, ERROR));
    test_write(fixture, "3.h", "#include \"4.h\"\n");
    test_write(fixture, "4.h", "");
    ASSERT_FAILS(PLUGIN_ERROR_LIMIT, plugin_load(runtime, source, NULL, ERROR), "4.h", "depth");
    expect_unharmed(fixture);
}

// For mistakes that either a limit or the compiler itself may be the first to catch.
static void expect_refusal(plugin_status status, const char *words) {
    ASSERT_FAILS(status == PLUGIN_ERROR_LIMIT ? PLUGIN_ERROR_LIMIT : PLUGIN_ERROR_SOURCE, status,
                 words);
}

static void a_header_that_includes_itself(void **state) {
    test_fixture *fixture = *state;
    plugin_runtime *runtime = start(fixture, NULL);
    const char *source = test_write(fixture, "f.cu", "#include \"loop.h\"\n" IDENTITY);
    test_write(fixture, "loop.h", "#include \"loop.h\"\n");
    expect_refusal(plugin_load(runtime, source, NULL, ERROR), "loop.h");
    test_write(fixture, "loop.h", "#pragma once\n#include \"loop.h\"\n");
    ASSERT_OK(plugin_load(runtime, source, NULL, ERROR));
    expect_unharmed(fixture);
}

static void an_endless_template(void **state) {
    test_fixture *fixture = *state;
    plugin_runtime *runtime = start(fixture, NULL);
    const char *source = test_write(
        fixture, "f.cu",
        "template <int N> struct up { static constexpr int value = up<N + 1>::value; };\n"
        "__device__ float f(float x) { return x * up<0>::value; }\n");
    expect_refusal(plugin_load(runtime, source, NULL, ERROR), "f.cu");
    expect_unharmed(fixture);
}

static void plugins(void **state) {
    test_fixture *fixture = *state;
    plugin_runtime *runtime = start(fixture, PLUGIN_OPTIONS(plugin_limits, .plugins = 2));
    const char *third = "__device__ float g(float x) { return -x; }";
    ASSERT_OK(plugin_load_source(runtime, "f", IDENTITY, NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_LIMIT, plugin_load_source(runtime, "g", third, NULL, ERROR), "2");
    expect_unharmed(fixture);
    ASSERT_OK(plugin_unload(runtime, "f", ERROR));
    ASSERT_OK(plugin_load_source(runtime, "g", third, NULL, ERROR));
}

static void compile_ms(void **state) {
    test_fixture *fixture = *state;
    plugin_runtime *runtime = start(fixture, PLUGIN_OPTIONS(plugin_limits, .compile_ms = 15000));
    g_autofree char *source = endless_source();
    ASSERT_FAILS(PLUGIN_ERROR_LIMIT, plugin_load_source(runtime, "endless", source, NULL, ERROR),
                 "endless", "15000");
    expect_unharmed(fixture);
}

static void compile_bytes(void **state) {
    test_fixture *fixture = *state;
    plugin_runtime *runtime =
        start(fixture, PLUGIN_OPTIONS(plugin_limits, .compile_bytes = (size_t)1 << 30));
    const char *source = "__device__ char table[2000000000] = {1};\n"
                         "__device__ float huge(float x) { return table[(int)x]; }\n";
    ASSERT_FAILS(PLUGIN_ERROR_LIMIT, plugin_load_source(runtime, "huge", source, NULL, ERROR),
                 "huge", "memory");
    expect_unharmed(fixture);
}

static void what_is_not_a_regular_file(void **state) {
    test_fixture *fixture = *state;
    plugin_runtime *runtime = start(fixture, NULL);
    assert_int_equal(mkfifo(test_path(fixture, "fifo.cu"), 0600), 0);
    assert_int_equal(symlink("/dev/zero", test_path(fixture, "device.cu")), 0);
    for (const char *const *name = PLUGIN_STRINGS("fifo.cu", "device.cu"); *name; name++) {
        const char *path = test_path(fixture, *name);
        ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_load(runtime, path, NULL, ERROR), *name,
                     "regular");
        ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_load_dispatcher(runtime, path, NULL, ERROR), *name,
                     "regular");
        for (const char *const *header = PLUGIN_STRINGS(*name, path); *header; header++) {
            g_autofree char *direct = g_strdup_printf("#include \"%s\"\n" IDENTITY, *header);
            g_autofree char *computed =
                g_strdup_printf("#define NAME \"%s\"\n#include NAME\n" IDENTITY, *header);
            for (const char *const *text = PLUGIN_STRINGS(direct, computed); *text; text++)
                ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                             plugin_load(runtime, test_write(fixture, "f.cu", *text), NULL, ERROR),
                             *name);
        }
    }
    expect_unharmed(fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(source_bytes),
        TEST_WITHOUT_RUNTIME(object_bytes),
        TEST_WITHOUT_RUNTIME(include_depth),
        TEST_WITHOUT_RUNTIME(a_header_that_includes_itself),
        TEST_WITHOUT_RUNTIME(an_endless_template),
        TEST_WITHOUT_RUNTIME(plugins),
        TEST_WITHOUT_RUNTIME(compile_ms),
        TEST_WITHOUT_RUNTIME(compile_bytes),
        TEST_WITHOUT_RUNTIME(what_is_not_a_regular_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
