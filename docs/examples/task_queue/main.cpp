// A persistent kernel serves a queue of tasks while the code that runs them is replaced. Around
// each swap the library parks the kernel and launches it again. No task is lost or run twice.
#include "../example.hpp"
#include "../example_cuda.hpp"
#include "queue.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace {

constexpr unsigned workers = 4, versions = 6, batch = 1000, tasks = versions * batch;
static_assert(tasks <= queue_capacity);

void await(const Queue &queue, unsigned task) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    while (!queue.finished[task]) {
        if (std::chrono::steady_clock::now() > deadline)
            throw std::runtime_error("task " + std::to_string(task) + " never finished");
        std::this_thread::yield();
    }
}

void load_version(plugin_runtime *runtime, unsigned version) {
    const std::string number = std::to_string(version);
    const plugin_pair defines[] = {{"VERSION", number.c_str()}, {}};
    auto options = gpuplug::options<plugin_load_options>();
    options.interface = "task_function";
    options.defines = defines;
    gpuplug::load(runtime, "work.cu", &options);
}

void serve(plugin_runtime *runtime, Queue *queue, cudaStream_t stream) {
    auto work = gpuplug::find<task_function>(runtime, "work");
    void *const arguments[] = {&queue, &work};
    const plugin_launch_config config = gpuplug::grid(workers, 1, 0, stream);
    plugin_persistent *started = nullptr;
    gpuplug::checked(plugin_persistent_launch, gpuplug::kernel(runtime, "serve"), &config,
                     arguments, &started);
    const auto abandon = [](plugin_persistent *kernel) { plugin_persistent_stop(kernel, nullptr); };
    std::unique_ptr<plugin_persistent, decltype(abandon)> server(started, abandon);

    for (unsigned version = 1; version <= versions; version++) {
        const unsigned first = queue->submitted;
        queue->submitted = first + batch;
        await(*queue, first);
        if (version < versions)
            load_version(runtime, version + 1); // while the workers are busy with this batch
        for (unsigned task = first; task < first + batch; task++)
            await(*queue, task);
    }
    gpuplug::checked(plugin_persistent_stop, server.release());
}

void check(plugin_runtime *runtime, const Queue &queue) {
    std::vector<unsigned> times_run(queue_capacity), served_by;
    gpuplug::checked(plugin_read, runtime, "times_run", times_run.data(),
                     queue_capacity * sizeof(unsigned), nullptr);
    unsigned right = 0;
    for (unsigned task = 0; task < tasks; task++) {
        right += times_run[task] == 1 && queue.results[task].task == task;
        served_by.push_back(queue.results[task].version);
    }
    example::expect_value("tasks that ran exactly once", right, tasks);
    example::expect(std::is_sorted(served_by.begin(), served_by.end()),
                    "no task ran an older version than the task before it");
    for (unsigned version = 1; version <= versions; version++) {
        const auto served = std::count(served_by.begin(), served_by.end(), version);
        example::expect(served > 0, "version " + std::to_string(version) + " served " +
                                        std::to_string(served) + " tasks");
    }
}

} // namespace

int main() {
    return example::run([] {
        cudaStream_t stream = nullptr;
        Queue *queue = nullptr;
        example::cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        example::cuda(cudaHostAlloc(&queue, sizeof *queue, cudaHostAllocMapped));
        new (queue) Queue{};
        {
            const gpuplug::runtime runtime(PLUGIN_DEVICE_GPU);
            gpuplug::load(runtime, "plugins.yaml");
            serve(runtime, queue, stream);
            check(runtime, *queue);
        }
        example::cuda(cudaFreeHost(queue));
        example::cuda(cudaStreamDestroy(stream));
    });
}
