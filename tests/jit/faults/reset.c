// The program destroys the context under a runtime. The fake objects to any later use of a handle,
// and unmaps the host memory that went with it.
#include "scene.h"

#define DESTROYED(call)                                                                            \
    ASSERT_FAILS(PLUGIN_ERROR_FAULT, call, "context has been destroyed", "create another")

// A runtime with one of each handle that a program can hold.
typedef struct holdings {
    scene stage;
    plugin_persistent *endless;
    plugin_graph *graph;
    plugin_transaction *prepared;
} holdings;

static plugin_status wait_for_stream(holdings *held) {
    return plugin_wait(held->stage.runtime, NULL, ERROR);
}

static plugin_status launch(holdings *held) {
    return scene_launch(&held->stage);
}

static plugin_status launch_graph(holdings *held) {
    return plugin_graph_launch(held->graph, NULL, ERROR);
}

static plugin_status commit(holdings *held) {
    return plugin_transaction_commit(g_steal_pointer(&held->prepared), ERROR);
}

static plugin_status stop(holdings *held) {
    return plugin_persistent_stop(g_steal_pointer(&held->endless), ERROR);
}

static plugin_status reduce(holdings *held) {
    return scene_reduce(&held->stage);
}

static plugin_status rebind(holdings *held) {
    return scene_rebind(&held->stage);
}

static plugin_status set(holdings *held) {
    return scene_set(&held->stage);
}

static holdings hold_everything(void) {
    holdings held = {.stage = scene_open()};
    plugin_runtime *runtime = held.stage.runtime;
    ASSERT_OK(scene_reduce(&held.stage));
    ASSERT_OK(plugin_graph_create(runtime, fake_program_graph(), &held.graph, ERROR));
    held.endless = scene_start_endless(&held.stage);
    held.prepared = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_unload(held.prepared, "edited", ERROR));
    ASSERT_OK(plugin_transaction_prepare(held.prepared, ERROR));
    return held;
}

static void let_go(holdings *held) {
    plugin_graph_destroy(held->graph);
    plugin_transaction_drop(held->prepared);
    plugin_free(held->stage.runtime, held->stage.buffer);
    if (held->endless)
        DESTROYED(stop(held));
    plugin_runtime_destroy(held->stage.runtime);
    expect_good_manners("letting go");
}

static void any_call_may_be_the_first_to_find_out(G_GNUC_UNUSED void **state) {
    plugin_status (*const calls[])(holdings *) = {launch, wait_for_stream, launch_graph, commit,
                                                  stop,   reduce,          rebind,       set};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        fake_reset();
        holdings held = hold_everything();
        fake_reset_primary_context();
        DESTROYED(calls[i](&held));
        DESTROYED(launch(&held));
        let_go(&held);
    }
}

static void the_new_context_is_left_alone(G_GNUC_UNUSED void **state) {
    fake_reset();
    holdings held = hold_everything();
    fake_reset_primary_context();
    scene fresh = scene_open();
    unsigned before[FAKE_OWNED_KINDS];
    for (fake_kind kind = 0; kind < FAKE_OWNED_KINDS; kind++)
        before[kind] = fake_live(kind);
    let_go(&held);
    for (fake_kind kind = 0; kind < FAKE_OWNED_KINDS; kind++)
        assert_int_equal(fake_live(kind), before[kind]);
    assert_non_null(scene_serving(&fresh));
    plugin_free(fresh.runtime, fresh.buffer);
    plugin_runtime_destroy(fresh.runtime);
    expect_good_manners("the new runtime");
}

static void a_reset_context_that_is_still_current_is_started_again(G_GNUC_UNUSED void **state) {
    fake_reset();
    fake_enter_primary_context();
    fake_reset_primary_context();
    plugin_runtime *runtime = NULL;
    ASSERT_OK(plugin_runtime_create(NULL, &runtime, ERROR));
    assert_int_equal(plugin_runtime_device(runtime), PLUGIN_DEVICE_GPU);
    assert_int_equal(fake_live(FAKE_CONTEXT), 1);
    plugin_runtime_destroy(runtime);
    expect_nothing_live("destroying the runtime");
}

static void the_programs_own_context_is_destroyed(G_GNUC_UNUSED void **state) {
    for (int made_again = 0; made_again < 2; made_again++) {
        fake_reset();
        fake_enter_own_context();
        plugin_runtime *used = NULL;
        plugin_runtime *unused = NULL;
        ASSERT_OK(plugin_runtime_create(NULL, &used, ERROR));
        ASSERT_OK(plugin_runtime_create(NULL, &unused, ERROR));
        fake_destroy_own_context();
        if (made_again)
            fake_enter_own_context();
        plugin_runtime_destroy(unused);
        DESTROYED(plugin_wait(used, NULL, ERROR));
        plugin_runtime_destroy(used);
        expect_nothing_live("destroying the runtimes");
    }
}

static void a_watched_edit_reports_it_once(void **state) {
    test_fixture *fixture = *state;
    fake_reset();
    test_start(fixture, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU));
    ASSERT_OK(plugin_watch(fixture->runtime, test_write(fixture, "f.cu", test_adder("f", 1)), NULL,
                           ERROR));
    fake_reset_primary_context();
    test_write(fixture, "f.cu", test_adder("f", 2));
    test_await_events(fixture, PLUGIN_EVENT_FAULT, "context has been destroyed", 1);
    DESTROYED(plugin_wait(fixture->runtime, NULL, ERROR));
    g_clear_pointer(&fixture->runtime, plugin_runtime_destroy);
    assert_int_equal(test_count_events(fixture, PLUGIN_EVENT_FAULT, ""), 1);
    expect_good_manners("the watcher");
}

static void a_twin_that_is_held_can_still_be_called(G_GNUC_UNUSED void **state) {
    static const char source[] =
        "#include <gpuplug/device.cuh>\n"
        "__device__ float f(float x) { return x + plugin_ref<float(float)>{999}(x); }\n";
    fake_reset();
    plugin_runtime *runtime = NULL;
    plugin_host_function *function = NULL;
    ASSERT_OK(create_on_fake(&runtime));
    ASSERT_OK(plugin_load_source(runtime, "f", source, NULL, ERROR));
    ASSERT_OK(
        plugin_host_acquire(runtime, test_slot(runtime, "f"), "float(float)", &function, ERROR));
    ASSERT_EQUAL(test_call(function, 3), 3);
    ASSERT_FAILS(PLUGIN_ERROR_CALL, plugin_wait(runtime, NULL, ERROR), "999");
    fake_reset_primary_context();
    ASSERT_EQUAL(test_call(function, 3), 3);
    plugin_host_release(function);
    plugin_runtime_destroy(runtime);
    expect_good_manners("the twin");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_call_may_be_the_first_to_find_out),
        cmocka_unit_test(the_new_context_is_left_alone),
        cmocka_unit_test(a_reset_context_that_is_still_current_is_started_again),
        cmocka_unit_test(the_programs_own_context_is_destroyed),
        TEST_WITHOUT_RUNTIME(a_watched_edit_reports_it_once),
        cmocka_unit_test(a_twin_that_is_held_can_still_be_called),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
