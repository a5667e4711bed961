// Changes beside a persistent kernel that may have every multiprocessor, and reads the table.
#include "scene.h"

#include <string.h>

typedef plugin_status (*action)(plugin_runtime *runtime);

// The names of the driver's calls that `act` makes, found by failing each in turn.
static GPtrArray *calls_of(action act, plugin_runtime *runtime) {
    GPtrArray *calls = g_ptr_array_new();
    for (;;) {
        fake_fail(calls->len + 1, CUDA_ERROR_OUT_OF_MEMORY, false);
        const plugin_status status = act(runtime);
        const char *call = fake_stop_failing();
        if (!call) {
            assert_int_equal(status, PLUGIN_OK);
            return calls;
        }
        g_ptr_array_add(calls, (char *)call);
    }
}

// From 1; 0 if there is none.
static guint last_call(const GPtrArray *calls, const char *name) {
    guint place = calls->len;
    while (place && !g_str_equal(calls->pdata[place - 1], name))
        place--;
    return place;
}

static const char large[] = "__device__ int cells[300000];\n"
                            "__device__ float large(float x) { return cells[int(x)]; }\n";

static plugin_status reset_in_stream(plugin_runtime *runtime) {
    return plugin_set(runtime, "cells", NULL, NULL, NULL);
}

static plugin_status reset_by_commit(plugin_runtime *runtime) {
    plugin_transaction *change = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_set(change, "cells", NULL, ERROR));
    return plugin_transaction_commit(change, NULL);
}

static void a_large_variable_is_reset_by_copies(G_GNUC_UNUSED void **state) {
    fake_reset();
    scene stage = scene_open();
    ASSERT_OK(plugin_load_source(stage.runtime, "large", large, NULL, ERROR));
    void *address = NULL;
    size_t size = 0;
    ASSERT_OK(plugin_variable_address(stage.runtime, "cells", &address, &size, ERROR));
    g_autofree void *zeros = g_malloc0(size);
    plugin_persistent *endless = scene_start_endless(&stage);
    const action resets[] = {reset_in_stream, reset_by_commit};
    for (size_t i = 0; i < G_N_ELEMENTS(resets); i++) {
        memset(address, 1, size);
        ASSERT_OK(resets[i](stage.runtime));
        assert_memory_equal(address, zeros, size);
        g_autoptr(GPtrArray) calls = calls_of(resets[i], stage.runtime);
        assert_true(last_call(calls, "MemcpyAsync"));
        assert_false(last_call(calls, "MemsetD8Async"));
    }
    ASSERT_OK(plugin_persistent_stop(endless, ERROR));
    plugin_free(stage.runtime, stage.buffer);
    plugin_runtime_destroy(stage.runtime);
}

static plugin_status prepare_and_drop(plugin_runtime *runtime) {
    plugin_transaction *change = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_load(change, "large", large, NULL, ERROR));
    const plugin_status status = plugin_transaction_prepare(change, NULL);
    plugin_transaction_drop(change);
    return status;
}

// Kernels resume when prepare returns.
static void prepare_leaves_no_kernel_to_run(G_GNUC_UNUSED void **state) {
    fake_reset();
    plugin_runtime *runtime = NULL;
    ASSERT_OK(create_on_fake(&runtime));
    g_autoptr(GPtrArray) calls = calls_of(prepare_and_drop, runtime);
    assert_true(last_call(calls, "LaunchKernelEx"));
    assert_true(last_call(calls, "StreamSynchronize") > last_call(calls, "LaunchKernelEx"));
    plugin_runtime_destroy(runtime);
}

static void only_the_removal_of_a_bound_instance_parks(G_GNUC_UNUSED void **state) {
    fake_reset();
    scene stage = scene_open();
    ASSERT_OK(plugin_instantiate(stage.runtime, "bound", "edited", NULL, NULL, ERROR));
    ASSERT_OK(plugin_instantiate(stage.runtime, "spare", "edited", NULL, NULL, ERROR));
    ASSERT_OK(plugin_declare_slot(stage.runtime, "rule", "bound", NULL, ERROR));
    plugin_persistent *endless = scene_start_endless(&stage);
    const unsigned launches = fake_endless_launches();

    plugin_transaction *change = plugin_transaction_new(stage.runtime);
    ASSERT_OK(plugin_transaction_instantiate(change, "spare", NULL, NULL, ERROR));
    ASSERT_OK(plugin_transaction_commit(change, ERROR));
    assert_int_equal(fake_endless_launches(), launches);

    change = plugin_transaction_new(stage.runtime);
    ASSERT_OK(plugin_transaction_bind(change, "rule", "scale", ERROR));
    ASSERT_OK(plugin_transaction_instantiate(change, "bound", NULL, NULL, ERROR));
    ASSERT_OK(plugin_transaction_commit(change, ERROR));
    assert_int_equal(fake_endless_launches(), launches + 1);
    ASSERT_OK(plugin_persistent_stop(endless, ERROR));
    scene_close(&stage);
}

int main(void) {
    fake_reset();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_variable_is_reset_by_copies),
        cmocka_unit_test(prepare_leaves_no_kernel_to_run),
        cmocka_unit_test(only_the_removal_of_a_bound_instance_parks),
    };
    test_begin();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
