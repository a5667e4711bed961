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

static void says_how_to_bind_an_empty_slot(void **state) {
    test_write(*state, "kernels.cu",
               "PLUGIN_SLOT(rule, float(float));\n"
               "PLUGIN_SLOT(bound, float(float));\n"
               "__global__ void step(float *x) { *x = rule(bound(*x)); }\n");
    test_write(*state, "f.cu", test_adder("f", 1));
    test_write(*state, "plugins.yaml",
               "version: 1\ndispatcher: kernels.cu\nplugins: f.cu\nslots: {bound: f}\n");
    const char *err = GPUPLUG(0, "check", "plugins.yaml", "--strict").err;
    ASSERT_CONTAINS(err, "slots: {rule: FUNCTION}");
    assert_null(strstr(err, "slot bound"));
}

static void says_which_compiler_ran(void **state) {
    test_write(*state, "f.cu",
               "#ifdef __GNUC__\n__device__ float f(float x) { return x; }\n#endif\n");
    ASSERT_CONTAINS(GPUPLUG(0, "check", "f.cu").err, "f: compiled by nvcc: ");
    ASSERT_CONTAINS(GPUPLUG(0, "check", "f.cu", "--json").out, "f.cu:1 tests __GNUC__");
    GPUPLUG(1, "check", "f.cu", "--compiler", "nvrtc");
    GPUPLUG(2, "check", "f.cu", "--compiler", "gcc");
}

static void strict_fails_on_a_warning_and_on_a_check_that_cannot_run(void **state) {
    test_write(*state, "f.cu", test_adder("f", 1));
    GPUPLUG(0, "check", "f.cu", "--strict");
    test_write(*state, "fib.cu", FIBONACCI);
    ASSERT_CONTAINS(GPUPLUG(1, "check", "fib.cu", "--strict").err, "allows no warning");
    test_write(*state, "plugins.yaml",
               "version: 1\nplugins: [{source: f.cu, checks: [{with: '1', expect: '2'}]}]\n");
    g_autoptr(plugin_system) system = plugin_system_inspect();
    GPUPLUG(0, "check", "plugins.yaml");
    GPUPLUG(system->driver_problem ? 1 : 0, "check", "plugins.yaml", "--strict");
}

static void reports_every_failing_check(void **state) {
    test_write(*state, "f.cu", "__device__ float f(float x) { assert(x < 5); return x; }");
    test_write(*state, "g.cu", test_adder("g", 1));
    test_write(
        *state, "plugins.yaml",
        "version: 1\nplugins:\n"
        "  - source: f.cu\n    checks: [{with: '1', expect: '7'}, {with: '9', expect: '9'},\n"
        "             {with: '2', expect: '2'}, {with: '3', expect: '8'}]\n"
        "  - {source: g.cu, checks: [{with: '4', expect: '4'}]}\n");
    const command_result result = GPUPLUG(1, "check", "plugins.yaml");
    for (const char *const *words =
             PLUGIN_STRINGS("f(1) gave", "f(9) faulted", "f(3) gave", "g(4) gave");
         *words; words++)
        ASSERT_CONTAINS(result.err, *words);
    assert_null(strstr(result.err, "f(2)"));
}

static void writes_ptx_and_cubins(void **state) {
    test_write(*state, "f.cu", test_adder("f", 1));
    GPUPLUG(0, "check", "f.cu", "--emit", "out/deep");
    ASSERT_CONTAINS(test_read(*state, test_path(*state, "out/deep/f.ptx")), "_Z1ff");
    assert_memory_equal(test_read(*state, test_path(*state, "out/deep/f.cubin")), "\177ELF", 4);
    ASSERT_CONTAINS(GPUPLUG(0, "check", "out/deep/f.ptx").out, "f/f");
    ASSERT_CONTAINS(GPUPLUG(1, "check", "f.cu", "--emit", "f.cu").err, "cannot make");
}

static int run_clangd(void **state, const char *clangd, const char *file) {
    g_autofree char *option = g_strconcat("--check=", test_path(*state, file), NULL);
    g_autofree char *said = NULL;
    assert_true(g_spawn_sync(NULL, (char *[]){(char *)clangd, option, NULL}, NULL, G_SPAWN_DEFAULT,
                             NULL, NULL, NULL, &said, NULL, NULL));
    ASSERT_CONTAINS(said, "All checks completed");
    // It also tries each of its refactorings, whose failures are not the file's.
    const gboolean errors =
        g_regex_match_simple("^E\\[.*\\] Line \\d+: ", said, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    if (errors)
        print_message("%s", said);
    return errors;
}

static void writes_flags_with_which_clangd_finds_no_error(void **state) {
    test_write(*state, "include/cell.h", "struct Cell { float v; };\n");
    test_write(
        *state, "plugins.yaml",
        "version: 1\ninterfaces:\n  model: {signature: 'float(Cell &)', header: include/cell.h}\n"
        "plugins: [{source: a b/f.cu, interface: model, defines: {GAIN: 2}}]\n");
    const char *valid = "#include <cuda/std/array>\n#include <cuda_fp16.h>\n#include <memory>\n"
                        "struct P { float a = 1; };\nPLUGIN_PARAMETERS(P, a);\n"
                        "__device__ float sum;\nPLUGIN_KEEP(sum);\n"
                        "__device__ float f(const P &p, Cell &c) {\n"
                        "    atomicAdd(&sum, __half2float(__float2half(c.v)) + threadIdx.x);\n"
                        "    return GAIN * erff(p.a) + cuda::std::array<float, 1>{1}[0];\n}\n";
    test_write(*state, "a b/f.cu", valid);
    test_write(*state, "compile_commands.json",
               "[{\"directory\": \"/\", \"file\": \"/main.c\", \"command\": \"cc /main.c\"}]");
    GPUPLUG(0, "check", "plugins.yaml", "--compile-commands", ".");
    const char *database = test_read(*state, test_path(*state, "compile_commands.json"));
    ASSERT_CONTAINS(database, "-DGAIN=2");
    ASSERT_CONTAINS(database, "cc /main.c");
    const char *clangd = "/usr/bin/clangd";
    if (!g_file_test(clangd, G_FILE_TEST_IS_EXECUTABLE))
        skip();
    assert_false(run_clangd(state, clangd, "a b/f.cu"));
    test_write(*state, "a b/f.cu", "__device__ float f(Cell &c) { return c.w; }\n");
    assert_true(run_clangd(state, clangd, "a b/f.cu"));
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
        TEST_WITHOUT_RUNTIME(says_how_to_bind_an_empty_slot),
        TEST_WITHOUT_RUNTIME(says_which_compiler_ran),
        TEST_WITHOUT_RUNTIME(strict_fails_on_a_warning_and_on_a_check_that_cannot_run),
        TEST_WITHOUT_RUNTIME(reports_every_failing_check),
        TEST_WITHOUT_RUNTIME(writes_ptx_and_cubins),
        TEST_WITHOUT_RUNTIME(writes_flags_with_which_clangd_finds_no_error),
        TEST_WITHOUT_RUNTIME(failure_is_json_too),
        TEST_WITHOUT_RUNTIME(runs_a_manifests_checks),
        TEST_WITHOUT_RUNTIME(warns_of_options_that_a_manifest_leaves_unused),
        TEST_WITHOUT_RUNTIME(shows_progress_on_a_terminal_only),
        TEST_WITHOUT_RUNTIME(fills_the_cache_which_can_be_cleared),
        TEST_WITHOUT_RUNTIME(info_says_what_was_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
