// When a part of the toolchain is missing, the error says which.
#include "common.h"

#include <unistd.h>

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

// Links to the parts of the toolkit in use, in directories as NVIDIA's wheels have them.
static void link_wheels(test_fixture *fixture, const plugin_system *real,
                        const char *const *folders) {
    g_autofree char *include = g_path_get_dirname(real->toolkit_path);
    g_autofree char *bin = g_path_get_dirname(real->nvcc_path);
    g_autofree char *lib = g_build_filename(include, "lib", NULL);
    const plugin_pair links[] = {{"include", real->toolkit_path}, {"lib", lib}, {"bin", bin}};
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        g_autofree char *folder = g_build_filename(fixture->directory, "nvidia", folders[i], NULL);
        g_autofree char *link = g_build_filename(folder, links[i].name, NULL);
        assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
        assert_int_equal(symlink(links[i].value, link), 0);
    }
}

static void expect_toolkit_in(const char *home, const char *words) {
    g_autofree char *before = g_strdup(g_getenv("CUDA_HOME"));
    g_setenv("CUDA_HOME", home, TRUE);
    g_autoptr(plugin_system) system = plugin_system_inspect();
    const plugin_status status = create_and_load(PLUGIN_DEVICE_NONE, NULL);
    g_setenv("CUDA_HOME", before ? before : "", TRUE);
    ASSERT_OK(status);
    ASSERT_CONTAINS(system->toolkit_path, words);
}

static void the_toolkit_is_found_at_run_time(void **state) {
    g_autoptr(plugin_system) real = plugin_system_inspect();
    link_wheels(*state, real, PLUGIN_STRINGS("cuda_runtime", "cuda_nvrtc", "cuda_nvcc"));
    expect_toolkit_in(test_path(*state, "nvidia"), "nvidia/cuda_runtime/include");
    link_wheels(*state, real, PLUGIN_STRINGS("cu13", "cu13", "cu13"));
    expect_toolkit_in(test_path(*state, "nvidia"), "nvidia/cu13/include");
    expect_toolkit_in(test_path(*state, "nvidia/cu13"), "nvidia/cu13/include");
}

// Only the user's own headers are held to the limit, and the toolkit's are far larger.
static void a_linked_toolkit_keeps_its_headers(void **state) {
    g_autoptr(plugin_system) real = plugin_system_inspect();
    g_autofree char *long_name = g_strnfill(200, 'x');
    link_wheels(*state, real, PLUGIN_STRINGS("cu13", "cu13", "cu13"));
    assert_int_equal(symlink("nvidia", test_path(*state, long_name)), 0);
    g_autofree char *before = g_strdup(g_getenv("CUDA_HOME"));
    g_setenv("CUDA_HOME", test_path(*state, long_name), TRUE);
    test_start(*state,
               PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE,
                              .cache_directory = "",
                              .limits = PLUGIN_OPTIONS(plugin_limits, .source_bytes = 4096)));
    const plugin_status status =
        plugin_load_source(test_runtime(state), "twice", "#include <cuda_fp16.h>\n" TWICE,
                           PLUGIN_OPTIONS(plugin_load_options, .compiler = "nvcc"), ERROR);
    g_setenv("CUDA_HOME", before ? before : "", TRUE);
    ASSERT_OK(status);
}

static void a_toolkit_that_cannot_serve_is_passed_over(void **state) {
    test_write(*state, "old/include/cuda.h", "\n#define CUDA_VERSION 11080\n");
    test_write(*state, "partial/include/cuda.h", "\n#define CUDA_VERSION 13000\n");
    for (const char *const *home = PLUGIN_STRINGS("old", "partial", "absent"); *home; home++)
        expect_toolkit_in(test_path(*state, *home), GP_CUDA_ROOT);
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
        {"#!/bin/sh\n[ -s twin/twin0.cpp ] || exit 0\necho 'virtual memory exhausted' >&2\nexit "
         "1\n",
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
    const struct CMUnitTest tests[] = {CASE(no_worker),
                                       CASE(no_toolkit),
                                       CASE(the_toolkit_is_found_at_run_time),
                                       CASE(a_linked_toolkit_keeps_its_headers),
                                       CASE(a_toolkit_that_cannot_serve_is_passed_over),
                                       CASE(no_host_compiler),
                                       CASE(a_broken_host_compiler_is_not_blamed_on_the_plugin),
                                       CASE(all_is_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
