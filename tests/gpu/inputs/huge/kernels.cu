// Element i starts as i % PERIOD. The period is odd, so an index that wraps at 2^32 shows.
constexpr unsigned PERIOD = 1021;

#define FOR_EACH(i, count)                                                                         \
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < (count); i += gridDim.x * blockDim.x)

template <class T>
__global__ void fill(T *data, size_t count) {
    FOR_EACH(i, count) {
        data[i] = T(i % PERIOD);
    }
}

// Counts the elements that are not slope * (i % PERIOD) + offset.
template <class T>
__global__ void count_wrong(const T *data, size_t count, unsigned slope, unsigned offset,
                            unsigned long long *wrong) {
    unsigned long long found = 0;
    FOR_EACH(i, count) {
        found += data[i] != T(slope * (i % PERIOD) + offset);
    }
    if (found)
        atomicAdd(wrong, found);
}

// Element i names `slots[i % PERIOD]`.
__global__ void fill_slots(unsigned *data, size_t count, const unsigned *slots) {
    FOR_EACH(i, count) {
        data[i] = slots[i % PERIOD];
    }
}

template __global__ void fill(float *, size_t);
template __global__ void fill(double *, size_t);
template __global__ void count_wrong(const float *, size_t, unsigned, unsigned,
                                     unsigned long long *);
template __global__ void count_wrong(const double *, size_t, unsigned, unsigned,
                                     unsigned long long *);
