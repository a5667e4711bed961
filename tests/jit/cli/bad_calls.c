// An operator's requests leave the program's report of a bad call alone.
#include "client.h"

#define ASK(...) client_ask(*state, __VA_ARGS__)

// Has f, which adds 1, and "careless", which calls the empty slot "helper".
static plugin_runtime *with_plugins(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    ASSERT_OK(
        plugin_load_source(runtime, "careless",
                           "PLUGIN_SLOT(helper, float(float));\n"
                           "__device__ float gain = 1;\n"
                           "__device__ float careless(float x) { return gain * helper(x); }\n",
                           NULL, ERROR));
    return runtime;
}

static void a_request_does_not_take_the_programs_error(void **state) {
    plugin_runtime *runtime = with_plugins(state);
    float *x = test_upload(runtime, &(float){1}, sizeof *x);
    ASSERT_OK(plugin_map(runtime, test_slot(runtime, "careless"), x, x, 1, NULL, ERROR));
    // A read waits for the stream, and takes no report.
    ASSERT_EQUAL(test_number(runtime, "gain"), 1);

    ASSERT_CONTAINS(ASK("{'command':'run','name':'f','values':[1]}"), "\"values\":[2");
    ASSERT_CONTAINS(ASK("{'command':'get','name':'gain'}"), "\"ok\":true");
    ASSERT_CONTAINS(ASK("{'command':'set','name':'gain','value':2}"), "\"ok\":true");
    ASSERT_FAILS(PLUGIN_ERROR_CALL, plugin_wait(runtime, NULL, ERROR), "helper");
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    plugin_free(runtime, x);
}

static void a_run_is_told_of_its_own_bad_call(void **state) {
    plugin_runtime *runtime = with_plugins(state);
    ASSERT_CONTAINS(ASK("{'command':'run','name':'careless','values':[1]}"), "'helper'");
    ASSERT_CONTAINS(ASK("{'command':'run','name':'f','values':[1]}"), "\"values\":[2");
    // A GPU does not say whose kernel made the call.
    if (test_on_gpu())
        ASSERT_FAILS(PLUGIN_ERROR_CALL, plugin_wait(runtime, NULL, ERROR), "helper");
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_CONTROL(a_request_does_not_take_the_programs_error),
        TEST_WITH_CONTROL(a_run_is_told_of_its_own_bad_call),
    };
    return RUN_TESTS(tests);
}
