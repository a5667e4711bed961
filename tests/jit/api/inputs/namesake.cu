// Loaded under several names, with another VERSION each time: every name in it then collides. Each
// kind of name gives one decimal digit of the result.
__device__ float variable = VERSION;
__constant__ float constant = VERSION;

__device__ __noinline__ float plain() {
    return variable;
}

inline __device__ __noinline__ float inlined() {
    return VERSION;
}

extern "C" __device__ __noinline__ float unmangled() {
    return VERSION;
}

struct Helper {
    __device__ __noinline__ float member() const { return VERSION; }
};

template <class T>
__device__ __noinline__ T generic() {
    return VERSION;
}

inline __device__ float &remembered() {
    static float value = VERSION;
    return value;
}

__device__ float digits(float x) {
    remembered() += x;
    return plain() + 1e1f * constant + 1e2f * inlined() + 1e3f * unmangled() +
           1e4f * Helper().member() + 1e5f * generic<float>() + 1e6f * remembered();
}
PLUGIN_EXPORT(float(float), digits);
