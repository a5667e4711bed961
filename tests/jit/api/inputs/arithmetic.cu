// Exact on small whole numbers, so results can be compared for equality.
template <class T>
__device__ T triple(T x) {
    return 3 * x + 1;
}

template <class T>
__device__ T negate(T x) {
    return -x;
}

template <class T>
__device__ T weigh(T left, T right) {
    return 2 * left - right;
}

// 256 * a + b stands for the map x -> a * x + b modulo 251. Composing such maps is associative and
// not commutative, and no element can be lost, repeated or moved without changing the result.
template <class T>
__device__ T compose(T first, T second) {
    const int f = int(first), g = int(second);
    return T(f / 256 * (g / 256) % 251 * 256 + (f % 256 * (g / 256) + g % 256) % 251);
}

#ifdef OWN_LOOP
template <class Function>
__device__ void nothing(Function) {}
PLUGIN_LOOP(narrow_loop, float(float, float), nothing, void());
PLUGIN_LOOP(wide_loop, double(double, double), nothing, void());
#endif

#define EXPORT_FOR(T)                                                                              \
    PLUGIN_EXPORT(T(T), triple<T>);                                                                \
    PLUGIN_EXPORT(T(T), negate<T>);                                                                \
    PLUGIN_EXPORT(T(T, T), weigh<T>);                                                              \
    PLUGIN_EXPORT(T(T, T), compose<T>)
EXPORT_FOR(float);
EXPORT_FOR(double);
