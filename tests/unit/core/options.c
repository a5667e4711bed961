// Checking and copying a caller's options, and the words in them.
#include "expect.h"

#include "base/error.h"
#include "base/options.h"

static plugin_status try_copy(const void *options, plugin_error **error) {
    GError *failure = NULL;
    gp_options_free(&gp_load_options,
                    gp_options_copy(&gp_load_options, options, "/base", &failure));
    return gp_finish(failure, error);
}

UNIT_TEST(a_copy_is_deep_and_has_absolute_paths) {
    char text[] = "a";
    plugin_load_options *copy =
        gp_options_copy(&gp_load_options,
                        LOAD_OPTIONS(.name = text, .defines = PLUGIN_PAIRS({text, NULL}),
                                     .include_paths = PLUGIN_STRINGS(text, "/b"),
                                     .checks = (const plugin_check[]){{.self_test = text}, {0}}),
                        "/base", NULL);
    text[0] = 'z';
    assert_string_equal(copy->name, "a");
    assert_string_equal(copy->defines[0].name, "a");
    assert_null(copy->defines[0].value);
    assert_string_equal(copy->include_paths[0], "/base/a");
    assert_string_equal(copy->include_paths[1], "/b");
    assert_string_equal(copy->checks[0].self_test, "a");
    gp_options_free(&gp_load_options, copy);
}

UNIT_TEST(a_bad_option_is_named) {
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, try_copy(LOAD_OPTIONS(.max_registers = 256), ERROR),
                 "max_registers", "24 to 255");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 try_copy(LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"A", "1\n2"})), ERROR), "defines",
                 "'1?2'");
    const plugin_check incomplete[] = {{.call = "f"}, {0}};
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, try_copy(LOAD_OPTIONS(.checks = incomplete), ERROR),
                 "checks", "'expect'");
}

UNIT_TEST(a_struct_may_be_of_another_release) {
    struct {
        plugin_load_options known;
        size_t added;
    } longer = {.known.size = sizeof longer};
    ASSERT_OK(try_copy(NULL, ERROR));
    ASSERT_OK(try_copy(&longer, ERROR));
    longer.added = 1;
    ASSERT_FAILS(PLUGIN_ERROR_UNSUPPORTED, try_copy(&longer, ERROR), "this release");
    ASSERT_OK(try_copy(&(plugin_load_options){.size = sizeof(size_t), .name = "not/read"}, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, try_copy(&(plugin_load_options){0}, ERROR), "size field");
}

UNIT_TEST(options_are_compared_by_effect) {
    const plugin_load_options *a = LOAD_OPTIONS(.stack = 64, .defines = PLUGIN_PAIRS({"A", "BC"}));
    const plugin_load_options *b = LOAD_OPTIONS(.stack = 64, .defines = PLUGIN_PAIRS({"AB", "C"}));
    assert_true(gp_options_equal(&gp_load_options, a, b, GP_OPTION_SETTING));
    assert_false(gp_options_equal(&gp_load_options, a, b, GP_OPTION_CODE));
}

static void expect_words(gp_word_check check, const char *const *good, const char *const *bad) {
    for (; *good; good++) {
        if (!check(*good, NULL))
            fail_msg("'%s' was refused", *good);
    }
    for (; *bad; bad++) {
        if (check(*bad, NULL))
            fail_msg("'%s' was accepted", *bad);
    }
}

UNIT_TEST(words_cannot_become_anything_else) {
    expect_words(gp_check_name, PLUGIN_STRINGS("my \"größe\".v2"),
                 PLUGIN_STRINGS("", "a/b", "a\n", "\xff"));
    expect_words(gp_check_identifier, PLUGIN_STRINGS("_a1", "größe"),
                 PLUGIN_STRINGS("", "1a", "a-b"));
    expect_words(gp_check_macro, PLUGIN_STRINGS("A", "F(x, ...)"),
                 PLUGIN_STRINGS("A\n", "A=1", "F(x"));
    expect_words(gp_check_line, PLUGIN_STRINGS("", "\"a\\n\"\t+ 1"),
                 PLUGIN_STRINGS("a\rb", "a\\", "a\\ \t"));
    expect_words(gp_check_fragment, PLUGIN_STRINGS("void(Neuron &, float)", "n::f<float, -3>"),
                 PLUGIN_STRINGS("", "a, b", "f); g(", "f<int", "f/*", "\"f\""));
    expect_words(gp_check_path, PLUGIN_STRINGS("a b/\xff"), PLUGIN_STRINGS("", "a\nb"));
    expect_words(gp_check_standard, PLUGIN_STRINGS("c++17", "c++20"), PLUGIN_STRINGS("c++14"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_is_deep_and_has_absolute_paths),
        cmocka_unit_test(a_bad_option_is_named),
        cmocka_unit_test(a_struct_may_be_of_another_release),
        cmocka_unit_test(options_are_compared_by_effect),
        cmocka_unit_test(words_cannot_become_anything_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
