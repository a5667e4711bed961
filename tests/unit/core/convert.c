// From text to a declared type's bytes, and back.
#include "expect.h"

#include "model/convert.h"

// What `text` reads back as, or the message that refuses it.
static char *round_trip(const char *text, const char *element, size_t size, size_t count) {
    const gp_shape shape = {size, count, element};
    g_autoptr(GError) error = NULL;
    g_autoptr(gp_value) value = gp_value_from_text(text, &error);
    g_autoptr(GArray) spans = value ? gp_value_encode(value, &shape, &error) : NULL;
    if (!spans)
        return g_strdup(error->message);
    g_autoptr(gp_value) back = gp_value_decode(
        g_bytes_get_data(g_array_index(spans, gp_span, 0).bytes, NULL), &shape, NULL);
    return gp_value_format(back, &shape);
}

UNIT_TEST(numbers_come_back_exactly) {
    ASSERT_GIVES(round_trip("0.1f", "float", 4, 1), "0.1");
    ASSERT_GIVES(round_trip("0.30000000000000004", "double", 8, 1), "0.30000000000000004");
    ASSERT_GIVES(round_trip("[-0, -.inf, .nan]", "float3{12,4}", 12, 1), "-0, -inf, nan");
    ASSERT_GIVES(round_trip("18446744073709551615", "unsigned long", 8, 1), "18446744073709551615");
    ASSERT_GIVES(round_trip("-9223372036854775808", "long", 8, 1), "-9223372036854775808");
    ASSERT_GIVES(round_trip("1700000000000000001.0", "long", 8, 1), "1700000000000000001");
    ASSERT_GIVES(round_trip("{-128 0x7f,\r\n010}", "const signed char", 3, 3), "-128, 127, 10");
    ASSERT_GIVES(round_trip("True, 0", "bool", 2, 2), "true, false");
}

UNIT_TEST(a_number_that_does_not_fit_is_refused) {
    ASSERT_GIVES(round_trip("1.5", "int", 4, 1), "has the type int, which cannot hold 1.5");
    ASSERT_GIVES(round_trip("nan", "int", 4, 1), "has the type int, which cannot hold nan");
    ASSERT_GIVES(round_trip("32768", "short", 2, 1), "has the type short, which cannot hold 32768");
    ASSERT_GIVES(round_trip("-1", "unsigned", 4, 1), "has the type unsigned, which cannot hold -1");
    ASSERT_GIVES(round_trip("2", "bool", 1, 1), "has the type bool, which cannot hold 2");
    ASSERT_GIVES(round_trip("1e39", "float", 4, 1), "has the type float, which cannot hold 1e+39");
}

UNIT_TEST(halves_are_rounded_once_to_the_nearest) {
    const char *half = "__half{2,2}";
    ASSERT_GIVES(round_trip("0.1, -0, -inf, nan, 3.14159", half, 10, 5),
                 "0.1, -0, -inf, nan, 3.14");
    ASSERT_GIVES(round_trip("2049, 2051, 2049.000001", half, 6, 3), "2048, 2052, 2050");
    ASSERT_GIVES(round_trip("6e-8, 2e-8", "__half2{4,4}", 4, 1), "6e-08, 0");
    ASSERT_GIVES(round_trip("65519", half, 2, 1), "65500");
    ASSERT_GIVES(round_trip("65520", half, 2, 1), "has the type __half, which cannot hold 65520");
    ASSERT_GIVES(round_trip("257, 1e38", "__nv_bfloat162{4,4}", 4, 1), "256, 1e+38");
    ASSERT_GIVES(round_trip("3.4e38", "__nv_bfloat16{2,2}", 2, 1),
                 "has the type __nv_bfloat16, which cannot hold 3.4e+38");
}

// A bfloat16 is the upper half of a float, and a half's bits make one that is 2^112 too small.
UNIT_TEST(every_half_has_its_value_and_reads_back) {
    const gp_shape shapes[] = {{2, 1, "__half{2,2}"}, {2, 1, "__nv_bfloat16{2,2}"}};
    for (guint32 n = 0; n < 2 * 0x8000; n++) {
        const gboolean half = n < 0x8000;
        const guint16 bits = n % 0x8000;
        if (bits >= (half ? 0x7c00 : 0x7f80))
            continue;
        const union {
            guint32 bits;
            float value;
        } wide = {(guint32)bits << (half ? 13 : 16)};
        g_autoptr(gp_value) value = gp_value_decode(&bits, &shapes[!half], NULL);
        assert_true(g_array_index(value->numbers, long double, 0) ==
                    wide.value * (half ? 0x1p112L : 1));
        g_autofree char *text = gp_value_format(value, &shapes[!half]);
        g_autoptr(gp_value) read = gp_value_from_text(text, NULL);
        g_autoptr(GArray) spans = gp_value_encode(read, &shapes[!half], NULL);
        assert_memory_equal(g_bytes_get_data(g_array_index(spans, gp_span, 0).bytes, NULL), &bits,
                            sizeof bits);
    }
}

UNIT_TEST(malformed_text_is_refused) {
    ASSERT_GIVES(round_trip("1 2", "int", 12, 3), "takes 3 numbers, not 2");
    ASSERT_GIVES(round_trip("", "int", 4, 1), "takes 1 number, not 0");
    ASSERT_GIVES(round_trip("1,,2", "int", 8, 2), "takes numbers, and '1,,2' has a gap");
    ASSERT_GIVES(round_trip("--1", "int", 4, 1), "takes numbers, and '--1' is not one");
    ASSERT_GIVES(round_trip("3x", "int", 4, 1), "takes numbers, and '3x' is not one");
    ASSERT_GIVES(round_trip("1e999", "double", 8, 1), "takes numbers, and '1e999' is not one");
}

UNIT_TEST(a_struct_takes_only_bytes_of_its_size) {
    g_autofree char *refusal = round_trip("1", "Cell{4,4}", 8, 2);
    ASSERT_CONTAINS(refusal, "is a Cell[2], which is not made of numbers");
    const gp_shape shape = {4, 1, "Cell{4,4}"};
    g_autoptr(GBytes) written = g_bytes_new_static("abcd", 4);
    g_autoptr(gp_value) raw = gp_value_from_spans(gp_spans_overlay(NULL, 0, written), &shape);
    g_autoptr(GArray) spans = gp_value_encode(raw, &shape, NULL);
    assert_true(g_bytes_equal(g_array_index(spans, gp_span, 0).bytes, written));
    assert_null(gp_value_encode(raw, &(gp_shape){8, 2, "Cell{4,4}"}, NULL));
}

UNIT_TEST(the_hash_is_of_the_exact_numbers) {
    g_autoptr(gp_value) given = gp_value_from_numbers((const double[]){0x1p53}, 1);
    g_autoptr(gp_value) same = gp_value_from_text("9007199254740992", NULL);
    g_autoptr(gp_value) next = gp_value_from_text("9007199254740993", NULL);
    assert_string_equal(gp_value_hash(given).text, gp_value_hash(same).text);
    assert_string_not_equal(gp_value_hash(given).text, gp_value_hash(next).text);
}

UNIT_TEST(later_spans_lie_over_earlier_ones) {
    enum { SIZE = 20000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree guint8 *expected = g_malloc0(SIZE);
    g_autoptr(GArray) spans = NULL;
    for (int write = 1; write < 256; write++) {
        const size_t offset = (size_t)g_rand_int_range(random, 0, SIZE);
        const size_t wanted = (size_t)1 << g_rand_int_range(random, 0, 13);
        const size_t size = MIN(wanted, SIZE - offset);
        g_autoptr(GBytes) bytes = g_bytes_new(memset(expected + offset, write, size), size);
        g_autoptr(GArray) below = spans;
        spans = gp_spans_overlay(below, offset, bytes);
        g_autofree guint8 *found = g_malloc0(SIZE);
        gp_spans_copy_to(spans, found);
        assert_memory_equal(found, expected, SIZE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_come_back_exactly),
        cmocka_unit_test(a_number_that_does_not_fit_is_refused),
        cmocka_unit_test(halves_are_rounded_once_to_the_nearest),
        cmocka_unit_test(every_half_has_its_value_and_reads_back),
        cmocka_unit_test(malformed_text_is_refused),
        cmocka_unit_test(a_struct_takes_only_bytes_of_its_size),
        cmocka_unit_test(the_hash_is_of_the_exact_numbers),
        cmocka_unit_test(later_spans_lie_over_earlier_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
