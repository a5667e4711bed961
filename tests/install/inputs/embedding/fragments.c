// Gives the C fragments of embedding.md what they assume, and checks what they do.
#include <gpuplug/plugin.h>

#include <assert.h>
#include <math.h>
#include <stdio.h>

enum { COUNT = 32 };

static plugin_error *error;
static int steps_with_relu;

static void expect_status(plugin_status wanted) {
    if (error)
        fprintf(stderr, "%s\n", plugin_error_message(error));
    assert(plugin_error_status(error) == wanted);
    plugin_error_free(error);
    error = NULL;
}

// The twin gets as far as the launch.
static void launch_a_kernel(plugin_runtime *runtime) {
    float numbers[COUNT] = {1, 2, 3};
    void *values = NULL;
    const plugin_stream stream = NULL;
    plugin_allocate(runtime, sizeof numbers, &values, &error);
    plugin_copy(runtime, values, numbers, sizeof numbers, stream, &error);
    expect_status(PLUGIN_OK);
#include "your-own-kernels.inc"
    assert(activation && step);
    const bool on_gpu = plugin_runtime_device(runtime) == PLUGIN_DEVICE_GPU;
    expect_status(on_gpu ? PLUGIN_OK : PLUGIN_ERROR_UNSUPPORTED);
    plugin_copy(runtime, numbers, values, sizeof numbers, stream, &error);
    plugin_wait(runtime, stream, &error);
    expect_status(PLUGIN_OK);
    assert(numbers[2] == (on_gpu ? 27 : 3));
    plugin_free(runtime, values);

    plugin_load_dispatcher_source(runtime, "counters", "__device__ int counts[4];", NULL, &error);
#include "pointers-that-last.inc"
    assert(on_gpu ? counts && function : !counts && !function);
    expect_status(on_gpu ? PLUGIN_OK : PLUGIN_ERROR_UNSUPPORTED);
}

static float at_two(plugin_runtime *runtime, const char *name) {
    const plugin_slot slot = plugin_find(runtime, name);
#include "host-calls.inc"
    expect_status(PLUGIN_OK);
    return y;
}

static void make_a_transaction(plugin_runtime *runtime) {
    assert(at_two(runtime, "activation") == 2);
#include "transactions.inc"
    expect_status(PLUGIN_OK);
    assert(fabsf(at_two(runtime, "activation") - 1.761594f) < 1e-5f);
}

static void run_one_step(plugin_runtime *runtime) {
    steps_with_relu += plugin_find(runtime, "relu") != 0;
}

static void commit_between_steps(plugin_runtime *runtime) {
    plugin_transaction *change = plugin_transaction_new(runtime);
    plugin_transaction_load(change, "plugins/relu.cu", NULL, NULL, &error);
    plugin_transaction_submit(change, NULL, &error);
    expect_status(PLUGIN_OK);
    assert(!plugin_find(runtime, "relu"));
    const int steps = 3;
#include "watching-and-manual-commit.inc"
    expect_status(PLUGIN_OK);
    assert(steps_with_relu == steps);
}

int main(void) {
    plugin_runtime *runtime = NULL;
    plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options, .manual_commit = true), &runtime,
                          &error);
    plugin_load(runtime, "cube.cu", NULL, &error);
    expect_status(PLUGIN_OK);
    launch_a_kernel(runtime);
    make_a_transaction(runtime);
    commit_between_steps(runtime);
    plugin_runtime_destroy(runtime);
}
