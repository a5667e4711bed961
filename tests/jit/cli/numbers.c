// Reading numbers as people write them, and printing them exactly.
#include "control/number_list.h"
#include "support.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// The numbers as floats with a space after each, or else the error.
static char *read_list(gp_number_source source, const char *text) {
    json_auto_t *failure = NULL;
    g_autoptr(gp_number_list) list = gp_number_list_new(source);
    g_autoptr(GArray) numbers = gp_number_list_split(list, text, strlen(text), &failure)
                                    ? gp_number_list_convert(list, GP_FLOAT, &failure)
                                    : NULL;
    GString *result = g_string_new(gp_json_string_at(failure, "error"));
    for (guint i = 0; numbers && i < numbers->len; i++)
        g_string_append_printf(result, "%s ",
                               gp_number_format(g_array_index(numbers, double, i), GP_FLOAT).text);
    return g_string_free(result, FALSE);
}

static void reads_lists(G_GNUC_UNUSED void **state) {
    static const char *const cases[][2] = {
        {"", ""},
        {"1 2\t3\n", "1 2 3 "},
        {"\ufeff1\r\n2\r\n\r\n3\r4", "1 2 3 4 "},
        {"1,2,3\n0.5,1.5,\n,,\n", "1 2 3 0.5 1.5 "},
        {"1, 2; 3 ,4", "1 2 3 4 "},
        {"[[1, 2],\n [3., .4]]", "1 2 3 0.4 "},
        {"\"1.5\",\"-2\" '3'", "1.5 -2 3 "},
        {"# inputs, 1\n2 # two\n#\n", "2 "},
        {"+1 \u22122 1E\u22122 1.5f 2.F 0x1f 0x1p-2, 007", "1 -2 0.01 1.5 2 31 0.25 7 "},
        {"inf -Infinity NaN -nan -0 1e-60", "inf -inf nan nan -0 0 "},
        {"\u00a01\u00a0\n", "1 "},
        // Through a double, this would round to the float above.
        {"7.038531e-26", "7.038531e-26 "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = read_list(GP_NUMBERS_STDIN, cases[i][0]);
        assert_string_equal(found, cases[i][1]);
    }
}

static void refuses_rather_than_guesses(G_GNUC_UNUSED void **state) {
    static const char *const cases[][2] = {
        {"1\r\n2,5\r\n", "line 2: '2,5' could be one number or several"},
        {"-0,5;1", "'-0,5' could be"},
        {"1,5E-03", "'1,5E-03' could be"},
        {"1,234.5", "'1,234.5' could be"},
        {"1.234,5", "'1.234,5' could be"},
        {"1,234,567", "'1,234,567' could be"},
        {"12,34,567", "'12,34,567' could be"},
        {"1 000", "'1 000' could be"},
        {"1\u202f234.5", "is not a number"},
        {"1'234", "'1'234' is not a number"},
        {"\"1,5\"", "'1,5' has a comma"},
        {"1,,2", "'2' follows an empty field"},
        {"x\n1\n", "line 1: 'x' is not a number"},
        {"1\n\n#N/A\n", "line 3: '#N/A' is not a number"},
        {"(5)", "is not a number"},
        {"50%", "is not a number"},
        {"1.2.3", "is not a number"},
        {"inff", "is not a number"},
        {"1e39", "'1e39' is too large for a float"},
        {"1\n\xff\xfe", "line 2: this is not UTF-8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = read_list(GP_NUMBERS_STDIN, cases[i][0]);
        ASSERT_CONTAINS(found, cases[i][1]);
    }
}

static void commas_separate_in_the_option(G_GNUC_UNUSED void **state) {
    static const char *const cases[][2] = {
        {"1,5", "1 5 "},
        {"100,200,0,0.5", "100 200 0 0.5 "},
        {"1,000", "--values: '1,000' could be"},
        {"1,5;2,5", "--values: '1,5' could be"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = read_list(GP_NUMBERS_OPTION, cases[i][0]);
        ASSERT_CONTAINS(found, cases[i][1]);
    }
}

static void prints_the_fewest_digits(G_GNUC_UNUSED void **state) {
    assert_string_equal(gp_number_format(0.1F, GP_FLOAT).text, "0.1");
    assert_string_equal(gp_number_format(0.1, GP_FLOAT).text, "0.1");
    assert_string_equal(gp_number_format(FLT_MAX, GP_FLOAT).text, "3.4028235e+38");
    assert_string_equal(gp_number_format(FLT_TRUE_MIN, GP_FLOAT).text, "1e-45");
    assert_string_equal(gp_number_format(0.1 + 0.2, GP_DOUBLE).text, "0.30000000000000004");
    assert_string_equal(gp_number_format(DBL_TRUE_MIN, GP_DOUBLE).text, "5e-324");
    assert_string_equal(gp_number_format(-DBL_MIN, GP_DOUBLE).text, "-2.2250738585072014e-308");
    assert_string_equal(gp_number_format(0x1p-44, GP_DOUBLE).text, "5.684341886080802e-14");
}

static void any_bits_read_back(G_GNUC_UNUSED void **state) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        const union {
            guint32 bits[2];
            float narrow;
            double wide;
        } any = {{g_rand_int(random), g_rand_int(random)}};
        assert_true(isnan(any.narrow) ||
                    strtof(gp_number_format(any.narrow, GP_FLOAT).text, NULL) == any.narrow);
        assert_true(isnan(any.wide) ||
                    strtod(gp_number_format(any.wide, GP_DOUBLE).text, NULL) == any.wide);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_lists),
        cmocka_unit_test(refuses_rather_than_guesses),
        cmocka_unit_test(commas_separate_in_the_option),
        cmocka_unit_test(prints_the_fewest_digits),
        cmocka_unit_test(any_bits_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
