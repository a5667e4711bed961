// Changes that meet other changes, on one thread or several.
#include "inputs.h"

// Has f, which adds 1, g, which adds 2, and the named slot "rule", which is bound to f.
static plugin_runtime *with_rule(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    test_load_adder(runtime, "g", 2);
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "f", NULL, ERROR));
    return runtime;
}

static plugin_transaction *prepared_bind(plugin_runtime *runtime, const char *target) {
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_bind(transaction, "rule", target, ERROR));
    ASSERT_OK(plugin_transaction_prepare(transaction, ERROR));
    return transaction;
}

static void rebind(plugin_runtime *runtime, const char *target) {
    ASSERT_OK(
        plugin_bind(runtime, test_slot(runtime, "rule"), test_slot(runtime, target), NULL, ERROR));
}

static void a_prepared_bind_that_changed_nothing_outlasts_a_rebind(void **state) {
    plugin_runtime *runtime = with_rule(state);
    const uint64_t generation = test_generation(runtime);
    ASSERT_OK(plugin_transaction_commit(prepared_bind(runtime, "f"), ERROR));
    assert_int_equal(test_generation(runtime), generation);

    plugin_transaction *transaction = prepared_bind(runtime, "f");
    g_autofree char *hash = g_strdup(plugin_transaction_hash(transaction));
    rebind(runtime, "g");
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "rule", 0), 1);
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    assert_string_equal(report->hash, hash);
}

static void a_prepared_emptying_of_an_empty_slot_outlasts_a_rebind(void **state) {
    plugin_runtime *runtime = with_rule(state);
    ASSERT_OK(plugin_declare_slot(runtime, "rule", NULL, NULL, ERROR));
    plugin_transaction *transaction = prepared_bind(runtime, NULL);
    rebind(runtime, "g");
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    assert_null(test_slot_info(list, "rule")->target);
}

static void a_submitted_bind_that_has_become_a_change_is_left_pending(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .manual_commit = true));
    plugin_runtime *runtime = with_rule(state);
    bool pending = true;
    ASSERT_OK(plugin_transaction_submit(prepared_bind(runtime, "f"), &pending, ERROR));
    assert_false(pending);

    plugin_transaction *transaction = prepared_bind(runtime, "f");
    rebind(runtime, "g");
    ASSERT_OK(plugin_transaction_submit(transaction, &pending, ERROR));
    assert_true(pending);
    ASSERT_EQUAL(test_apply(runtime, "rule", 0), 2);
    ASSERT_OK(plugin_commit_pending(runtime, NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "rule", 0), 1);
}

static void an_inlined_form_that_a_rebind_has_overtaken_does_not_go_live(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .manual_commit = true));
    plugin_runtime *runtime = with_rule(state);
    ASSERT_OK(plugin_load_dispatcher_source(runtime, "kernels",
                                            "#include <gpuplug/device.cuh>\n"
                                            "PLUGIN_SLOT(rule, float(float));\n"
                                            "__global__ void step(float *x) { *x = rule(*x); }\n",
                                            NULL, ERROR));
    ASSERT_OK(plugin_inline(runtime, "rule", true, ERROR));
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    plugin_transaction *form = plugin_take_pending(runtime);
    assert_non_null(form);
    rebind(runtime, "g");
    const uint64_t generation = test_generation(runtime);
    ASSERT_OK(plugin_transaction_commit(form, ERROR));
    assert_int_equal(test_generation(runtime), generation);

    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    ASSERT_OK(plugin_commit_pending(runtime, NULL, ERROR));
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_INLINED, "rule"), 1);
    ASSERT_EQUAL(
        test_on_gpu() ? test_run_kernel(runtime, "step", 0) : test_apply(runtime, "rule", 0), 2);
}

typedef struct thread_job {
    plugin_runtime *runtime;
    const char *kernel;
    plugin_transaction *transaction;
    plugin_status status; // of its change beside that transaction
} thread_job;

static void *get_kernel(void *data) {
    const thread_job *e = data;
    plugin_kernel *kernel = NULL;
    CHECK_OK(plugin_kernel_get(e->runtime, e->kernel, &kernel, ERROR));
    return NULL;
}

static void threads_that_name_template_instances_lose_none(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_dispatcher_source(
        runtime, "kernels", "template <int N> __global__ void add(float *x) { *x += N; }", NULL,
        ERROR));
    const uint64_t before = test_generation(runtime);
    // A prepared transaction holds the threads back, so that all start from the same dispatcher.
    plugin_transaction *barrier = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_prepare(barrier, ERROR));
    thread_job jobs[] = {{runtime, .kernel = "add<1>"},
                         {runtime, .kernel = "add<2>"},
                         {runtime, .kernel = "add<2>"}};
    GThread *threads[G_N_ELEMENTS(jobs)];
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        threads[i] = g_thread_new("instance", get_kernel, &jobs[i]);
    g_usleep(300 * G_TIME_SPAN_MILLISECOND);
    plugin_transaction_drop(barrier);
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        g_thread_join(threads[i]);
    ASSERT_CHECKS_PASSED();

    // An instance that had been lost would take another generation here.
    test_kernel(runtime, "add<1>");
    test_kernel(runtime, "add<2>");
    assert_int_equal(test_generation(runtime), before + 2);
    if (test_on_gpu())
        ASSERT_EQUAL(test_run_kernel(runtime, "add<1>", test_run_kernel(runtime, "add<2>", 0)), 3);
}

static void *change_and_then_commit(void *data) {
    thread_job *e = data;
    e->status = plugin_unload(e->runtime, "g", NULL);
    CHECK_OK(plugin_transaction_commit(e->transaction, ERROR));
    CHECK_OK(plugin_declare_slot(e->runtime, "other", "f", NULL, ERROR));
    return NULL;
}

static void a_thread_that_is_handed_a_prepared_transaction_is_told_it_is_busy(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options,
                                      .limits = PLUGIN_OPTIONS(plugin_limits, .prepared_ms = 100)));
    plugin_runtime *runtime = with_rule(state);
    thread_job e = {runtime, .transaction = prepared_bind(runtime, "g")};
    g_thread_join(g_thread_new("receiver", change_and_then_commit, &e));
    ASSERT_CHECKS_PASSED();
    assert_int_equal(e.status, PLUGIN_ERROR_BUSY);
    ASSERT_EQUAL(test_apply(runtime, "rule", 0), 2);
}

static void *prepare_again(void *data) {
    thread_job *e = data;
    CHECK_OK(plugin_transaction_prepare(e->transaction, ERROR));
    e->status = plugin_unload(e->runtime, "g", NULL);
    return NULL;
}

static void preparing_again_moves_a_transaction_to_the_calling_thread(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options,
                                      .limits = PLUGIN_OPTIONS(plugin_limits, .prepared_ms = 100)));
    plugin_runtime *runtime = with_rule(state);
    thread_job e = {runtime, .transaction = prepared_bind(runtime, "g")};
    ASSERT_FAILS(PLUGIN_ERROR_BUSY, plugin_unload(runtime, "g", ERROR), "this thread has prepared");
    g_thread_join(g_thread_new("receiver", prepare_again, &e));
    ASSERT_CHECKS_PASSED();
    assert_int_equal(e.status, PLUGIN_ERROR_BUSY);
    ASSERT_FAILS(PLUGIN_ERROR_BUSY, plugin_unload(runtime, "g", ERROR), "prepared_ms");
    plugin_transaction_drop(e.transaction);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_prepared_bind_that_changed_nothing_outlasts_a_rebind),
        TEST(a_prepared_emptying_of_an_empty_slot_outlasts_a_rebind),
        TEST(a_submitted_bind_that_has_become_a_change_is_left_pending),
        TEST(an_inlined_form_that_a_rebind_has_overtaken_does_not_go_live),
        TEST(threads_that_name_template_instances_lose_none),
        TEST(a_thread_that_is_handed_a_prepared_transaction_is_told_it_is_busy),
        TEST(preparing_again_moves_a_transaction_to_the_calling_thread),
    };
    return RUN_TESTS(tests);
}
