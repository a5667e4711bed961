// How the library treats a driver that works, and one that it cannot use. The fake objects to
// cuCtxSynchronize, to a call without a context, and to one that would break a graph capture.
#include "growth.h"
#include "scene.h"

static int reset(G_GNUC_UNUSED void **state) {
    fake_reset();
    return 0;
}

static void expect_no_device(const char *words) {
    plugin_runtime *runtime = NULL;
    ASSERT_FAILS(PLUGIN_ERROR_NO_DEVICE, create_on_fake(&runtime), words);
    assert_null(runtime);
    g_autoptr(plugin_system) system = plugin_system_inspect();
    ASSERT_CONTAINS(system->driver_problem, words);
    assert_int_equal(system->driver_version, fake.version);
    expect_nothing_live(words);
}

static void a_driver_that_is_too_old(G_GNUC_UNUSED void **state) {
    fake.version = 12080;
    expect_no_device("12.8");
    expect_no_device("575");
    fake.version = 12090;
    g_autoptr(plugin_system) system = plugin_system_inspect();
    if (system->driver_problem)
        expect_no_device("no toolkit of that version");
    else
        assert_int_equal(system->toolkit_version, 12090);
}

static void a_driver_without_a_gpu(G_GNUC_UNUSED void **state) {
    fake.gpus = 0;
    expect_no_device("no GPU");
}

static void an_ordinal_that_is_not_there(G_GNUC_UNUSED void **state) {
    plugin_runtime *runtime = NULL;
    ASSERT_FAILS(PLUGIN_ERROR_NO_DEVICE,
                 plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options,
                                                      .device = PLUGIN_DEVICE_GPU, .ordinal = 1),
                                       &runtime, ERROR),
                 "GPU 1");
    expect_nothing_live("a refusal");
}

static void inspecting_makes_no_context(G_GNUC_UNUSED void **state) {
    fake.gpus = 2;
    g_autoptr(plugin_system) system = plugin_system_inspect();
    assert_null(system->driver_problem);
    assert_string_equal(system->gpus[1].name, "Fake GPU");
    assert_string_equal(system->gpus[1].value, "sm_90");
    assert_null(system->gpus[2].name);
    expect_nothing_live("inspecting");
}

static void the_threads_context_is_left_as_found(G_GNUC_UNUSED void **state) {
    CUcontext own = fake_enter_own_context();
    scene stage = scene_open();
    scene_serving(&stage);
    assert_int_equal(fake_live(FAKE_CONTEXT), 1);
    assert_ptr_equal(fake_current_context(), own);
    scene_close(&stage);
    assert_ptr_equal(fake_current_context(), own);
    assert_int_equal(fake_context_depth(), 1);
}

static void by_default_it_shares_the_current_context(G_GNUC_UNUSED void **state) {
    fake_enter_own_context();
    plugin_runtime *runtime = NULL;
    ASSERT_OK(plugin_runtime_create(NULL, &runtime, ERROR));
    assert_int_equal(plugin_runtime_device(runtime), PLUGIN_DEVICE_GPU);
    assert_int_equal(fake_live(FAKE_CONTEXT), 0);
    plugin_runtime_destroy(runtime);
    expect_nothing_live("destroying the runtime");
}

static void reloads_leave_the_books_flat(G_GNUC_UNUSED void **state) {
    scene stage = scene_open();
    CUmodule previous = scene_serving(&stage);
    unsigned first[FAKE_OWNED_KINDS] = {0};
    for (int round = 0; round < 20; round++) {
        ASSERT_OK(scene_edit(&stage, 2 + round % 2));
        CUmodule serving = scene_serving(&stage);
        assert_ptr_not_equal(serving, previous);
        previous = serving;
        for (fake_kind kind = 0; kind < FAKE_OWNED_KINDS; kind++) {
            if (round == 0)
                first[kind] = fake_live(kind);
            assert_int_equal(fake_live(kind), first[kind]);
        }
    }
    scene_close(&stage);
}

static void a_module_stays_while_work_may_reach_it(G_GNUC_UNUSED void **state) {
    scene stage = scene_open();
    const unsigned at_rest = fake_live(FAKE_MODULE);
    fake.busy = true;
    for (int version = 2; version <= 4; version++) {
        ASSERT_OK(scene_launch(&stage));
        ASSERT_OK(scene_edit(&stage, version));
    }
    assert_true(fake_live(FAKE_MODULE) >= 4);
    fake.busy = false;
    ASSERT_OK(scene_edit(&stage, 1));
    assert_int_equal(fake_live(FAKE_MODULE), at_rest);
    scene_close(&stage);
}

static void a_dropped_transaction_changes_nothing(G_GNUC_UNUSED void **state) {
    scene stage = scene_open();
    CUmodule before = scene_serving(&stage);
    plugin_transaction *transaction = plugin_transaction_new(stage.runtime);
    ASSERT_OK(plugin_transaction_unload(transaction, "edited", ERROR));
    ASSERT_OK(plugin_transaction_prepare(transaction, ERROR));
    assert_ptr_equal(scene_serving(&stage), before);
    plugin_transaction_drop(transaction);
    assert_ptr_equal(scene_serving(&stage), before);
    scene_close(&stage);
}

static void reduce_in(const scene *stage, CUstream stream) {
    ASSERT_OK(plugin_reduce(stage->runtime, test_slot(stage->runtime, "add"), 0, stage->buffer,
                            stage->buffer, SCENE_ELEMENTS, stream, ERROR));
}

// The fake has no memory pools.
static void reductions_share_memory_unless_they_may_overlap(G_GNUC_UNUSED void **state) {
    scene stage = scene_open();
    const unsigned before = fake_live(FAKE_MEMORY);
    CUstream first = fake_program_stream();
    fake.busy = true;
    reduce_in(&stage, first);
    reduce_in(&stage, first);
    assert_int_equal(fake_live(FAKE_MEMORY), before + 1);
    reduce_in(&stage, fake_program_stream());
    assert_int_equal(fake_live(FAKE_MEMORY), before + 2);
    fake.busy = false;
    reduce_in(&stage, fake_program_stream());
    assert_int_equal(fake_live(FAKE_MEMORY), before + 2);
    scene_close(&stage);
}

static void a_rebind_needs_no_stream_memory_operations(G_GNUC_UNUSED void **state) {
    fake.no_stream_writes = true;
    scene stage = scene_open();
    ASSERT_OK(scene_rebind(&stage));
    assert_int_equal(fake_target_of(scene_serving(&stage), test_slot(stage.runtime, "rule")),
                     test_slot(stage.runtime, "edited"));
    scene_close(&stage);
}

static plugin_status launch_with(void *stage, const void *config) {
    scene *on = stage;
    return plugin_launch(on->kernel, config, ARGUMENTS(&on->buffer), ERROR);
}

static void a_launch_config_can_grow(G_GNUC_UNUSED void **state) {
    scene stage = scene_open();
    test_expect_growth(launch_with, &stage,
                       PLUGIN_OPTIONS(plugin_launch_config, .grid = {1}, .block = {1}),
                       offsetof(plugin_launch_config, shared_bytes), "plugin_launch_config");
    assert_non_null(fake_launched_module());
    scene_close(&stage);
}

#define CASE(function) cmocka_unit_test_setup(function, reset)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_driver_that_is_too_old),
        CASE(a_driver_without_a_gpu),
        CASE(an_ordinal_that_is_not_there),
        CASE(inspecting_makes_no_context),
        CASE(the_threads_context_is_left_as_found),
        CASE(by_default_it_shares_the_current_context),
        CASE(reloads_leave_the_books_flat),
        CASE(a_module_stays_while_work_may_reach_it),
        CASE(a_dropped_transaction_changes_nothing),
        CASE(reductions_share_memory_unless_they_may_overlap),
        CASE(a_rebind_needs_no_stream_memory_operations),
        CASE(a_launch_config_can_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
