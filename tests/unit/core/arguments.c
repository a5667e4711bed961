// Reading a kernel's types from its name, comparing two versions, and converting a caller's values.
#include "expect.h"

#include "device/gpu/arguments.h"

#include <math.h>
#include <string.h>

#define TAKING(declaration, ...)                                                                   \
    gp_arguments_new(declaration, (const size_t[]){__VA_ARGS__},                                   \
                     G_N_ELEMENTS(((const size_t[]){__VA_ARGS__})))

static const char *type_at(const GArray *arguments, guint index) {
    return g_array_index(arguments, gp_argument, index).type;
}

UNIT_TEST(types_are_split_at_their_own_commas) {
    g_autoptr(GArray) found = TAKING("void k<f(int)>(plugin_ref<void (int, float)>, float const* "
                                     "restrict, int (*)(int, int), unsigned long, constant)",
                                     4, 8, 8, 8, 1);
    const char *const expected[] = {"plugin_ref<void(int,float)>", "float*", "int(*)(int,int)",
                                    "unsigned long", "constant"};
    for (guint i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_string_equal(type_at(found, i), expected[i]);
}

UNIT_TEST(a_name_that_does_not_list_them_gives_no_types) {
    const char *const names[] = {"", ")", "unmangled", "k(int)", "k(int, int, int)", "int, int)"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GArray) found = TAKING(names[i], 4, 4);
        assert_null(type_at(found, 0));
    }
}

static char *difference(GArray *old, GArray *now) {
    char *text = gp_arguments_difference(old, now);
    g_array_unref(old);
    g_array_unref(now);
    return text;
}

UNIT_TEST(only_what_changes_the_meaning_is_a_difference) {
    ASSERT_GIVES(difference(TAKING("k(int)", 4), TAKING("k(int, int)", 4, 4)),
                 "it took 1 and takes 2");
    ASSERT_GIVES(difference(TAKING("k(int)", 4), TAKING("k(float)", 4)),
                 "argument 1 was int and is float");
    ASSERT_GIVES(difference(TAKING("k(float*)", 8), TAKING("k(double*)", 8)),
                 "argument 1 was float* and is double*");
    ASSERT_GIVES(difference(TAKING("k(Cell)", 8), TAKING("k(Cell)", 12)),
                 "argument 1 had 8 bytes and has 12");
    ASSERT_GIVES(difference(TAKING("k(int)", 4), TAKING("k(long)", 8)),
                 "argument 1 had 4 bytes and has 8");
    assert_null(difference(TAKING("k(float*, long, void*)", 8, 8, 8),
                           TAKING("k(float const*, unsigned long long, Cell*)", 8, 8, 8)));
}

// Whether a kernel that takes one `type` gets `expected` for the value, or with NULL, refuses it.
static gboolean gets(const char *type, size_t size, plugin_argument_kind kind, void *value,
                     size_t given_size, const void *expected) {
    g_autofree char *declaration = g_strdup_printf("k(%s)", type);
    g_autoptr(GArray) wanted = gp_arguments_new(declaration, &size, 1);
    g_autoptr(GError) error = NULL;
    void *fitted = NULL;
    guint64 number = 0;
    if (!gp_arguments_fit(wanted, "k", &(gp_passed){&given_size, &kind, 1}, &value, &fitted,
                          &number, &error))
        return !expected && strstr(error->message, "argument 1 of 'k'");
    return expected && memcmp(fitted, expected, size) == 0;
}

#define ASSERT_GETS(type, expected, kind, from, value)                                             \
    assert_true(gets(#type, sizeof(type), PLUGIN_ARGUMENT_##kind, &(from){value}, sizeof(from),    \
                     &(type){expected}))
#define ASSERT_REFUSES(type, kind, from, value)                                                    \
    assert_true(                                                                                   \
        gets(#type, sizeof(type), PLUGIN_ARGUMENT_##kind, &(from){value}, sizeof(from), NULL))

UNIT_TEST(numbers_are_converted) {
    ASSERT_GETS(float, 2, SIGNED, int, 2);
    ASSERT_GETS(float, -2, SIGNED, signed char, -2);
    ASSERT_GETS(float, 0.1F, FLOATING, double, 0.1);
    ASSERT_GETS(float, INFINITY, FLOATING, double, INFINITY);
    ASSERT_GETS(double, 0.5, FLOATING, float, 0.5F);
    ASSERT_GETS(double, 0x1p64, UNSIGNED, unsigned long, G_MAXUINT64);
    ASSERT_GETS(int, -3, FLOATING, float, -3);
    ASSERT_GETS(int, G_MININT, SIGNED, long, G_MININT);
    ASSERT_GETS(long, -1, SIGNED, int, -1);
    ASSERT_GETS(unsigned long, 7, SIGNED, int, 7);
    ASSERT_GETS(unsigned char, 255, SIGNED, int, 255);
}

UNIT_TEST(what_would_be_misread_is_refused) {
    ASSERT_REFUSES(int, FLOATING, float, 2.5F);
    ASSERT_REFUSES(int, FLOATING, float, NAN);
    ASSERT_REFUSES(int, SIGNED, long, G_MAXINT + 1L);
    ASSERT_REFUSES(unsigned long, SIGNED, int, -1);
    ASSERT_REFUSES(float, FLOATING, double, 1e300);
    ASSERT_REFUSES(double, POINTER, void *, NULL);
    ASSERT_REFUSES(void *, FLOATING, double, 1);
    ASSERT_REFUSES(void *, SIGNED, int, 0);
    ASSERT_REFUSES(long, BYTES, int, 0);
    assert_true(gets("bool", 1, PLUGIN_ARGUMENT_SIGNED, &(int){2}, sizeof(int), NULL));
}

UNIT_TEST(the_rest_is_passed_as_it_is) {
    typedef struct Rate {
        float value;
    } Rate;
    ASSERT_GETS(unsigned, G_MAXUINT, SIGNED, int, -1);
    ASSERT_GETS(void *, NULL, UNSIGNED, unsigned long, 0);
    ASSERT_GETS(Rate, 2, FLOATING, float, 2);
    ASSERT_GETS(float, 2, BYTES, Rate, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_are_split_at_their_own_commas),
        cmocka_unit_test(a_name_that_does_not_list_them_gives_no_types),
        cmocka_unit_test(only_what_changes_the_meaning_is_a_difference),
        cmocka_unit_test(numbers_are_converted),
        cmocka_unit_test(what_would_be_misread_is_refused),
        cmocka_unit_test(the_rest_is_passed_as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
