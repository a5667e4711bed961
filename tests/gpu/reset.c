// The program destroys the context under a runtime.
#include "gpu.h"

#include <cuda.h>
#include <cudaTypedefs.h>

#define DESTROYED(call) ASSERT_FAILS(PLUGIN_ERROR_FAULT, call, "context has been destroyed")

// A runtime in the current context, that has used one of each of the driver's objects.
typedef struct used_runtime {
    plugin_runtime *runtime;
    plugin_kernel *kernel;
    plugin_graph *graph;
    float *buffer;
} used_runtime;

static used_runtime use_runtime(void) {
    used_runtime used = {0};
    ASSERT_OK(plugin_runtime_create(NULL, &used.runtime, ERROR));
    assert_int_equal(plugin_runtime_device(used.runtime), PLUGIN_DEVICE_GPU);
    test_load_folder(used.runtime, "ordering");
    test_load_adder(used.runtime, "f", 1);
    ASSERT_OK(plugin_declare_slot(used.runtime, "rule", "f", NULL, ERROR));
    ASSERT_EQUAL(test_run_kernel(used.runtime, "apply_rule", 1), 2);
    used.kernel = test_kernel(used.runtime, "apply_rule");
    used.buffer = test_upload(used.runtime, &(float){0}, sizeof(float));

    cudaStream_t stream = test_stream();
    cudaGraph_t captured = NULL;
    ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    ASSERT_OK(test_launch(used.kernel, 1, 1, stream, ARGUMENTS(&used.buffer), ERROR));
    ASSERT_CUDA(cudaStreamEndCapture(stream, &captured));
    ASSERT_OK(plugin_graph_create(used.runtime, captured, &used.graph, ERROR));
    ASSERT_CUDA(cudaGraphDestroy(captured));
    ASSERT_OK(plugin_graph_launch(used.graph, NULL, ERROR));
    ASSERT_OK(plugin_wait(used.runtime, NULL, ERROR));
    return used;
}

static void destroy(used_runtime *used) {
    plugin_graph_destroy(used->graph);
    plugin_free(used->runtime, used->buffer);
    plugin_runtime_destroy(used->runtime);
}

static void expect_every_call_to_fail(used_runtime *used) {
    plugin_runtime *runtime = used->runtime;
    const plugin_slot f = test_slot(runtime, "f");
    void *memory = NULL;
    DESTROYED(test_launch(used->kernel, 1, 1, NULL, ARGUMENTS(&used->buffer), ERROR));
    DESTROYED(plugin_graph_launch(used->graph, NULL, ERROR));
    DESTROYED(plugin_map(runtime, f, used->buffer, used->buffer, 1, NULL, ERROR));
    DESTROYED(plugin_bind(runtime, test_slot(runtime, "rule"), f, NULL, ERROR));
    DESTROYED(plugin_set(runtime, "bias", "1", NULL, ERROR));
    DESTROYED(plugin_allocate(runtime, 4, &memory, ERROR));
    DESTROYED(plugin_load_source(runtime, "f", test_adder("f", 2), NULL, ERROR));
    DESTROYED(plugin_wait(runtime, NULL, ERROR));
}

// Of four runtimes, one is called and one is destroyed before a new context starts, and the other
// two after. `start_context` may leave the start to the new runtime.
static void outlive_context(void (*end_context)(void), void (*start_context)(void)) {
    used_runtime old[4];
    for (size_t i = 0; i < G_N_ELEMENTS(old); i++)
        old[i] = use_runtime();
    end_context();
    expect_every_call_to_fail(&old[0]);
    destroy(&old[1]);

    start_context();
    used_runtime fresh = use_runtime();
    expect_every_call_to_fail(&old[2]);
    destroy(&old[3]);
    destroy(&old[2]);
    destroy(&old[0]);

    // Its buffer may have the address that one of theirs had.
    float result = 0;
    ASSERT_OK(plugin_graph_launch(fresh.graph, NULL, ERROR));
    test_download(fresh.runtime, &result, fresh.buffer, sizeof result);
    ASSERT_EQUAL(result, 2);
    destroy(&fresh);
}

static void reset_device(void) {
    ASSERT_CUDA(cudaDeviceReset());
}

static void start_device(void) {
    ASSERT_CUDA(cudaSetDevice(0));
    ASSERT_CUDA(cudaFree(NULL));
}

static void start_nothing(void) {}

// The first runtime finds no current context, and retains the primary one.
static void the_device_is_reset(G_GNUC_UNUSED void **state) {
    outlive_context(reset_device, start_device);
}

static void a_new_runtime_is_the_first_thing_after_a_reset(G_GNUC_UNUSED void **state) {
    start_device();
    outlive_context(reset_device, start_nothing);
}

static CUcontext own;

static void create_own_context(void) {
    PFN_cuCtxCreate_v12050 create = NULL;
    ASSERT_CUDA(cudaGetDriverEntryPointByVersion("cuCtxCreate", (void **)&create, 12050,
                                                 cudaEnableDefault, NULL));
    assert_int_equal(create(&own, NULL, 0, 0), CUDA_SUCCESS);
}

static void destroy_own_context(void) {
    PFN_cuCtxDestroy_v4000 end = NULL;
    ASSERT_CUDA(cudaGetDriverEntryPointByVersion("cuCtxDestroy", (void **)&end, 4000,
                                                 cudaEnableDefault, NULL));
    assert_int_equal(end(own), CUDA_SUCCESS);
}

static void the_programs_own_context_is_destroyed(G_GNUC_UNUSED void **state) {
    create_own_context();
    outlive_context(destroy_own_context, create_own_context);
    destroy_own_context();
}

static void a_watched_edit_reports_it(void **state) {
    test_fixture *fixture = *state;
    ASSERT_OK(plugin_watch(fixture->runtime, test_write(fixture, "f.cu", test_adder("f", 1)), NULL,
                           ERROR));
    start_device();
    reset_device();
    test_write(fixture, "f.cu", test_adder("f", 2));
    test_await_events(fixture, PLUGIN_EVENT_FAULT, "context has been destroyed", 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_device_is_reset),
        cmocka_unit_test(a_new_runtime_is_the_first_thing_after_a_reset),
        cmocka_unit_test(the_programs_own_context_is_destroyed),
        TEST(a_watched_edit_reports_it),
    };
    test_begin();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
