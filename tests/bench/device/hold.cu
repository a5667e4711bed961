// A kernel that takes its time, and a variable to set meanwhile.

__device__ int gain;

static __device__ unsigned long long nanoseconds() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void hold(unsigned duration_ms) {
    for (const auto start = nanoseconds(); nanoseconds() - start < duration_ms * 1'000'000ull;)
        __nanosleep(10'000);
}
