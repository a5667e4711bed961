// When a part of the toolchain is missing, the error says which.
#include "common.h"

static void expect_toolkit_problem(const char *words) {
    ASSERT_FAILS(PLUGIN_ERROR_TOOLCHAIN, create_and_load(PLUGIN_DEVICE_NONE, NULL), words);
    g_autoptr(plugin_system) system = plugin_system_inspect();
    ASSERT_CONTAINS(system->toolkit_problem, words);
    assert_null(system->toolkit_path);
}

static void all_is_found(G_GNUC_UNUSED void **state) {
    g_autoptr(plugin_system) system = plugin_system_inspect();
    assert_null(system->toolkit_problem);
    assert_null(system->host_compiler_problem);
    assert_true(system->toolkit_version >= 12090);
    assert_true(g_file_test(system->toolkit_path, G_FILE_TEST_IS_DIR));
    assert_true(g_file_test(system->worker_path, G_FILE_TEST_IS_EXECUTABLE));
}

static void no_worker(void **state) {
    const test_fixture *fixture = *state;
    g_setenv("GPUPLUG_PROGRAM_DIR", fixture->directory, TRUE);
    expect_toolkit_problem("gpuplug-worker");
    expect_toolkit_problem(fixture->directory);
}

// The dynamic loader ends a worker like this when the toolkit has been removed.
static void no_toolkit(void **state) {
    use_as_worker(*state, "#!/bin/sh\n"
                          "echo \"$0: error while loading shared libraries: libnvrtc.so.13:\" \\\n"
                          "     'cannot open shared object file: No such file or directory' >&2\n"
                          "exit 127\n");
    expect_toolkit_problem("libnvrtc.so.13");
    expect_toolkit_problem("CUDA");
}

static void no_host_compiler(void **state) {
    const char *compiler = test_path(*state, "no-such-c++");
    g_setenv("GPUPLUG_CXX", compiler, TRUE);
    ASSERT_FAILS(PLUGIN_ERROR_TOOLCHAIN, create_and_load(PLUGIN_DEVICE_CPU, NULL), compiler);
    ASSERT_OK(create_and_load(PLUGIN_DEVICE_NONE, NULL));
    g_autoptr(plugin_system) system = plugin_system_inspect();
    ASSERT_CONTAINS(system->host_compiler_problem, compiler);
    assert_null(system->host_compiler);
    assert_null(system->toolkit_problem);
}

static void a_broken_host_compiler_is_not_blamed_on_the_plugin(void **state) {
    test_fixture *fixture = *state;
    static const struct {
        const char *script, *words;
    } compilers[] = {
        {"#!/no/such/interpreter\n", "cannot start the host compiler"},
        {"#!/bin/sh\necho \"c++: fatal error: cannot execute 'cc1plus'\" >&2\nexit 1\n", "cc1plus"},
        {"#!/bin/sh\nkill -KILL $$\n", "died"},
        {"#!/bin/sh\n", "built nothing"},
        {"#!/bin/sh\n[ -s twin/twin0.cpp ] || exit 0\necho 'virtual memory exhausted' >&2\nexit 1\n",
         "memory exhausted"},
    };
    restart(fixture, PLUGIN_DEVICE_CPU);
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        use_as_compiler(fixture, compilers[i].script);
        ASSERT_FAILS(PLUGIN_ERROR_TOOLCHAIN,
                     plugin_load_source(fixture->runtime, "twice", TWICE, NULL, ERROR),
                     test_path(fixture, "c++"), compilers[i].words);
    }
    g_unsetenv("GPUPLUG_CXX");
    ASSERT_OK(plugin_load_source(fixture->runtime, "twice", TWICE, NULL, ERROR));
    ASSERT_FAILS(
        PLUGIN_ERROR_UNSUPPORTED,
        plugin_load_source(fixture->runtime, "lane",
                           "__device__ float lane(float x) { return __shfl_sync(~0u, x, 0); }",
                           NULL, ERROR),
        "only on a GPU");
}

int main(void) {
    const struct CMUnitTest tests[] = {CASE(no_worker), CASE(no_toolkit), CASE(no_host_compiler),
                                       CASE(a_broken_host_compiler_is_not_blamed_on_the_plugin),
                                       CASE(all_is_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
