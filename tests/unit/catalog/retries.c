// Which failures are offered again with the same files, and when.
#include "harness.h"

#include "base/error.h"
#include "catalog/retry.h"

static harness *offer_one(void **state) {
    harness *h = *state;
    save(h, "d/a.cu", "a");
    assert_string_equal(watch(h, "d", NULL, 0), "load? a");
    return h;
}

static void a_failure_of_the_machine_is_tried_again_unasked(void **state) {
    harness *h = offer_one(state);
    refuse(h, "a", PLUGIN_ERROR_TOOLCHAIN, "died");
    settle(h, GP_OUTCOME_COMMITTED);
    EXPECT(h, "load? a");
    assert_int_equal(change_named(h, "a")->reported, PLUGIN_ERROR_TOOLCHAIN);
    gp_fail(&h->batch->failure, PLUGIN_ERROR_BUSY, "it will not park");
    settle(h, GP_OUTCOME_FAILED);
    EXPECT(h, "load? a");
    assert_int_equal(h->batch->reported, PLUGIN_ERROR_BUSY);
    COMMIT_AND_REST(h);
    assert_false(gp_catalog_awaits_runtime_change(h->catalog));
}

static void a_misfit_waits_for_a_nudge_and_goes_alone(void **state) {
    harness *h = offer_one(state);
    refuse(h, "a", PLUGIN_ERROR_LIMIT, "used up");
    COMMIT_AND_REST(h);
    assert_true(gp_catalog_awaits_runtime_change(h->catalog));
    g_usleep((gulong)gp_retry_short_pause(1));
    EXPECT_NOTHING(h);
    save(h, "d/b.cu", "b");
    gp_catalog_runtime_changed(h->catalog);
    COMMIT(h, "load? b");
    EXPECT(h, "load? a");
    refuse(h, "a", PLUGIN_ERROR_LIMIT, "used up");
    COMMIT_AND_REST(h);
    save(h, "d/a.cu", "edited");
    EXPECT(h, "load? a");
    assert_int_equal(change_named(h, "a")->reported, PLUGIN_OK);
}

static void a_retried_edit_remembers_its_broken_files(void **state) {
    harness *h = *state;
    save(h, "d/a.cu", "broken");
    save(h, "m.yaml", "version: 1");
    watch(h, "m.yaml", NULL, 0);
    COMMIT_AND_REST(h);
    save(h, "m.yaml", "version: 1\ndirectories: d\nslots: {s: z}");
    EXPECT(h, "bind s=z, load? a");
    refuse(h, "a", PLUGIN_ERROR_SOURCE, "broken");
    refuse(h, "s", PLUGIN_ERROR_NOT_FOUND, "no z");
    settle(h, GP_OUTCOME_FAILED);
    EXPECT_NOTHING(h);
    gp_catalog_runtime_changed(h->catalog);
    EXPECT(h, "bind s=z, load? a");
    assert_int_equal(change_named(h, "a")->reported, PLUGIN_ERROR_SOURCE);
}

static void a_sources_own_fault_is_never_tried_again(G_GNUC_UNUSED void **state) {
    static const plugin_status faults[] = {PLUGIN_ERROR_SOURCE, PLUGIN_ERROR_LIMIT,
                                           PLUGIN_ERROR_CHECK};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autoptr(gp_change) change = gp_change_new(GP_CHANGE_LOAD, "a", NULL);
        gp_fail(&change->error, faults[i], "broken");
        change->compile_failed = faults[i] != PLUGIN_ERROR_CHECK;
        gp_retry retry = {0};
        gp_retry_record(&retry, change, NULL, 0);
        gp_retry_poll poll = {.runtime_changes = 1};
        assert_false(gp_retry_due(&retry, &poll) || poll.delay || poll.awaits_runtime_change);
    }
}

static void the_timer_gives_up(G_GNUC_UNUSED void **state) {
    g_autoptr(GError) crash = g_error_new(GP_ERROR, PLUGIN_ERROR_TOOLCHAIN, "died");
    gp_retry retry = {0};
    gp_retry_poll poll = {0};
    while (!poll.awaits_runtime_change && retry.failures < 100) {
        gp_retry_record(&retry, NULL, crash, 0);
        gp_retry_due(&retry, &poll);
    }
    assert_int_equal(retry.failures, 13);
    poll = (gp_retry_poll){.runtime_changes = 1};
    assert_false(gp_retry_due(&retry, &poll));
    assert_true(poll.delay > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CATALOG_TEST(a_failure_of_the_machine_is_tried_again_unasked),
        CATALOG_TEST(a_misfit_waits_for_a_nudge_and_goes_alone),
        CATALOG_TEST(a_retried_edit_remembers_its_broken_files),
        cmocka_unit_test(a_sources_own_fault_is_never_tried_again),
        cmocka_unit_test(the_timer_gives_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
