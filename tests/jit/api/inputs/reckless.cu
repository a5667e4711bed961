// Faults for an argument of 1, and takes several seconds for 2.
__device__ float *nowhere;

__device__ float reckless(float x) {
    if (x == 1)
        *nowhere = x;
    if (x == 2) {
#ifdef __CUDA_ARCH__
        for (const long long start = clock64(); clock64() - start < 8'000'000'000;)
            __nanosleep(100'000);
#else
        for (volatile long long i = 0; i < 20'000'000'000;)
            i = i + 1;
#endif
    }
    return x;
}
