// Looking at users' source without compiling it.
#include "expect.h"

#include "toolchain/source/host_code.h"
#include "toolchain/source/lexer.h"

UNIT_TEST(comments_and_literals_hide_their_words) {
    g_autoptr(GArray) tokens = gp_lex("// x \\\r\nx\r\n/* x */ \"\\\" x\" R\"a()\" x\n)a\"\n1'0 x");
    assert_int_equal(gp_line_of(tokens, "x"), 5);
    assert_int_equal(gp_line_of(tokens, "y"), 0);
}

UNIT_TEST(an_include_gives_its_header) {
    g_autoptr(GArray) tokens =
        gp_lex("# include <a/b.h> // c\n#include\"d.h\"\n#include E\n#include <f\n");
    assert_int_equal(tokens->len, 4);
    const gp_token *lines = &g_array_index(tokens, gp_token, 0);
    ASSERT_GIVES(gp_included_by(&lines[0]), "<a/b.h>");
    ASSERT_GIVES(gp_included_by(&lines[1]), "\"d.h\"");
    assert_null(gp_included_by(&lines[2]));
    assert_null(gp_included_by(&lines[3]));
}

static char *blanked(const char *text, const char *place) {
    char *copy = g_strdup(text);
    gp_blank_host_code(copy, "/a.cu", PLUGIN_STRINGS(place), NULL);
    return copy;
}

UNIT_TEST(only_the_blamed_declaration_is_blanked) {
    ASSERT_GIVES(blanked("int a;\nint f() {\n#if X\ng();\n#endif\n}\nint b;", "4 /a.cu"),
                 "int a;\n         \n#if X\n    \n#endif\n \nint b;");
    ASSERT_GIVES(blanked("namespace n { extern \"C\" { int a; } }", "1 /a.cu"),
                 "namespace n { extern \"C\" {        } }");
    ASSERT_GIVES(blanked("int a;", "1 /b.cu"), "int a;");
}

UNIT_TEST(what_the_device_may_need_is_never_blanked) {
    static const char *const kept[] = {
        "__device__ int f() { return y; }",
        "constexpr int n = y;",
        "static_assert(y);",
        "PLUGIN_EXPORT(rule, y);",
        "template <> int f<int>() { return y; }",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        ASSERT_GIVES(blanked(kept[i], "1 /a.cu"), kept[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comments_and_literals_hide_their_words),
        cmocka_unit_test(an_include_gives_its_header),
        cmocka_unit_test(only_the_blamed_declaration_is_blanked),
        cmocka_unit_test(what_the_device_may_need_is_never_blanked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
