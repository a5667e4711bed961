// Nothing that the library does waits behind a persistent kernel. One that is waited for ends by
// its own time-out, and says so.
#include "server.h"

#include "../jit/cli/client.h"

enum { ELEMENTS = 1 << 20 }; // enough for a reduction in two steps

static void expect_serving(const char *step) {
    if (server.box->timed_out)
        fail_msg("%s waited until the persistent kernel ended by its own time-out", step);
    const int added = server_ask();
    if (added != 1)
        fail_msg("after %s, the persistent kernel gave %d, not 1 (-1 is no answer)", step, added);
}

#define BESIDE(step) (step, expect_serving(#step))

// The host memory is allocated once, and without the kernel, since that too may wait.
static double *value;

static void begin(void) {
    test_skip_under_sanitizer(); // it runs one kernel at a time
    if (!value) {
        ASSERT_OK(plugin_persistent_stop(g_steal_pointer(&server.kernel), ERROR));
        value = test_mapped(sizeof *value);
        server_start();
    }
    expect_serving("its launch");
}

// The persistent kernel calls only float(float), so it takes on none of these functions' needs.
static void load_double(plugin_runtime *runtime, const char *source) {
    ASSERT_OK(plugin_load_source(runtime, "wide", source,
                                 LOAD_OPTIONS(.interface = "double(double)"), ERROR));
}

static void expect_wide(plugin_runtime *runtime, double x, double expected) {
    *value = x;
    ASSERT_OK(plugin_map_double(runtime, test_slot(runtime, "wide"), value, value, 1,
                                server.control, ERROR));
    ASSERT_OK(plugin_wait(runtime, server.control, ERROR));
    ASSERT_EQUAL(*value, expected);
}

// The context's stack only grows, so each test takes a larger frame than the one before.
static void load_frame(size_t bytes) {
    size_t limit = 0;
    ASSERT_CUDA(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
    if (limit >= bytes)
        fail_msg("the stack limit is %zu already, so a frame of %zu would test nothing", limit,
                 bytes);
    g_autofree char *source = g_strdup_printf("__device__ double wide(double x) {\n"
                                              "    volatile double cells[%zu / sizeof(double)];\n"
                                              "    for (volatile double &cell : cells)\n"
                                              "        cell = x++;\n"
                                              "    return cells[int(cells[0])];\n"
                                              "}\n",
                                              bytes);
    load_double(server.runtime, source);
}

static void allocating_and_freeing(G_GNUC_UNUSED void **state) {
    begin();
    void *buffer = NULL;
    BESIDE(ASSERT_OK(plugin_allocate(server.runtime, 64 << 20, &buffer, ERROR)));
    BESIDE(plugin_free(server.runtime, buffer));
    struct cudaPointerAttributes attributes;
    ASSERT_CUDA(cudaPointerGetAttributes(&attributes, buffer));
    assert_int_equal(attributes.type, cudaMemoryTypeUnregistered);
}

static void freeing_while_it_will_not_park(G_GNUC_UNUSED void **state) {
    begin();
    void *buffer = NULL;
    ASSERT_OK(plugin_allocate(server.runtime, 64 << 20, &buffer, ERROR));
    server.box->stubborn = 1;
    expect_serving("making it stubborn");
    BESIDE(plugin_free(server.runtime, buffer));
    server.box->stubborn = 0;
    ASSERT_OK(plugin_persistent_stop(g_steal_pointer(&server.kernel), ERROR));
    struct cudaPointerAttributes attributes;
    ASSERT_CUDA(cudaPointerGetAttributes(&attributes, buffer));
    assert_int_equal(attributes.type, cudaMemoryTypeUnregistered);
}

static void a_run_through_the_socket(void **state) {
    begin();
    client_open_control(*state);
    const char *reply = client_ask(*state, "{'command': 'run', 'name': 'g', 'values': [40]}");
    client_close_control();
    expect_serving("the request");
    ASSERT_CONTAINS(reply, "42");
}

static void copies_and_values_in_the_default_stream(G_GNUC_UNUSED void **state) {
    begin();
    BESIDE(ASSERT_EQUAL(test_apply(server.runtime, "g", 1), 3));
    BESIDE(ASSERT_OK(plugin_set(server.runtime, "served", "100", NULL, ERROR)));
    BESIDE(assert_true(test_number(server.runtime, "served") >= 1));
}

static void a_large_frame_that_is_loaded_beside_it(G_GNUC_UNUSED void **state) {
    begin();
    load_double(server.runtime, "__device__ double wide(double x) { return x; }");
    BESIDE(expect_wide(server.runtime, 3, 3));
    BESIDE(load_frame(4096));
    BESIDE(expect_wide(server.runtime, 3, 6));
}

static void a_large_frame_that_was_loaded_before_it(G_GNUC_UNUSED void **state) {
    begin();
    ASSERT_OK(plugin_persistent_stop(g_steal_pointer(&server.kernel), ERROR));
    load_frame(6144);
    BESIDE(server_start());
    BESIDE(expect_wide(server.runtime, 3, 6));
}

static void the_first_use_of_the_heap(G_GNUC_UNUSED void **state) {
    begin();
    BESIDE(load_double(server.runtime, "__device__ double wide(double x) {\n"
                                       "    volatile double *cell = (double *)malloc(sizeof x);\n"
                                       "    *cell = x + 1;\n"
                                       "    x = *cell;\n"
                                       "    free((void *)cell);\n"
                                       "    return x;\n"
                                       "}\n"));
    BESIDE(expect_wide(server.runtime, 3, 4));
    const unsigned starts = server.box->starts;
    BESIDE(expect_wide(server.runtime, 4, 5));
    assert_int_equal(server.box->starts, starts);
}

static void the_first_use_of_printf(G_GNUC_UNUSED void **state) {
    begin();
    BESIDE(load_double(server.runtime, "__device__ double wide(double x) {\n"
                                       "    printf(\"a plugin was given %g\\n\", x);\n"
                                       "    return x + 1;\n"
                                       "}\n"));
    BESIDE(expect_wide(server.runtime, 3, 4));
    BESIDE(expect_wide(server.runtime, 4, 5));
}

static void a_new_handle_and_its_attributes(G_GNUC_UNUSED void **state) {
    begin();
    plugin_transaction *change = plugin_transaction_new(server.runtime);
    ASSERT_OK(plugin_transaction_load_dispatcher(
        change, "late", "__global__ void halve(double *x) { *x /= 2; }", NULL, ERROR));
    BESIDE(ASSERT_OK(plugin_transaction_commit(change, ERROR)));
    plugin_kernel *kernel = NULL;
    BESIDE(kernel = test_kernel(server.runtime, "halve"));
    BESIDE(ASSERT_OK(plugin_kernel_set_attribute(
        kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000, ERROR)));
    BESIDE(ASSERT_OK(plugin_kernel_occupancy(kernel, 32, 0, NULL, NULL, ERROR)));
    *value = 8;
    BESIDE(ASSERT_OK(test_launch(kernel, 1, 1, server.control, ARGUMENTS(&value), ERROR)));
    BESIDE(ASSERT_OK(plugin_wait(server.runtime, server.control, ERROR)));
    ASSERT_EQUAL(*value, 4);
}

// Loads "add", and returns ELEMENTS ones on the device.
static double *prepare_sum(void) {
    ASSERT_OK(plugin_load_source(server.runtime, "add",
                                 "__device__ double add(double a, double b) { return a + b; }",
                                 LOAD_OPTIONS(.interface = "double(double, double)"), ERROR));
    g_autofree double *ones = g_new(double, ELEMENTS);
    for (size_t i = 0; i < ELEMENTS; i++)
        ones[i] = 1;
    double *input = test_upload(server.runtime, ones, ELEMENTS * sizeof *ones);
    ASSERT_OK(plugin_wait(server.runtime, NULL, ERROR));
    expect_serving("the upload");
    *value = 0;
    return input;
}

static plugin_status sum(const double *input) {
    return plugin_reduce_double(server.runtime, test_slot(server.runtime, "add"), 0, input, value,
                                ELEMENTS, server.control, ERROR);
}

static void expect_sum(void) {
    ASSERT_OK(plugin_wait(server.runtime, server.control, ERROR));
    ASSERT_EQUAL(*value, ELEMENTS);
    *value = 0;
}

static void reducing(G_GNUC_UNUSED void **state) {
    begin();
    double *input = prepare_sum();
    BESIDE(ASSERT_OK(sum(input)));
    BESIDE(expect_sum());
    const unsigned starts = server.box->starts;
    BESIDE(ASSERT_OK(sum(input)));
    BESIDE(expect_sum());
    assert_int_equal(server.box->starts, starts);
    plugin_free(server.runtime, input);
}

static void the_life_of_a_graph(G_GNUC_UNUSED void **state) {
    begin();
    double *input = prepare_sum();
    cudaGraph_t captured = NULL;
    ASSERT_CUDA(cudaStreamBeginCapture(server.control, cudaStreamCaptureModeGlobal));
    CHECK_OK(sum(input));
    CHECK_CUDA(cudaStreamEndCapture(server.control, &captured));
    ASSERT_CHECKS_PASSED();
    expect_serving("the capture");

    plugin_graph *graph = NULL;
    BESIDE(ASSERT_OK(plugin_graph_create(server.runtime, captured, &graph, ERROR)));
    BESIDE(ASSERT_CUDA(cudaGraphDestroy(captured)));
    for (int round = 0; round < 3; round++) {
        BESIDE(ASSERT_OK(plugin_graph_launch(graph, server.control, ERROR)));
        BESIDE(expect_sum());
        if (round == 1)
            BESIDE(test_load_adder(server.runtime, "h", 1));
    }
    BESIDE(plugin_graph_destroy(graph));
    BESIDE(test_await_unloading(server.runtime, 0));
    plugin_free(server.runtime, input);
}

static void the_life_of_another_runtime(G_GNUC_UNUSED void **state) {
    begin();
    plugin_runtime *other = NULL;
    BESIDE(ASSERT_OK(plugin_runtime_create(
        PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU), &other, ERROR)));
    BESIDE(test_load_adder(other, "f", 5));
    BESIDE(test_load_adder(other, "f", 6));
    BESIDE(ASSERT_EQUAL(test_apply(other, "f", 1), 7));
    BESIDE(plugin_runtime_destroy(other));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SERVER_TEST(allocating_and_freeing),
        SERVER_TEST(freeing_while_it_will_not_park),
        SERVER_TEST(a_run_through_the_socket),
        SERVER_TEST(copies_and_values_in_the_default_stream),
        SERVER_TEST(a_large_frame_that_is_loaded_beside_it),
        SERVER_TEST(a_large_frame_that_was_loaded_before_it),
        SERVER_TEST(the_first_use_of_the_heap),
        SERVER_TEST(the_first_use_of_printf),
        SERVER_TEST(a_new_handle_and_its_attributes),
        SERVER_TEST(reducing),
        SERVER_TEST(the_life_of_a_graph),
        SERVER_TEST(the_life_of_another_runtime),
    };
    return RUN_TESTS(tests);
}
