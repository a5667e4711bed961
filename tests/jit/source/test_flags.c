// That flags mean what they do to nvcc, and that a source gets the headers that nvcc would give it.
#include "support.h"

#include <string.h>
#include <unistd.h>

#define F(expression) "__device__ float f(float x) { return " expression "; }\n"
#define FLAGS(...) LOAD_OPTIONS(.flags = PLUGIN_STRINGS(__VA_ARGS__))
#define STRINGIZE "#define TEXT(name) #name\n"
#define K_IF(condition) "#if " condition "\n#define K 2\n#else\n#define K 1\n#endif\n"

static void define_k(void **state, const char *header, int value) {
    g_autofree char *text = g_strdup_printf("#define K %d\n", value);
    test_write(*state, header, text);
}

// Looks at the GPU's code, since the twin's compiler finds its headers by itself.
static void assert_compiled_to(plugin_runtime *runtime, int value) {
    plugin_code *code = NULL;
    ASSERT_OK(plugin_inspect_code(runtime, "f", true, &code, ERROR));
    g_autofree char *mark = g_strdup_printf("K is %d;", value);
    ASSERT_CONTAINS(code->ptx, mark);
    plugin_code_free(code);
}

static const char *write_plugin(void **state, const char *start) {
    g_autofree char *text = g_strconcat(start,
                                        "\n__device__ float f(float x) {\n"
                                        "#ifndef GPUPLUG_TWIN\n"
                                        "    asm volatile(\"// K is %0;\" :: \"n\"(K));\n"
                                        "#endif\n"
                                        "    return K;\n"
                                        "}\n",
                                        NULL);
    return test_write(*state, "p/f.cu", text);
}

// Loads `start`, followed by a function that returns K.
static void expect_k(void **state, const char *start, const plugin_load_options *options,
                     int value) {
    ASSERT_OK(plugin_load(test_runtime(state), write_plugin(state, start), options, ERROR));
    assert_compiled_to(test_runtime(state), value);
    ASSERT_EQUAL(test_apply(test_runtime(state), "f", 0), value);
}

static void an_edit_of_a_preincluded_header_is_seen(void **state) {
    test_write(*state, "p/pre.h", STRINGIZE "#include TEXT(inner $#.h)\n");
    for (int value = 1; value <= 2; value++) {
        define_k(state, "p/inner $#.h", value);
        expect_k(state, "", FLAGS("-include", "pre.h"), value);
    }
    for (int value = 3; value <= 4; value++) {
        define_k(state, "p/pre.h", value);
        expect_k(state, "", FLAGS("-include", "pre.h"), value);
        expect_k(state, "", FLAGS("-Xcompiler=-imacros,pre.h"), value);
    }
}

static void short_macros_reach_a_preincluded_header_and_none_of_ours(void **state) {
    test_write(*state, "p/pre.h", "#define K (R + N)\n");
    expect_k(state, "", FLAGS("-DR=2,N=5", "-include", "pre.h"), 7);
}

static void a_preincluded_header_is_watched(void **state) {
    write_plugin(state, "");
    define_k(state, "p/pre.h", 1);
    const char *manifest = test_write(
        *state, "m.yaml", "version: 1\nplugins: [{source: p/f.cu, flags: [-include, pre.h]}]\n");
    ASSERT_OK(plugin_watch(test_runtime(state), manifest, NULL, ERROR));
    test_write(*state, "p/pre.h", "#error not yet\n");
    test_await_events(*state, PLUGIN_EVENT_ERROR, "pre.h:1", 1);
}

static void a_preincluded_header_is_searched_for_and_may_use_cuda(void **state) {
    expect_k(state, "#define K FLT_RADIX", FLAGS("-include", "cfloat"), 2);
    test_write(*state, "p/one/pre.h",
               "__device__ inline float2 origin() { return {}; }\n"
               "#define K 3\n");
    expect_k(state, "", FLAGS("-Ione", "-include", "pre.h"), 3);
    define_k(state, "p/pre.h", 4);
    expect_k(state, "", FLAGS("-Ione", "-include", "pre.h"), 4);
}

static void a_new_header_that_shadows_another_is_seen(void **state) {
    const char *const *const cases[] = {
        PLUGIN_STRINGS("-Ione", "-Itwo"),
        PLUGIN_STRINGS("--system-include=two", "--include-path", "one"),
        PLUGIN_STRINGS("-isystem", "one,two"),
        PLUGIN_STRINGS("-Itwo", "-Xcompiler", "-Ione"),
        PLUGIN_STRINGS("-Xcompiler=-idirafter", "-Xcompiler=two -isystemone"),
    };
    define_k(state, "p/two/cfg.h", 1);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        unlink(test_path(*state, "p/one/cfg.h"));
        expect_k(state, "#include <cfg.h>", LOAD_OPTIONS(.flags = cases[i]), 1);
        define_k(state, "p/one/cfg.h", 2);
        expect_k(state, "#include <cfg.h>", LOAD_OPTIONS(.flags = cases[i]), 2);
    }
}

static void a_name_from_a_macro_is_first_looked_for_beside_the_source(void **state) {
    const char *stringized = STRINGIZE "#include TEXT(params.h)";
    define_k(state, "p/lib/params.h", 2);
    expect_k(state, stringized, FLAGS("-Ilib"), 2);
    define_k(state, "p/params.h", 1);
    expect_k(state, stringized, FLAGS("-Ilib"), 1);
    expect_k(state, "#define H \"params.h\"\n#include H", FLAGS("-Ilib"), 1);
    expect_k(state, "#include H", FLAGS("-Ilib", "-DH=<params.h>"), 2);
    test_write(*state, "up.h", "#define NEXT \"params.h\"\n");
    expect_k(state,
             "#if 0\n#include NONE\n#endif\n#include /* up */ \\\n H\n#include NEXT\n"
             "static_assert(__LINE__ == 7);",
             FLAGS("-Ilib", "-DH=\"../up.h\""), 1);
}

static void only_quotes_in_the_source_lead_beside_it(void **state) {
    const plugin_load_options *nvcc = LOAD_OPTIONS(.compiler = "nvcc");
    test_write(*state, "p/cfg.h", "");
    expect_k(state, K_IF("__has_include(<cfg.h>)"), nvcc, 1);
    expect_k(state, K_IF("__has_include( \"cfg.h\" )"), nvcc, 2);
    expect_k(state, "#define HAS(name) __has_include(name)\n" K_IF("HAS(\"cfg.h\")"), nvcc, 2);
    test_write(*state, "p/lib/has.h",
               "#define FOUND HAS(\"cfg.h\")\n#define HAS(name) __has_include(name)\n");
    expect_k(state, "#include \"lib/has.h\"\n" K_IF("FOUND"), nvcc, 2);
    expect_k(state,
             STRINGIZE K_IF("__has_include(TEXT(no.h))\n#elif __has_include(TEXT(cfg.h)) && 1"),
             nvcc, 2);
}

static void other_headers_do_not_look_beside_the_source(void **state) {
    define_k(state, "p/cfg.h", 1);
    define_k(state, "p/inc/cfg.h", 2);
    test_write(*state, "p/lib/a.h", "#include \"cfg.h\"\n");
    const char *path = write_plugin(state, "#define H \"lib/a.h\"\n#include H");
    test_start(*state, &(plugin_runtime_options){.device = PLUGIN_DEVICE_NONE});
    ASSERT_OK(plugin_load(test_runtime(state), path, FLAGS("-Iinc"), ERROR));
    assert_compiled_to(test_runtime(state), 2);
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_load(test_runtime(state), path, FLAGS("-DONE"), ERROR),
                 "a.h:1", "cfg.h");
}

static void values_are_split_as_by_nvcc(void **state) {
    expect_k(state, "#define K (ALPHA + BETA)", FLAGS("-DALPHA=1, BETA=2"), 3);
    expect_k(state, K_IF("defined ONE || defined TWO"), FLAGS("-DONE", "-DTWO", "-UONE,TWO"), 1);
    expect_k(state, "#define K SUM(sizeof ONE, sizeof TWO)",
             FLAGS("-DSUM(a\\,b)=(a+b),ONE=\"x,y\"", "-DTWO=\"\\\\n\""), 6);
    define_k(state, "p/one/cfg.h", 1);
    define_k(state, "p/two/cfg.h", 2);
    define_k(state, "p/a,b/cfg.h", 3);
    expect_k(state, "#include <cfg.h>", FLAGS("-Itwo,one"), 2);
    expect_k(state, "#include <cfg.h>", FLAGS("-I\"a,b\",one"), 3);
    expect_k(state, "", FLAGS("-Xcompiler", "-Wall -D,ONE=4,\"-DK=(ONE + 1)\""), 5);
}

static void paths_start_at_the_plugin_for_all_of_its_files(void **state) {
    define_k(state, "p/one/cfg.h", 7);
    const char *part = test_write(*state, "p/lib/part.cu",
                                  "#include <cfg.h>\n__device__ float part() { return K; }\n");
    const char *path = test_write(*state, "p/f.cu", "__device__ float part();\n" F("part()"));
    ASSERT_OK(plugin_load(
        test_runtime(state), path,
        LOAD_OPTIONS(.flags = PLUGIN_STRINGS("-Ione"), .sources = PLUGIN_STRINGS(part)), ERROR));
    ASSERT_EQUAL(test_apply(test_runtime(state), "f", 0), 7);
}

static void paths_for_source_in_memory_start_at_the_working_directory(void **state) {
    g_autofree char *before = g_get_current_dir();
    define_k(state, "1/pre.h", 1);
    define_k(state, "2/pre.h", 2);
    for (int value = 1; value <= 2; value++) {
        assert_int_equal(chdir(test_path(*state, value == 1 ? "1" : "2")), 0);
        const plugin_status status =
            plugin_load_source(test_runtime(state), "f", F("K"), FLAGS("-include", "pre.h"), ERROR);
        assert_int_equal(chdir(before), 0);
        ASSERT_OK(status);
        ASSERT_EQUAL(test_apply(test_runtime(state), "f", 0), value);
    }
}

static void flags_that_would_build_nothing_are_refused(void **state) {
    static const plugin_pair refused[] = {
        {"--version", "'--version'"},      {"-h", "'-h'"},
        {"-arch-ls", "'-arch-ls'"},        {"--preprocess", "'--preprocess'"},
        {"-Xptxas=-O1,--help", "--help"},  {"-DA=\"x", "quotation mark"},
        {"-Xcompiler=-I", "needs a value"}};
    const char *path = test_write(*state, "f.cu", F("x"));
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                     plugin_load(test_runtime(state), path, FLAGS(refused[i].name), ERROR), "f.cu",
                     refused[i].value);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_edit_of_a_preincluded_header_is_seen),
        TEST(short_macros_reach_a_preincluded_header_and_none_of_ours),
        TEST(a_preincluded_header_is_watched),
        TEST(a_preincluded_header_is_searched_for_and_may_use_cuda),
        TEST(a_new_header_that_shadows_another_is_seen),
        TEST(a_name_from_a_macro_is_first_looked_for_beside_the_source),
        TEST(only_quotes_in_the_source_lead_beside_it),
        TEST(other_headers_do_not_look_beside_the_source),
        TEST(values_are_split_as_by_nvcc),
        TEST(paths_start_at_the_plugin_for_all_of_its_files),
        TEST(paths_for_source_in_memory_start_at_the_working_directory),
        TEST(flags_that_would_build_nothing_are_refused),
    };
    return RUN_TESTS(tests);
}
