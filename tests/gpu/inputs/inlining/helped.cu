// Loaded under two names, with another VERSION each time. Each kind of helper that LTO would merge
// gives one decimal digit of the result.
#ifndef VERSION
#define VERSION 1
#endif

inline __device__ float inlined() {
    return VERSION;
}

struct Helper {
    __device__ __noinline__ float member() const { return VERSION; }
};

template <class T>
__device__ T generic() {
    return VERSION;
}

__device__ float digits(float x) {
    return x + inlined() + 10 * Helper().member() + 100 * generic<float>();
}
PLUGIN_EXPORT(float(float), digits);
