// Gets one result from kernels.cu: through a plugin if it is built WITH_PLUGINS, and else with no
// gpuplug at all. It prints the monotonic clock's milliseconds at main(), once CUDA has a context,
// and at the result; then whether everything came from the cache.
#include "kernels.hpp"

#ifdef WITH_PLUGINS
#include <gpuplug/cudart.h>
#endif

#include <chrono>
#include <cstdio>

namespace {

double now() {
    const auto time = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(time).count();
}

#ifdef WITH_PLUGINS
constexpr float expected = 6;

Filter find_filter() {
    plugin_runtime *runtime = gpuplug::program_runtime();
    gpuplug::checked(plugin_load_source, runtime, "twice",
                     "__device__ float twice(float x) { return 2 * x; }", nullptr);
    return gpuplug::pointer<float(float)>(runtime, "twice");
}

bool was_cached() {
    plugin_report *report = plugin_inspect(gpuplug::program_runtime());
    bool all = true;
    for (size_t i = 0; i < report->plugin_count; i++)
        all = all && report->plugins[i]->cached;
    plugin_report_free(report);
    return all;
}
#else
constexpr float expected = 3;

Filter find_filter() {
    return nullptr;
}

bool was_cached() {
    return true;
}
#endif

} // namespace

int main() {
    const double entered = now();
    float *sum = nullptr, found = 0;
    cudaMalloc(reinterpret_cast<void **>(&sum), sizeof found);
    cudaMemcpy(sum, &found, sizeof found, cudaMemcpyHostToDevice);
    const double ready = now();
    launch_filtered(nullptr, find_filter(), 3, sum);
    cudaMemcpy(&found, sum, sizeof found, cudaMemcpyDeviceToHost);
    const double done = now();
    if (found != expected) {
        fprintf(stderr, "the result is %g: %s\n", found, cudaGetErrorString(cudaGetLastError()));
        return 1;
    }
    printf("%.3f %.3f %.3f %d\n", entered, ready, done, was_cached());
    return 0;
}
