// A transaction goes live whole or not at all.
#include "inputs.h"

#include <string.h>

static plugin_transaction *loading(plugin_runtime *runtime, const char *name, int amount) {
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_load(transaction, name, test_adder(name, amount), NULL, ERROR));
    return transaction;
}

// Drops the transaction, and returns the hash that it had.
static char *prepared_hash(plugin_transaction *transaction) {
    ASSERT_OK(plugin_transaction_prepare(transaction, ERROR));
    char *hash = g_strdup(plugin_transaction_hash(transaction));
    plugin_transaction_drop(transaction);
    return hash;
}

static void items_in_any_order_make_one_generation(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "g", 1);
    const uint64_t generation = test_generation(runtime);
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_bind(transaction, "chosen", "steep", ERROR));
    ASSERT_OK(plugin_transaction_instantiate(transaction, "steep", "line",
                                             PLUGIN_PAIRS({"slope", "10"}), ERROR));
    ASSERT_OK(plugin_transaction_set(transaction, "line.offset", "4", ERROR));
    ASSERT_OK(plugin_transaction_load(transaction, test_input("line.cu"), NULL, NULL, ERROR));
    ASSERT_OK(plugin_transaction_unload(transaction, "g", ERROR));
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));

    assert_int_equal(test_generation(runtime), generation + 1);
    ASSERT_EQUAL(test_apply(runtime, "chosen", 3), 10 * 3 + 1);
    ASSERT_EQUAL(test_apply(runtime, "line", 3), 2 * 3 + 4);
    assert_int_equal(plugin_find(runtime, "g"), 0);
}

static void one_bad_item_stops_them_all(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    test_load_adder(runtime, "g", 1);
    g_autoptr(plugin_report) before = plugin_inspect(runtime);

    plugin_transaction *transaction = loading(runtime, "f", 2);
    ASSERT_OK(plugin_transaction_unload(transaction, "g", ERROR));
    ASSERT_OK(plugin_transaction_load(transaction, "broken", "not C++", NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_transaction_commit(transaction, ERROR), "broken");
    transaction = loading(runtime, "f", 2);
    ASSERT_OK(plugin_transaction_bind(transaction, "chosen", "nothing", ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_transaction_commit(transaction, ERROR), "nothing");
    transaction = loading(runtime, "f", 2);
    ASSERT_OK(plugin_transaction_set(transaction, "nowhere", "1", ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_transaction_commit(transaction, ERROR), "nowhere");

    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
    ASSERT_EQUAL(test_apply(runtime, "g", 0), 1);
    assert_int_equal(plugin_find(runtime, "chosen"), 0);
    g_autoptr(plugin_report) after = plugin_inspect(runtime);
    assert_int_equal(after->generation, before->generation);
    assert_string_equal(after->hash, before->hash);
    ASSERT_CONTAINS(after->last_error, "nowhere");
}

static void a_dropped_transaction_leaves_no_trace(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    plugin_transaction *transaction = loading(runtime, "f", 2);
    ASSERT_OK(plugin_transaction_load(transaction, "g", test_adder("g", 1), NULL, ERROR));
    ASSERT_OK(plugin_transaction_prepare(transaction, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
    assert_int_equal(plugin_find(runtime, "g"), 0);
    plugin_transaction_drop(transaction);
    plugin_transaction_drop(NULL);

    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
    test_load_adder(runtime, "h", 1);
    assert_int_equal(test_slot(runtime, "h"), test_slot(runtime, "f") + 1);
}

static void the_preparing_thread_is_told_it_is_busy(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    plugin_transaction *transaction = loading(runtime, "f", 1);
    ASSERT_OK(plugin_transaction_prepare(transaction, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_BUSY,
                 plugin_load_source(runtime, "g", test_adder("g", 1), NULL, ERROR), "transaction");
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    test_load_adder(runtime, "g", 1);
    ASSERT_EQUAL(test_apply(runtime, "f", 0) + test_apply(runtime, "g", 0), 2);
}

static void *load_second_version(void *runtime) {
    CHECK_OK(plugin_load_source(runtime, "f", test_adder("f", 2), NULL, ERROR));
    return NULL;
}

static void another_thread_waits_for_its_turn(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 2); // so that the other thread has nothing to compile
    ASSERT_OK(plugin_unload(runtime, "f", ERROR));
    plugin_transaction *transaction = loading(runtime, "f", 1);
    ASSERT_OK(plugin_transaction_prepare(transaction, ERROR));

    GThread *other = g_thread_new("other", load_second_version, runtime);
    g_usleep(200 * G_TIME_SPAN_MILLISECOND);
    CHECK(!plugin_find(runtime, "f"), "the other thread did not wait");
    CHECK_OK(plugin_transaction_commit(transaction, ERROR));
    g_thread_join(other);
    ASSERT_CHECKS_PASSED();
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 2);
}

static void work_between_prepare_and_commit_is_not_lost(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_version(runtime, "counter.cu", 1);
    test_load_adder(runtime, "g", 1);
    ASSERT_OK(plugin_load(runtime, test_input("line.cu"), NULL, ERROR));
    plugin_slot chosen = 0;
    ASSERT_OK(plugin_declare_slot(runtime, "chosen", "g", &chosen, ERROR));

    plugin_transaction *transaction = loading(runtime, "f", 1);
    ASSERT_OK(plugin_transaction_prepare(transaction, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "counter", 0), 1001);
    ASSERT_OK(plugin_bind(runtime, chosen, test_slot(runtime, "line"), NULL, ERROR));
    ASSERT_OK(plugin_set(runtime, "line.slope", "5", NULL, ERROR));
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));

    ASSERT_EQUAL(test_apply(runtime, "counter", 0), 1002);
    ASSERT_EQUAL(test_apply(runtime, "chosen", 3), 5 * 3 + 1);
}

static void the_hash_is_that_of_what_goes_live(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    plugin_transaction *transaction = loading(runtime, "f", 1);
    assert_null(plugin_transaction_hash(transaction));
    ASSERT_OK(plugin_transaction_prepare(transaction, ERROR));
    g_autofree char *hash = g_strdup(plugin_transaction_hash(transaction));
    assert_int_equal(strlen(hash), 64);
    assert_int_equal(strspn(hash, "0123456789abcdef"), 64);
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    assert_string_equal(report->hash, hash);
}

static char *hash_of_copy(test_fixture *fixture, const char *folder, const char *header,
                          const char *gain, const char *slot) {
    g_autofree char *header_name = g_build_filename(folder, "step.h", NULL);
    g_autofree char *source_name = g_build_filename(folder, "f.cu", NULL);
    test_write(fixture, header_name, header);
    const char *path = test_write(fixture, source_name,
                                  "#include \"step.h\"\n__device__ float gain;\n"
                                  "__device__ float f(float x) { return gain * x + STEP; }\n");
    plugin_transaction *transaction = plugin_transaction_new(fixture->runtime);
    ASSERT_OK(plugin_transaction_load(transaction, path, NULL, NULL, ERROR));
    ASSERT_OK(plugin_transaction_set(transaction, "gain", gain, ERROR));
    ASSERT_OK(plugin_transaction_bind(transaction, slot, "f", ERROR));
    return prepared_hash(transaction);
}

static void the_hash_covers_content_and_not_paths(void **state) {
    g_autofree char *first = hash_of_copy(*state, "here", "#define STEP 1", "1", "chosen");
    g_autofree char *moved = hash_of_copy(*state, "there", "#define STEP 1", "1", "chosen");
    g_autofree char *value = hash_of_copy(*state, "here", "#define STEP 1", "2", "chosen");
    g_autofree char *bound = hash_of_copy(*state, "here", "#define STEP 1", "1", "other");
    g_autofree char *header = hash_of_copy(*state, "here", "#define STEP 2", "1", "chosen");
    assert_string_equal(first, moved);
    assert_string_not_equal(first, value);
    assert_string_not_equal(first, bound);
    assert_string_not_equal(first, header);
}

static void a_submitted_change_waits_for_a_manual_commit(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .manual_commit = true));
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    bool pending = false, committed = false;
    ASSERT_OK(plugin_transaction_submit(loading(runtime, "f", 2), &pending, ERROR));
    assert_true(pending);
    GPollFD ready = {.fd = plugin_pending_fd(runtime), .events = G_IO_IN};
    assert_int_equal(g_poll(&ready, 1, 0), 1);
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);

    ASSERT_OK(plugin_commit_pending(runtime, &committed, ERROR));
    assert_true(committed);
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 2);
    assert_int_equal(g_poll(&ready, 1, 0), 0);
    ASSERT_OK(plugin_commit_pending(runtime, &committed, ERROR));
    assert_false(committed);
}

static plugin_status submit_bind(plugin_runtime *runtime, const char *target) {
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_bind(transaction, "rule", target, ERROR));
    return plugin_transaction_submit(transaction, NULL, ERROR);
}

static void submitted_changes_keep_their_order_and_build_on_each_other(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .manual_commit = true));
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    plugin_transaction *load = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_load(load, "g", test_adder("g", 2), NULL, ERROR));
    ASSERT_OK(plugin_transaction_submit(load, NULL, ERROR));
    ASSERT_OK(submit_bind(runtime, "f"));
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, submit_bind(runtime, "absent"), "absent");
    ASSERT_OK(submit_bind(runtime, "g"));
    assert_int_equal(plugin_find(runtime, "rule"), 0);
    bool committed = false;
    ASSERT_OK(plugin_commit_pending(runtime, &committed, ERROR));
    assert_true(committed);
    ASSERT_EQUAL(test_apply(runtime, "rule", 0), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(items_in_any_order_make_one_generation),
        TEST(one_bad_item_stops_them_all),
        TEST(a_dropped_transaction_leaves_no_trace),
        TEST(the_preparing_thread_is_told_it_is_busy),
        TEST(another_thread_waits_for_its_turn),
        TEST(work_between_prepare_and_commit_is_not_lost),
        TEST(the_hash_is_that_of_what_goes_live),
        TEST(the_hash_covers_content_and_not_paths),
        TEST(a_submitted_change_waits_for_a_manual_commit),
        TEST(submitted_changes_keep_their_order_and_build_on_each_other),
    };
    return RUN_TESTS(tests);
}
