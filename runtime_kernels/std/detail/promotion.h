// C++ computes a maths function in double when an argument is an integer or the types are mixed.
// NVRTC has only the float and double forms, so it finds sqrt(2) ambiguous and does atan2(y, 1) in
// float.
#ifndef GPUPLUG_STD_DETAIL_PROMOTION_H
#define GPUPLUG_STD_DETAIL_PROMOTION_H

namespace gpuplug::detail {

// `promotes` is defined for arithmetic types only, and false for the one they are promoted to.
template <class T, class = decltype(T() * 1.0), bool = __is_class(T) || __is_union(T)>
struct arithmetic;

template <class T, class Product>
struct arithmetic<T, Product, false> {
    static constexpr bool promotes = true;
};

template <>
struct arithmetic<double> {
    static constexpr bool promotes = false;
};

template <bool>
struct only_if;

template <>
struct only_if<true> {
    using type = int;
};

template <class... T>
using if_promoted = typename only_if<(arithmetic<T>::promotes || ...)>::type;

} // namespace gpuplug::detail

// It is variadic so that every other overload, of the user's or of libcu++, is a better match.
#define GPUPLUG_PROMOTE(result, name)                                                              \
    template <class... T, ::gpuplug::detail::if_promoted<T...> = 0>                                \
    __host__ __device__ inline result name(T... x) {                                               \
        return name(double(x)...);                                                                 \
    }

// NVRTC also has a pow(float, int), which no overload can hide and which overflows where nvcc's
// does not. So the name is given to a new set of overloads.
__host__ __device__ __forceinline__ float gpuplug_pow(float x, float y) {
    return powf(x, y);
}
__host__ __device__ __forceinline__ double gpuplug_pow(double x, double y) {
    return pow(x, y);
}
#define pow gpuplug_pow

// These would compile without it, and give another result. <cmath> has the rest.
// clang-format off
GPUPLUG_PROMOTE(double, atan2)
GPUPLUG_PROMOTE(double, fdim)
GPUPLUG_PROMOTE(double, fma)
GPUPLUG_PROMOTE(double, fmax)
GPUPLUG_PROMOTE(double, fmin)
GPUPLUG_PROMOTE(double, fmod)
GPUPLUG_PROMOTE(double, hypot)
GPUPLUG_PROMOTE(double, nextafter)
GPUPLUG_PROMOTE(double, pow)
GPUPLUG_PROMOTE(double, remainder)
// clang-format on

#endif
