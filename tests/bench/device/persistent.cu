// A persistent kernel that times its own pauses.
#include "lane.h"

#include <gpuplug/device.cuh>

static __device__ unsigned long long now_ns() {
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

__global__ void serve(volatile Lane *lanes, plugin_ref<float(float)> task, float x) {
    constexpr unsigned long long lifetime_ns = 5'000'000'000; // in case nobody asks it to park
    volatile Lane &lane = lanes[blockIdx.x];
    const bool leader = threadIdx.x == 0;

    const float result = task(x);
    const unsigned long long resumed_at = now_ns();
    if (leader) {
        if (const unsigned long long parked_at = lane.parked_at)
            lane.paused_ns = lane.paused_ns + (resumed_at - parked_at);
        __threadfence_system();
        lane.result = result;
    }

    while (
        !__syncthreads_or(leader && (plugin_should_park() || now_ns() - resumed_at > lifetime_ns)))
        task(x);
    if (leader)
        lane.parked_at = now_ns();
}
