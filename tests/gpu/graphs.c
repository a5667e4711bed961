// CUDA graphs: those that the library launches, those that the program replays, and captures that
// are under way while code changes.
#include "gpu.h"

typedef struct bench {
    plugin_runtime *runtime;
    plugin_kernel *apply_rule;
    plugin_slot rule;
    cudaStream_t stream;
    float *value;
} bench;

// The slot "rule" starts at f, which adds 1. g adds 2.
static bench set_up_bench(void **state) {
    bench b = {.runtime = test_runtime(state),
               .stream = test_stream(),
               .value = test_mapped(sizeof(float))};
    test_load_folder(b.runtime, "ordering");
    test_load_adder(b.runtime, "f", 1);
    test_load_adder(b.runtime, "g", 2);
    ASSERT_OK(plugin_declare_slot(b.runtime, "rule", "f", &b.rule, ERROR));
    b.apply_rule = test_kernel(b.runtime, "apply_rule");
    return b;
}

// Captures two nodes that each apply the rule, one of the program's and one of the library's.
// `meanwhile`, unless NULL, runs on another thread between them.
static cudaGraph_t capture(bench *b, enum cudaStreamCaptureMode mode, GThreadFunc meanwhile) {
    cudaGraph_t graph = NULL;
    ASSERT_CUDA(cudaStreamBeginCapture(b->stream, mode));
    CHECK_OK(test_launch(b->apply_rule, 1, 1, b->stream, ARGUMENTS(&b->value), ERROR));
    if (meanwhile)
        g_thread_join(g_thread_new("meanwhile", meanwhile, b));
    CHECK_OK(plugin_map(b->runtime, b->rule, b->value, b->value, 1, b->stream, ERROR));
    CHECK_CUDA(cudaStreamEndCapture(b->stream, &graph));
    ASSERT_CHECKS_PASSED();
    return graph;
}

// Both of these consume `captured`.
static plugin_graph *adopt(const bench *b, cudaGraph_t captured) {
    plugin_graph *graph = NULL;
    ASSERT_OK(plugin_graph_create(b->runtime, captured, &graph, ERROR));
    ASSERT_CUDA(cudaGraphDestroy(captured));
    return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t captured) {
    cudaGraphExec_t graph = NULL;
    ASSERT_CUDA(cudaGraphInstantiate(&graph, captured, 0));
    ASSERT_CUDA(cudaGraphDestroy(captured));
    return graph;
}

static float launch(const bench *b, plugin_graph *graph) {
    *b->value = 0;
    ASSERT_OK(plugin_graph_launch(graph, b->stream, ERROR));
    ASSERT_OK(plugin_wait(b->runtime, b->stream, ERROR));
    return *b->value;
}

static float replay(const bench *b, cudaGraphExec_t graph) {
    *b->value = 0;
    ASSERT_CUDA(cudaGraphLaunch(graph, b->stream));
    ASSERT_CUDA(cudaStreamSynchronize(b->stream));
    return *b->value;
}

static void a_library_graph_follows_rebinds_and_new_code(void **state) {
    bench b = set_up_bench(state);
    plugin_graph *graph = adopt(&b, capture(&b, cudaStreamCaptureModeGlobal, NULL));
    ASSERT_EQUAL(launch(&b, graph), 2 * 1);
    ASSERT_OK(plugin_bind(b.runtime, b.rule, test_slot(b.runtime, "g"), b.stream, ERROR));
    ASSERT_EQUAL(launch(&b, graph), 2 * 2);
    test_load_adder(b.runtime, "g", 3);
    ASSERT_EQUAL(launch(&b, graph), 2 * 3);
    ASSERT_OK(plugin_rollback(b.runtime, "g", ERROR));
    test_load_adder(b.runtime, "f", 3);
    ASSERT_EQUAL(launch(&b, graph), 2 * 2);

    ASSERT_EQUAL(test_run_kernel(b.runtime, "apply_rule", 0), 2);
    ASSERT_EQUAL(test_number(b.runtime, "total"), 5);
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "graph"), 0);
    plugin_graph_destroy(graph);
    test_await_unloading(b.runtime, 0);
}

static void nodes_in_a_child_graph_follow_too(void **state) {
    bench b = set_up_bench(state);
    cudaGraph_t child = capture(&b, cudaStreamCaptureModeGlobal, NULL), parent = NULL;
    cudaGraphNode_t node = NULL;
    ASSERT_CUDA(cudaGraphCreate(&parent, 0));
    ASSERT_CUDA(cudaGraphAddChildGraphNode(&node, parent, NULL, 0, child));
    ASSERT_CUDA(cudaGraphDestroy(child));
    plugin_graph *graph = adopt(&b, parent);
    ASSERT_EQUAL(launch(&b, graph), 2 * 1);
    test_load_adder(b.runtime, "f", 3);
    ASSERT_EQUAL(launch(&b, graph), 2 * 3);
    plugin_graph_destroy(graph);
}

static void a_captured_reduce_runs_again_and_again(void **state) {
    enum { COUNT = 100001 };
    bench b = set_up_bench(state);
    const plugin_load_options *options = LOAD_OPTIONS(.interface = "float(float, float)");
    ASSERT_OK(plugin_load_source(b.runtime, "fold",
                                 "__device__ float fold(float a, float b) { return a + b; }",
                                 options, ERROR));
    float *ones = test_mapped(COUNT * sizeof *ones);
    for (size_t i = 0; i < COUNT; i++)
        ones[i] = 1;
    const plugin_slot fold = test_slot(b.runtime, "fold");
    cudaGraph_t captured = NULL;
    ASSERT_CUDA(cudaStreamBeginCapture(b.stream, cudaStreamCaptureModeGlobal));
    CHECK_OK(plugin_reduce(b.runtime, fold, 5, ones, b.value, COUNT, b.stream, ERROR));
    CHECK_CUDA(cudaStreamEndCapture(b.stream, &captured));
    ASSERT_CHECKS_PASSED();

    plugin_graph *graph = adopt(&b, captured);
    ASSERT_EQUAL(launch(&b, graph), 5 + COUNT);
    ASSERT_EQUAL(launch(&b, graph), 5 + COUNT);
    ASSERT_OK(plugin_load_source(b.runtime, "fold",
                                 "__device__ float fold(float a, float b) { return a + b + 1; }",
                                 options, ERROR));
    ASSERT_EQUAL(launch(&b, graph), 5 + 2 * COUNT);
    plugin_graph_destroy(graph);
}

static void a_replayed_graph_keeps_its_generation_with_a_warning(void **state) {
    bench b = set_up_bench(state);
    ASSERT_OK(plugin_set(b.runtime, "bias", "10", b.stream, ERROR));
    cudaGraphExec_t graph = instantiate(capture(&b, cudaStreamCaptureModeGlobal, NULL));
    ASSERT_EQUAL(replay(&b, graph), 2 * 1 + 10);
    test_load_adder(b.runtime, "f", 2);
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "graph"), 1);
    test_load_adder(b.runtime, "f", 3);
    ASSERT_OK(plugin_set(b.runtime, "bias", "20", NULL, ERROR));
    ASSERT_EQUAL(test_run_kernel(b.runtime, "apply_rule", 0), 3 + 20);
    test_await_unloading(b.runtime, 1);
    ASSERT_EQUAL(replay(&b, graph), 2 * 1 + 10);

    ASSERT_CUDA(cudaGraphExecDestroy(graph));
    test_await_unloading(b.runtime, 0);
}

static void a_replayed_graph_shares_the_variables(void **state) {
    bench b = set_up_bench(state);
    cudaGraphExec_t graph = instantiate(capture(&b, cudaStreamCaptureModeGlobal, NULL));
    test_load_adder(b.runtime, "f", 2);
    ASSERT_OK(plugin_set(b.runtime, "total", "10", b.stream, ERROR));
    ASSERT_EQUAL(replay(&b, graph), 2 * 1);
    ASSERT_EQUAL(test_run_kernel(b.runtime, "apply_rule", 0), 2);
    ASSERT_EQUAL(test_number(b.runtime, "total"), 12);
    ASSERT_CUDA(cudaGraphExecDestroy(graph));
}

static void a_replayed_graph_outlives_the_runtime(void **state) {
    bench b = set_up_bench(state);
    cudaGraphExec_t graph = instantiate(capture(&b, cudaStreamCaptureModeGlobal, NULL));
    test_start(*state, NULL);
    ASSERT_EQUAL(replay(&b, graph), 2 * 1);
    ASSERT_CUDA(cudaGraphExecDestroy(graph));
}

// Leaves f adding 3, after changes of every kind, one of them on the library's own thread.
static void *change_code(void *data) {
    plugin_runtime *runtime = ((const bench *)data)->runtime;
    CHECK_OK(plugin_load_source(runtime, "f", test_adder("f", 2), NULL, ERROR));
    CHECK_OK(plugin_load(runtime, test_gpu_input("features/frame.cu"), NULL, ERROR));
    CHECK_OK(plugin_unload(runtime, "frame", ERROR));
    CHECK_OK(plugin_load_source(runtime, "f", test_adder("f", 3), NULL, ERROR));
    CHECK_OK(plugin_inline(runtime, "rule", true, ERROR));
    CHECK_OK(plugin_wait_inlined(runtime, ERROR));
    CHECK_OK(plugin_inline(runtime, "rule", false, ERROR));
    return NULL;
}

static void capture_across_changes(void **state, enum cudaStreamCaptureMode mode) {
    test_skip_under_sanitizer(); // with it, loading and unloading a module ends any capture
    bench b = set_up_bench(state);
    ASSERT_OK(test_launch(b.apply_rule, 1, 1, b.stream, ARGUMENTS(&b.value), ERROR));
    plugin_graph *graph = adopt(&b, capture(&b, mode, change_code));
    ASSERT_EQUAL(launch(&b, graph), 2 * 3);
    ASSERT_EQUAL(test_number(b.runtime, "total"), 2);
    plugin_graph_destroy(graph);
}

static void changes_do_not_break_a_global_capture(void **state) {
    capture_across_changes(state, cudaStreamCaptureModeGlobal);
}

static void changes_do_not_break_a_thread_local_capture(void **state) {
    capture_across_changes(state, cudaStreamCaptureModeThreadLocal);
}

static void changes_do_not_break_a_relaxed_capture(void **state) {
    capture_across_changes(state, cudaStreamCaptureModeRelaxed);
}

// While a blocking stream captures, any use of the default stream breaks the capture.
static void changes_do_not_break_the_capture_of_a_blocking_stream(void **state) {
    test_skip_under_sanitizer();
    bench b = set_up_bench(state);
    ASSERT_CUDA(cudaStreamCreate(&b.stream));
    ASSERT_EQUAL(test_run_kernel(b.runtime, "apply_rule", 0), 1);
    plugin_graph *graph = adopt(&b, capture(&b, cudaStreamCaptureModeGlobal, change_code));
    ASSERT_EQUAL(launch(&b, graph), 2 * 3);
    plugin_graph_destroy(graph);
    ASSERT_CUDA(cudaStreamDestroy(b.stream));
}

static void a_rebind_or_a_value_cannot_be_captured(void **state) {
    bench b = set_up_bench(state);
    const plugin_slot g = test_slot(b.runtime, "g");
    cudaGraph_t graph = NULL;
    ASSERT_CUDA(cudaStreamBeginCapture(b.stream, cudaStreamCaptureModeGlobal));
    const plugin_status bound = plugin_bind(b.runtime, b.rule, g, b.stream, NULL);
    const plugin_status set = plugin_set(b.runtime, "bias", "10", b.stream, NULL);
    ASSERT_CUDA(cudaStreamEndCapture(b.stream, &graph));
    ASSERT_CUDA(cudaGraphDestroy(graph));
    assert_int_equal(bound, PLUGIN_ERROR_UNSUPPORTED);
    assert_int_equal(set, PLUGIN_ERROR_UNSUPPORTED);
    test_load_adder(b.runtime, "g", 3);
    ASSERT_EQUAL(test_run_kernel(b.runtime, "apply_rule", 0), 1);
}

static void nodes_of_two_slots_with_one_kernel_follow_their_own(void **state) {
    bench b = set_up_bench(state);
    ASSERT_OK(plugin_load_source(
        b.runtime, "steps",
        "template <int N> __global__ void append(float *x) { *x = 10 * *x + N; }\n"
        "PLUGIN_EXPORT_AS(\"one\", plugin_global<void(float *)>, append<1>);\n"
        "PLUGIN_EXPORT_AS(\"two\", plugin_global<void(float *)>, append<2>);",
        NULL, ERROR));
    plugin_slot before = 0;
    ASSERT_OK(plugin_declare_slot(b.runtime, "before", "one", &before, ERROR));
    ASSERT_OK(plugin_declare_slot(b.runtime, "after", "one", NULL, ERROR));
    cudaGraph_t captured = NULL;
    ASSERT_CUDA(cudaStreamBeginCapture(b.stream, cudaStreamCaptureModeGlobal));
    CHECK_OK(
        test_launch(test_kernel(b.runtime, "before"), 1, 1, b.stream, ARGUMENTS(&b.value), ERROR));
    CHECK_OK(
        test_launch(test_kernel(b.runtime, "after"), 1, 1, b.stream, ARGUMENTS(&b.value), ERROR));
    CHECK_CUDA(cudaStreamEndCapture(b.stream, &captured));
    ASSERT_CHECKS_PASSED();
    plugin_graph *graph = adopt(&b, captured);
    ASSERT_EQUAL(launch(&b, graph), 11);
    ASSERT_OK(plugin_bind(b.runtime, before, test_slot(b.runtime, "two"), b.stream, ERROR));
    ASSERT_EQUAL(launch(&b, graph), 21);
    plugin_graph_destroy(graph);
}

static void a_kernel_with_other_arguments_is_not_launched(void **state) {
    bench b = set_up_bench(state);
    ASSERT_OK(plugin_load_dispatcher_source(
        b.runtime, "own", "__global__ void own(float *x) { *x = 1; }", NULL, ERROR));
    plugin_kernel *own = test_kernel(b.runtime, "own");
    cudaGraph_t captured = NULL;
    ASSERT_CUDA(cudaStreamBeginCapture(b.stream, cudaStreamCaptureModeGlobal));
    CHECK_OK(test_launch(own, 1, 1, b.stream, ARGUMENTS(&b.value), ERROR));
    CHECK_CUDA(cudaStreamEndCapture(b.stream, &captured));
    ASSERT_CHECKS_PASSED();
    plugin_graph *graph = adopt(&b, captured);
    ASSERT_OK(plugin_load_dispatcher_source(
        b.runtime, "own", "__global__ void own(float *x, float *y) { *x = *y; }", NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, plugin_graph_launch(graph, b.stream, ERROR), "own",
                 "arguments");
    plugin_graph_destroy(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_library_graph_follows_rebinds_and_new_code),
        TEST(nodes_in_a_child_graph_follow_too),
        TEST(a_captured_reduce_runs_again_and_again),
        TEST(a_replayed_graph_keeps_its_generation_with_a_warning),
        TEST(a_replayed_graph_shares_the_variables),
        TEST(a_replayed_graph_outlives_the_runtime),
        TEST(changes_do_not_break_a_global_capture),
        TEST(changes_do_not_break_a_thread_local_capture),
        TEST(changes_do_not_break_a_relaxed_capture),
        TEST(changes_do_not_break_the_capture_of_a_blocking_stream),
        TEST(a_rebind_or_a_value_cannot_be_captured),
        TEST(nodes_of_two_slots_with_one_kernel_follow_their_own),
        TEST(a_kernel_with_other_arguments_is_not_launched),
    };
    return RUN_TESTS(tests);
}
