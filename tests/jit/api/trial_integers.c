// Trial runs: a check passes and compares integers exactly.
#include "inputs.h"

static plugin_status check_identity(plugin_runtime *runtime, const char *type, plugin_check check) {
    g_autofree char *source = g_strdup_printf("__device__ %s f(%s x) { return x; }", type, type);
    g_autofree char *interface = g_strdup_printf("%s(%s)", type, type);
    const plugin_check checks[] = {check, {0}};
    return plugin_load_source(runtime, "f", source,
                              LOAD_OPTIONS(.interface = interface, .checks = checks), ERROR);
}

static void integers_are_exact(void **state) {
    static const char *const cases[][3] = {
        {"int", "200001", "200000"},
        {"long long", "1700000000000000001", "1700000000000000000"},
        {"long long", "-9223372036854775808", "-9223372036854775807"},
        {"unsigned long long", "18446744073709551614", "18446744073709551615"},
        {"unsigned long long", "9221120237041090561", "9221120237041090560"}, // the bits of a NaN
        {"signed char", "-128", "128"},
        {"bool", "false", "true"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *words =
            g_strdup_printf("value: %s, where %s was", cases[i][1], cases[i][2]);
        const plugin_check check = {.with = cases[i][1], .expect = cases[i][2]};
        ASSERT_FAILS(PLUGIN_ERROR_CHECK, check_identity(test_runtime(state), cases[i][0], check),
                     words);
    }
    ASSERT_OK(check_identity(
        test_runtime(state), "unsigned long long",
        (plugin_check){.with = "1.700000000000000001e18", .expect = "1700000000000000001"}));
    ASSERT_OK(check_identity(test_runtime(state), "unsigned long long",
                             (plugin_check){.with = "-1", .expect = "0xffffffffffffffff"}));
}

static void an_integer_may_be_given_a_tolerance(void **state) {
    ASSERT_OK(
        check_identity(test_runtime(state), "int",
                       (plugin_check){.with = "200001", .expect = "200000", .tolerance = "1e-5"}));
}

static void an_argument_that_does_not_fit_is_refused(void **state) {
    static const char *const cases[][2] = {{"int", "2.5"}, {"int", "4294967298"}, {"int", "nan"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const plugin_check check = {.with = cases[i][1], .expect = "2"};
        ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, check_identity(test_runtime(state), cases[i][0], check),
                     cases[i][1], "cannot hold");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(integers_are_exact),
        TEST(an_integer_may_be_given_a_tolerance),
        TEST(an_argument_that_does_not_fit_is_refused),
    };
    return RUN_TESTS(tests);
}
