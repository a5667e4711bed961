// The demo's kernel has a jump table and double-precision pow(), whose constants are the
// assembler's own. jit/architectures loads it for every other GPU.
#include "gpu.h"

#include <math.h>

enum { CASES = 5 };

// The slot "rule" must add `amount`.
static void expect_curves(plugin_runtime *runtime, int amount) {
    float *input = test_mapped(CASES * sizeof *input);
    double *output = test_mapped(CASES * sizeof *output);
    double y[CASES];
    for (int i = 0; i < CASES; i++) {
        input[i] = 0.25F * (float)i;
        y[i] = 0.25 * i + amount;
    }
    ASSERT_OK(test_launch(test_kernel(runtime, "shape"), 1, CASES, NULL, ARGUMENTS(&input, &output),
                          ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    const double expected[CASES] = {pow(y[0] + 2, 1.5), exp(y[1] - 1), sqrt(y[2] + 3),
                                    1 / (y[3] + 4), pow(3, y[4] + 0.5)};
    for (int i = 0; i < CASES; i++)
        ASSERT_NEAR(output[i], expected[i], 1e-14);
}

static void each_case_is_right_across_edits_and_inlined(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_dispatcher(runtime, test_source_path("docs/examples/demo", "kernels.cu"),
                                     NULL, ERROR));
    test_load_adder(runtime, "f", 1);
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "f", NULL, ERROR));
    expect_curves(runtime, 1);
    test_load_adder(runtime, "f", 2);
    expect_curves(runtime, 2);

    ASSERT_OK(plugin_inline(runtime, "rule", true, ERROR));
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    assert_int_equal(test_slot_info(list, "rule")->form, PLUGIN_FORM_INLINED);
    expect_curves(runtime, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_case_is_right_across_edits_and_inlined),
    };
    return RUN_TESTS(tests);
}
