// Converting text and numbers to the declared types of variables.
#include "inputs.h"

#include <math.h>

// The arguments of types().
enum { FLAG, WHOLE, SINGLE, MODE, POSITION_Z, WEIGHTS_1, GRID_1_0, RANGE_HIGH, SAMPLES_1 };

static plugin_runtime *with_types(void **state) {
    ASSERT_OK(plugin_load(test_runtime(state), test_input("types.cu"), NULL, ERROR));
    return test_runtime(state);
}

static void expect_text(plugin_runtime *runtime, const char *name, const char *expected) {
    g_autofree char *text = NULL;
    ASSERT_OK(plugin_get(runtime, name, &text, NULL, ERROR));
    assert_string_equal(text, expected);
}

static void device_code_sees_converted_values(void **state) {
    plugin_runtime *runtime = with_types(state);
    static const struct {
        const char *name, *text;
        int which;
        double seen;
    } cases[] = {
        {"flag", "true", FLAG, 1},
        {"flag", "false", FLAG, 0},
        {"whole", "0x10", WHOLE, 16},
        {"whole", "-12", WHOLE, -12},
        {"whole", NULL, WHOLE, 7},
        {"single", "3", SINGLE, 3},
        {"single", "2.5e-1", SINGLE, 0.25},
        {"mode", "2", MODE, 2},
        {"position", "1, 2, 3.5", POSITION_Z, 3.5},
        {"weights", "4,5,6", WEIGHTS_1, 5},
        {"weights", NULL, WEIGHTS_1, 2},
        {"grid", "1, 2, 3, 4", GRID_1_0, 3},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ASSERT_OK(plugin_set(runtime, cases[i].name, cases[i].text, NULL, ERROR));
        const float seen = test_apply(runtime, "types", (float)cases[i].which);
        if (seen != cases[i].seen)
            fail_msg("%s holds %g, not %g", cases[i].name, seen, cases[i].seen);
    }
}

static void integers_hold_their_whole_range_and_no_more(void **state) {
    plugin_runtime *runtime = with_types(state);
    static const struct {
        const char *name, *ends[2], *beyond[2];
    } cases[] = {
        {"tiny", {"-128", "127"}, {"-129", "128"}},
        {"octet", {"0", "255"}, {"-1", "256"}},
        {"mode", {"0", "255"}, {"-1", "256"}},
        {"small", {"-32768", "32767"}, {"-32769", "32768"}},
        {"whole", {"-2147483648", "2147483647"}, {"-2147483649", "2147483648"}},
        {"natural", {"0", "4294967295"}, {"-1", "4294967296"}},
        {"large",
         {"-9223372036854775808", "9223372036854775807"},
         {"-9223372036854775809", "9223372036854775808"}},
        {"huge", {"0", "18446744073709551615"}, {"-1", "18446744073709551616"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (size_t end = 0; end < 2; end++) {
            const char *name = cases[i].name, *beyond = cases[i].beyond[end];
            ASSERT_OK(plugin_set(runtime, name, cases[i].ends[end], NULL, ERROR));
            ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_set(runtime, name, beyond, NULL, ERROR),
                         name, "cannot hold");
            expect_text(runtime, name, cases[i].ends[end]);
        }
    }
}

static void integers_that_no_double_holds_are_exact(void **state) {
    plugin_runtime *runtime = with_types(state);
    ASSERT_OK(plugin_set(runtime, "large", "9007199254740993", NULL, ERROR));
    int64_t large = 0;
    ASSERT_OK(plugin_read(runtime, "large", &large, sizeof large, NULL, ERROR));
    assert_int_equal(large, ((int64_t)1 << 53) + 1);
}

static void text_reads_back_exactly(void **state) {
    plugin_runtime *runtime = with_types(state);
    const double numbers[] = {0.1, 1.0 / 3, -1e-30, 16777217, G_MAXFLOAT, INFINITY};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        for (int wide = 0; wide < 2; wide++) {
            const char *name = wide ? "precise" : "single";
            g_autofree char *text = NULL;
            ASSERT_OK(plugin_set_numbers(runtime, name, &numbers[i], 1, NULL, ERROR));
            ASSERT_OK(plugin_get(runtime, name, &text, NULL, ERROR));
            ASSERT_OK(plugin_set(runtime, name, "0", NULL, ERROR));
            ASSERT_OK(plugin_set(runtime, name, text, NULL, ERROR));
            ASSERT_EQUAL(test_number(runtime, name), wide ? numbers[i] : (float)numbers[i]);
        }
    }
}

static void text_that_the_type_cannot_hold_is_refused(void **state) {
    plugin_runtime *runtime = with_types(state);
    const plugin_pair *bad = PLUGIN_PAIRS(
        {"whole", "1.5"}, {"whole", "seven"}, {"whole", "7x"}, {"whole", ""}, {"whole", "nan"},
        {"whole", "1, 2"}, {"flag", "2"}, {"single", "1e39"}, {"precise", "1e999"},
        {"weights", "9, 9"}, {"weights", "9, 9, 9, 9"}, {"weights", "9, 9, x"}, {"position", "1"});
    for (; bad->name; bad++) {
        g_autoptr(plugin_error) error = NULL;
        const plugin_status status = plugin_set(runtime, bad->name, bad->value, NULL, &error);
        if (status != PLUGIN_ERROR_ARGUMENT)
            fail_msg("\"%s\" for %s: %s", bad->value, bad->name, plugin_status_name(status));
        ASSERT_CONTAINS(plugin_error_message(error), bad->name);
    }
    ASSERT_FAILS(PLUGIN_ERROR_UNSUPPORTED, plugin_set(runtime, "range", "1", NULL, ERROR), "range",
                 "plugin_write");
    ASSERT_FAILS(PLUGIN_ERROR_UNSUPPORTED, plugin_set(runtime, "samples", "4096", NULL, ERROR),
                 "samples", "plugin_write");
    expect_text(runtime, "whole", "7");
    expect_text(runtime, "weights", "1, 2, 3");
}

static void numbers_are_converted_and_counted(void **state) {
    plugin_runtime *runtime = with_types(state);
    double numbers[4] = {1, -2, 3, 4};
    ASSERT_OK(plugin_set_numbers(runtime, "grid", numbers, 4, NULL, ERROR));
    int grid[4] = {0};
    ASSERT_OK(plugin_read(runtime, "grid", grid, sizeof grid, NULL, ERROR));
    assert_memory_equal(grid, ((int[]){1, -2, 3, 4}), sizeof grid);
    ASSERT_OK(plugin_get_numbers(runtime, "weights", numbers, 3, NULL, ERROR));
    assert_memory_equal(numbers, ((double[]){1, 2, 3, 4}), sizeof numbers);

    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 plugin_set_numbers(runtime, "grid", numbers, 3, NULL, ERROR), "4", "3");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 plugin_get_numbers(runtime, "grid", numbers, 3, NULL, ERROR), "4", "3");
    const double unfit[] = {0.5, 0x1p63, NAN};
    for (size_t i = 0; i < G_N_ELEMENTS(unfit); i++)
        ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                     plugin_set_numbers(runtime, "large", &unfit[i], 1, NULL, ERROR), "large");
}

static void structs_and_pointers_are_copied_as_bytes(void **state) {
    plugin_runtime *runtime = with_types(state);
    struct {
        int low;
        float high;
    } range = {1, 2.5F}, read = {0};
    float *samples = test_upload(runtime, (float[]){8, 9}, 2 * sizeof(float));
    ASSERT_OK(plugin_write(runtime, "range", &range, sizeof range, NULL, ERROR));
    ASSERT_OK(plugin_write(runtime, "samples", &samples, sizeof samples, NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_write(runtime, "range", &read, 4, NULL, ERROR), "8");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_read(runtime, "range", &read, 4, NULL, ERROR), "8");

    test_load_version(runtime, "types.cu", 2);
    ASSERT_EQUAL(test_apply(runtime, "types", RANGE_HIGH), 2.5);
    ASSERT_EQUAL(test_apply(runtime, "types", SAMPLES_1), 9);
    ASSERT_OK(plugin_read(runtime, "range", &read, sizeof read, NULL, ERROR));
    assert_memory_equal(&read, &range, sizeof range);
    plugin_free(runtime, samples);
}

static void a_bare_name_must_be_unambiguous(void **state) {
    plugin_runtime *runtime = with_types(state);
    ASSERT_OK(plugin_load_source(
        runtime, "rival", "__device__ int whole;\n__device__ float rival(float) { return whole; }",
        NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_set(runtime, "whole", "1", NULL, ERROR),
                 "types/whole", "rival/whole");
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_set(runtime, "absent", "1", NULL, ERROR), "absent");
    ASSERT_OK(plugin_set(runtime, "rival/whole", "3", NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "rival", 0), 3);
    ASSERT_EQUAL(test_apply(runtime, "types", WHOLE), 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(device_code_sees_converted_values),
        TEST(integers_hold_their_whole_range_and_no_more),
        TEST(integers_that_no_double_holds_are_exact),
        TEST(text_reads_back_exactly),
        TEST(text_that_the_type_cannot_hold_is_refused),
        TEST(numbers_are_converted_and_counted),
        TEST(structs_and_pointers_are_copied_as_bytes),
        TEST(a_bare_name_must_be_unambiguous),
    };
    return RUN_TESTS(tests);
}
