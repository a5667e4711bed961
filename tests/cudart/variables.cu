// The program's variables, function pointers and objects, shared with plugins across commits.
#include "cases.cuh"

#include <fstream>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

__device__ float table[4] = {1, 2, 3, 4};
__constant__ float weights[4] = {10, 20, 30, 40};
__managed__ int calls;
static __device__ float hidden = 5;

__device__ float negate(float x) {
    return -x;
}
__device__ float twice(float x) {
    return 2 * x;
}
__device__ function filter = negate;
__constant__ function filters[2] = {negate, twice};
__device__ double (*other_type)(double);

__global__ void combine(function f, int i, float *out) {
    calls++;
    *out = f(table[i] + weights[i] + hidden);
}

__global__ void bump() {
    table[0] += weights[0];
}

__global__ void use_filters(float *out) {
    out[0] = filter(3);
    out[1] = filters[1](3);
}

__global__ void apply(function f, float x, float *out) {
    *out = f(x);
}

#define SHAPE                                                                                      \
    struct Shape {                                                                                 \
        __device__ virtual float area() const = 0;                                                 \
    };
SHAPE

struct Square : Shape {
    float side = 3;
    __device__ float area() const override { return side * side; }
};

__global__ void make_square(Shape **shape) {
    *shape = new Square;
}

__global__ void make_with(Shape *(*make)(), Shape **shape) {
    *shape = make();
}

__global__ void measure(Shape **shape, float *out) {
    *out = (*shape)->area();
}

static void symbol_calls() {
    float *out = on_device<float>();
    float *address = nullptr;
    const float seven = 7;
    calls = 100; // before anything else has started the runtime
    OK(cudaMemcpyToSymbol(hidden, &seven, sizeof seven));
    OK(cudaGetSymbolAddress((void **)&address, table));
    for (int factor = 1; factor < 4; factor++) {
        const float value = 100.0f * factor;
        OK(cudaMemcpyToSymbolAsync(weights, &value, sizeof value, sizeof value));
        scale_by(factor);
        OK(cudaMemcpy(address + 1, &value, sizeof value, cudaMemcpyHostToDevice));
        combine<<<1, 1>>>(scale(), 1, out);
        EXPECT_EQUAL(fetch(out), factor * (2 * value + 7));
        EXPECT_EQUAL(calls, 100 + factor);
        bump<<<1, 1>>>(); // from the program's own module
        combine<<<1, 1>>>(scale(), 0, out);
        EXPECT_EQUAL(fetch(out), factor * (1 + 10 * factor + 10 + 7));
        calls--;
        float read = 0;
        OK(cudaMemcpyFromSymbol(&read, table, sizeof read));
        EXPECT_EQUAL(read, 1 + 10 * factor);
    }
}

static void pointers_taken_before_any_plugin() {
    float *out = on_device<float>(2);
    function held = nullptr;
    OK(cudaMemcpyFromSymbol(&held, filters, sizeof held, sizeof held));
    for (int factor = 3; factor < 6; factor++) {
        apply<<<1, 1>>>(held, 4, out);
        EXPECT_EQUAL(fetch(out), 8);
        scale_by(factor);
        const function plugin = scale();
        if (factor == 3)
            OK(cudaMemcpyToSymbol(filter, &plugin, sizeof plugin));
        use_filters<<<1, 1>>>(out);
        EXPECT_EQUAL(fetch(out), 3 * factor);
        EXPECT_EQUAL(fetch(out + 1), 6);
    }
}

static void plugins_use_the_programs_code() {
    float *out = on_device<float>();
    load("scale", "extern __device__ float table[4]; extern __constant__ float weights[4];"
                  "__device__ float twice(float);"
                  "__device__ float scale(float x) { return twice(x) + table[2]++ + weights[2]; }");
    const float fifty = 50;
    OK(cudaMemcpyToSymbol(weights, &fifty, sizeof fifty, 2 * sizeof fifty));
    apply<<<1, 1>>>(scale(), 100, out);
    EXPECT_EQUAL(fetch(out), 253);
    float read = 0;
    OK(cudaMemcpyFromSymbol(&read, table, sizeof read, 2 * sizeof read));
    EXPECT_EQUAL(read, 4);
}

static void objects_outlive_edits() {
    float *out = on_device<float>();
    Shape **shapes = on_device<Shape *>(2);
    make_square<<<1, 1>>>(shapes);
    for (int factor = 1; factor < 5; factor++) {
        load("disc", GPUPLUG_STRING(SHAPE) "struct Disc : Shape { float radius = 2;"
                                           " __device__ float area() const override { return " +
                         std::to_string(factor) +
                         " * radius; } };"
                         "__device__ Shape *disc() { return new Disc; }"
                         "PLUGIN_EXPORT(Shape *(), disc);");
        if (factor == 1)
            make_with<<<1, 1>>>(gpuplug::pointer<Shape *()>(gpuplug::program_runtime(), "disc"),
                                shapes + 1);
        measure<<<1, 1>>>(shapes, out);
        EXPECT_EQUAL(fetch(out), 9);
        measure<<<1, 1>>>(shapes + 1, out);
        EXPECT_EQUAL(fetch(out), 2 * factor);
    }
}

static void set_by_name() {
    float *out = on_device<float>(2);
    plugin_runtime *runtime = gpuplug::program_runtime();
    scale_by(5);
    gpuplug::checked(plugin_set, runtime, "filter", "scale", nullptr);
    gpuplug::checked(plugin_set, runtime, "filters", "scale, scale", nullptr);
    scale_by(6);
    use_filters<<<1, 1>>>(out);
    EXPECT_EQUAL(fetch(out), 18);
    EXPECT_EQUAL(fetch(out + 1), 18);
    load("wide",
         "__device__ double wide(double x) { return x; } PLUGIN_EXPORT(double(double), wide);");
    EXPECT_EQUAL(plugin_set(runtime, "filter", "wide", nullptr, nullptr), PLUGIN_ERROR_ARGUMENT);
    EXPECT_EQUAL(plugin_set(runtime, "filter", "absent", nullptr, nullptr), PLUGIN_ERROR_NOT_FOUND);
}

static void manual_commit_with_a_manifest() {
    char directory[] = "/tmp/gpuplug-test-XXXXXX";
    EXPECT(mkdtemp(directory) && chdir(directory) == 0);
    std::ofstream("scale.cu") << "__device__ float scale(float x) { return 2 * x; }";
    std::ofstream("plugins.yaml") << "version: 1\nplugins:\n  - source: scale.cu\n"
                                     "    checks: [{call: scale, with: [0], expect: 0}]\n"
                                     "variables: {filter: scale}\n";
    auto options = gpuplug::options<plugin_runtime_options>();
    options.manifest = "plugins.yaml";
    options.manual_commit = true;
    plugin_runtime *runtime = gpuplug::program_runtime(&options);
    float *out = on_device<float>(2);
    std::ofstream("scale.cu") << "__device__ float scale(float x) { return 4 * x; }";
    pollfd pending = {plugin_pending_fd(runtime), POLLIN, 0};
    EXPECT_EQUAL(poll(&pending, 1, 20000), 1);
    use_filters<<<1, 1>>>(out);
    EXPECT_EQUAL(fetch(out), 6);
    gpuplug::checked(plugin_commit_pending, runtime, nullptr);
    use_filters<<<1, 1>>>(out);
    EXPECT_EQUAL(fetch(out), 12);
    EXPECT_EQUAL(plugin_program_runtime(&options, &runtime, nullptr), PLUGIN_ERROR_CONFLICT);
    EXPECT(!unlink("scale.cu") && !unlink("plugins.yaml") && !rmdir(directory));
}

static void exit_ends_a_request_that_waits() {
    sockaddr_un address = {AF_UNIX};
    std::snprintf(address.sun_path, sizeof address.sun_path, "/tmp/gpuplug-exit-%d", getpid());
    setenv("GPUPLUG_SOCKET", address.sun_path, 1);
    plugin_transaction *change = plugin_transaction_new(gpuplug::program_runtime());
    gpuplug::checked(plugin_transaction_load, change, "f",
                     "__device__ float f(float x) { return x; }", nullptr);
    gpuplug::checked(plugin_transaction_prepare, change);
    const std::string request = R"({"command": "set", "name": "calls", "value": 5})"
                                "\n";
    pollfd client = {socket(AF_UNIX, SOCK_STREAM, 0), POLLIN, 0};
    EXPECT(!connect(client.fd, (const sockaddr *)&address, sizeof address));
    EXPECT_EQUAL(write(client.fd, request.data(), request.size()), request.size());
    EXPECT_EQUAL(poll(&client, 1, 300), 0);
    alarm(8); // before `prepared_ms` would end the wait
}

int main(int argc, char **argv) {
    return run_cases(argc, argv,
                     {CASE(symbol_calls), CASE(pointers_taken_before_any_plugin),
                      CASE(plugins_use_the_programs_code), CASE(objects_outlive_edits),
                      CASE(set_by_name), CASE(manual_commit_with_a_manifest),
                      CASE(exit_ends_a_request_that_waits)});
}
