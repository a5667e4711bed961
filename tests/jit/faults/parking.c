// Nothing that the library does waits behind a persistent kernel. The fake objects to every call
// that a real driver may hold up while one is running.
#include "scene.h"

#include <cudaTypedefs.h>

static const char framed[] = "__device__ float framed(float x) {\n"
                             "    volatile float cells[8192];\n"
                             "    cells[int(x)] = x;\n"
                             "    return cells[7];\n"
                             "}\n";
enum { FRAME_BYTES = 8192 * sizeof(float) };

static const char speaks[] = "__device__ float speaks(float x) { return printf(\"%f\", x); }";
static const char allocates[] =
    "__device__ float allocates(float x) { return !malloc(size_t(x)); }";

static scene stage;
static plugin_persistent *endless;

static int open_scene(G_GNUC_UNUSED void **state) {
    fake_reset();
    stage = scene_open();
    // With recursion in the link, no stack is known.
    ASSERT_OK(plugin_unload(stage.runtime, "edited", ERROR));
    test_load_adder(stage.runtime, "edited", 1);
    return 0;
}

static int start(void **state) {
    open_scene(state);
    endless = scene_start_endless(&stage);
    return 0;
}

static void expect_running(unsigned count, const char *after) {
    expect_good_manners(after);
    if (fake_live(FAKE_RUN) != count)
        fail_msg("%u kernels are running after %s, not %u", fake_live(FAKE_RUN), after, count);
}

// The end of a test, not a teardown, whose failures cmocka reports without their message.
static void finish(void) {
    expect_running(1, "the test");
    ASSERT_OK(plugin_persistent_stop(g_steal_pointer(&endless), ERROR));
    expect_running(0, "the stop");
    scene_close(&stage);
}

static void *allocate(plugin_runtime *runtime) {
    void *buffer = NULL;
    ASSERT_OK(plugin_allocate(runtime, 4, &buffer, ERROR));
    return buffer;
}

static void use_everything(void) {
    ASSERT_OK(scene_launch(&stage));
    ASSERT_OK(plugin_map(stage.runtime, test_slot(stage.runtime, "scale"), stage.buffer,
                         stage.buffer, 1, NULL, ERROR));
    ASSERT_OK(scene_reduce(&stage));
    ASSERT_OK(scene_rebind(&stage));
    ASSERT_OK(scene_set(&stage));
    ASSERT_EQUAL(test_number(stage.runtime, "gain"), 8);
    ASSERT_OK(plugin_wait(stage.runtime, NULL, ERROR));
}

static void a_buffer_is_allocated_and_freed(G_GNUC_UNUSED void **state) {
    const unsigned before = fake_live(FAKE_MEMORY);
    plugin_free(stage.runtime, allocate(stage.runtime));
    assert_int_equal(fake_live(FAKE_MEMORY), before);
    finish();
}

static void a_free_is_put_off_while_a_kernel_will_not_park(G_GNUC_UNUSED void **state) {
    const unsigned before = fake_live(FAKE_MEMORY);
    void *buffer = allocate(stage.runtime);
    fake.stubborn = true;
    plugin_free(stage.runtime, buffer);
    fake.stubborn = false;
    assert_int_equal(fake_live(FAKE_MEMORY), before + 1);
    test_kernel(stage.runtime, "gpuplug_zip_float"); // whose first use parks
    assert_int_equal(fake_live(FAKE_MEMORY), before);
    finish();
}

static void only_first_uses_park_it(G_GNUC_UNUSED void **state) {
    ASSERT_OK(plugin_load_source(stage.runtime, "speaks", speaks, NULL, ERROR));
    use_everything();
    const unsigned runs = fake_endless_launches();
    use_everything();
    assert_int_equal(fake_endless_launches(), runs);
    finish();
}

static void a_plain_load_leaves_launches_nothing_to_park_for(G_GNUC_UNUSED void **state) {
    use_everything();
    test_load_adder(stage.runtime, "edited", 2);
    const unsigned runs = fake_endless_launches();
    use_everything();
    assert_int_equal(fake_endless_launches(), runs);
    finish();
}

static void the_stack_is_raised_during_the_load_and_never_lowered(G_GNUC_UNUSED void **state) {
    assert_true(fake.stack_limit < FRAME_BYTES);
    plugin_transaction *change = plugin_transaction_new(stage.runtime);
    ASSERT_OK(plugin_transaction_load(change, "framed", framed, NULL, ERROR));
    ASSERT_OK(plugin_transaction_prepare(change, ERROR));
    assert_true(fake.stack_limit >= FRAME_BYTES);
    ASSERT_OK(plugin_transaction_commit(change, ERROR));
    use_everything();
    ASSERT_OK(plugin_unload(stage.runtime, "framed", ERROR));
    assert_true(fake.stack_limit >= FRAME_BYTES);
    finish();
}

static void a_large_frame_that_was_loaded_before_it_started(G_GNUC_UNUSED void **state) {
    plugin_runtime *other = NULL;
    ASSERT_OK(create_on_fake(&other));
    ASSERT_OK(plugin_load_source(other, "framed", framed, NULL, ERROR));
    assert_true(fake.stack_limit < FRAME_BYTES);
    endless = scene_start_endless(&stage);
    test_apply(other, "framed", 1);
    assert_true(fake.stack_limit >= FRAME_BYTES);
    plugin_runtime_destroy(other);
    finish();
}

static void the_first_launches_with_the_heap(G_GNUC_UNUSED void **state) {
    ASSERT_OK(plugin_load_source(stage.runtime, "allocates", allocates, NULL, ERROR));
    use_everything();
    finish();
}

// Launches as an adapter does, by the driver, unless `user` says that the launch is to fail.
static bool launch_by_the_driver(plugin_work *work, void *user) {
    CUfunction function = plugin_work_function(work, stage.kernel);
    if (!function || *(const bool *)user)
        return false;
    void *launch = NULL;
    assert_int_equal(cuGetProcAddress("cuLaunchKernelEx", &launch, 11060, 0, NULL), CUDA_SUCCESS);
    const CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, NULL, NULL, 0};
    void *arguments[] = {&stage.buffer};
    return ((PFN_cuLaunchKernelEx_v11060)launch)(&config, function, arguments, NULL) ==
           CUDA_SUCCESS;
}

static void a_launch_that_fails_is_not_the_first(G_GNUC_UNUSED void **state) {
    ASSERT_OK(plugin_load_source(stage.runtime, "speaks", speaks, NULL, ERROR));
    ASSERT_OK(plugin_submit(stage.runtime, NULL, launch_by_the_driver, &(bool){true}, ERROR));
    ASSERT_OK(plugin_submit(stage.runtime, NULL, launch_by_the_driver, &(bool){false}, ERROR));
    const unsigned runs = fake_endless_launches();
    ASSERT_OK(plugin_submit(stage.runtime, NULL, launch_by_the_driver, &(bool){false}, ERROR));
    assert_int_equal(fake_endless_launches(), runs);
    finish();
}

static bool count_running(plugin_work *work, void *user) {
    if (plugin_work_park(work))
        *(unsigned *)user = fake_live(FAKE_RUN);
    return false;
}

static void an_adapter_can_have_it_parked(G_GNUC_UNUSED void **state) {
    unsigned running = G_MAXUINT;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    ASSERT_OK(plugin_submit(stage.runtime, PLUGIN_NO_STREAM, count_running, &running, ERROR));
    assert_int_equal(running, 0);
    finish();
}

static void a_change_that_is_under_way_at_a_stop_is_dropped(G_GNUC_UNUSED void **state) {
    CUmodule serving = scene_serving(&stage);
    plugin_transaction *change = plugin_transaction_new(stage.runtime);
    ASSERT_OK(plugin_transaction_load(change, "speaks", speaks, NULL, ERROR));
    ASSERT_OK(plugin_transaction_prepare(change, ERROR));
    plugin_runtime_stop(stage.runtime);
    ASSERT_FAILS(PLUGIN_ERROR_BUSY, plugin_transaction_commit(change, ERROR), "being destroyed");
    assert_ptr_equal(scene_serving(&stage), serving);
    finish();
}

static void a_graph_is_made_launched_and_destroyed(G_GNUC_UNUSED void **state) {
    plugin_graph *graph = NULL;
    ASSERT_OK(plugin_graph_create(stage.runtime, fake_program_graph(), &graph, ERROR));
    ASSERT_OK(plugin_graph_launch(graph, NULL, ERROR));
    const unsigned runs = fake_endless_launches();
    ASSERT_OK(plugin_graph_launch(graph, NULL, ERROR));
    assert_int_equal(fake_endless_launches(), runs);
    plugin_graph_destroy(graph);
    finish();
}

static void another_runtime_parks_it_too(G_GNUC_UNUSED void **state) {
    scene other = scene_open();
    expect_running(1, "another runtime's start");
    ASSERT_OK(plugin_load_source(other.runtime, "speaks", speaks, NULL, ERROR));
    plugin_persistent *second = scene_start_endless(&other);
    expect_running(2, "a second kernel's start");
    ASSERT_OK(scene_edit(&other, 2));
    expect_running(2, "a load in the second runtime");
    ASSERT_OK(scene_edit(&stage, 2));
    expect_running(2, "a load in the first runtime");
    ASSERT_OK(plugin_persistent_stop(second, ERROR));
    plugin_free(other.runtime, other.buffer);
    plugin_runtime_destroy(other.runtime);
    finish();
}

static void one_that_will_not_park_holds_up_no_other_runtime(G_GNUC_UNUSED void **state) {
    plugin_runtime *other = NULL;
    ASSERT_OK(create_on_fake(&other));
    fake.stubborn = true;
    ASSERT_FAILS(PLUGIN_ERROR_BUSY, plugin_load_source(other, "f", test_adder("f", 1), NULL, ERROR),
                 "endless");
    plugin_runtime_destroy(other);
    fake.stubborn = false;
    ASSERT_OK(plugin_persistent_stop(endless, ERROR));
    plugin_free(stage.runtime, stage.buffer);
    plugin_runtime_destroy(stage.runtime);
    expect_running(0, "destroying both");
}

#define CASE(function) cmocka_unit_test_setup(function, start)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_buffer_is_allocated_and_freed),
        CASE(a_free_is_put_off_while_a_kernel_will_not_park),
        CASE(only_first_uses_park_it),
        CASE(a_plain_load_leaves_launches_nothing_to_park_for),
        CASE(the_stack_is_raised_during_the_load_and_never_lowered),
        cmocka_unit_test_setup(a_large_frame_that_was_loaded_before_it_started, open_scene),
        CASE(the_first_launches_with_the_heap),
        CASE(a_launch_that_fails_is_not_the_first),
        CASE(an_adapter_can_have_it_parked),
        CASE(a_change_that_is_under_way_at_a_stop_is_dropped),
        CASE(a_graph_is_made_launched_and_destroyed),
        CASE(another_runtime_parks_it_too),
        CASE(one_that_will_not_park_holds_up_no_other_runtime),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
