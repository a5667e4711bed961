// A watched edit that failed for a reason outside its files goes live once that reason has gone.
#include "watching.h"

#include <sys/resource.h>
#include <sys/stat.h>

#define ERRORS(fixture) test_count_events(fixture, PLUGIN_EVENT_ERROR, "")

static void a_file_moves_between_watched_directories(void **state) {
    test_fixture *f = *state;
    save_plugin(f, "one/a.cu", "1");
    save_plugin(f, "two/b.cu", "2");
    ASSERT_OK(WATCH(f, "one"));
    ASSERT_OK(WATCH(f, "two"));
    move(f, "one/a.cu", "two/a.cu");
    test_await_events(f, PLUGIN_EVENT_LOADED, "loaded a", 2);
    ASSERT_VALUE(f, "a", 1);
}

static void a_budget_is_freed(void **state) {
    test_fixture *f = *state;
#define HOARD(name)                                                                                \
    "__constant__ float table[10000] = {5};\n"                                                     \
    "__device__ float " name "(float x) { return table[int(x) - 1]; }\n"
    ASSERT_OK(plugin_load_source(f->runtime, "first", HOARD("first"), NULL, ERROR));
    test_write(f, "d/second.cu", HOARD("second"));
    save_plugin(f, "d/broken.cu", "not_there");
    ASSERT_OK(WATCH(f, "d"));
    test_await_events(f, PLUGIN_EVENT_ERROR, "__constant__", 1);

    // A commit that frees nothing brings another attempt, whose compile is its only event.
    const unsigned compiles = test_count_events(f, PLUGIN_EVENT_PROGRESS, "");
    test_load_adder(f->runtime, "other", 1);
    test_await_events(f, PLUGIN_EVENT_PROGRESS, "", compiles + 2);
    ASSERT_OK(plugin_unload(f->runtime, "first", ERROR));
    AWAIT_VALUE(f, "second", 5);
    assert_int_equal(ERRORS(f), 2);
}

static void a_place_among_the_plugins_is_freed(void **state) {
    test_fixture *f = *state;
    test_start(f, PLUGIN_OPTIONS(plugin_runtime_options,
                                 .limits = PLUGIN_OPTIONS(plugin_limits, .plugins = 1)));
    test_load_adder(f->runtime, "first", 1);
    save_plugin(f, "d/a.cu", "1");
    ASSERT_OK(WATCH(f, "d"));
    test_await_events(f, PLUGIN_EVENT_ERROR, "limit of 1", 1);
    ASSERT_OK(plugin_unload(f->runtime, "first", ERROR));
    AWAIT_VALUE(f, "a", 1);
}

static void a_binding_goes(void **state) {
    test_fixture *f = *state;
    save_plugin(f, "d/a.cu", "1");
    ASSERT_OK(WATCH(f, "d"));
    plugin_slot chosen = 0;
    ASSERT_OK(plugin_declare_slot(f->runtime, "chosen", "a", &chosen, ERROR));
    test_write(f, "d/a.cu",
               "__device__ float b(float) { return 2; }\nPLUGIN_EXPORT(float(float), b);\n");
    test_await_events(f, PLUGIN_EVENT_ERROR, "is bound to it", 1);
    ASSERT_OK(plugin_bind(f->runtime, chosen, 0, NULL, ERROR));
    AWAIT_VALUE(f, "b", 2);
    assert_int_equal(ERRORS(f), 1);
}

static void what_a_manifests_edit_lacked_arrives(void **state) {
    test_fixture *f = *state;
    save_plugin(f, "a.cu", "1");
    save_manifest(f, "");
    ASSERT_OK(WATCH(f, "plugins.yaml"));
    save_manifest(f, "plugins: a.cu\nslots: {s: late}");
    test_await_events(f, PLUGIN_EVENT_ERROR, "'late'", 1);
    const unsigned compiles = test_count_events(f, PLUGIN_EVENT_PROGRESS, "");
    test_load_adder(f->runtime, "other", 1);
    test_await_events(f, PLUGIN_EVENT_PROGRESS, "", compiles + 2);
    test_load_adder(f->runtime, "late", 6);
    AWAIT_VALUE(f, "s", 7);
    assert_int_equal(ERRORS(f), 1);
}

static void descriptors_come_back(void **state) {
    test_skip_under_sanitizer(); // it needs descriptors of its own
    test_fixture *f = *state;
    save_plugin(f, "next/a.cu", "2");
    save_plugin(f, "d/a.cu", "1");
    ASSERT_OK(WATCH(f, "d"));
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    // Not 0, since poll() refuses more descriptors than the limit.
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, usual.rlim_max}), 0);
    move(f, "next/a.cu", "d/a.cu");
    test_await_events(f, PLUGIN_EVENT_ERROR, "a.cu", 1);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    AWAIT_VALUE(f, "a", 2);
    assert_int_equal(test_count_events(f, PLUGIN_EVENT_ERROR, "a.cu"), 1);
}

// The host's compiler is a script, which kills the worker that runs it for as long as a file
// exists.
static void a_killed_worker_is_replaced(void **state) {
    test_fixture *f = *state;
    if (test_on_gpu())
        skip();
    const char *compiler = test_write(
        f, "compiler", "#!/bin/sh\n[ -e \"$0.kills\" ] && kill -9 $PPID\nexec c++ \"$@\"\n");
    assert_int_equal(chmod(compiler, 0700), 0);
    test_write(f, "compiler.kills", "");
    save_plugin(f, "d/a.cu", "1");
    g_setenv("GPUPLUG_CXX", compiler, TRUE);
    test_start(f, &(plugin_runtime_options){.directories = PLUGIN_STRINGS(test_path(f, "d"))});
    test_await_events(f, PLUGIN_EVENT_PROGRESS, "", 3);
    move(f, "compiler.kills", "compiler.spares");
    AWAIT_VALUE(f, "a", 1);
    assert_int_equal(test_count_events(f, PLUGIN_EVENT_ERROR, "died"), 1);
    g_clear_pointer(&f->runtime, plugin_runtime_destroy);
    g_unsetenv("GPUPLUG_CXX");
}

int main(void) {
    test_begin();
    const struct CMUnitTest tests[] = {
        TEST(a_file_moves_between_watched_directories),
        TEST(a_budget_is_freed),
        TEST_WITHOUT_RUNTIME(a_place_among_the_plugins_is_freed),
        TEST(a_binding_goes),
        TEST(what_a_manifests_edit_lacked_arrives),
        TEST(descriptors_come_back),
        TEST_WITHOUT_RUNTIME(a_killed_worker_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
