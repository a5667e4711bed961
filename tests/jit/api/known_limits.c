// The limits of the design that docs/reliability.md lists: each ends in a clear answer.
#include "support.h"

#include <poll.h>

// On the CPU the twin is built by the load itself.
static void a_late_twin_needs_its_headers_unchanged(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .cache_directory = ""));
    plugin_runtime *runtime = test_runtime(state);
    test_write(*state, "gain.h", "#define GAIN 2\n");
    const char *path = test_write(
        *state, "f.cu", "#include \"gain.h\"\n__device__ float f(float x) { return GAIN * x; }");
    ASSERT_OK(plugin_load(runtime, path, NULL, ERROR));
    test_write(*state, "gain.h", "#define GAIN 3\n");
    const plugin_slot slot = test_slot(runtime, "f");
    plugin_host_function *f = NULL;
    if (test_on_gpu())
        ASSERT_FAILS(PLUGIN_ERROR_CONFLICT,
                     plugin_host_acquire(runtime, slot, "float(float)", &f, ERROR), "gain.h",
                     "load it again");
    ASSERT_OK(plugin_load(runtime, path, NULL, ERROR));
    ASSERT_OK(plugin_host_acquire(runtime, slot, "float(float)", &f, ERROR));
    ASSERT_EQUAL(test_call(f, 1), 3);
    plugin_host_release(f);
}

static void a_trial_has_no_instances(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const char *source =
        "PLUGIN_SLOT(rule, float(float));\n__device__ float f(float x) { return rule(x); }";
    const plugin_check checks[] = {{.with = "1", .expect = "3"}, {0}};
    test_load_adder(runtime, "g", 2);
    ASSERT_OK(plugin_instantiate(runtime, "copy", "g", NULL, NULL, ERROR));
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "copy", NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_CHECK,
                 plugin_load_source(runtime, "f", source, LOAD_OPTIONS(.checks = checks), ERROR),
                 "rule", "empty");
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "g", NULL, ERROR));
    ASSERT_OK(plugin_load_source(runtime, "f", source, LOAD_OPTIONS(.checks = checks), ERROR));
}

static void await_pending(plugin_runtime *runtime) {
    struct pollfd pending = {.fd = plugin_pending_fd(runtime), .events = POLLIN};
    assert_int_equal(poll(&pending, 1, 120000), 1);
}

static void a_submitted_change_does_not_see_a_pending_file(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .manual_commit = true));
    plugin_runtime *runtime = test_runtime(state);
    test_write(*state, "models/f.cu", test_adder("f", 1));
    ASSERT_OK(plugin_watch(runtime, test_path(*state, "models"), NULL, ERROR));
    test_write(*state, "models/g.cu", test_adder("g", 2));
    await_pending(runtime);
    plugin_transaction *bind = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_bind(bind, "rule", "g", ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_transaction_submit(bind, NULL, ERROR), "'g'");
    await_pending(runtime);
    ASSERT_OK(plugin_commit_pending(runtime, NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "g", 0), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_late_twin_needs_its_headers_unchanged),
        TEST(a_trial_has_no_instances),
        TEST(a_submitted_change_does_not_see_a_pending_file),
    };
    return RUN_TESTS(tests);
}
