// A sort that allocates nothing, so that only its kernels are timed.
#ifndef BENCH_AUTOMATIC_SORT_CUH
#define BENCH_AUTOMATIC_SORT_CUH

#include <thrust/execution_policy.h>
#include <thrust/sort.h>

struct Scratch {
    using value_type = char;
    char *memory;
    char *allocate(std::ptrdiff_t) const { return memory; }
    void deallocate(char *, size_t) const {}
};

template <class Comparison>
void sort_with(Comparison comparison, cudaStream_t stream, float *keys, size_t count,
               Scratch scratch) {
    thrust::sort(thrust::cuda::par_nosync(scratch).on(stream), keys, keys + count, comparison);
}

#endif
