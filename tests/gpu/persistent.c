// Persistent kernels are parked around each change, and resume in the new generation.
#include "server.h"

static void it_resumes_with_the_new_code_and_its_state(G_GNUC_UNUSED void **state) {
    assert_int_equal(server_ask(), 1);
    test_load_adder(server.runtime, "f", 2);
    assert_int_equal(server_ask(), 2);
    assert_true(server.box->starts > 1);
    g_autoptr(plugin_report) report = plugin_inspect(server.runtime);
    assert_true(report->pause_ms > 0);
    ASSERT_OK(plugin_persistent_stop(g_steal_pointer(&server.kernel), ERROR));
    ASSERT_EQUAL(test_number(server.runtime, "served"), 2);

    const unsigned starts = server.box->starts;
    ASSERT_OK(plugin_rollback(server.runtime, "f", ERROR));
    ASSERT_CUDA(cudaDeviceSynchronize());
    assert_int_equal(server.box->starts, starts);
}

static void a_rebind_reaches_it_without_parking(G_GNUC_UNUSED void **state) {
    plugin_runtime *runtime = server.runtime;
    assert_int_equal(server_ask(), 1);
    ASSERT_OK(plugin_bind(runtime, test_slot(runtime, "rule"), test_slot(runtime, "g"),
                          server.control, ERROR));
    ASSERT_OK(plugin_wait(runtime, server.control, ERROR));
    assert_int_equal(server_ask(), 2);
    assert_int_equal(server.box->starts, 1);
}

static void it_serves_through_failed_and_dropped_changes(G_GNUC_UNUSED void **state) {
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                 plugin_load_source(server.runtime, "f", "not C++", NULL, ERROR), "");
    assert_int_equal(server_ask(), 1);
    plugin_transaction *transaction = plugin_transaction_new(server.runtime);
    ASSERT_OK(plugin_transaction_rollback(transaction, "f", ERROR));
    ASSERT_OK(plugin_transaction_prepare(transaction, ERROR));
    const int while_prepared = server_ask();
    plugin_transaction_drop(transaction);
    assert_int_equal(while_prepared, 1);
    assert_int_equal(server_ask(), 1);
}

static int stop_asking;

static void *keep_asking(G_GNUC_UNUSED void *data) {
    int added = 1;
    while (!g_atomic_int_get(&stop_asking) && CHECK(added == 1 || added == 3, "got %d", added))
        added = server_ask();
    return NULL;
}

static void no_task_is_lost_or_run_twice_across_swaps(G_GNUC_UNUSED void **state) {
    assert_int_equal(server_ask(), 1);
    GThread *client = g_thread_new("client", keep_asking, NULL);
    for (size_t i = 0; i < test_amount(31, 3); i++) {
        if (!CHECK_OK(plugin_rollback(server.runtime, "f", ERROR)))
            break;
    }
    g_atomic_int_set(&stop_asking, 1);
    g_thread_join(client);
    ASSERT_CHECKS_PASSED();
    assert_int_equal(server_ask(), 3);
    ASSERT_OK(plugin_persistent_stop(g_steal_pointer(&server.kernel), ERROR));
    ASSERT_EQUAL(test_number(server.runtime, "served"), server.box->asked);
}

static void one_that_will_not_park_fails_the_change_by_name(G_GNUC_UNUSED void **state) {
    server.box->stubborn = 1;
    assert_int_equal(server_ask(), 1);
    ASSERT_FAILS(PLUGIN_ERROR_BUSY, plugin_rollback(server.runtime, "f", ERROR), "serve_tasks");
    assert_int_equal(server_ask(), 1);
    server.box->stubborn = 0;
    assert_int_equal(server_ask(), 1);
    ASSERT_OK(plugin_rollback(server.runtime, "f", ERROR));
    assert_int_equal(server_ask(), 3);
}

static void its_kernel_can_neither_go_nor_change_its_arguments(G_GNUC_UNUSED void **state) {
    plugin_runtime *runtime = server.runtime;
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, plugin_unload(runtime, "kernels", ERROR), "serve_tasks");
    plugin_transaction *edit = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_unload(edit, "kernels", ERROR));
    ASSERT_OK(plugin_transaction_load_dispatcher(
        edit, "other", "__global__ void serve_tasks(void *, int) {}", NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, plugin_transaction_commit(edit, ERROR), "serve_tasks",
                 "arguments");
    assert_int_equal(server_ask(), 1);
}

static void the_first_use_of_an_operation_does_not_wait_for_it(G_GNUC_UNUSED void **state) {
    test_skip_under_sanitizer(); // it runs one kernel at a time
    float *value = test_mapped(sizeof *value);
    ASSERT_OK(plugin_map(server.runtime, test_slot(server.runtime, "g"), value, value, 1,
                         server.control, ERROR));
    ASSERT_OK(plugin_wait(server.runtime, server.control, ERROR));
    ASSERT_EQUAL(*value, 2);
    assert_int_equal(server_ask(), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SERVER_TEST(it_resumes_with_the_new_code_and_its_state),
        SERVER_TEST(a_rebind_reaches_it_without_parking),
        SERVER_TEST(it_serves_through_failed_and_dropped_changes),
        SERVER_TEST(no_task_is_lost_or_run_twice_across_swaps),
        SERVER_TEST(one_that_will_not_park_fails_the_change_by_name),
        SERVER_TEST(its_kernel_can_neither_go_nor_change_its_arguments),
        SERVER_TEST(the_first_use_of_an_operation_does_not_wait_for_it),
    };
    return RUN_TESTS(tests);
}
