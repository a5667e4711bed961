#include "queue.h"

// The kernel's progress. The library carries it into each new generation.
__device__ unsigned next_task;
__device__ unsigned times_run[queue_capacity];

// Several seconds. A real server would have no such bound; here it frees the GPU whatever happens.
constexpr long long lifetime_cycles = 10'000'000'000;

// Each block is one worker, of one thread. It parks only between tasks, and so never holds one.
__global__ void serve(Queue *queue, plugin_ref<task_function> work) {
    const long long start = clock64();
    while (!plugin_should_park() && clock64() - start < lifetime_cycles) {
        const unsigned task = atomicAdd(&next_task, 0);
        if (task >= queue->submitted || atomicCAS(&next_task, task, task + 1) != task)
            continue;
        queue->results[task] = work(task);
        atomicAdd(&times_run[task], 1);
        __threadfence_system();
        queue->finished[task] = true;
    }
}
