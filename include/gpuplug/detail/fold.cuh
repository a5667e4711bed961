// The loop that plugin_reduce() has compiled into every float(float, float) and
// double(double, double), as PLUGIN_LOOP would. Not for direct use.
#ifndef GPUPLUG_DETAIL_FOLD_CUH
#define GPUPLUG_DETAIL_FOLD_CUH

#include <gpuplug/detail/call.cuh>

#ifdef __CUDACC__
namespace gpuplug::detail {

template <class T>
struct alignas(16) packet {
    static constexpr int size = 16 / sizeof(T);
    T value[size];
};

// Folds the values of the warp's first `lanes` lanes, in order, into lane 0.
template <class T, class Function>
GPUPLUG_DEVICE T fold_lanes(Function function, T value, int lanes) {
    const int lane = threadIdx.x % 32;
#pragma unroll 1
    for (int distance = 1; distance < lanes; distance *= 2) {
        const T next = __shfl_down_sync(~0u, value, distance);
        if ((lane & (2 * distance - 1)) == 0 && lane + distance < lanes)
            value = function(value, next);
    }
    return value;
}

// Each lane of a warp has `count` packets, and lane 0 gets the fold of them all. With `chained`,
// lane 0 starts from `total`.
template <class T>
struct fold {
    using signature = T(const void *, int, T, bool);

    GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
        out.put("gpuplug::fold ");
        spelling<signature>::write(out);
    }

    template <class Function>
    GPUPLUG_DEVICE static T run(Function function, const void *packets, int count, T total,
                                bool chained) {
#pragma unroll 1
        for (int p = 0; p < count; ++p) {
            const packet<T> next = static_cast<const packet<T> *>(packets)[p];
            total = p || chained ? function(total, next.value[0]) : next.value[0];
#pragma unroll
            for (int i = 1; i < packet<T>::size; ++i)
                total = function(total, next.value[i]);
        }
        return fold_lanes(function, total, 32);
    }
};

GPUPLUG_ANYWHERE fold<float> fold_of(float *);
GPUPLUG_ANYWHERE fold<double> fold_of(double *);

// Being a template, it gives way to a PLUGIN_LOOP of the user's.
template <class T>
GPUPLUG_ANYWHERE decltype(fold_of((T *)nullptr)) gpuplug_loop_of(tag<T(T, T)>);

} // namespace gpuplug::detail
#endif

#endif
