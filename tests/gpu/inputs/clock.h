// Every test kernel ends by itself: those that wait do so against this clock.
inline __device__ unsigned long long milliseconds() {
    unsigned long long nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds / 1'000'000;
}
