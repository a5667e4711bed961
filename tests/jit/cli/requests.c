// What the control socket's commands do and refuse.
#include "client.h"

#include <poll.h>
#include <string.h>

#define ASK(...) client_ask(*state, __VA_ARGS__)
#define ASSERT_LIVE(reply) assert_string_equal(reply, "{\"ok\":true,\"pending\":false}")

static void load_takes_a_manifests_options(void **state) {
    const char *path =
        test_write(*state, "caf\u00e9 #1: x.cu", "__device__ float f(float x) { return x + A; }\n");
    ASSERT_LIVE(ASK("{'command':'load','plugins':[{'source':'%s','name':'x',"
                    "'functions':{'f':'float(float)'},'defines':{'A':'1'}}]}",
                    path));
    assert_true(test_apply(test_runtime(state), "x/f", 2) == 3);
    ASSERT_CONTAINS(ASK("{'command':'load','plugins':[{'source':'%s','defnies':{}}]}", path),
                    "did you mean 'defines'");
}

static void errors_show_no_place_that_the_client_never_wrote(void **state) {
    ASSERT_CONTAINS(ASK("{'command':'load','plugins':[{'source':'x.cu','standard':'c++98'}]}"),
                    "\"error\":\"expected the standard");
    const char *reply =
        ASK("{'command':'load','plugins':[{'source':'%s'}]}", test_path(*state, "absent.cu"));
    ASSERT_CONTAINS(reply, "absent.cu");
    assert_null(strstr(reply, "manifest"));
    reply = ASK("{'command':'status'}");
    ASSERT_CONTAINS(reply, "absent.cu");
    assert_null(strstr(reply, "manifest"));
    reply = ASK("{'command':'load','plugins':[{'source':'a/x.cu'},{'source':'b/x.cu'}]}");
    ASSERT_CONTAINS(reply, "duplicate name 'x'");
    assert_null(strstr(reply, "manifest"));
}

static void a_load_is_all_or_nothing(void **state) {
    const char *good = test_write(*state, "good.cu", "__device__ float good(float) { return 1; }");
    const char *bad = test_write(*state, "bad.cu", "\n__device__ float bad(float) { return y; }");
    const char *reply = ASK("{'command':'load','paths':['%s','%s']}", good, bad);
    ASSERT_CONTAINS(reply, "\"status\":\"source\"");
    ASSERT_CONTAINS(reply, "bad.cu\",\"line\":2");
    assert_int_equal(plugin_find(test_runtime(state), "good"), 0);
    ASSERT_CONTAINS(ASK("{'command':'status'}"), "bad.cu:2");
}

static void numbers_survive_json(void **state) {
    ASSERT_OK(plugin_load_source(test_runtime(state), "same",
                                 "__device__ double same(double x) { return x; }",
                                 LOAD_OPTIONS(.interface = "double(double)"), ERROR));
    ASSERT_CONTAINS(ASK("{'command':'run','name':'same',"
                        "'values':[1,0.30000000000000004,-0.0,'2.5','-inf','nan']}"),
                    "\"values\":[1.0,0.30000000000000004,-0.0,2.5,\"-inf\",\"nan\"]");
    ASSERT_CONTAINS(ASK("{'command':'run','name':'same','values':[]}"), "\"values\":[]");
    ASSERT_CONTAINS(ASK("{'command':'run','name':'same','values':[1,'x']}"), "value 2: 'x'");
}

static void set_takes_any_json_value(void **state) {
    ASSERT_OK(plugin_load_source(test_runtime(state), "poly",
                                 "__device__ float c[2] = {1, 1};\n"
                                 "__device__ bool negate;\n"
                                 "__device__ float poly(float x) {\n"
                                 "    return (negate ? -1 : 1) * (c[0] + c[1] * x);\n"
                                 "}\n",
                                 NULL, ERROR));
    ASSERT_LIVE(ASK("{'command':'set','name':'c','value':[0.5,3]}"));
    ASSERT_LIVE(ASK("{'command':'set','name':'negate','value':true}"));
    assert_true(test_apply(test_runtime(state), "poly", 2) == -6.5F);
    ASSERT_CONTAINS(ASK("{'command':'get','name':'c'}"), "\"value\":\"0.5, 3\"");
    ASSERT_LIVE(ASK("{'command':'set','name':'c','value':null}"));
    assert_true(test_apply(test_runtime(state), "poly", 2) == -3);
}

static void set_and_run_round_alike(void **state) {
    ASSERT_OK(plugin_load_source(
        test_runtime(state), "less",
        "__device__ float k;\n__device__ float less(float x) { return x - k; }\n", NULL, ERROR));
    // Through a double, this would round to the float above.
    ASSERT_LIVE(ASK("{'command':'set','name':'k','value':'7.038531e-26'}"));
    ASSERT_CONTAINS(ASK("{'command':'get','name':'k'}"), "\"7.038531e-26\"");
    ASSERT_CONTAINS(ASK("{'command':'run','name':'less','values':['7.038531e-26']}"), "[0.0]");
}

static void a_program_that_commits_by_hand_keeps_control(void **state) {
    client_close_control();
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .manual_commit = true));
    client_open_control(*state);
    const char *one = test_write(*state, "one.cu", "__device__ float one(float) { return 1; }");
    ASSERT_CONTAINS(ASK("{'command':'load','paths':['%s']}", one), "\"pending\":true");
    ASSERT_CONTAINS(ASK("{'command':'status'}"), "\"pending\":true");
    // A later change queues behind the one that waits, and a bad one loses neither.
    const char *two = test_write(*state, "two.cu", "__device__ float two(float) { return 2; }");
    ASSERT_CONTAINS(ASK("{'command':'load','paths':['%s']}", two), "\"pending\":true");
    ASSERT_CONTAINS(ASK("{'command':'unload','name':'absent'}"), "not-found");
    assert_int_equal(plugin_find(test_runtime(state), "one"), 0);
    struct pollfd waiting = {.fd = plugin_pending_fd(test_runtime(state)), .events = POLLIN};
    while (!plugin_find(test_runtime(state), "two")) {
        assert_int_equal(poll(&waiting, 1, 120000), 1);
        ASSERT_OK(plugin_commit_pending(test_runtime(state), NULL, ERROR));
    }
    assert_true(test_apply(test_runtime(state), "one", 0) == 1);
    assert_true(test_apply(test_runtime(state), "two", 0) == 2);
}

static void bad_requests_are_explained(void **state) {
    static const char *const cases[][2] = {
        {"status", "one JSON object on one line"},
        {"{'command':'status'} {}", "one JSON object on one line"},
        {"{'command':'get','name':'\xff'}", "one JSON object on one line"},
        {"{'command':'get','name':'a\\u0000b'}", "one JSON object on one line"},
        {"{'command':'list','command':'status'}", "duplicate"},
        {"[]", "'command' is one of list, status"},
        {"{'command':'stauts'}", "did you mean 'status'"},
        {"{'command':'get','nmae':'x'}", "did you mean 'name'"},
        {"{'command':'get','name':1}", "'name' to be a string"},
        {"{'command':'bind','name':'x'}", "'target' to be a string or null"},
        {"{'command':'run','name':'x','values':[[1]]}", "an array of numbers"},
        {"{'command':'load','paths':[]}", "load needs"},
        {"{'command':'unload','name':'absent'}", "not-found"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *reply = ASK("%s", cases[i][0]);
        ASSERT_CONTAINS(reply, "\"ok\":false");
        ASSERT_CONTAINS(reply, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_CONTROL(load_takes_a_manifests_options),
        TEST_WITH_CONTROL(errors_show_no_place_that_the_client_never_wrote),
        TEST_WITH_CONTROL(a_load_is_all_or_nothing),
        TEST_WITH_CONTROL(numbers_survive_json),
        TEST_WITH_CONTROL(set_takes_any_json_value),
        TEST_WITH_CONTROL(set_and_run_round_alike),
        TEST_WITH_CONTROL(a_program_that_commits_by_hand_keeps_control),
        TEST_WITH_CONTROL(bad_requests_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
