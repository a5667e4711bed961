// Which compiler takes a file, and that all else works the same with nvcc.
#include "support.h"

#include <string.h>
#include <sys/stat.h>

#define F(expression) "__device__ float f(float x) { return " expression "; }\n"
#define NVCC LOAD_OPTIONS(.compiler = "nvcc")

static void expect_compiler(plugin_runtime *runtime, const char *compiler, const char *reason) {
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    ASSERT_CONTAINS(test_plugin_info(report, "f")->compiler_reason, reason);
    assert_string_equal(test_plugin_info(report, "f")->compiler, compiler);
}

static plugin_runtime *start_without_device(void **state) {
    test_start(*state, &(plugin_runtime_options){.device = PLUGIN_DEVICE_NONE});
    return test_runtime(state);
}

static void common_files_stay_with_nvrtc(void **state) {
    plugin_runtime *runtime = start_without_device(state);
    test_write(*state, "own.h",
               "#ifndef __OWN_H__\n#define __OWN_H__\n#include <stdint.h>\n#endif\n");
    for (const char *const *source = PLUGIN_STRINGS(
             "#include \"own.h\"\n#include <cmath>\n" F("int64_t(x)"),
             "#ifndef GAIN\n#define GAIN 2\n#endif\n#ifndef M_PI\n#error\n#endif\n" F("GAIN * x"),
             "#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700 && !defined(_WIN32)\n" F(
                 "x") "#endif",
             "struct __align__(16) V { unsigned bits : 3; };\n" F("isnan(x) ? 0 : !isinf(x)"),
             "__device__ float f(float x) { if (isnan(x) || isinf(x)) return 0; return x; }",
             "#include <cmath>\n#define CUBE pow(2, 3)\nusing std::pow;\n" F(
                 "CUBE * std::pow(x, 2) + ::pow(x, x)"),
             F("pow(x, 2)"), "float f(float x) { return x; }");
         *source; source++) {
        ASSERT_OK(plugin_load(runtime, test_write(*state, "f.cu", *source), NULL, ERROR));
        expect_compiler(runtime, "nvrtc", "nothing on which the compilers differ");
    }
}

static void a_name_of_the_users_may_be_pow(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_source(runtime, "f",
                                 "struct P { float pow = 2; };\nPLUGIN_PARAMETERS(P, pow);\n"
                                 "__device__ float f(const P &p, float x) { return p.pow * x; }",
                                 NULL, ERROR));
    ASSERT_OK(plugin_set(runtime, "f.pow", "3", NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 2), 6);

    runtime = start_without_device(state);
    ASSERT_OK(plugin_load_dispatcher_source(
        runtime, "kernels", "namespace own { __device__ float pow(float x) { return x; } }", NVCC,
        ERROR));
    ASSERT_OK(plugin_load_source(
        runtime, "f", "namespace own { __device__ float pow(float); }\n" F("own::pow(x)"), NULL,
        ERROR));
    expect_compiler(runtime, "nvcc", "the name pow");
}

// glibc spells these types with "signed", and nvcc repeats that in a template's arguments.
static void both_compilers_give_an_interface_one_type(void **state) {
#define BOXES                                                                                      \
    "#include <cstdint>\ntemplate <class... T> struct Box {};\n"                                   \
    "using rule = float(Box<int32_t, int64_t, const int16_t *, int8_t, uint32_t, uint64_t, "       \
    "int32_t(int64_t)>);\n"
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_dispatcher_source(runtime, "kernels", BOXES "PLUGIN_SLOT(step, rule);",
                                            NVCC, ERROR));
    ASSERT_OK(plugin_load_source(
        runtime, "f",
        BOXES "template <class T> __device__ float f(T) { return 1; }\nPLUGIN_EXPORT(rule, f);",
        NULL, ERROR));
    expect_compiler(runtime, "nvrtc", "nothing");
    ASSERT_OK(plugin_declare_slot(runtime, "step", "f", NULL, ERROR));
}

static void a_kernel_beside_a_function_may_use_all_of_the_device_header(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_source(
        runtime, "f",
        "__global__ void serve(plugin_ref<float(float)> task, float *x) {\n"
        "    while (!plugin_should_park()) *x = task.resolve_block()(*x);\n}\n" F("x + 1"),
        NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 2), 3);
    ASSERT_OK(plugin_load_dispatcher_source(
        start_without_device(state), "kernels",
        "PLUGIN_SLOT(child, plugin_global<void(float *)>);\n"
        "__global__ void parent(float *x) { child.resolve()<<<1, 1>>>(x); }",
        NULL, ERROR));
}

static void agreed_macros_have_nvccs_types(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const char *source =
        "#include <cstddef>\n"
        "#define IS(type, ...) __device__ constexpr bool is_##type(type) { return true; } \\\n"
        "    template <class T> __device__ constexpr bool is_##type(T) { return false; } \\\n"
        "    template <class... T> __device__ constexpr bool all_##type(T... t) { \\\n"
        "        return (is_##type(t) && ...); } static_assert(all_##type(__VA_ARGS__));\n"
        "IS(long, NULL, LONG_MIN, LONG_MAX, __cplusplus)\nIS(unsigned, UINT_MAX)\n"
        "IS(int, CHAR_MIN, UCHAR_MAX, USHRT_MAX, INT_MIN, CUDART_VERSION)\n"
        "IS(float, INFINITY, NAN, HUGE_VALF)\nIS(double, HUGE_VAL, M_PI)\n"
        "__device__ int g(int) { return 1; }\n__device__ int g(long) { return 2; }\n"
        "__device__ int g(void *) { return 3; }\n"
        "__device__ void *none = NULL;\n" F("g(NULL) + (none != NULL)");
    ASSERT_OK(plugin_load_source(runtime, "f", source, NVCC, ERROR));
    ASSERT_OK(plugin_load_source(runtime, "f", source, NULL, ERROR));
    expect_compiler(runtime, "nvrtc", "nothing");
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 2);
}

static void a_doubt_in_a_header_goes_to_nvcc_and_is_named(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const char *path = test_write(*state, "f.cu", "#include \"sub/a.h\"\n" F("x * GAIN"));
    test_write(*state, "sub/a.h", "#include \"b.h\"\n");
    test_write(*state, "b.h", "#error this is not beside a.h\n");
    test_write(*state, "sub/b.h", "#define GAIN 2\n");
    ASSERT_OK(plugin_load(runtime, path, NULL, ERROR));
    expect_compiler(runtime, "nvrtc", "nothing");
    for (int gain = 3; gain <= 4; gain++) {
        g_autofree char *header =
            g_strdup_printf("\n#ifdef __GNUC__\n#define GAIN %d\n#endif\n", gain);
        test_write(*state, "sub/b.h", header);
        ASSERT_OK(plugin_load(runtime, path, NULL, ERROR));
        expect_compiler(runtime, "nvcc", "sub/b.h:2 tests __GNUC__");
        ASSERT_EQUAL(test_apply(runtime, "f", 1), gain);
    }
}

static void a_watched_header_is_followed_and_the_result_cached(void **state) {
    for (int run = 0; run < 2; run++) {
        test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options,
                                          .cache_directory = test_path(*state, "cache")));
        const char *path =
            test_write(*state, "f.cu", "#include <vector>\n#include \"g.h\"\n" F("GAIN"));
        if (!run)
            test_write(*state, "g.h", "#define GAIN 2\n");
        ASSERT_OK(plugin_watch(test_runtime(state), path, NULL, ERROR));
        g_autoptr(plugin_report) report = plugin_inspect(test_runtime(state));
        assert_int_equal(test_plugin_info(report, "f")->cached, run);
    }
    test_write(*state, "g.h", "#define GAIN 5\n");
    ASSERT_EVENTUALLY(test_apply(test_runtime(state), "f", 0) == 5);
}

static void an_interfaces_header_is_read_once_whatever_shares_its_name(void **state) {
    const char *unguarded = "struct Cell { float v; };\nusing step = float(Cell);\n";
    test_write(*state, "api/types.h", unguarded);
    test_write(*state, "copy/types.h", unguarded);
    test_write(*state, "other/types.h", "using real = float;\n");
    const char *manifest = test_write(*state, "plugins.yaml",
                                      "version: 1\ninterfaces:\n  step: {header: api/types.h}\n"
                                      "plugins:\n  - {source: f.cu, interface: step}\n");
    for (const char *const *name =
             PLUGIN_STRINGS("<sys/types.h>", "\"other/types.h\"", "\"api/types.h\"", "<types.h>",
                            "\"other/../api/types.h\"", "\"copy/types.h\"");
         *name; name++) {
        g_autofree char *source =
            g_strdup_printf("#include %s\n__device__ float f(Cell c) { return c.v; }\n", *name);
        test_write(*state, "f.cu", source);
        plugin_transaction *transaction = plugin_transaction_new(start_without_device(state));
        ASSERT_OK(plugin_transaction_load_path(transaction, manifest, NULL, ERROR));
        ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    }
}

// nvcc's host compiler leaves a mark if it runs.
static void a_typing_mistake_does_not_wait_for_nvcc(void **state) {
    const char *mark = test_path(*state, "ran");
    g_autofree char *script = g_strdup_printf("#!/bin/sh\ntouch '%s'\nexec gcc \"$@\"\n", mark);
    const char *compiler = test_write(*state, "gcc", script);
    assert_int_equal(chmod(compiler, 0700), 0);
    g_setenv("NVCC_CCBIN", compiler, TRUE);
    plugin_runtime *runtime = start_without_device(state);
    for (const char *const *source =
             PLUGIN_STRINGS(F("x * gian"), F("x + "), "__device__ float f(float x) { return x }",
                            "__device__ float g(float x) { return x; }", "__device__ int f(int);");
         *source; source++)
        ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_load_source(runtime, "f", *source, NULL, ERROR),
                     "f");
    const gboolean ran = g_file_test(mark, G_FILE_TEST_EXISTS);
    const plugin_status gnu = plugin_load_source(runtime, "f", F("x ?: 1"), NULL, ERROR);
    g_unsetenv("NVCC_CCBIN");
    ASSERT_OK(gnu);
    assert_false(ran);
    assert_true(g_file_test(mark, G_FILE_TEST_EXISTS));
}

static void without_nvcc_a_doubtful_file_gets_a_warning(void **state) {
    g_setenv("NVCC_CCBIN", test_path(*state, "absent"), TRUE);
    plugin_runtime *runtime = start_without_device(state);
    const char *source = "#include <vector>\n" F("x");
    const plugin_status chosen = plugin_load_source(runtime, "f", source, NULL, ERROR);
    const plugin_status forced = plugin_load_source(runtime, "f", source, NVCC, ERROR);
    g_unsetenv("NVCC_CCBIN");
    assert_int_equal(chosen, PLUGIN_OK);
    ASSERT_FAILS(PLUGIN_ERROR_TOOLCHAIN, forced, "needs nvcc", "absent");
    expect_compiler(runtime, "nvrtc", "nvcc cannot run");
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "includes <vector>"), 1);
}

static void its_errors_are_at_the_users_lines(void **state) {
    plugin_runtime *runtime = start_without_device(state);
    test_write(*state, "h.h", "\n\n#define value_type 3\n#include <vector>\n");
    static const plugin_pair cases[] = {
        {"\n" F("x * gian"), "f.cu:2:42: error: identifier \"gian\" is undefined\n"
                             "  __device__ float f(float x) { return x * gian; }"},
        {"\n\n#include <absent.h>\n", "f.cu:3: error: cannot open source file \"absent.h\""},
        {"\n#error not yet\n", "f.cu:2: error: #error directive: not yet"},
        {"\n__device__ float f(float x) {\n    asm volatile(\"nonsense;\");\n    return x;\n}",
         "f.cu:3: error: ptxas: "},
        {"\n\n" F("__any(x > 0)"), "f.cu:3"},
        {"#include \"h.h\"\n" F("x"), "h.h:4: error: in <"},
        {"\n\nfloat f(float x) { return x; }", "f.cu:3: error:"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                     plugin_load(runtime, test_write(*state, "f.cu", cases[i].name), NVCC, ERROR),
                     cases[i].value);
        for (size_t j = 0; plugin_error_diagnostic(test_error, j); j++) {
            const plugin_diagnostic *d = plugin_error_diagnostic(test_error, j);
            if (d->severity == PLUGIN_SEVERITY_ERROR && !d->line)
                fail_msg("an error has no line in:\n%s", plugin_error_message(test_error));
        }
    }
}

static void no_text_reaches_a_shell(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    g_autofree char *command = g_strdup_printf("$(touch %s)", test_path(*state, "ran"));
    g_autofree char *define = g_strdup_printf("-DTEXT=\"%s, `x`\"", command);
    test_write(*state, "a \"b\" $(c),d/gain.h", "#define GAIN 1000\n");
    test_write(*state, "e `f` \\g/more.h", "#define MORE 2000\n");
    const char *path =
        test_write(*state, "a \"b\" $(c),d/f.cu",
                   "#include \"gain.h\"\n#include <more.h>\n" F("GAIN + MORE + sizeof TEXT"));
    ASSERT_OK(plugin_load(
        runtime, path, LOAD_OPTIONS(.flags = PLUGIN_STRINGS(define, "-I", "../e `f` \\g")), ERROR));
    expect_compiler(runtime, "nvcc", "flags");
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 3000 + strlen(command) + sizeof ", `x`");
    g_autofree char *flag = g_strconcat("--brief-diagnostics=", command, NULL);
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 plugin_load(runtime, path, LOAD_OPTIONS(.flags = PLUGIN_STRINGS(flag)), ERROR),
                 "shell");
    assert_false(g_file_test(test_path(*state, "ran"), G_FILE_TEST_EXISTS));
}

static void flags_reach_the_compiler_and_the_assembler(void **state) {
    plugin_runtime *runtime = start_without_device(state);
    const char *source = F("x * x + 1");
    ASSERT_OK(plugin_load_source(
        runtime, "f", source,
        LOAD_OPTIONS(.flags = PLUGIN_STRINGS("--fmad", "false", "-Xptxas", "-O1")), ERROR));
    plugin_code *code = NULL;
    ASSERT_OK(plugin_inspect_code(runtime, "f", true, &code, ERROR));
    ASSERT_CONTAINS(code->ptx, "mul.rn.f32");
    plugin_code_free(code);
    static const plugin_pair refused[] = {{"-arch=sm_80", "the runtime chooses"},
                                          {"-G", "option debug"},
                                          {"-I", "needs a value"},
                                          {"other.cu", "not an option"},
                                          {"--no-such-flag", "no-such-flag"},
                                          {"-Xptxas=--nonsense", "nonsense"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        assert_int_not_equal(
            plugin_load_source(runtime, "f", source,
                               LOAD_OPTIONS(.flags = PLUGIN_STRINGS(refused[i].name)), ERROR),
            PLUGIN_OK);
        ASSERT_CONTAINS(plugin_error_message(test_error), refused[i].value);
        g_clear_pointer(&test_error, plugin_error_free);
    }
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 plugin_load_source(runtime, "f", source, LOAD_OPTIONS(.compiler = "clang"), ERROR),
                 "auto, nvrtc or nvcc");
}

// It uses each macro of device.cuh, and has a type that the probes are asked about.
#define EVERY_MACRO                                                                                \
    "struct Cell { float u, v; };\nPLUGIN_INTERFACE(rule, float(Cell &));\n"                       \
    "PLUGIN_SLOT(inner, float(float));\n"                                                          \
    "template <class Rule> __device__ void twice(Rule r, Cell &c) { r(c); r(c); }\n"               \
    "PLUGIN_LOOP(advance, rule, twice, void(Cell &));\n"                                           \
    "struct Gain { float gain = 2; };\nPLUGIN_PARAMETERS(Gain, gain);\n"                           \
    "__device__ Cell kept;\nPLUGIN_KEEP(kept);\n__device__ float bias = 1;\n"                      \
    "__device__ float g(Cell &c) { static Cell last; last = c; return last.u; }\n"                 \
    "PLUGIN_EXPORT(rule, g);\n"                                                                    \
    "__device__ float f(const Gain &p, float x) { return p.gain * A + N + bias; }\n"               \
    "PLUGIN_EXPORT(float(float), f);\n"

static void plain_words_may_be_macros(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    g_auto(GStrv) words =
        g_strsplit("A F N R T type chunk detail elements exporter name out pick probe "
                   "put run same signature spelling "
                   "spelt step tag text word write writer",
                   " ", 0);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (char **word = words; *word; word++)
        g_string_append_printf(lines, "#define %s 3\n", *word);
    g_string_append(lines, EVERY_MACRO);
    // nvcc reads the toolkit's headers after these, and those leave fewer words free.
    const char *const *given = PLUGIN_STRINGS("-DA=3", "-DF=3", "-DN=3", "-DR=3", "-Dtag=3");
    const char *header = test_write(*state, "macros.h", "#define A 3\n#define N 3\n");
    const struct {
        const char *source;
        const plugin_load_options *options;
    } cases[] = {
        {lines->str, NULL},
        {lines->str, NVCC},
        {EVERY_MACRO, LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"name", "3"}, {"A", "3"}, {"N", "3"},
                                                           {"detail", "3"}))},
        {EVERY_MACRO, LOAD_OPTIONS(.flags = given)},
        {EVERY_MACRO, LOAD_OPTIONS(.flags = given, .compiler = "nvrtc")},
        {EVERY_MACRO, LOAD_OPTIONS(.flags = PLUGIN_STRINGS("-include", header))},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ASSERT_OK(plugin_load_source(runtime, "f", cases[i].source, cases[i].options, ERROR));
        ASSERT_OK(plugin_set(runtime, "f/bias", "10", NULL, ERROR));
        ASSERT_EQUAL(test_apply(runtime, "f/f", 0), 19);
    }
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "debug information"), 0);
    g_string_replace(lines, "float u, v;", "float v, u;", 1);
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, plugin_load_source(runtime, "h", lines->str, NULL, ERROR),
                 "member 1 of Cell");
}

static void it_keeps_to_the_limits(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE,
                                      .limits = PLUGIN_OPTIONS(plugin_limits, .source_bytes = 200,
                                                               .include_depth = 2)));
    plugin_runtime *runtime = test_runtime(state);
    g_autofree char *large = g_strnfill(300, ' ');
    test_write(*state, "large.h", large);
    test_write(*state, "a.h", "#include \"b.h\"\n");
    test_write(*state, "b.h", "#include \"c.h\"\n");
    test_write(*state, "c.h", "");
    assert_int_equal(mkfifo(test_path(*state, "pipe.h"), 0600), 0);
    static const plugin_pair cases[] = {
        {"large.h", "200"}, {"a.h", "depth limit"}, {"pipe.h", "regular file"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *source = g_strdup_printf("#include \"%s\"\n" F("x"), cases[i].name);
        assert_int_not_equal(plugin_load(runtime, test_write(*state, "f.cu", source), NVCC, ERROR),
                             PLUGIN_OK);
        ASSERT_CONTAINS(plugin_error_message(test_error), cases[i].value);
        g_clear_pointer(&test_error, plugin_error_free);
    }
}

// The two compilers name a static, and describe a type, each in its own way.
static void state_survives_a_change_of_compiler(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const char *source =
        "struct Tally { bool used; float2 sum; unsigned long count; };\n"
        "static __device__ Tally tally;\nPLUGIN_KEEP(tally);\n" F("tally.sum.y += x");
    const char *const compilers[] = {"nvrtc", "nvcc", "nvrtc"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        ASSERT_OK(plugin_load_source(runtime, "f", source, LOAD_OPTIONS(.compiler = compilers[i]),
                                     ERROR));
        ASSERT_EQUAL(test_apply(runtime, "f", 1), i + 1);
    }
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "tally"), 0);
}

static void the_dispatcher_may_need_nvcc(void **state) {
    test_start(*state, &(plugin_runtime_options){.device = test_on_gpu() ? PLUGIN_DEVICE_GPU
                                                                         : PLUGIN_DEVICE_NONE});
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_dispatcher_source(
        runtime, "kernels",
        "#include <vector>\n#include <gpuplug/device.cuh>\nPLUGIN_SLOT(rule, float(float));\n"
        "struct Pair { int a; float b; };\n__device__ Pair pair = {1, 10};\n"
        "template <class T, int N> __global__ void run(T *x) { *x = N * rule(*x); }\n",
        LOAD_OPTIONS(.kernels = PLUGIN_STRINGS("run<float, 1 + 1>")), ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                 plugin_load_source(
                     runtime, "f",
                     "struct Pair { float b; int a; };\nextern __device__ Pair pair;\n" F("pair.b"),
                     NULL, ERROR),
                 "Pair");
    ASSERT_OK(plugin_load_source(runtime, "f", F("x + 10"), NULL, ERROR));
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "f", NULL, ERROR));
    ASSERT_OK(plugin_inline(runtime, "rule", true, ERROR));
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    assert_int_equal(test_slot_info(list, "rule")->form, PLUGIN_FORM_INLINED);
    if (test_on_gpu()) {
        ASSERT_EQUAL(test_run_kernel(runtime, "run<float, 1 + 1>", 1), 22);
        ASSERT_EQUAL(test_run_kernel(runtime, "run<float, 3>", 1), 33);
    }
}

int main(void) {
    const struct CMUnitTest anywhere[] = {
        TEST(a_name_of_the_users_may_be_pow),
        TEST(both_compilers_give_an_interface_one_type),
        TEST(a_kernel_beside_a_function_may_use_all_of_the_device_header),
        TEST(agreed_macros_have_nvccs_types),
        TEST(a_doubt_in_a_header_goes_to_nvcc_and_is_named),
        TEST_WITHOUT_RUNTIME(a_watched_header_is_followed_and_the_result_cached),
        TEST(plain_words_may_be_macros),
        TEST(no_text_reaches_a_shell),
        TEST(state_survives_a_change_of_compiler),
        TEST_WITHOUT_RUNTIME(the_dispatcher_may_need_nvcc),
    };
    const struct CMUnitTest without_gpu[] = {
        TEST_WITHOUT_RUNTIME(common_files_stay_with_nvrtc),
        TEST_WITHOUT_RUNTIME(an_interfaces_header_is_read_once_whatever_shares_its_name),
        TEST_WITHOUT_RUNTIME(a_typing_mistake_does_not_wait_for_nvcc),
        TEST_WITHOUT_RUNTIME(without_nvcc_a_doubtful_file_gets_a_warning),
        TEST_WITHOUT_RUNTIME(its_errors_are_at_the_users_lines),
        TEST_WITHOUT_RUNTIME(flags_reach_the_compiler_and_the_assembler),
        TEST_WITHOUT_RUNTIME(it_keeps_to_the_limits),
    };
    const int failed = RUN_TESTS(anywhere);
    return failed + (test_on_gpu() ? 0 : cmocka_run_group_tests(without_gpu, NULL, NULL));
}
