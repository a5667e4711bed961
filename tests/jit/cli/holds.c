// A hold keeps off the changes of watchers, the socket and other threads, and loses none of them.
#include "client.h"

#include <unistd.h>

typedef struct call {
    plugin_runtime *runtime;
    plugin_status status;
} call;

static plugin_hold *begin(plugin_runtime *runtime) {
    plugin_hold *hold = NULL;
    ASSERT_OK(plugin_hold_begin(runtime, &hold, ERROR));
    return hold;
}

// Time for a change that is not held to go live. A slow machine cannot make a test fail by this.
static void give_time(void) {
    g_usleep(500 * G_TIME_SPAN_MILLISECOND);
}

static void *load_second_version(void *data) {
    call *c = data;
    c->status = plugin_load_source(c->runtime, "f", test_adder("f", 2), NULL, NULL);
    return NULL;
}

static plugin_status on_another_thread(GThreadFunc function, plugin_runtime *runtime) {
    call c = {.runtime = runtime};
    g_thread_join(g_thread_new("other", function, &c));
    return c.status;
}

// Watches f.cu, and returns a hold under which an edit of it, from adding 1 to adding 2, waits.
static plugin_hold *hold_an_edit(test_fixture *fixture) {
    const char *path = test_write(fixture, "f.cu", test_adder("f", 1));
    ASSERT_OK(plugin_watch(fixture->runtime, path, NULL, ERROR));
    plugin_hold *hold = begin(fixture->runtime);
    const unsigned compiled = test_count_events(fixture, PLUGIN_EVENT_PROGRESS, "compiled");
    test_write(fixture, "f.cu", test_adder("f", 2));
    test_await_events(fixture, PLUGIN_EVENT_PROGRESS, "compiled", compiled + 1);
    give_time();
    return hold;
}

static void an_edit_waits_for_the_last_hold(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    plugin_hold *outer = hold_an_edit(*state);
    plugin_hold_end(begin(runtime));
    give_time();
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
    plugin_hold_end(outer);
    ASSERT_EVENTUALLY(test_apply(runtime, "f", 0) == 2);
}

static void one_hold_after_another_lets_an_edit_in(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    plugin_hold *hold = hold_an_edit(*state);
    ASSERT_EVENTUALLY(
        (plugin_hold_end(hold), hold = begin(runtime), test_apply(runtime, "f", 0) == 2));
    plugin_hold_end(hold);
}

static void a_request_waits(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    test_load_adder(runtime, "f", 2);
    plugin_hold *hold = begin(runtime);
    const int fd = client_connect(*state);
    client_send(fd, "{\"command\": \"rollback\", \"name\": \"f\"}\n");
    give_time();
    const float held = test_apply(runtime, "f", 0);
    plugin_hold_end(hold);
    ASSERT_EQUAL(held, 2);
    ASSERT_CONTAINS(client_receive(*state, fd), "true");
    close(fd);
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
}

static void another_threads_load_waits(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 2); // so that the other thread has nothing to compile
    test_load_adder(runtime, "f", 1);
    plugin_hold *hold = begin(runtime);
    call c = {.runtime = runtime};
    GThread *other = g_thread_new("other", load_second_version, &c);
    give_time();
    const float held = test_apply(runtime, "f", 0);
    plugin_hold_end(hold);
    g_thread_join(other);
    ASSERT_EQUAL(held, 1);
    assert_int_equal(c.status, PLUGIN_OK);
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 2);
}

static void a_thread_that_the_holder_waits_for_gives_up(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options,
                                      .limits = PLUGIN_OPTIONS(plugin_limits, .prepared_ms = 50)));
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    plugin_hold *hold = begin(runtime);
    assert_int_equal(on_another_thread(load_second_version, runtime), PLUGIN_ERROR_BUSY);
    plugin_hold_end(hold);
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    ASSERT_CONTAINS(report->last_error, "a hold on changes did not end within 50 ms");
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
}

static void the_holders_change_overtakes_an_edit(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    plugin_hold *hold = hold_an_edit(*state);
    test_load_adder(runtime, "g", 5);
    give_time();
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
    plugin_hold_end(hold);
    ASSERT_EVENTUALLY(test_apply(runtime, "f", 0) == 2);
    ASSERT_EQUAL(test_apply(runtime, "g", 0), 5);
}

static void *commit_prepared(void *transaction) {
    return GINT_TO_POINTER(plugin_transaction_commit(transaction, NULL));
}

static void a_prepared_change_that_is_overtaken_keeps_its_hash_or_fails(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    plugin_hold *hold = begin(runtime);
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_load(transaction, "f", test_adder("f", 2), NULL, ERROR));
    ASSERT_OK(plugin_transaction_prepare(transaction, ERROR));
    GThread *other = g_thread_new("other", commit_prepared, transaction);
    ASSERT_EVENTUALLY(plugin_load_source(runtime, "g", test_adder("g", 5), NULL, NULL) ==
                      PLUGIN_OK);
    plugin_hold_end(hold);
    assert_int_equal(GPOINTER_TO_INT(g_thread_join(other)), PLUGIN_ERROR_CONFLICT);
    assert_int_equal(plugin_find(runtime, "f"), 0);
}

static void an_inlined_form_waits_and_outlives_being_overtaken(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_dispatcher_source(runtime, "kernels",
                                            "#include <gpuplug/device.cuh>\n"
                                            "PLUGIN_SLOT(chosen, float(float));\n"
                                            "__global__ void step(float *x) { *x = chosen(*x); }\n",
                                            NULL, ERROR));
    test_load_adder(runtime, "f", 1);
    ASSERT_OK(plugin_declare_slot(runtime, "chosen", "f", NULL, ERROR));
    plugin_hold *hold = begin(runtime);
    ASSERT_OK(plugin_inline(runtime, "chosen", true, ERROR));
    give_time();
    give_time();
    ASSERT_OK(plugin_declare_slot(runtime, "other", "f", NULL, ERROR));
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_INLINED, "chosen"), 0);
    plugin_hold_end(hold);
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_INLINED, "chosen"), 1);
}

static void *end_hold(void *hold) {
    plugin_hold_end(hold);
    return NULL;
}

static void any_thread_may_end_a_hold(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    g_thread_join(g_thread_new("other", end_hold, begin(runtime)));
    assert_int_equal(on_another_thread(load_second_version, runtime), PLUGIN_OK);
    plugin_hold_end(NULL);
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_hold_begin(runtime, NULL, ERROR), "hold");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_edit_waits_for_the_last_hold),
        TEST(one_hold_after_another_lets_an_edit_in),
        TEST_WITH_CONTROL(a_request_waits),
        TEST(another_threads_load_waits),
        TEST_WITHOUT_RUNTIME(a_thread_that_the_holder_waits_for_gives_up),
        TEST(the_holders_change_overtakes_an_edit),
        TEST(a_prepared_change_that_is_overtaken_keeps_its_hash_or_fails),
        TEST(an_inlined_form_waits_and_outlives_being_overtaken),
        TEST(any_thread_may_end_a_hold),
    };
    return RUN_TESTS(tests);
}
