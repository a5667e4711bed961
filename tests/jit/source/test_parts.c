// Plugins that come compiled, or in several files.
#include "support.h"

#include <string.h>

static const char library[] =
    "static __device__ __noinline__ float helper(float x) { return x + STEP; }\n"
    "__device__ int calls;\n__constant__ float weights[2] = {1, 2};\n"
    "__device__ float lib(float x) { return helper(x) * weights[calls++ & 1]; }\n"
    "extern \"C\" __device__ float plain(float x) { return 3 * x; }\n"
    "namespace inner { __device__ float deep(float x) { return 4 * x; } }\n";

// Compiles `source` with nvcc, as `name` asks, and moves that into place.
static const char *build(void **state, const char *name, const char *source, const char *option) {
    g_autoptr(plugin_system) system = plugin_system_inspect();
    g_autofree char *include = g_strconcat("-I", test_source_path(".", "include"), NULL);
    const char *output = test_path(*state, "built/output");
    const char *form = g_str_has_suffix(name, ".ptx") ? "-ptx"
                       : g_str_has_suffix(name, ".o") ? "-c"
                                                      : "-fatbin";
    const char *command[] = {system->nvcc_path,
                             "-std=c++17",
                             "-rdc=true",
                             "-arch=sm_75",
                             form,
                             include,
                             option,
                             "-o",
                             output,
                             test_write(*state, "built/input.cu", source),
                             NULL};
    int status = -1;
    assert_true(g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_DEFAULT, NULL, NULL, NULL, NULL,
                             &status, NULL));
    assert_int_equal(status, 0);
    assert_int_equal(rename(output, test_path(*state, name)), 0);
    return test_path(*state, name);
}

// Compiled code has no twin, so without a GPU it is only linked.
static plugin_runtime *start(void **state) {
    test_start(*state, &(plugin_runtime_options){.device = test_on_gpu() ? PLUGIN_DEVICE_GPU
                                                                         : PLUGIN_DEVICE_NONE});
    return test_runtime(state);
}

static void assert_gives(plugin_runtime *runtime, const char *name, float expected) {
    assert_int_not_equal(test_slot(runtime, name), 0);
    if (plugin_runtime_device(runtime) != PLUGIN_DEVICE_NONE)
        ASSERT_EQUAL(test_apply(runtime, name, 1), expected);
}

static void each_form_loads_and_is_isolated(void **state) {
    plugin_runtime *runtime = start(state);
    const plugin_pair forms[] = {
        {"a.ptx", "-DSTEP=1"}, {"b.o", "-DSTEP=2"}, {"c.fatbin", "-DSTEP=3"}};
    const plugin_load_options *options =
        LOAD_OPTIONS(.functions =
                         PLUGIN_PAIRS({"lib", NULL}, {"plain", NULL}, {"inner::deep", NULL}));
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        ASSERT_OK(plugin_load(runtime, build(state, forms[i].name, library, forms[i].value),
                              options, ERROR));
    assert_gives(runtime, "a/lib", 2);
    assert_gives(runtime, "b/lib", 3);
    assert_gives(runtime, "c/lib", 4);
    assert_gives(runtime, "a/lib", 4);
    assert_gives(runtime, "b/plain", 3);
    assert_gives(runtime, "c/inner::deep", 4);
}

static void another_compilers_ptx_loads(void **state) {
    plugin_runtime *runtime = start(state);
    const char *path =
        test_write(*state, "half.ptx",
                   "\xef\xbb\xbf.version 6.0\r\n.target sm_52\r\n.address_size 64\r\n"
                   ".visible .func (.param .f32 out) half(.param .f32 in) {\r\n"
                   "  .reg .f32 t;\r\n  ld.param.f32 t, [in];\r\n"
                   "  mul.f32 t, t, 0.5;\r\n  st.param.f32 [out], t;\r\n  ret;\r\n}\r\n");
    ASSERT_OK(plugin_load(runtime, path, NULL, ERROR));
    assert_gives(runtime, "half", 0.5f);
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                 plugin_load(runtime, test_write(*state, "half.ptx", "hello"), NULL, ERROR),
                 "not PTX");
}

static void its_own_exports_and_parameters_serve(void **state) {
    plugin_runtime *runtime = start(state);
    const char *source = "#include <gpuplug/device.cuh>\nstruct P { float gain = 5; "
                         "};\nPLUGIN_PARAMETERS(P, gain);\n"
                         "__device__ float scale(const P &p, float x) { return p.gain * x; }\n"
                         "PLUGIN_EXPORT(float(float), scale);\n";
    ASSERT_OK(plugin_load(runtime, build(state, "closed.o", source, "-lineinfo"), NULL, ERROR));
    assert_gives(runtime, "closed/scale", 5);
    ASSERT_OK(plugin_set(runtime, "scale.gain", "7", NULL, ERROR));
    assert_gives(runtime, "closed/scale", 7);
}

static void it_can_call_other_plugins(void **state) {
    plugin_runtime *runtime = start(state);
    const char *source = "#include <gpuplug/device.cuh>\nPLUGIN_SLOT(inner, float(float));\n"
                         "__device__ float outer(float x) { return 10 * inner(x); }\n";
    test_load_adder(runtime, "add", 2);
    ASSERT_OK(plugin_load(runtime, build(state, "outer.o", source, "-O1"), NULL, ERROR));
    const plugin_load_options *options =
        LOAD_OPTIONS(.functions = PLUGIN_PAIRS({"outer", NULL}), .compiler = "nvcc");
    ASSERT_OK(plugin_load_source(runtime, "text", source, options, ERROR));
    ASSERT_OK(plugin_declare_slot(runtime, "inner", "add", NULL, ERROR));
    assert_gives(runtime, "outer/outer", 30);
    assert_gives(runtime, "text/outer", 30);
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    assert_null(test_plugin_info(report, "outer")->variables->name);
    assert_null(test_plugin_info(report, "text")->variables->name);
}

static void the_interface_is_checked(void **state) {
    plugin_runtime *runtime = start(state);
    const char *path = build(state, "lib.o", library, "-DSTEP=1");
    static const struct {
        const char *function, *interface, *words;
        plugin_status status;
    } cases[] = {
        {"lib", "float(int)", "takes other arguments", PLUGIN_ERROR_SOURCE},
        {"lib", "double(float)", "another type", PLUGIN_ERROR_SOURCE},
        {"plain", "float(float, float)", "another type", PLUGIN_ERROR_SOURCE},
        {"plane", "float(float)", "no such function", PLUGIN_ERROR_NOT_FOUND},
        {"helper", "float(float)", "no such function", PLUGIN_ERROR_NOT_FOUND},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ASSERT_FAILS(cases[i].status,
                     plugin_load(runtime, path,
                                 LOAD_OPTIONS(.functions = PLUGIN_PAIRS(
                                                  {cases[i].function, cases[i].interface})),
                                 ERROR),
                     "lib.o", cases[i].words);
    test_start(*state, &(plugin_runtime_options){.device = PLUGIN_DEVICE_CPU});
    ASSERT_FAILS(PLUGIN_ERROR_UNSUPPORTED, plugin_load(test_runtime(state), path, NULL, ERROR),
                 "only on a GPU");
}

static unsigned version_of(plugin_runtime *runtime, const char *name) {
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    return test_plugin_info(report, name)->version;
}

static void a_directory_follows_it_and_passes_over_other_objects(void **state) {
    plugin_runtime *runtime = start(state);
    test_write(*state, "plugins/own.cu", test_adder("own", 1));
    test_write(*state, "plugins/own.o", "left by a build");
    build(state, "plugins/lib.o", library, "-DSTEP=1");
    build(state, "plugins/kernels.o", "__global__ void run() {}", "-O1");
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_load_path(transaction, test_path(*state, "plugins"), NULL, ERROR));
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    runtime = start(state);
    ASSERT_OK(plugin_watch(runtime, test_path(*state, "plugins"), NULL, ERROR));
    assert_gives(runtime, "own", 2);
    assert_gives(runtime, "lib", 2);
    build(state, "plugins/lib.o", library, "-DSTEP=5");
    ASSERT_EVENTUALLY(version_of(runtime, "lib") == 2);
    assert_gives(runtime, "lib", 6);
}

static const char user[] =
    "static __device__ __noinline__ float helper(float x) { return 100 * x; }\n"
    "__device__ float lib(float);\nextern __device__ int calls;\n"
    "__device__ int *counted = &calls;\n"
    "__device__ float f(float x) { x = helper(lib(x)); return x + *counted; }\n";

static void several_files_make_one_plugin(void **state) {
    if (test_under_sanitizer()) // with it, this case's second process never returns from cuInit()
        g_setenv("GPUPLUG_TRIAL_DEVICE", "cpu", TRUE);
    plugin_runtime *runtime = test_runtime(state);
    test_write(*state, "f.cu", user);
    g_autofree char *first = g_strconcat("#include \"step.h\"\n", library, NULL);
    test_write(*state, "more/lib.cu", first);
    test_write(*state, "more/step.h", "#define STEP 1\n");
    const char *manifest =
        test_write(*state, "plugins.yaml",
                   "version: 1\nplugins:\n  - source: f.cu\n    sources: [more/lib.cu]\n"
                   "    checks: [{with: '1', expect: '201'}]\n");
    ASSERT_OK(plugin_watch(runtime, manifest, NULL, ERROR));
    assert_gives(runtime, "f", 201);
    ASSERT_EQUAL(test_number(runtime, "f/calls"), 1);
    test_write(*state, "more/step.h", "#ifdef __GNUC__\n#define STEP 1.0f\n#endif\n");
    ASSERT_EVENTUALLY(version_of(runtime, "f") == 2);
    assert_gives(runtime, "f", 201);
    test_write(*state, "more/lib.cu", "\n__device__ float lib(float x) { return y; }");
    test_await_events(*state, PLUGIN_EVENT_ERROR, "more/lib.cu:2:", 1);
}

static void source_may_use_compiled_code(void **state) {
    plugin_runtime *runtime = start(state);
    const char *object = build(state, "lib.o", library, "-DSTEP=1");
    ASSERT_OK(plugin_watch(runtime, test_write(*state, "f.cu", user),
                           PLUGIN_OPTIONS(plugin_watch_options,
                                          .load = LOAD_OPTIONS(.sources = PLUGIN_STRINGS(object))),
                           ERROR));
    assert_gives(runtime, "f", 201);
    build(state, "lib.o", library, "-DSTEP=2");
    ASSERT_EVENTUALLY(version_of(runtime, "f") == 2);
    assert_gives(runtime, "f", 301);
}

// The record of a __managed__ variable has only its name.
static void a_static_belongs_to_its_file(void **state) {
    const char *first = "static __managed__ int calls;\nPLUGIN_KEEP(calls);\n"
                        "#ifndef EXTRA\n#define EXTRA 0\n#endif\n"
                        "__device__ float g(float);\n"
                        "__device__ float f(float x) { return EXTRA + ++calls + g(x); }\n";
    static const char *const others[] = {"static __managed__ int", "static __managed__ float",
                                         "static __device__ int", "__managed__ float"};
    for (size_t i = 0; i <= G_N_ELEMENTS(others); i++) {
        plugin_runtime *runtime = start(state);
        g_autofree char *text =
            g_strdup_printf("#include <gpuplug/device.cuh>\n%s calls;\nPLUGIN_VARIABLE(calls);\n"
                            "__device__ float g(float x) { return 10 * ++calls; }\n",
                            others[i % G_N_ELEMENTS(others)]);
        const char *other = i < G_N_ELEMENTS(others) ? test_write(*state, "g.cu", text)
                                                     : build(state, "g.o", text, "-O1");
        const plugin_load_options *options = LOAD_OPTIONS(.sources = PLUGIN_STRINGS(other));
        ASSERT_OK(plugin_load_source(runtime, "f", first, options, ERROR));
        assert_gives(runtime, "f", 11);
        g_autoptr(plugin_report) report = plugin_inspect(runtime);
        const plugin_pair *v = test_plugin_info(report, "f")->variables;
        const gboolean swapped = !g_str_equal(v[0].value, "int");
        assert_string_equal(v[swapped].value, "int");
        assert_string_equal(v[!swapped].value, strrchr(others[i % G_N_ELEMENTS(others)], ' ') + 1);
        g_autofree char *edited = g_strconcat("#define EXTRA 100\n", first, NULL);
        ASSERT_OK(plugin_load_source(runtime, "f", edited, options, ERROR));
        assert_gives(runtime, "f", 112); // only the first file's count is kept
    }
}

static void files_that_disagree_are_refused(void **state) {
    plugin_runtime *runtime = start(state);
    static const plugin_pair cases[] = {
        {"__device__ float f(float x) { return x; }", "'f(float)' is defined here and in"},
        {"__device__ double lib(float x) { return x; } __device__ int calls;", "another type"},
        {"__device__ float lib(float x) { return x; } __device__ long calls;",
         "'calls' has another type"},
        {"__device__ int calls;", "lib(float)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *other = test_write(*state, "other.cu", cases[i].name);
        ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                     plugin_load_source(runtime, "f", user,
                                        LOAD_OPTIONS(.sources = PLUGIN_STRINGS(other)), ERROR),
                     cases[i].value);
    }
}

static void an_error_is_at_its_own_file_and_line(void **state) {
    plugin_runtime *runtime = start(state);
    const char *caller = "__device__ float g(float);\n__device__ float f(float x) { return g(x); }";
    const char *ptx = ".version 6.0\n.target sm_52\n.address_size 64\n\n// a comment\n"
                      ".visible .func (.param .f32 out) _Z1gf(.param .f32 in) {\n"
                      "  nonsense;\n  ret;\n}\n";
    const struct {
        const char *file, *text, *words;
    } cases[] = {
        {"g.ptx", ptx, "g.ptx:7: error: ptxas: "},
        {"g.cu", "\n__device__ float g(float x) {\n    asm(\"nonsense;\");\n    return x;\n}",
         "g.cu:3: error: ptxas: "},
        {"g.cu", "\n__device__ float h(float);\n__device__ float g(float x) { return h(x); }",
         "g.cu:2: error: 'h(float)' is used"},
        {"g.cu", "\n\nextern __device__ float v;\n__device__ float g(float x) { return v; }",
         "g.cu:3: error: 'v' is used"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *other = test_write(*state, cases[i].file, cases[i].text);
        ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                     plugin_load_source(runtime, "f", caller,
                                        LOAD_OPTIONS(.sources = PLUGIN_STRINGS(other)), ERROR),
                     cases[i].words);
    }
    const char *path = test_path(*state, "g.ptx");
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_load(runtime, path, NULL, ERROR), cases[0].words);
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_load_dispatcher(runtime, path, NULL, ERROR),
                 cases[0].words);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(each_form_loads_and_is_isolated),
        TEST_WITHOUT_RUNTIME(another_compilers_ptx_loads),
        TEST_WITHOUT_RUNTIME(its_own_exports_and_parameters_serve),
        TEST_WITHOUT_RUNTIME(it_can_call_other_plugins),
        TEST_WITHOUT_RUNTIME(the_interface_is_checked),
        TEST_WITHOUT_RUNTIME(a_directory_follows_it_and_passes_over_other_objects),
        TEST(several_files_make_one_plugin),
        TEST_WITHOUT_RUNTIME(source_may_use_compiled_code),
        TEST_WITHOUT_RUNTIME(a_static_belongs_to_its_file),
        TEST_WITHOUT_RUNTIME(files_that_disagree_are_refused),
        TEST_WITHOUT_RUNTIME(an_error_is_at_its_own_file_and_line),
    };
    return RUN_TESTS(tests);
}
