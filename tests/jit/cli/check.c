// gpuplug check, info and cache.
#include "command.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIBONACCI "__device__ float fib(float n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"

static void shows_each_function(void **state) {
    const char *plugins = test_source_path(".", "plugins");
    const command_result text = GPUPLUG(0, "check", plugins);
    ASSERT_CONTAINS(text.out, "REGISTERS  STACK  SPILLS");
    ASSERT_CONTAINS(text.out, "log_add_exp/log_add_exp  float(float, float)");

    json_auto_t *reply = command_json(
        GPUPLUG(0, "check", test_source_path("plugins", "gelu.cu"), "--json", "--arch", "sm_80"));
    const char *architecture = NULL;
    const char *name = NULL;
    int registers = 0;
    assert_int_equal(json_unpack(reply, "{ss s[{ss si}!] s[]}", "architecture", &architecture,
                                 "slots", "name", &name, "registers", &registers, "warnings"),
                     0);
    assert_string_equal(architecture, "sm_80");
    assert_string_equal(name, "gelu/gelu");
    assert_in_range(registers, 1, 64);
}

static void warns_of_recursion(void **state) {
    test_write(*state, "fib.cu", FIBONACCI);
    const command_result text = GPUPLUG(0, "check", "fib.cu");
    ASSERT_CONTAINS(text.out, "(recursive)");
    ASSERT_CONTAINS(text.err, "warning");
    json_auto_t *reply = command_json(GPUPLUG(0, "check", "fib.cu", "--json"));
    ASSERT_CONTAINS(json_string_value(json_array_get(json_object_get(reply, "warnings"), 0)),
                    "recurs");
}

static void failure_is_json_too(void **state) {
    test_write(*state, "a \"b\"/broken.cu", "\n\n__device__ float broken(float x) { return y; }\n");
    json_auto_t *reply = command_json(GPUPLUG(1, "check", "a \"b\"/broken.cu", "--json"));
    const char *status = NULL;
    const char *file = NULL;
    int ok = TRUE;
    int line = 0;
    assert_int_equal(json_unpack(reply, "{sb ss s[{ss si}]}", "ok", &ok, "status", &status,
                                 "diagnostics", "file", &file, "line", &line),
                     0);
    assert_false(ok);
    assert_string_equal(status, "source");
    ASSERT_CONTAINS(file, "a \"b\"/broken.cu");
    assert_int_equal(line, 3);

    json_auto_t *absent = command_json(GPUPLUG(1, "check", "caf\xe9/absent.cu", "--json"));
    ASSERT_CONTAINS(json_string_value(json_object_get(absent, "error")), "caf\ufffd/absent.cu");
}

static void runs_a_manifests_checks(void **state) {
    test_write(*state, "twice.cu", "__device__ float twice(float x) { return 2 * x; }\n");
    test_write(*state, "wrong.yaml",
               "version: 1\n"
               "plugins: [{source: twice.cu, checks: [{call: twice, with: [2], expect: 5}]}]\n");
    // The CPU twin is always at hand in this suite.
    ASSERT_CONTAINS(GPUPLUG(1, "check", "wrong.yaml", "--json").out, "\"status\":\"check\"");
}

static void warns_of_options_that_a_manifest_leaves_unused(void **state) {
    test_write(*state, "fib.cu", FIBONACCI);
    test_write(*state, "m.yaml", "version: 1\n");
    ASSERT_CONTAINS(GPUPLUG(0, "check", "m.yaml", "--fast-math").err, "only -D and -I");
    assert_null(strstr(GPUPLUG(0, "check", "m.yaml", "-DA").err, "only -D"));
    assert_null(strstr(GPUPLUG(0, "check", "m.yaml", "fib.cu", "--stack", "64").err, "only -D"));
}

static void shows_progress_on_a_terminal_only(void **state) {
    const char *plugins = test_source_path(".", "plugins");
    assert_null(strchr(GPUPLUG(0, "check", plugins).err, '\r'));

    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_true(terminal >= 0 && unlockpt(terminal) == 0);
    g_setenv("TERM", "xterm", TRUE);
    const command_process process =
        command_start(*state, "", (command_process){.err_path = ptsname(terminal)},
                      PLUGIN_STRINGS("check", plugins, "-DUNCACHED"));
    g_autoptr(GString) shown = g_string_new(NULL);
    char block[256];
    for (ssize_t got = 0; (got = read(terminal, block, sizeof block)) > 0;)
        g_string_append_len(shown, block, got);
    close(terminal);
    assert_int_equal(command_finish(*state, process).status, 0);
    ASSERT_CONTAINS(shown->str, "compiled 2 of ");
    ASSERT_CONTAINS(shown->str, "\r\033[Kgpuplug: ");
}

static json_int_t cache_entries(void **state) {
    json_auto_t *reply = command_json(GPUPLUG(0, "cache", "--json"));
    return json_integer_value(json_object_get(reply, "entries"));
}

static void fills_the_cache_which_can_be_cleared(void **state) {
    g_autofree char *shared = g_strdup(g_getenv("GPUPLUG_CACHE_DIR"));
    g_setenv("GPUPLUG_CACHE_DIR", test_path(*state, "cache"), TRUE);
    test_write(*state, "fib.cu", FIBONACCI);
    assert_int_equal(cache_entries(state), 0);
    GPUPLUG(0, "check", "fib.cu");
    assert_true(cache_entries(state) > 0);
    ASSERT_CONTAINS(GPUPLUG(0, "cache").out, test_path(*state, "cache"));
    GPUPLUG(0, "cache", "clear");
    assert_int_equal(cache_entries(state), 0);
    g_setenv("GPUPLUG_CACHE_DIR", shared, TRUE);
}

static void info_says_what_was_found(void **state) {
    plugin_system *system = plugin_system_inspect();
    const char *out = GPUPLUG(0, "info").out;
    ASSERT_CONTAINS(out, system->toolkit_path);
    ASSERT_CONTAINS(out, system->host_compiler);
    ASSERT_CONTAINS(out, system->gpus->name ? system->gpus->name : "no GPU");
    ASSERT_CONTAINS(out, g_getenv("GPUPLUG_CACHE_DIR"));
    plugin_system_free(system);
    json_auto_t *reply = command_json(GPUPLUG(0, "info", "--json"));
    assert_string_equal(json_string_value(json_object_get(reply, "version")), plugin_version());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(shows_each_function),
        TEST_WITHOUT_RUNTIME(warns_of_recursion),
        TEST_WITHOUT_RUNTIME(failure_is_json_too),
        TEST_WITHOUT_RUNTIME(runs_a_manifests_checks),
        TEST_WITHOUT_RUNTIME(warns_of_options_that_a_manifest_leaves_unused),
        TEST_WITHOUT_RUNTIME(shows_progress_on_a_terminal_only),
        TEST_WITHOUT_RUNTIME(fills_the_cache_which_can_be_cleared),
        TEST_WITHOUT_RUNTIME(info_says_what_was_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
