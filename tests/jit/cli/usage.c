// Help, bad usage, and output that cannot be written.
#include "command.h"

static void refuses_bad_usage(void **state) {
    static const struct {
        const char *line, *words;
    } cases[] = {
        {"", "give a command"},
        {"walk", "'walk' is not a command"},
        {"run", "give a .cu file"},
        {"run a.cu --jsn", "--jsn is not an option"},
        {"run a.cu --values", "--values needs a value"},
        {"run a.cu --values 1 --values 2", "given twice"},
        {"run a.cu --function f --function g", "one --function"},
        {"run a.cu --device gpu0", "auto, cpu or a GPU's number"},
        {"run a.cu --device -1", "auto, cpu or a GPU's number"},
        {"check a.cu --device cpu", "--device is not an option"},
        {"check a.cu --max-registers many", "whole number"},
        {"check a.cu --max-registers 5", "24 to 255"},
        {"check a.cu --std c++98", "c++17"},
        {"check a.cu -D1=2", "macro"},
        {"check a.cu --arch hopper", "hopper"},
        {"serve a.cu", "--socket"},
        {"serve a.cu --socket=", "empty"},
        {"ctl status", "--socket"},
        {"ctl --socket s", "list, status, load"},
        {"ctl --socket s bind rule", "bind SLOT TARGET"},
        {"ctl --socket s bind rule gelu --clear", "bind SLOT TARGET"},
        {"ctl --socket s status --values 1", "expected: "},
        {"ctl --socket s instantiate a b c", "PARAMETER=VALUE"},
        {"ctl --socket s load a.YAML -DA", "manifest"},
        {"ctl --socket s load a.cu b.cu --function f", "STEM/NAME"},
        {"info a.cu", "no PATH"},
        {"cache empty", "cache clear"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) words = g_strsplit(cases[i].line, " ", 0);
        const command_result result = command_expect(*state, 2, "", (const char *const *)words);
        assert_string_equal(result.out, "");
        ASSERT_CONTAINS(result.err, cases[i].words);
    }
}

static void help_and_the_man_page_have_every_option(void **state) {
    g_autoptr(GString) manual =
        g_string_new(test_read(*state, test_source_path("docs", "gpuplug.1")));
    g_string_replace(manual, "\\-", "-", 0);
    g_autoptr(GRegex) option = g_regex_new("--[a-z-]+", 0, 0, NULL);
    const char *overview = GPUPLUG(0, "--help").out;
    for (const char *const *name = PLUGIN_STRINGS("run", "check", "serve", "ctl", "info", "cache");
         *name; name++) {
        ASSERT_CONTAINS(overview, *name);
        const char *help = GPUPLUG(0, *name, "--help").out;
        ASSERT_CONTAINS(help, "Examples:\n  gpuplug ");
        assert_string_equal(GPUPLUG(0, "help", *name).out, help);
        g_autoptr(GMatchInfo) match = NULL;
        assert_true(g_regex_match(option, help, 0, &match));
        for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
            g_autofree char *found = g_match_info_fetch(match, 0);
            ASSERT_CONTAINS(manual->str, found);
        }
    }
}

static void version_is_the_librarys(void **state) {
    g_autofree char *expected = g_strdup_printf("gpuplug %s\n", plugin_version());
    assert_string_equal(GPUPLUG(0, "--version").out, expected);
}

static void a_full_disk_is_a_failure(void **state) {
    const command_result result =
        command_finish(*state, command_start(*state, "", (command_process){.out_path = "/dev/full"},
                                             PLUGIN_STRINGS("--help")));
    assert_int_equal(result.status, 1);
    ASSERT_CONTAINS(result.err, "cannot write to standard output");
}

static void text_cannot_forge_a_log_line(void **state) {
    const char *err = GPUPLUG(1, "ctl", "--socket", "a\ngpuplug: b\r\033[2J\xc2\x9b", "status").err;
    ASSERT_CONTAINS(err, "a\n    gpuplug: b\\x0d\\x1b[2J\\xc2\\x9b");
    ASSERT_CONTAINS(GPUPLUG(1, "ctl", "--socket", "s", "unload", "caf\xe9").err, "not UTF-8");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(refuses_bad_usage),
        TEST_WITHOUT_RUNTIME(help_and_the_man_page_have_every_option),
        TEST_WITHOUT_RUNTIME(version_is_the_librarys),
        TEST_WITHOUT_RUNTIME(a_full_disk_is_a_failure),
        TEST_WITHOUT_RUNTIME(text_cannot_forge_a_log_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
