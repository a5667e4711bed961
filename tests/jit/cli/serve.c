// gpuplug serve, driven by gpuplug ctl.
#include "command.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#define CTL(status, ...) GPUPLUG(status, "ctl", "--socket", "control", __VA_ARGS__)
#define ASSERT_GIVES(name, input, output)                                                          \
    assert_string_equal(CTL(0, "run", name, "--values", input).out, output "\n")
#define SCALE(factor) "__device__ float scale(float x) { return " #factor " * x; }\n"

static command_process serve(void **state) {
    const command_process server =
        command_start(*state, "", (command_process){0},
                      PLUGIN_STRINGS("serve", "live", "--socket", "control", DEVICE));
    command_await(*state, server, "serving on ");
    return server;
}

static const char *stop(void **state, command_process server, int signal) {
    kill(server.pid, signal);
    const command_result result = command_finish(*state, server);
    if (result.status != 0)
        fail_msg("it exited with %d:\n%s", result.status, result.err);
    assert_string_equal(result.out, "");
    assert_false(g_file_test(test_path(*state, "control"), G_FILE_TEST_EXISTS));
    return result.err;
}

// Asks until the output of `ctl status` has `words`.
static void await_status(void **state, const char *words) {
    ASSERT_EVENTUALLY(strstr(CTL(0, "status").out, words));
}

static void follows_edits_and_rolls_back(void **state) {
    test_write(*state, "live/scale.cu", SCALE(2));
    const command_process server = serve(state);
    ASSERT_GIVES("scale", "0.05,-inf", "0.1\n-inf");

    test_write(*state, "live/scale.cu", SCALE(3));
    await_status(state, "scale   2        1");
    ASSERT_GIVES("scale", "1", "3");

    test_write(*state, "live/scale.cu", SCALE(oops));
    command_await(*state, server, "oops");
    await_status(state, "last change failed");
    ASSERT_GIVES("scale", "1", "3");

    assert_string_equal(CTL(0, "rollback", "scale").out, "live\n");
    ASSERT_GIVES("scale", "1", "2");

    CTL(0, "bind", "rule", "scale");
    assert_int_equal(remove(test_path(*state, "live/scale.cu")), 0);
    await_status(state, "file missing");
    ASSERT_CONTAINS(CTL(0, "status").out, "-> scale/scale");
    ASSERT_GIVES("rule", "1", "2");
    ASSERT_CONTAINS(stop(state, server, SIGTERM), "scale.cu:1");
}

static void loads_binds_and_sets(void **state) {
    test_write(*state, "live/scale.cu", SCALE(2));
    test_write(*state, "my headers/gain.h", "__device__ float gain = GAIN;\n");
    test_write(*state, "extra.cu",
               "#include <gain.h>\n__device__ float amplify(float x) { return gain * x; }\n");
    const command_process server = serve(state);
    CTL(0, "load", "extra.cu", "--function", "amplify", "-DGAIN=7", "-DUNUSED", "-I", "my headers",
        "--interface", "float(float)", "--std", "c++20", "--fast-math", "--max-registers", "32",
        "--stack", "2048");
    ASSERT_GIVES("amplify", "1", "7");
    CTL(0, "set", "extra/gain", "-0.5");
    assert_string_equal(CTL(0, "get", "gain").out, "-0.5\n");
    assert_string_equal(
        GPUPLUG_FED(0, "4\n6\n", "ctl", "--socket", "control", "run", "amplify").out, "-2\n-3\n");
    CTL(0, "set", "gain", "--clear");
    ASSERT_GIVES("amplify", "1", "7");

    CTL(0, "load", test_source_path("plugins", "leaky_relu.cu"));
    CTL(0, "instantiate", "half", "leaky_relu", "slope=0.5");
    CTL(0, "bind", "rule", "half");
    CTL(0, "inline", "rule");
    ASSERT_GIVES("rule", "-4", "-2");
    ASSERT_CONTAINS(CTL(0, "list").out, "-> leaky_relu/leaky_relu slope=0.5");
    ASSERT_CONTAINS(CTL(1, "unload", "leaky_relu").err, "half");
    CTL(0, "inline", "rule", "--clear");
    CTL(0, "bind", "rule", "--clear");
    ASSERT_CONTAINS(CTL(1, "run", "rule", "--values", "1").err, "empty");
    CTL(0, "instantiate", "half", "--clear");
    CTL(0, "unload", "leaky_relu");

    json_auto_t *list = command_json(CTL(0, "list", "double(double)", "--json"));
    assert_int_equal(json_unpack(list, "{s[!]}", "slots"), 0);
    json_auto_t *failure = command_json(CTL(1, "run", "leaky_relu", "--values", "1", "--json"));
    assert_string_equal(json_string_value(json_object_get(failure, "status")), "not-found");
    stop(state, server, SIGINT);
}

static void recovers_a_stale_socket_and_refuses_a_live_one(void **state) {
    test_write(*state, "live/scale.cu", SCALE(2));
    const command_process killed = serve(state);
    ASSERT_CONTAINS(GPUPLUG(1, "serve", "live", "--socket", "control", DEVICE).err, "already");
    ASSERT_GIVES("scale", "1", "2");
    kill(killed.pid, SIGKILL);
    command_finish(*state, killed);
    ASSERT_CONTAINS(CTL(1, "status").err, "is the program running?");

    const command_process server = serve(state);
    ASSERT_GIVES("scale", "1", "2");
    stop(state, server, SIGTERM);
}

static void a_broken_lone_file_keeps_it_from_starting(void **state) {
    test_write(*state, "scale.cu", SCALE(oops));
    ASSERT_CONTAINS(GPUPLUG(1, "serve", "scale.cu", "--socket", "control", DEVICE).err, "oops");
    assert_false(g_file_test(test_path(*state, "control"), G_FILE_TEST_EXISTS));
}

static void a_device_fault_ends_it(void **state) {
    test_skip_under_sanitizer(); // which would report the fault
    if (!test_on_gpu())
        skip();
    test_write(*state, "live/positive.cu",
               "#include <assert.h>\n"
               "__device__ float positive(float x) { assert(x > 0); return x; }\n");
    const command_process server = serve(state);
    ASSERT_GIVES("positive", "1", "1");
    json_auto_t *reply = command_json(CTL(1, "run", "positive", "--values", "-1", "--json"));
    assert_string_equal(json_string_value(json_object_get(reply, "status")), "fault");
    const command_result result = command_finish(*state, server);
    ASSERT_CONTAINS(result.err, "the device faulted");
    assert_int_equal(result.status, 1);
    assert_false(g_file_test(test_path(*state, "control"), G_FILE_TEST_EXISTS));
}

int main(void) {
    test_begin();
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(follows_edits_and_rolls_back),
        TEST_WITHOUT_RUNTIME(loads_binds_and_sets),
        TEST_WITHOUT_RUNTIME(recovers_a_stale_socket_and_refuses_a_live_one),
        TEST_WITHOUT_RUNTIME(a_broken_lone_file_keeps_it_from_starting),
        TEST_WITHOUT_RUNTIME(a_device_fault_ends_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
