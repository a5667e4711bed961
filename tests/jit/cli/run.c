// gpuplug run, and the plugins that come with it.
#include "command.h"

#include <math.h>
#include <stdlib.h>

#define TWICE "__device__ float twice(float x) { return 2 * x; }\n"

static void prints_results_exactly(void **state) {
    test_write(*state, "twice.cu", TWICE);
    const command_result result =
        GPUPLUG(0, "run", "twice.cu", DEVICE, "--values", "-1,0.05,8388608,-0,inf,nan");
    assert_string_equal(result.out, "-2\n0.1\n16777216\n-0\ninf\nnan\n");
    g_autofree char *ran =
        g_strconcat("ran twice/twice on ", plugin_runtime_device_name(test_runtime(state)), NULL);
    ASSERT_CONTAINS(result.err, ran);
}

static void reads_standard_input(void **state) {
    test_write(*state, "twice.cu", TWICE);
    assert_string_equal(GPUPLUG_FED(0, "\ufeff1\r\n\r\n2, 3", "run", "twice.cu", DEVICE).out,
                        "2\n4\n6\n");
    const command_result empty = GPUPLUG_FED(0, "", "run", "twice.cu", DEVICE);
    assert_string_equal(empty.out, "");
    ASSERT_CONTAINS(empty.err, "no numbers");
    const command_result result = GPUPLUG_FED(1, "1\n2,5\n", "run", "twice.cu", DEVICE);
    assert_string_equal(result.out, "");
    ASSERT_CONTAINS(result.err, "line 2: '2,5'");
}

static void function_says_what_a_lone_file_exports(void **state) {
    test_write(*state, "several.cu", TWICE "__device__ double third(double x) { return x / 3; }\n");
    assert_string_equal(
        GPUPLUG(0, "run", "several.cu", DEVICE, "--function", "twice", "--values", "4").out, "8\n");
    assert_string_equal(GPUPLUG(0, "run", "several.cu", DEVICE, "--function", "several/third",
                                "--interface", "double(double)", "--values", "1")
                            .out,
                        "0.3333333333333333\n");
    ASSERT_CONTAINS(
        GPUPLUG(1, "run", "several.cu", DEVICE, "--function", "thrice", "--values", "4").err,
        "thrice");
}

static void function_may_be_exported_already(void **state) {
    test_write(*state, "own.cu",
               TWICE "__device__ double third(double x) { return x / 3; }\n"
                     "PLUGIN_EXPORT(float(float), twice);\n"
                     "PLUGIN_EXPORT(double(double), third);\n"
                     "PLUGIN_EXPORT_AS(\"doubled\", float(float), twice);\n");
    assert_string_equal(GPUPLUG_FED(0, "1", "run", "own.cu", DEVICE, "--function", "twice").out,
                        "2\n");
    assert_string_equal(GPUPLUG_FED(0, "1", "run", "own.cu", DEVICE, "--function", "third").out,
                        "0.3333333333333333\n");
    assert_string_equal(GPUPLUG_FED(0, "1", "run", "own.cu", DEVICE, "--function", "doubled").out,
                        "2\n");
    const command_result unsure = GPUPLUG_FED(2, "1", "run", "own.cu", DEVICE);
    ASSERT_CONTAINS(unsure.err, "--function");
    ASSERT_CONTAINS(unsure.err, "own/third: double(double)");
}

static void paths_load_together(void **state) {
    test_write(*state, "twice.cu", TWICE);
    test_write(*state, "slots.yaml", "version: 1\nslots: {rule: {bind: twice}}\n");
    assert_string_equal(
        GPUPLUG_FED(0, "3", "run", "slots.yaml", "twice.cu", DEVICE, "--function", "rule").out,
        "6\n");
}

static void options_reach_the_compiler(void **state) {
    test_write(*state, "headers/offset.h", "#define OFFSET 100\n");
    test_write(*state, "tuned.cu",
               "#include <offset.h>\n"
               "static_assert(__cplusplus > 201703L);\n"
               "__device__ float tuned(float x) { return x * GAIN + OFFSET + ONE; }\n");
    assert_string_equal(GPUPLUG_FED(0, "2", "run", "tuned.cu", DEVICE, "-DGAIN=5", "-D", "ONE",
                                    "-Iheaders", "--std=c++20", "--fast-math", "--stack", "4096")
                            .out,
                        "111\n");
}

static void refuses_what_it_cannot_run(void **state) {
    test_write(*state, "broken.cu", "\n__device__ float broken(float x) { return y; }\n");
    ASSERT_CONTAINS(GPUPLUG(1, "run", "broken.cu", DEVICE).err, "broken.cu:2");
    ASSERT_CONTAINS(GPUPLUG(1, "run", "absent.cu", DEVICE).err, "absent.cu");
    const char *binary = test_source_path("plugins", "log_add_exp.cu");
    ASSERT_CONTAINS(GPUPLUG(1, "run", binary, DEVICE).err, "float(float, float)");
    ASSERT_CONTAINS(GPUPLUG(1, "run", binary, DEVICE, "--function", "log_add_exp").err,
                    "is a float(float, float)");
}

static void a_numbered_device_never_falls_back(void **state) {
    test_write(*state, "twice.cu", TWICE);
    const command_result result = GPUPLUG_FED(1, "1", "run", "twice.cu", "--device", "9999");
    assert_string_equal(result.out, "");
    assert_string_not_equal(result.err, "");
}

static void shipped_plugins_match_their_formulas(void **state) {
    const double x = -1.5;
    const struct {
        const char *name;
        double value, tolerance;
    } cases[] = {
        {"gelu", x / 2 * erfc(-x / sqrt(2)), 1e-6},
        {"activation", x / 2 * erfc(-x / sqrt(2)), 1e-6},
        {"relu", 0, 0},
        {"sigmoid", (1 + tanh(x / 2)) / 2, 1e-6},
        {"silu", x * (1 + tanh(x / 2)) / 2, 1e-6},
        {"softplus", log(1 + exp(x)), 1e-6},
        {"leaky_relu", x / 100, 1e-6},
        {"very_leaky", x / 4, 0},
        {"softsign", -0.6, 1e-15},
    };
    const char *manifest = test_source_path("plugins", "plugins.yaml");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *out =
            GPUPLUG_FED(0, "-1.5", "run", manifest, DEVICE, "--function", cases[i].name).out;
        if (!(fabs(strtod(out, NULL) - cases[i].value) <= cases[i].tolerance))
            fail_msg("%s gave %s, not %.17g", cases[i].name, out, cases[i].value);
    }
}

static void shipped_directory_loads_and_reduces(void **state) {
    const char *directory = test_source_path(".", "plugins");
    test_start(*state,
               PLUGIN_OPTIONS(plugin_runtime_options, .directories = PLUGIN_STRINGS(directory)));
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_ERROR, ""), 0);
    plugin_runtime *runtime = test_runtime(state);
    // The last element receives the result.
    float numbers[] = {-INFINITY, 1000, 1000, 999, 0};
    float *device = test_upload(runtime, numbers, sizeof numbers);
    ASSERT_OK(plugin_reduce(runtime, plugin_find(runtime, "log_add_exp"), -INFINITY, device,
                            device + 4, 4, NULL, ERROR));
    test_download(runtime, numbers, device, sizeof numbers);
    plugin_free(runtime, device);
    assert_true(fabs(numbers[4] - (1000 + log(2 + exp(-1)))) < 1e-3);
}

int main(void) {
    test_begin();
    const struct CMUnitTest tests[] = {
        TEST(prints_results_exactly),
        TEST_WITHOUT_RUNTIME(reads_standard_input),
        TEST_WITHOUT_RUNTIME(function_says_what_a_lone_file_exports),
        TEST_WITHOUT_RUNTIME(function_may_be_exported_already),
        TEST_WITHOUT_RUNTIME(paths_load_together),
        TEST_WITHOUT_RUNTIME(options_reach_the_compiler),
        TEST_WITHOUT_RUNTIME(refuses_what_it_cannot_run),
        TEST_WITHOUT_RUNTIME(a_numbered_device_never_falls_back),
        TEST_WITHOUT_RUNTIME(shipped_plugins_match_their_formulas),
        TEST_WITHOUT_RUNTIME(shipped_directory_loads_and_reduces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
