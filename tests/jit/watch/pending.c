// With manual_commit, the program chooses when a change to its files goes live.
#include "watching.h"

#include <poll.h>

static bool is_pending(test_fixture *f) {
    return poll(&(struct pollfd){.fd = plugin_pending_fd(f->runtime), .events = POLLIN}, 1, 0) == 1;
}

static bool commit(test_fixture *f) {
    bool committed = false;
    ASSERT_OK(plugin_commit_pending(f->runtime, &committed, ERROR));
    return committed;
}

static test_fixture *start(void **state) {
    test_fixture *f = *state;
    save_plugin(f, "d/a.cu", "1");
    test_start(f, &(plugin_runtime_options){.directories = PLUGIN_STRINGS(test_path(f, "d")),
                                            .manual_commit = true});
    ASSERT_VALUE(f, "a", 1);
    assert_false(is_pending(f));
    assert_false(commit(f));
    assert_null(plugin_take_pending(f->runtime));
    save_plugin(f, "d/a.cu", "2");
    ASSERT_EVENTUALLY(is_pending(f));
    ASSERT_VALUE(f, "a", 1);
    return f;
}

static void a_change_waits_for_the_program(void **state) {
    test_fixture *f = start(state);
    assert_true(commit(f));
    ASSERT_VALUE(f, "a", 2);
    assert_false(is_pending(f));
}

static void later_saves_are_not_lost(void **state) {
    test_fixture *f = start(state);
    save_plugin(f, "d/a.cu", "3");
    save_plugin(f, "d/b.cu", "4");
    ASSERT_EVENTUALLY(commit(f) && plugin_find(f->runtime, "b"));
    ASSERT_VALUE(f, "a", 3);
}

static void the_programs_own_change_goes_ahead(void **state) {
    test_fixture *f = start(state);
    ASSERT_OK(plugin_load_source(f->runtime, "own", "__device__ float own(float) { return 5; }",
                                 NULL, ERROR));
    ASSERT_VALUE(f, "a", 1);
    ASSERT_EVENTUALLY(commit(f));
    ASSERT_VALUE(f, "a", 2);
    ASSERT_VALUE(f, "own", 5);
}

static void a_taken_change_has_the_hash_that_goes_live(void **state) {
    test_fixture *f = start(state);
    plugin_transaction *taken = plugin_take_pending(f->runtime);
    assert_non_null(taken);
    assert_false(is_pending(f));
    g_autofree char *hash = g_strdup(plugin_transaction_hash(taken));
    ASSERT_OK(plugin_transaction_commit(taken, ERROR));
    ASSERT_VALUE(f, "a", 2);
    plugin_report *report = plugin_inspect(f->runtime);
    assert_string_equal(report->hash, hash);
    plugin_report_free(report);
}

static void a_dropped_change_waits_for_its_file(void **state) {
    test_fixture *f = start(state);
    plugin_transaction_drop(plugin_take_pending(f->runtime));
    save_plugin(f, "d/b.cu", "4");
    ASSERT_EVENTUALLY(commit(f));
    ASSERT_VALUE(f, "b", 4);
    ASSERT_VALUE(f, "a", 1);
    save_plugin(f, "d/a.cu", "3");
    ASSERT_EVENTUALLY(commit(f));
    ASSERT_VALUE(f, "a", 3);
}

static void a_runtime_can_end_while_a_change_waits(void **state) {
    test_fixture *f = start(state);
    const unsigned commits = test_count_events(f, PLUGIN_EVENT_COMMITTED, "");
    g_clear_pointer(&f->runtime, plugin_runtime_destroy);
    assert_int_equal(test_count_events(f, PLUGIN_EVENT_COMMITTED, ""), commits);
}

int main(void) {
    test_begin();
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(a_change_waits_for_the_program),
        TEST_WITHOUT_RUNTIME(later_saves_are_not_lost),
        TEST_WITHOUT_RUNTIME(the_programs_own_change_goes_ahead),
        TEST_WITHOUT_RUNTIME(a_taken_change_has_the_hash_that_goes_live),
        TEST_WITHOUT_RUNTIME(a_dropped_change_waits_for_its_file),
        TEST_WITHOUT_RUNTIME(a_runtime_can_end_while_a_change_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
