// Bad input is refused with its file, line and cause, and the old code keeps serving.
#include "support.h"

#include <string.h>

// Replaces a good f.cu by `source`, which must fail at `line` of the scratch file `culprit`.
static void expect_refusal(test_fixture *fixture, const char *source, const char *culprit,
                           unsigned line, const char *cause) {
    plugin_runtime *runtime = fixture->runtime;
    const char *path = test_write(fixture, "f.cu", test_adder("f", 1));
    ASSERT_OK(plugin_load(runtime, path, NULL, ERROR));
    test_write(fixture, "f.cu", source);
    g_autoptr(plugin_error) error = NULL;
    assert_int_equal(plugin_load(runtime, path, NULL, &error), PLUGIN_ERROR_SOURCE);
    assert_int_equal(plugin_error_status(error), PLUGIN_ERROR_SOURCE);

    const char *message = plugin_error_message(error);
    g_autofree char *place =
        line ? g_strdup_printf("%s:%u:", culprit, line) : g_strdup_printf("%s:", culprit);
    ASSERT_CONTAINS(message, place);
    ASSERT_CONTAINS(message, cause);
    if (strstr(message, "gpuplug_") || strstr(message, "gpuplug::") || strstr(message, "_Z"))
        fail_msg("generated names show in:\n%s", message);
    const plugin_diagnostic *first = plugin_error_diagnostic(error, 0);
    assert_int_equal(first->severity, PLUGIN_SEVERITY_ERROR);
    assert_string_equal(first->file, test_path(fixture, culprit));
    assert_int_equal(first->line, line);
    assert_null(plugin_error_diagnostic(error, 1000));

    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    ASSERT_CONTAINS(test_plugin_info(report, "f")->error, cause);
    assert_int_equal(test_plugin_info(report, "f")->version, 1);
}

static void a_syntax_error(void **state) {
    expect_refusal(*state, "__device__ float f(float x) {\n\n    return x + ;\n}\n", "f.cu", 3,
                   "expression");
    ASSERT_OK(plugin_load(test_runtime(state), test_write(*state, "f.cu", test_adder("f", 2)), NULL,
                          ERROR));
    g_autoptr(plugin_report) report = plugin_inspect(test_runtime(state));
    assert_null(test_plugin_info(report, "f")->error);
}

static void an_error_in_a_header(void **state) {
    test_write(*state, "broken.h", "\n__device__ int size() { return undeclared; }\n");
    expect_refusal(*state, "#include \"broken.h\"\n__device__ float f(float x) { return x; }\n",
                   "broken.h", 2, "undeclared");
}

static void a_missing_header(void **state) {
    expect_refusal(*state, "\n#include \"absent.h\"\n", "f.cu", 2, "absent.h");
}

static void a_wrong_signature(void **state) {
    expect_refusal(*state, "\n\n__device__ double f(double x) { return x; }\n", "f.cu", 3,
                   "float(float)");
}

static void a_wrong_signature_in_an_export(void **state) {
    expect_refusal(*state,
                   "__device__ int f(int x) { return x; }\nPLUGIN_EXPORT(float(float), f);\n",
                   "f.cu", 2, "float");
}

static void an_unresolved_function(void **state) {
    expect_refusal(
        *state, "__device__ float absent(float); __device__ float f(float x) { return absent(x); }",
        "f.cu", 1, "absent");
}

static void an_unresolved_variable(void **state) {
    expect_refusal(*state,
                   "extern __device__ float absent; __device__ float f(float) { return absent; }",
                   "f.cu", 1, "absent");
}

static void nothing_to_export(void **state) {
    expect_refusal(*state, test_adder("other", 1), "f.cu", 0, "PLUGIN_EXPORT");
}

static void a_missing_file(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const char *path = test_path(*state, "absent.cu");
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_load(runtime, path, NULL, ERROR), path);
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_load_dispatcher(runtime, path, NULL, ERROR), path);
    assert_int_equal(plugin_load(runtime, path, NULL, NULL), PLUGIN_ERROR_NOT_FOUND);
}

static void a_prototype_that_differs_from_the_dispatchers(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_dispatcher_source(
        runtime, "kernels", "extern \"C\" __device__ double offered(double x) { return x; }", NULL,
        ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                 plugin_load_source(runtime, "f",
                                    "extern \"C\" __device__ float offered(float);\n"
                                    "__device__ float f(float x) { return offered(x); }\n",
                                    NULL, ERROR),
                 "offered");
}

static void two_dispatchers_that_define_one_name(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_dispatcher_source(runtime, "first", test_adder("twice", 1), NULL, ERROR));
    ASSERT_FAILS(
        PLUGIN_ERROR_SOURCE,
        plugin_load_dispatcher_source(runtime, "second", test_adder("twice", 2), NULL, ERROR),
        "twice", "first");
}

static void invalid_arguments(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const char *source = test_adder("f", 1);
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_load(runtime, NULL, NULL, ERROR), "");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_load_source(runtime, "f", NULL, NULL, ERROR), "");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_load_source(runtime, "", source, NULL, ERROR), "");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 plugin_load_source(runtime, "f", source, LOAD_OPTIONS(.standard = "c89"), ERROR),
                 "c89");
    ASSERT_FAILS(
        PLUGIN_ERROR_ARGUMENT,
        plugin_load_source(runtime, "f", source, LOAD_OPTIONS(.max_registers = 999), ERROR), "999");
    assert_int_equal(plugin_find(runtime, "f"), 0);
}

static void a_gpu_that_is_not_there_is_never_replaced_by_the_cpu(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_FAILS(PLUGIN_ERROR_NO_DEVICE,
                 plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options,
                                                      .device = PLUGIN_DEVICE_GPU, .ordinal = 999),
                                       &runtime, ERROR),
                 "");
    assert_null(runtime);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_syntax_error),
        TEST(an_error_in_a_header),
        TEST(a_missing_header),
        TEST(a_wrong_signature),
        TEST(a_wrong_signature_in_an_export),
        TEST(an_unresolved_function),
        TEST(an_unresolved_variable),
        TEST(nothing_to_export),
        TEST(a_missing_file),
        TEST(a_prototype_that_differs_from_the_dispatchers),
        TEST(two_dispatchers_that_define_one_name),
        TEST(invalid_arguments),
        TEST(a_gpu_that_is_not_there_is_never_replaced_by_the_cpu),
    };
    return RUN_TESTS(tests);
}
