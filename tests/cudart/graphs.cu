// Graphs, captured or built, run the live generation at each launch.
#include "cases.cuh"

__global__ void add(function f, float x, float *sum) {
    *sum += f(x);
}

__global__ void add_plain(function, float x, float *sum) {
    *sum += x;
}

__device__ function filter;
__global__ void add_filtered(float *sum) {
    *sum += filter ? filter(1) : 0;
}

struct fixture {
    float *sum = on_device<float>();
    cudaStream_t stream = nullptr;
    function f = (scale_by(1), scale());
    float x = 0;
    void *arguments[3] = {&f, &x, &sum};
    int factor = 1;

    fixture() { OK(cudaStreamCreate(&stream)); }

    cudaKernelNodeParams parameters(decltype(add) *kernel, float value) {
        x = value;
        return {(void *)kernel, 1, 1, 0, arguments, nullptr};
    }

    // A chain of two kernels.
    cudaGraph_t capture(decltype(add) *first, float a, decltype(add) *second, float b) {
        cudaGraph_t graph = nullptr;
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        first<<<1, 1, 0, stream>>>(f, a, sum);
        second<<<1, 1, 0, stream>>>(f, b, sum);
        OK(cudaStreamEndCapture(stream, &graph));
        return graph;
    }

    // The graph should add `scaled` through the plugin and `plain` without, in every generation.
    void expect(cudaGraphExec_t executable, float scaled, float plain, int line) {
        for (int round = 0; round < 4; round++) {
            OK(cudaMemsetAsync(sum, 0, sizeof *sum, stream));
            OK(cudaGraphLaunch(executable, stream));
            expect_equal(fetch(sum), scaled * factor + plain, "the sum", line);
            scale_by(++factor);
        }
    }
};

static cudaGraphExec_t instantiate(cudaGraph_t graph) {
    cudaGraphExec_t executable = nullptr;
    OK(cudaGraphInstantiate(&executable, graph));
    return executable;
}

static void captured_then_destroyed() {
    fixture t;
    cudaGraph_t graph = t.capture(add, 1, add_plain, 100);
    cudaGraphExec_t executable = instantiate(graph);
    OK(cudaGraphDestroy(graph));
    t.expect(executable, 1, 100, __LINE__);
    OK(cudaGraphExecDestroy(executable));
}

static void built_and_changed() {
    fixture t;
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t node = nullptr;
    OK(cudaGraphCreate(&graph, 0));
    cudaKernelNodeParams parameters = t.parameters(add, 2);
    OK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
    cudaGraphExec_t executable = instantiate(graph);
    parameters = t.parameters(add, 50);
    OK(cudaGraphKernelNodeSetParams(node, &parameters)); // which is not for the executable
    t.expect(executable, 2, 0, __LINE__);
    parameters = t.parameters(add_plain, 3);
    OK(cudaGraphExecKernelNodeSetParams(executable, node, &parameters));
    t.expect(executable, 0, 3, __LINE__);
    parameters = t.parameters(add, 4);
    OK(cudaGraphExecKernelNodeSetParams(executable, node, &parameters));
    t.x = 0;
    t.expect(executable, 4, 0, __LINE__);

    OK(cudaGraphDestroyNode(node));
    EXPECT_EQUAL(cudaGraphLaunch(executable, t.stream), cudaErrorGraphExecUpdateFailure);
    EXPECT(std::strstr(plugin_program_error(), "instantiate it again"));
}

static void updated() {
    fixture t;
    cudaGraphExec_t executable = instantiate(t.capture(add, 1, add_plain, 100));
    scale_by(++t.factor);
    cudaGraph_t other = t.capture(add_plain, 200, add, 3);
    cudaGraphExecUpdateResultInfo result;
    OK(cudaGraphExecUpdate(executable, other, &result));
    OK(cudaGraphDestroy(other));
    t.expect(executable, 3, 200, __LINE__);
}

// As a program that captures each frame does.
static void updated_after_its_node_is_destroyed() {
    fixture t;
    cudaGraph_t first = t.capture(add, 1, add_plain, 100);
    cudaGraphExec_t executable = instantiate(first);
    cudaGraphNode_t root = nullptr;
    size_t count = 1;
    OK(cudaGraphGetRootNodes(first, &root, &count));
    OK(cudaGraphDestroyNode(root));
    for (int frame = 0; frame < 2000; frame++) {
        cudaGraph_t next = t.capture(add, 1, add_plain, 2);
        cudaGraphExecUpdateResultInfo result;
        OK(cudaGraphExecUpdate(executable, next, &result));
        OK(cudaGraphDestroy(next));
        OK(cudaGraphLaunch(executable, t.stream));
    }
    EXPECT_EQUAL(fetch(t.sum), 3 * 2000);
}

static void captured_node_read_back() {
    fixture t;
    cudaGraph_t graph = t.capture(add, 1, add, 2);
    cudaGraphNode_t root = nullptr;
    size_t count = 1;
    cudaKernelNodeParams parameters = {};
    OK(cudaGraphGetRootNodes(graph, &root, &count));
    OK(cudaGraphKernelNodeGetParams(root, &parameters));
    EXPECT(parameters.func == (void *)add);
    t.x = 10;
    parameters.kernelParams = t.arguments;
    OK(cudaGraphKernelNodeSetParams(root, &parameters));
    cudaGraph_t clone = nullptr;
    OK(cudaGraphClone(&clone, graph));
    OK(cudaGraphDestroy(graph));
    t.expect(instantiate(clone), 12, 0, __LINE__);
}

static void children() {
    fixture t;
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t node = nullptr;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, t.capture(add, 1, add_plain, 100)));
    cudaGraphExec_t executable = nullptr;
    cudaGraphInstantiateParams how = {cudaGraphInstantiateFlagUpload, t.stream};
    OK(cudaGraphInstantiateWithParams(&executable, graph, &how));
    t.expect(executable, 1, 100, __LINE__);
    OK(cudaGraphExecChildGraphNodeSetParams(executable, node, t.capture(add, 2, add, 3)));
    t.expect(executable, 5, 0, __LINE__);
}

static void child_replaced_in_the_graph() {
    fixture t;
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t node = nullptr;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, t.capture(add, 1, add_plain, 100)));
    cudaGraphExec_t executable = instantiate(graph);
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeGraph};
    parameters.graph.graph = t.capture(add, 2, add, 3);
    OK(cudaGraphNodeSetParams(node, &parameters));
    scale_by(++t.factor);
    EXPECT_EQUAL(cudaGraphLaunch(executable, t.stream), cudaErrorGraphExecUpdateFailure);
    EXPECT(std::strstr(plugin_program_error(), "instantiate it again"));
    EXPECT_EQUAL(cudaGetLastError(), cudaErrorGraphExecUpdateFailure);
    t.expect(instantiate(graph), 5, 0, __LINE__);
}

static void conditional() {
    fixture t;
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t node = nullptr;
    OK(cudaGraphCreate(&graph, 0));
    cudaGraphNodeParams condition = {cudaGraphNodeTypeConditional};
    OK(cudaGraphConditionalHandleCreate(&condition.conditional.handle, graph, 1,
                                        cudaGraphCondAssignDefault));
    condition.conditional.type = cudaGraphCondTypeIf;
    condition.conditional.size = 1;
#if CUDART_VERSION < 13000
    OK(cudaGraphAddNode(&node, graph, nullptr, 0, &condition));
#else
    OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &condition));
#endif
    const cudaKernelNodeParams parameters = t.parameters(add, 2);
    OK(cudaGraphAddKernelNode(&node, condition.conditional.phGraph_out[0], nullptr, 0,
                              &parameters));
    t.expect(instantiate(graph), 2, 0, __LINE__);
}

static void started_during_a_capture() {
    float *sum = on_device<float>();
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add_filtered<<<1, 1, 0, stream>>>(sum);
    OK(cudaStreamEndCapture(stream, &graph));
    cudaGraphExec_t executable = instantiate(graph);
    scale_by(7);
    const function f = scale();
    OK(cudaMemcpyToSymbol(filter, &f, sizeof f));
    OK(cudaGraphLaunch(executable, stream));
    EXPECT_EQUAL(fetch(sum), 7);
    OK(cudaDeviceReset());
}

static void nodes_set_in_any_order() {
    fixture t;
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t nodes[8] = {};
    OK(cudaGraphCreate(&graph, 0));
    cudaKernelNodeParams parameters = t.parameters(add, 1);
    for (int i = 0; i < 8; i++)
        OK(cudaGraphAddKernelNode(&nodes[i], graph, i ? &nodes[i - 1] : nullptr, i > 0,
                                  &parameters));
    cudaGraphExec_t executable = instantiate(graph);
    t.expect(executable, 8, 0, __LINE__);
    parameters = t.parameters(add, 10);
    for (const int i : {5, 0, 7, 2})
        OK(cudaGraphExecKernelNodeSetParams(executable, nodes[i], &parameters));
    t.expect(executable, 44, 0, __LINE__);
}

struct mailbox {
    int starts;
    bool gave_up;
};

__global__ void serve(volatile mailbox *box) {
    box->starts = box->starts + 1;
    for (const long long start = clock64(); clock64() - start < 8000000000;) {
        if (plugin_should_park())
            return;
    }
    box->gave_up = true;
}

// With printf() in the generation, a kernel's first launch can wait for those that are running.
static void first_launched_beside_a_persistent_kernel() {
    skip_under_sanitizer();
    fixture t;
    load("speaks", "__device__ float speaks(float x) { return printf(\"%f\", x); }");
    cudaGraphExec_t executable = instantiate(t.capture(add, 1, add, 2));
    mailbox *box = nullptr;
    OK(cudaMallocHost(&box, sizeof *box));
    *box = {};
    auto config = gpuplug::options<plugin_launch_config>();
    config.grid[0] = config.block[0] = 1;
    OK(cudaStreamCreateWithFlags(&config.stream, cudaStreamNonBlocking));
    plugin_kernel *kernel = nullptr;
    plugin_persistent *persistent = nullptr;
    void *arguments[] = {&box};
    gpuplug::checked(plugin_kernel_get, gpuplug::program_runtime(), "serve", &kernel);
    gpuplug::checked(plugin_persistent_launch, kernel, &config, arguments, &persistent);
    OK(cudaGraphLaunch(executable, t.stream));
    OK(cudaStreamSynchronize(t.stream));
    gpuplug::checked(plugin_persistent_stop, persistent);
    EXPECT(box->starts > 1 && !box->gave_up);
    EXPECT_EQUAL(fetch(t.sum), 3);
}

int main(int argc, char **argv) {
    return run_cases(argc, argv,
                     {CASE(captured_then_destroyed), CASE(built_and_changed), CASE(updated),
                      CASE(updated_after_its_node_is_destroyed), CASE(captured_node_read_back),
                      CASE(children), CASE(child_replaced_in_the_graph), CASE(conditional),
                      CASE(started_during_a_capture), CASE(nodes_set_in_any_order),
                      CASE(first_launched_beside_a_persistent_kernel)});
}
