// Plugins that use each feature that breaks when a pointer is called from another module. They are
// all loaded together, and compared with values computed here.
#include "gpu.h"

#include <math.h>

enum { BLOCK = 128, COUNT = 2 * BLOCK };

static double constants(int x) {
    static const int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
    return x * primes[x % 8];
}

static double globals(int x) {
    return pow(x % 5, 2) + 100 * pow(x % 3 + 2, 2);
}

static double doubles(int x) {
    return sin(1e12 * x) + pow(x + 1, 0.3) * exp(-x / 100.0) + lgamma(x + 2) / sqrt(x + 1);
}

static double branches(int x) {
    const int n = x % 50;
    return n < 48 ? sin(x * 0.01 * n) + n * 1.25 : -1;
}

static double frame(int x) {
    return 2 * x + x * 37 % 2048 + 2047;
}

static double speaks(int x) {
    return x + 1;
}

static double heap(int x) {
    return x * (x % 7);
}

static double virtuals(int x) {
    return x % 2 ? x * x / 2.0 : x * x;
}

static double recursive(int x) {
    return x % 64 * (x % 64 + 1) / 2.0;
}

static double mirror(int x) {
    return x ^ (BLOCK - 1);
}

// The last needs whole blocks, so only the program's own kernel can call it.
static const struct {
    const char *name;
    double (*expected)(int);
} features[] = {
    {"constants", constants}, {"globals", globals}, {"doubles", doubles}, {"branches", branches},
    {"frame", frame},         {"speaks", speaks},   {"heap", heap},       {"virtuals", virtuals},
    {"recursive", recursive}, {"mirror", mirror},
};
enum { FEATURES = G_N_ELEMENTS(features), ELEMENTWISE = FEATURES - 1 };

static const float *whole_numbers(void) {
    float *input = test_mapped(COUNT * sizeof *input);
    for (int i = 0; i < COUNT; i++)
        input[i] = (float)i;
    return input;
}

static bool is_right(size_t feature, int x, float found) {
    const double expected = features[feature].expected(x);
    return CHECK(fabs(found - expected) <= 1e-5 * fmax(1, fabs(expected)), "%s(%d) is %g, not %g",
                 features[feature].name, x, found, expected);
}

static void compare(plugin_runtime *runtime, size_t feature, const float *output) {
    if (!CHECK_OK(plugin_wait(runtime, NULL, ERROR)))
        fail_msg("%s did not run", features[feature].name);
    for (int x = 0; x < COUNT && is_right(feature, x, output[x]);)
        x++;
}

static void every_feature_is_right_in_every_kernel(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_folder(runtime, "features");
    plugin_kernel *apply = test_kernel(runtime, "apply");
    const float *input = whole_numbers();
    float *output = test_mapped(COUNT * sizeof *output);
    for (int generation = 1; generation <= 2; generation++) {
        for (size_t i = 0; i < FEATURES; i++) {
            plugin_slot slot = test_slot(runtime, features[i].name);
            ASSERT_OK(test_launch(apply, COUNT / BLOCK, BLOCK, NULL,
                                  ARGUMENTS(&slot, &input, &output), ERROR));
            compare(runtime, i, output);
        }
        for (size_t i = 0; i < ELEMENTWISE; i++) {
            ASSERT_OK(plugin_map(runtime, test_slot(runtime, features[i].name), input, output,
                                 COUNT, NULL, ERROR));
            compare(runtime, i, output);
        }
        test_load_adder(runtime, "f", generation);
    }
    ASSERT_CHECKS_PASSED();
}

static void neighbouring_threads_call_different_features(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_folder(runtime, "features");
    plugin_slot *slots = test_mapped(COUNT * sizeof *slots);
    float *output = test_mapped(COUNT * sizeof *output);
    for (int x = 0; x < COUNT; x++)
        slots[x] = test_slot(runtime, features[x % ELEMENTWISE].name);
    ASSERT_OK(plugin_map_each(runtime, slots, whole_numbers(), output, COUNT, NULL, ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    for (int x = 0; x < COUNT; x++)
        is_right(x % ELEMENTWISE, x, output[x]);
    ASSERT_CHECKS_PASSED();

    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    assert_true(test_slot_info(list, "frame/frame")->stack_bytes >= 8192);
    assert_true(test_slot_info(list, "recursive/recursive")->recursive);
}

static void printf_reaches_standard_output(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load(runtime, test_gpu_input("features/speaks.cu"), NULL, ERROR));
    const plugin_slot slot = test_slot(runtime, "speaks");
    const float *input = whole_numbers();
    float *output = test_mapped(COUNT * sizeof *output);
    test_capture_output(*state);
    const plugin_status launched = plugin_map(runtime, slot, input, output, COUNT, NULL, NULL);
    const cudaError_t flushed = cudaDeviceSynchronize();
    const char *printed = test_captured_output(*state);
    ASSERT_OK(launched);
    ASSERT_CUDA(flushed);
    assert_string_equal(printed, "a plugin says 42 and 5.25\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_feature_is_right_in_every_kernel),
        TEST(neighbouring_threads_call_different_features),
        TEST(printf_reaches_standard_output),
    };
    return RUN_TESTS(tests);
}
