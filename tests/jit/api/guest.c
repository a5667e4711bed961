// The library prints nothing, and leaves the process's signals and directory alone.
#include "support.h"

#include <signal.h>

// Loads that succeed with a warning, fail to compile and fail to link. Returns how many failed.
static int do_some_work(test_fixture *fixture) {
    test_start(fixture, PLUGIN_OPTIONS(plugin_runtime_options, .cache_directory = ""));
    const char *const *source =
        PLUGIN_STRINGS("__device__ float f(float x) { int unused; return x; }", "not C++",
                       "__device__ float g(); __device__ float f(float) { return g(); }");
    int failed = 0;
    for (; *source; source++)
        failed += plugin_load_source(fixture->runtime, "f", *source, NULL, NULL) != PLUGIN_OK;
    return failed;
}

static void nothing_is_printed(void **state) {
    test_capture_output(*state);
    const int failed = do_some_work(*state);
    const char *output = test_captured_output(*state);
    assert_string_equal(output, "");
    assert_int_equal(failed, 2);
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "unused"), 1);
}

static void signals_and_the_directory_are_left_alone(void **state) {
    g_autofree char *directory_before = g_get_current_dir();
    assert_int_equal(do_some_work(*state), 2);
    g_autofree char *directory_after = g_get_current_dir();
    assert_string_equal(directory_after, directory_before);

    sigset_t blocked;
    assert_int_equal(pthread_sigmask(SIG_BLOCK, NULL, &blocked), 0);
    const int signals[] = {SIGINT, SIGTERM, SIGPIPE, SIGCHLD, SIGHUP, SIGALRM};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction action;
        assert_int_equal(sigaction(signals[i], NULL, &action), 0);
        if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
            fail_msg("%s has a handler", g_strsignal(signals[i]));
        assert_false(sigismember(&blocked, signals[i]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(nothing_is_printed),
        TEST(signals_and_the_directory_are_left_alone),
    };
    return RUN_TESTS(tests);
}
