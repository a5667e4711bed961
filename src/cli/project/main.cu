// Applies plugins/shape.cu to a few numbers once a second, and follows each edit of it.
// Run it in the project's directory. An argument gives the number of rounds.
#include <gpuplug/cudart.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>

constexpr int count = 5;
__device__ float results[count];

__global__ void apply(float (*function)(float)) {
    results[threadIdx.x] = function(threadIdx.x);
}

static void check(cudaError_t status) {
    if (status != cudaSuccess)
        throw std::runtime_error(*plugin_program_error() ? plugin_program_error()
                                                         : cudaGetErrorString(status));
}

// An edit that does not compile ends up here, and the last good version goes on running.
static void show_event(const plugin_event *event, void *) {
    if (event->kind != PLUGIN_EVENT_PROGRESS)
        std::fprintf(stderr, "%s\n", event->message);
}

int main(int argc, char **argv) try {
    plugin_runtime_options options = {};
    options.size = sizeof options;
    options.on_event = show_event;
    plugin_runtime *runtime = gpuplug::program_runtime(&options);
    gpuplug::watch(runtime, "plugins");
    const auto shape = gpuplug::pointer<float(float)>(runtime, "shape");

    for (int round = 0; argc < 2 || round < std::atoi(argv[1]); round++) {
        if (round)
            std::this_thread::sleep_for(std::chrono::seconds(1));
        apply<<<1, count>>>(shape);
        check(cudaGetLastError());
        float values[count];
        check(cudaMemcpyFromSymbol(values, results, sizeof values));
        for (int i = 0; i < count; i++)
            std::printf("%g%c", values[i], i + 1 < count ? ' ' : '\n');
        std::fflush(stdout);
    }
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
