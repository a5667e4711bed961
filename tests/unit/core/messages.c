// From compilers' logs to messages.
#include "expect.h"

#include "base/error.h"
#include "toolchain/diagnostics.h"

static char *rewrite(const char *log, gboolean warnings) {
    char path[] = "/a.cu";
    char text[] = "\n__device__ float gelu(float x);";
    plugin_load_options options = {0};
    const gp_source source = {.name = path, .path = path, .text = text, .options = &options};
    const gp_log_context context = {.source = &source,
                                    .exports = PLUGIN_PAIRS({"gelo", "rule"}, {"gelu", "rule"})};
    g_autoptr(GArray) list = gp_read_compile_log(log, &context, warnings);
    return gp_diagnostics_render(list);
}

UNIT_TEST(errors_and_warnings_come_apart_with_their_columns) {
    const char *log = "/a.cu(1): warning #177-D: unused\n\n"
                      "/a.cu(3): error: no y\n  x = y;\n      ^\n\n"
                      "/a.cu(3): error: again\n  x = y;\n      ^\n\n2 errors detected\n";
    ASSERT_GIVES(rewrite(log, FALSE), "/a.cu:3:5: error: no y\n  x = y;\n      ^");
    ASSERT_GIVES(rewrite(log, TRUE), "/a.cu:1: warning: unused");
}

UNIT_TEST(a_line_has_each_distinct_warning_once) {
    ASSERT_GIVES(
        rewrite("/a.cu(1): warning #177-D: unused\n\n/a.cu(1): warning #940-D: no return\n\n"
                "/a.cu(1): warning #177-D: unused\n",
                TRUE),
        "/a.cu:1: warning: unused\n/a.cu:1: warning: no return");
}

UNIT_TEST(errors_are_cut_short_with_a_note_and_warnings_never) {
    g_autoptr(GString) log = g_string_new(NULL);
    for (int line = 1; line <= 30; line++)
        g_string_append_printf(log, "/a.cu(%d): warning: odd\n/a.cu(%d): error: bad\n", line, line);
    g_autofree char *warnings = rewrite(log->str, TRUE);
    ASSERT_CONTAINS(warnings, "/a.cu:30: warning: odd");
    g_autofree char *errors = rewrite(log->str, FALSE);
    ASSERT_CONTAINS(errors, "/a.cu:20: error: bad\n/a.cu: note: only the first 20 of 30 errors");
}

UNIT_TEST(a_header_gives_an_error_for_each_line_that_led_there) {
    ASSERT_GIVES(rewrite("ours.cuh(9): error: bad\n   instantiation at line 4 of /a.cu\n"
                         "ours.cuh(12): error: worse\n   instantiation at line 4 of /a.cu\n"
                         "ours.cuh(9): error: bad\n   instantiation at line 6 of /a.cu\n",
                         FALSE),
                 "/a.cu:4: error: bad\n/a.cu:6: error: bad");
}

UNIT_TEST(errors_elsewhere_move_to_the_users_file) {
    ASSERT_GIVES(rewrite("ours.cuh(9): error: bad\n   instantiation at line 4 of /a.cu\n", FALSE),
                 "/a.cu:4: error: bad");
    ASSERT_GIVES(
        rewrite("<exports>(2): error: identifier \"rule\" is undefined\n", FALSE),
        "/a.cu:2: error: cannot export 'gelu' as rule: no interface of that name is declared");
    g_autofree char *absent =
        rewrite("<exports>(1): error: identifier \"gelo\" is undefined\n", FALSE);
    ASSERT_CONTAINS(absent, "did you mean 'gelu'?");
}

UNIT_TEST(an_unknown_log_is_shown_demangled) {
    ASSERT_GIVES(rewrite("ptxas fatal: no '_Z1fi$gp0123456789ab'\n", FALSE),
                 "/a.cu: error: it cannot be compiled:\n  ptxas fatal: no 'f(int)'");
}

UNIT_TEST(only_a_near_word_is_suggested) {
    ASSERT_GIVES(gp_suggest("gleu", PLUGIN_STRINGS("relu", "gelu")), "; did you mean 'gelu'?");
    ASSERT_GIVES(gp_suggest("tanh", PLUGIN_STRINGS("relu", "gelu")), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_and_warnings_come_apart_with_their_columns),
        cmocka_unit_test(a_line_has_each_distinct_warning_once),
        cmocka_unit_test(errors_are_cut_short_with_a_note_and_warnings_never),
        cmocka_unit_test(a_header_gives_an_error_for_each_line_that_led_there),
        cmocka_unit_test(errors_elsewhere_move_to_the_users_file),
        cmocka_unit_test(an_unknown_log_is_shown_demangled),

        cmocka_unit_test(only_a_near_word_is_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
