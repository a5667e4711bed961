// Looking at users' source without compiling it.
#include "expect.h"

#include "toolchain/compiler/qualifiers.h"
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

static char *qualified(const char *text, const char *const *names) {
    g_autofree char *marked = g_strconcat("# 1 \"/a.cu\"\n", text, NULL);
    g_autofree char *result = gp_add_qualifiers(marked, names, NULL);
    GString *brief = g_string_new(strchr(result, '\n') + 1);
    g_string_replace(brief, "__attribute__((host)) ", "H ", 0);
    g_string_replace(brief, "__attribute__((device)) ", "D ", 0);
    return g_string_free(brief, FALSE);
}

UNIT_TEST(qualifiers_go_on_declarations_and_not_on_uses) {
    const char *const *names = PLUGIN_STRINGS("f", "V", "gain", "operator+", "operator()");
    ASSERT_GIVES(qualified("int f(int); int g() { return f(1); } int x = f(2);", names),
                 "int H D f(int); int g() { return f(1); } int x = f(2);");
    ASSERT_GIVES(
        qualified("struct V { int gain; V() : gain(f(1)) {} ~V(); V operator+(V); };", names),
        "struct V { int gain; H D V() : gain(f(1)) {} H D ~V(); V H D operator+(V); };");
    ASSERT_GIVES(qualified("namespace n { float gain[2] = {1}; int V::operator()(int) {} }", names),
                 "namespace n { float D gain[2] = {1}; int H D V::operator()(int) {} }");
    ASSERT_GIVES(qualified("template <class T> T f(T);", names), "template <class T> T H D f(T);");
    ASSERT_GIVES(qualified("__attribute__((device)) int f();", names), "D int f();");
    ASSERT_GIVES(qualified("# 1 \"/usr/include/f.h\"\nint f();", names),
                 "# 1 \"/usr/include/f.h\"\nint f();");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comments_and_literals_hide_their_words),
        cmocka_unit_test(an_include_gives_its_header),
        cmocka_unit_test(qualifiers_go_on_declarations_and_not_on_uses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
