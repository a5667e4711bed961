// On a GPU, code that went through an LTO link computes what its floating-point options say.
#include "common.h"

#include <float.h>

// Its square is 1 + 2^-11 + 2^-24, whose last term only a fused multiply-add keeps.
static const float near_one = 1 + 0x1p-12F;
static const float fused = 0x1p-11F + 0x1p-24F;
static const float unfused = 0x1p-11F;

// `half` is half of the least normal number, or zero where that is flushed.
static void expect_values(plugin_runtime *runtime, float square_less_one, float half) {
    ASSERT_EQUAL(test_run_kernel(runtime, "square_less_one", near_one), square_less_one);
    ASSERT_EQUAL(test_run_kernel(runtime, "halve", FLT_MIN), half);
    ASSERT_EQUAL(test_run_kernel(runtime, "call", 3), 1.5);
}

static void each_option_holds_whether_or_not_a_slot_is_inlined(void **state) {
    const struct {
        const char *file;
        bool fast_math, inlined;
        float square_less_one, half;
    } cases[] = {
        {NULL, false, true, fused, FLT_MIN / 2},
        {NULL, true, true, fused, 0},
        {"fast_both.o", true, true, fused, 0},
        {"unfused_both.o", false, false, unfused, FLT_MIN / 2},
        {"unfused_lto.o", false, false, unfused, FLT_MIN / 2},
        {"flushing_both.o", false, false, fused, 0},
        {"flushing_lto.fatbin", false, false, fused, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        plugin_runtime *runtime = start_with(*state, cases[i].file, cases[i].fast_math);
        assert_int_equal(!inline_halving(runtime, "rule", cases[i].fast_math), cases[i].inlined);
        for (int round = 0; round < 2; round++) {
            expect_values(runtime, cases[i].square_less_one, cases[i].half);
            ASSERT_EQUAL(test_run_kernel(runtime, "call", FLT_MIN),
                         cases[i].fast_math ? 0 : FLT_MIN / 2);
            ASSERT_OK(plugin_inline(runtime, "rule", false, ERROR));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(each_option_holds_whether_or_not_a_slot_is_inlined),
    };
    return RUN_TESTS(tests);
}
