// A beginner's mistakes are each told once, in the user's words, with what to do.
#include "support.h"

#include <string.h>

#define SURFACE "struct Ray { float x; };\nPLUGIN_INTERFACE(surface, bool(Ray &, float));\n"

static void expect_one_error(void **state, const char *source, const char *interface,
                             const char *words) {
    g_autoptr(plugin_error) error = NULL;
    assert_int_equal(plugin_load_source(test_runtime(state), "f", source,
                                        LOAD_OPTIONS(.interface = interface), &error),
                     PLUGIN_ERROR_SOURCE);
    const char *message = plugin_error_message(error);
    ASSERT_CONTAINS(message, words);
    const plugin_diagnostic *second = plugin_error_diagnostic(error, 1);
    if (strstr(message, "gpuplug::") || strstr(message, "__nv_") ||
        (second && second->severity == PLUGIN_SEVERITY_ERROR))
        fail_msg("there is more than the cause in:\n%s", message);
}

static void an_export_that_fails(void **state) {
    const char *right = SURFACE "__device__ bool f(Ray &, float) { return true; }\n";
    expect_one_error(state, right, "surfce", "no interface of that name");
    expect_one_error(state, right, "bool(*)(Ray &, float)", "not a pointer");
    g_autofree char *swapped = g_strconcat(right, "PLUGIN_EXPORT(f, surface);", NULL);
    expect_one_error(state, swapped, NULL, "not a type name");
    expect_one_error(state, SURFACE "__device__ bool f(Ray, float) { return true; }", "surface",
                     "its type is bool (Ray, float), not bool (Ray &, float)");
}

static void a_forgotten_word(void **state) {
    expect_one_error(state, "__device__ double f(double x) { return x; }", NULL,
                     "that is the default interface");
    expect_one_error(state, "__global__ void f(float *x) { *x = 1; }", NULL, "it is a kernel");
    expect_one_error(state,
                     "struct P { float a = 1; };\n"
                     "__device__ float f(const P &p, float x) { return p.a * x; }",
                     NULL, "needs PLUGIN_PARAMETERS");
}

static void every_warning_of_a_line_is_shown_from_the_cache_too(void **state) {
    const char *source =
        "template <class T> __device__ T g(T x) { int spare; if (x > 0) return x; }\n"
        "__device__ float f(float x) { return g(x); }";
    for (unsigned loads = 1; loads <= 2; loads++) {
        test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options,
                                          .cache_directory = test_path(*state, "cache")));
        ASSERT_OK(plugin_load_source(test_runtime(state), "f", source, NULL, ERROR));
        g_autoptr(plugin_report) report = plugin_inspect(test_runtime(state));
        assert_int_equal(test_plugin_info(report, "f")->cached, loads == 2);
        assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "\"spare\""), loads);
        assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "missing return"), loads);
    }
}

static void two_mistakes_on_a_line_are_two_errors_and_one_is_one(void **state) {
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                 plugin_load_source(test_runtime(state), "f",
                                    "__device__ float f(float x) { return gain * x + bias; }", NULL,
                                    ERROR),
                 "\"gain\" is undefined", "\"bias\" is undefined");
    expect_one_error(state, "__device__ float f(float x) { float y = (x + ; return y y; }", NULL,
                     "expected an expression");
}

static void a_file_that_was_saved_half_typed(void **state) {
    const char *const endings[] = {"int x = 3", "PLUGIN_EXPORT(float(float), f)",
                                   "struct Half { int a; }", "__device__ int half() { return 1;"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *source =
            g_strconcat("__device__ float f(float x) { return x; }\n", endings[i], "\n\n", NULL);
        ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                     plugin_load_source(test_runtime(state), "f", source, NULL, ERROR),
                     "f:2:", "ends inside");
    }
}

static void a_manifest_or_a_directory_as_a_plugin(void **state) {
    const char *manifest = test_write(*state, "all/plugins.yaml", "version: 1\n");
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_load(test_runtime(state), manifest, NULL, ERROR),
                 "this is a manifest", "plugin_watch()");
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                 plugin_load(test_runtime(state), test_path(*state, "all"), NULL, ERROR),
                 "this is a directory", "plugin_watch()");
}

static void an_interfaces_missing_header(void **state) {
    test_write(*state, "f.cu", test_adder("f", 1));
    const char *manifest = test_write(*state, "plugins.yaml",
                                      "version: 1\ninterfaces:\n  surface: {header: rays.h}\n"
                                      "plugins:\n  - {source: f.cu, interface: surface}\n");
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_watch(test_runtime(state), manifest, NULL, ERROR),
                 "plugins.yaml:3:", "the header of the interface 'surface'");
}

static void a_parameter_that_is_not_there(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(
        plugin_load_source(runtime, "f",
                           "struct P { float gain = 1, bias = 0; };\n"
                           "PLUGIN_PARAMETERS(P, gain, bias);\n"
                           "__device__ float radius;\n"
                           "__device__ float f(const P &p, float) { return p.gain * radius; }",
                           NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_set(runtime, "f.radius", "1", NULL, ERROR),
                 "the variable 'f/radius'");
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_set(runtime, "f.focal", "1", NULL, ERROR),
                 "it has gain, bias");
}

static void a_name_that_was_not_found(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 plugin_map(runtime, plugin_find(runtime, "typo"), NULL, NULL, 0, NULL, ERROR),
                 "plugin_find()");
}

// The loop that plugin_reduce() compiles into it needs more registers than the function does.
static void a_plain_sum_is_not_called_heavy(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_source(runtime, "sum",
                                 "__device__ double sum(double a, double b) { return a + b; }",
                                 LOAD_OPTIONS(.interface = "double(double, double)"), ERROR));
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "registers"), 0);
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    assert_in_range(test_slot_info(list, "sum/sum")->registers, 1, 32);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_export_that_fails),
        TEST(a_forgotten_word),
        TEST(every_warning_of_a_line_is_shown_from_the_cache_too),
        TEST(two_mistakes_on_a_line_are_two_errors_and_one_is_one),
        TEST(a_file_that_was_saved_half_typed),
        TEST(a_manifest_or_a_directory_as_a_plugin),
        TEST(an_interfaces_missing_header),
        TEST(a_parameter_that_is_not_there),
        TEST(a_name_that_was_not_found),
        TEST(a_plain_sum_is_not_called_heavy),
    };
    return RUN_TESTS(tests);
}
