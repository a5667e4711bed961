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

// Folds one or more packets, in order.
template <class T>
struct fold {
    using signature = T(const void *, int);

    GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
        out.put("gpuplug::fold ");
        spelling<signature>::write(out);
    }

    template <class Function>
    GPUPLUG_DEVICE static T run(Function function, const void *packets, int count) {
        T total{};
#pragma unroll 1
        for (int p = 0; p < count; ++p) {
            const packet<T> next = static_cast<const packet<T> *>(packets)[p];
            total = p ? function(total, next.value[0]) : next.value[0];
#pragma unroll
            for (int i = 1; i < packet<T>::size; ++i)
                total = function(total, next.value[i]);
        }
        return total;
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
