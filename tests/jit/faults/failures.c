// Each driver call of an operation fails in turn. The old generation serves, and nothing leaks.
#include "scene.h"

typedef plugin_status (*operation)(const scene *stage);

// A failed release may be passed over. Any other failure comes with the driver's own words.
static void expect_reported(plugin_status status, const char *call) {
    if (status == PLUGIN_OK)
        return;
    if (status != PLUGIN_ERROR_DRIVER && status != PLUGIN_ERROR_NO_DEVICE)
        fail_msg("a failure of %s gave %s", call, plugin_status_name(status));
    ASSERT_FAILS(status, status, "INJECTED");
}

static void creating_a_runtime(G_GNUC_UNUSED void **state) {
    unsigned refusals = 0;
    const char *call = "";
    for (unsigned nth = 1; call; nth++) {
        fake_reset();
        plugin_runtime *runtime = NULL;
        fake_fail(nth, CUDA_ERROR_OUT_OF_MEMORY, false);
        const plugin_status status = create_on_fake(&runtime);
        call = fake_stop_failing();
        assert_int_equal(status == PLUGIN_OK, runtime != NULL);
        expect_reported(status, call);
        plugin_runtime_destroy(runtime);
        expect_nothing_live(call ? call : "no failure");
        assert_int_equal(fake_context_depth(), 0);
        refusals += status != PLUGIN_OK;
    }
    assert_true(refusals >= 10);
}

// All that a program can see of what is live.
static char *describe(const scene *stage) {
    g_autoptr(plugin_report) report = plugin_inspect(stage->runtime);
    char *gain = NULL;
    ASSERT_OK(plugin_get(stage->runtime, "gain", &gain, NULL, ERROR));
    char *text =
        g_strdup_printf("generation %" G_GUINT64_FORMAT ", %s, gain %s, module %p",
                        report->generation, report->hash, gain, (void *)scene_serving(stage));
    free(gain);
    return text;
}

// Returns FALSE once the operation makes fewer than `nth` calls.
static gboolean fail_once(operation act, unsigned nth, unsigned *refusals) {
    fake_reset();
    scene stage = scene_open();
    g_autofree char *before = describe(&stage);
    fake_fail(nth, CUDA_ERROR_OUT_OF_MEMORY, false);
    const plugin_status status = act(&stage);
    const char *call = fake_stop_failing();
    expect_reported(status, call);
    expect_good_manners(call ? call : "no failure");
    assert_int_equal(fake_context_depth(), 0);
    if (status != PLUGIN_OK) {
        assert_non_null(call);
        ++*refusals;
        g_autofree char *after = describe(&stage);
        if (!g_str_equal(before, after))
            fail_msg("%s failed, and %s became %s", call, before, after);
        ASSERT_OK(act(&stage));
    }
    // What a failure left is gone by the next load, not only when the runtime is destroyed.
    ASSERT_OK(scene_edit(&stage, 3));
    assert_in_range(fake_live(FAKE_MODULE), 1, 2);
    scene_close(&stage);
    return call != NULL;
}

static void fail_each_call(operation act, unsigned fewest_refusals) {
    unsigned refusals = 0;
    for (unsigned nth = 1; fail_once(act, nth, &refusals); nth++)
        continue;
    assert_true(refusals >= fewest_refusals);
}

static plugin_status edit(const scene *stage) {
    return scene_edit(stage, 2);
}

static void loading(G_GNUC_UNUSED void **state) {
    fail_each_call(edit, 20);
}

static void launching(G_GNUC_UNUSED void **state) {
    fail_each_call(scene_launch, 1);
}

static void rebinding(G_GNUC_UNUSED void **state) {
    fail_each_call(scene_rebind, 1);
}

static void setting_a_value(G_GNUC_UNUSED void **state) {
    fail_each_call(scene_set, 1);
}

static void reducing(G_GNUC_UNUSED void **state) {
    fail_each_call(scene_reduce, 3);
}

static void a_fault_is_reported_by_every_later_call(G_GNUC_UNUSED void **state) {
    fake_reset();
    scene stage = scene_open();
    ASSERT_OK(scene_launch(&stage));
    fake_fail(1, CUDA_ERROR_ILLEGAL_ADDRESS, true);
    ASSERT_FAILS(PLUGIN_ERROR_FAULT, plugin_wait(stage.runtime, NULL, ERROR), "INJECTED", "step",
                 "edited");
    const operation later[] = {scene_launch, edit, scene_rebind, scene_set, scene_reduce};
    for (size_t i = 0; i < G_N_ELEMENTS(later); i++)
        ASSERT_FAILS(PLUGIN_ERROR_FAULT, later[i](&stage), "INJECTED", "step");
    g_autoptr(plugin_report) report = plugin_inspect(stage.runtime);
    ASSERT_CONTAINS(report->fault, "INJECTED");
    plugin_runtime_destroy(stage.runtime);
    assert_int_equal(fake_live(FAKE_CONTEXT), 0);
}

static void expect_fault(const char *name, CUresult result) {
    fake_reset();
    plugin_runtime *runtime = NULL;
    ASSERT_OK(create_on_fake(&runtime));
    fake_fail(1, result, false);
    const plugin_status first = plugin_wait(runtime, NULL, NULL);
    const plugin_status later = plugin_wait(runtime, NULL, NULL);
    plugin_runtime_destroy(runtime);
    if (first != PLUGIN_ERROR_FAULT || later != PLUGIN_ERROR_FAULT)
        fail_msg("%s gave %s, and then %s", name, plugin_status_name(first),
                 plugin_status_name(later));
}

static void each_error_that_cuda_h_calls_fatal_is_a_fault(G_GNUC_UNUSED void **state) {
    g_autofree char *header = NULL;
    assert_true(g_file_get_contents(CUDA_HEADER, &header, NULL, NULL));
    g_autoptr(GRegex) errors =
        g_regex_new("/\\*\\*((?:[^*]++|\\*(?!/))*+)\\*/\\s*(CUDA_ERROR_\\w+)\\s*=\\s*(\\d+)",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) fatal = g_regex_new("relaunched|inconsistent[\\s*]+state|cannot[\\s*]+be[\\s*"
                                          "]+used[\\s*]+anymore|uncorrectable",
                                          G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    unsigned count = 0;
    for (g_regex_match(errors, header, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        if (g_regex_match(fatal, parts[1], 0, NULL)) {
            expect_fault(parts[2], (CUresult)g_ascii_strtoull(parts[3], NULL, 10));
            count++;
        }
    }
    assert_in_range(count, 15, 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(creating_a_runtime),
        cmocka_unit_test(loading),
        cmocka_unit_test(launching),
        cmocka_unit_test(rebinding),
        cmocka_unit_test(setting_a_value),
        cmocka_unit_test(reducing),
        cmocka_unit_test(a_fault_is_reported_by_every_later_call),
        cmocka_unit_test(each_error_that_cuda_h_calls_fatal_is_a_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
