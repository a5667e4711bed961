// Kernels that an edit changes or removes, under a handle or a persistent launch. To the fake
// driver every argument has eight bytes.
#include "scene.h"

static plugin_runtime *runtime;
static long words[2];
static void *const arguments[] = {&words[0], &words[1]};
static const size_t sizes[] = {sizeof words[0], sizeof words[1]};
static plugin_launch_config one = {.size = sizeof one, .grid = {1}, .block = {1}};

static int start(G_GNUC_UNUSED void **state) {
    fake_reset();
    one.stream = fake_program_stream();
    ASSERT_OK(create_on_fake(&runtime));
    return 0;
}

static void finish(void) {
    g_clear_pointer(&runtime, plugin_runtime_destroy);
    expect_nothing_live("destroying the runtime");
}

static void edit(const char *source) {
    ASSERT_OK(plugin_load_dispatcher_source(runtime, "kernels", source, NULL, ERROR));
}

static plugin_kernel *first_version(void) {
    edit("__global__ void step(long) {}");
    return test_kernel(runtime, "step");
}

static plugin_status launch(plugin_kernel *kernel) {
    return plugin_launch(kernel, &one, arguments, ERROR);
}

static plugin_status launch_checked(plugin_kernel *kernel, size_t count) {
    return plugin_launch_checked(kernel, &one, arguments, sizes, count, ERROR);
}

static void a_new_argument_is_refused_until_the_kernel_is_got_again(G_GNUC_UNUSED void **state) {
    plugin_kernel *step = first_version();
    edit("__global__ void step(long, long) {}");
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, launch(step), "'step'", "took 1", "plugin_kernel_get");
    plugin_persistent *persistent = NULL;
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT,
                 plugin_persistent_launch(step, &one, arguments, &persistent, ERROR), "'step'");
    test_load_adder(runtime, "unrelated", 1);
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, launch(step), "'step'");
    assert_ptr_equal(test_kernel(runtime, "step"), step);
    ASSERT_OK(launch(step));
    finish();
}

static void another_type_of_the_same_size_is_refused(G_GNUC_UNUSED void **state) {
    plugin_kernel *step = first_version();
    ASSERT_OK(launch(step));
    edit("__global__ void step(double) {}");
    ASSERT_OK(launch_checked(step, 1));
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, launch(step), "argument 1 was long and is double");
    ASSERT_OK(plugin_rollback(runtime, "kernels", ERROR));
    ASSERT_OK(launch(step));
    edit("__global__ void step(const unsigned long long) {}");
    ASSERT_OK(launch(step));
    finish();
}

static void a_checked_launch_with_the_new_sizes_goes_ahead(G_GNUC_UNUSED void **state) {
    plugin_kernel *step = first_version();
    edit("__global__ void step(long, long) {}");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, launch_checked(step, 1), "takes 2");
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, launch(step), "'step'");
    ASSERT_OK(launch_checked(step, 2));
    ASSERT_OK(launch(step));
    finish();
}

static void an_unmangled_kernel_has_only_sizes(G_GNUC_UNUSED void **state) {
    edit("extern \"C\" __global__ void step(long) {}");
    plugin_kernel *step = test_kernel(runtime, "step");
    edit("extern \"C\" __global__ void step(double) {}");
    ASSERT_OK(launch(step));
    edit("extern \"C\" __global__ void step(double, double) {}");
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, launch(step), "'step'");
    finish();
}

static void load_endless_plugin(const char *name) {
    g_autofree char *source = g_strdup_printf("extern \"C\" __global__ void %s(double) {}", name);
    ASSERT_OK(plugin_load_source(runtime, name, source,
                                 LOAD_OPTIONS(.interface = "__global__ void(double)"), ERROR));
}

static void a_slots_kernel_has_the_types_of_its_interface(G_GNUC_UNUSED void **state) {
    load_endless_plugin("endless");
    const plugin_argument_kind pointer = PLUGIN_ARGUMENT_POINTER;
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 plugin_launch_converted(test_kernel(runtime, "endless"), &one, arguments, sizes,
                                         &pointer, 1, ERROR),
                 "double", "pointer");
    finish();
}

static plugin_persistent *start_persistent(const char *name) {
    plugin_persistent *persistent = NULL;
    ASSERT_OK(
        plugin_persistent_launch(test_kernel(runtime, name), &one, arguments, &persistent, ERROR));
    return persistent;
}

static void stop_running(plugin_persistent *persistent) {
    assert_int_equal(fake_live(FAKE_RUN), 1);
    ASSERT_OK(plugin_persistent_stop(persistent, ERROR));
}

static void one_started_after_the_prepare_stops_the_commit(G_GNUC_UNUSED void **state) {
    const plugin_pair edits[] = {{"__global__ void endless(long, long) {}", "took 1"},
                                 {"__global__ void endless(double) {}", "was long"},
                                 {"__global__ void other(long) {}", "cannot go"}};
    edit("__global__ void endless(long) {}");
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        plugin_transaction *change = plugin_transaction_new(runtime);
        ASSERT_OK(
            plugin_transaction_load_dispatcher(change, "kernels", edits[i].name, NULL, ERROR));
        ASSERT_OK(plugin_transaction_prepare(change, ERROR));
        plugin_persistent *persistent = start_persistent("endless");
        ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, plugin_transaction_commit(change, ERROR), "'endless'",
                     edits[i].value);
        stop_running(persistent);
    }
    finish();
}

static void a_plugins_persistent_kernel_cannot_be_unloaded(G_GNUC_UNUSED void **state) {
    load_endless_plugin("endless");
    plugin_persistent *persistent = start_persistent("endless");
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, plugin_unload(runtime, "endless", ERROR), "endless",
                 "persistent");
    test_load_adder(runtime, "unrelated", 1);
    stop_running(persistent);
    ASSERT_OK(plugin_unload(runtime, "endless", ERROR));
    finish();
}

static plugin_status unload_and_bind(const char *plugin, const char *target) {
    plugin_transaction *change = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_unload(change, plugin, ERROR));
    ASSERT_OK(plugin_transaction_bind(change, "server", target, ERROR));
    return plugin_transaction_commit(change, ERROR);
}

static void one_in_a_named_slot_can_be_replaced_but_not_removed(G_GNUC_UNUSED void **state) {
    load_endless_plugin("endless_a");
    load_endless_plugin("endless_b");
    ASSERT_OK(plugin_declare_slot(runtime, "server", "endless_a", NULL, ERROR));
    plugin_persistent *persistent = start_persistent("server");
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, unload_and_bind("endless_a", NULL), "'server'");
    ASSERT_OK(unload_and_bind("endless_a", "endless_b"));
    stop_running(persistent);
    finish();
}

#define CASE(function) cmocka_unit_test_setup(function, start)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_new_argument_is_refused_until_the_kernel_is_got_again),
        CASE(another_type_of_the_same_size_is_refused),
        CASE(a_checked_launch_with_the_new_sizes_goes_ahead),
        CASE(an_unmangled_kernel_has_only_sizes),
        CASE(a_slots_kernel_has_the_types_of_its_interface),
        CASE(one_started_after_the_prepare_stops_the_commit),
        CASE(a_plugins_persistent_kernel_cannot_be_unloaded),
        CASE(one_in_a_named_slot_can_be_replaced_but_not_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
