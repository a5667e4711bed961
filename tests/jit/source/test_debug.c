// What debuggers and profilers get to see of a plugin.
#include "support.h"

#include <dlfcn.h>
#include <string.h>

static const char source[] = "__device__ float gain = 2;\n"
                             "__device__ float f(float x) {\n"
                             "    const float scaled = x * gain;\n"
                             "    return scaled + 1;\n"
                             "}\n";

static plugin_code *load_code(void **state, const plugin_load_options *options) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load(runtime, test_write(*state, "f.cu", source), options, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 2), 5);
    plugin_code *code = NULL;
    ASSERT_OK(plugin_inspect_code(runtime, "f", true, &code, ERROR));
    return code;
}

static void a_debug_build_describes_its_locals(void **state) {
    for (const char *const *compiler = PLUGIN_STRINGS("nvrtc", "nvcc"); *compiler; compiler++) {
        for (int debug = 0; debug <= 1; debug++) {
            plugin_code *code =
                load_code(state, LOAD_OPTIONS(.compiler = *compiler, .debug = debug));
            assert_int_equal(
                memmem(code->cubin, code->cubin_size, "scaled", sizeof "scaled") != NULL, debug);
            plugin_code_free(code);
        }
    }
}

static void every_line_is_the_users(void **state) {
    g_autoptr(GRegex) place = g_regex_new("(?:\\.loc|inlined_at)\\s+(\\d+) (\\d+)", 0, 0, NULL);
    for (const char *const *compiler = PLUGIN_STRINGS("nvrtc", "nvcc"); *compiler; compiler++) {
        plugin_code *code = load_code(state, LOAD_OPTIONS(.compiler = *compiler));
        g_autoptr(GMatchInfo) match = NULL;
        assert_true(g_regex_match(place, code->ptx, 0, &match));
        for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
            g_auto(GStrv) parts = g_match_info_fetch_all(match);
            g_autofree char *file =
                g_strdup_printf(".file\t%s \"%s\"", parts[1], test_path(*state, "f.cu"));
            ASSERT_CONTAINS(code->ptx, file);
            assert_in_range(g_ascii_strtoull(parts[2], NULL, 10), 2, 5);
        }
        plugin_code_free(code);
    }
}

static void a_change_is_a_range_for_profilers(void **state) {
    test_load_adder(test_runtime(state), "traced", 1);
    void *profiler = dlopen(g_getenv("NVTX_INJECTION64_PATH"), RTLD_NOW | RTLD_NOLOAD);
    assert_non_null(profiler);
    const char *ranges = dlsym(profiler, "profiler_ranges");
    ASSERT_CONTAINS(ranges, "(prepare(compile traced)(link))(load)(commit traced)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_change_is_a_range_for_profilers),
        TEST(a_debug_build_describes_its_locals),
        TEST(every_line_is_the_users),
    };
    return RUN_TESTS(tests);
}
