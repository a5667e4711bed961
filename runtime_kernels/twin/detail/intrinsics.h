// CUDA's intrinsics for bits, conversions and directed rounding.
#ifndef GPUPLUG_TWIN_DETAIL_INTRINSICS_H
#define GPUPLUG_TWIN_DETAIL_INTRINSICS_H

#include <cstdint>
#include <fenv.h>
#include <limits>
#include <math.h>
#include <twin/detail/qualifiers.h>

namespace gpuplug::twin {

// The volatiles keep the operation between the two changes of mode, and stop it from being fused.
template <int Mode, class R, class Operation, class... T>
R rounded(Operation operation, volatile T... operands) {
    const int before = Mode == FE_TONEAREST ? Mode : fegetround();
    if (before != Mode)
        fesetround(Mode);
    const volatile R result = operation(operands...);
    if (before != Mode)
        fesetround(before);
    return result;
}

// A GPU saturates. It turns NaN into 0, or into the top bit alone if either type has 64 bits.
template <class R, class T>
R saturated(T whole) {
    using limits = std::numeric_limits<R>;
    if (isnan(whole))
        return sizeof(R) == 8 || sizeof(T) == 8 ? R(1ull << (8 * sizeof(R) - 1)) : 0;
    return whole <= T(limits::min())   ? limits::min()
           : whole >= T(limits::max()) ? limits::max()
                                       : R(whole);
}

} // namespace gpuplug::twin

#define GPUPLUG_ROUNDED(name, mode, R, parameters, result, ...)                                    \
    GPUPLUG_SHIM R name parameters {                                                               \
        return gpuplug::twin::rounded<mode, R>([] parameters -> R { return result; },              \
                                               __VA_ARGS__);                                       \
    }
#define GPUPLUG_ARITHMETIC(T, f, to, mode)                                                         \
    GPUPLUG_ROUNDED(__##f##add_##to, mode, T, (T x, T y), x + y, x, y)                             \
    GPUPLUG_ROUNDED(__##f##sub_##to, mode, T, (T x, T y), x - y, x, y)                             \
    GPUPLUG_ROUNDED(__##f##mul_##to, mode, T, (T x, T y), (x * y), x, y)                           \
    GPUPLUG_ROUNDED(__##f##div_##to, mode, T, (T x, T y), x / y, x, y)                             \
    GPUPLUG_ROUNDED(__##f##rcp_##to, mode, T, (T x), 1 / x, x)                                     \
    GPUPLUG_ROUNDED(__##f##sqrt_##to, mode, T, (T x), sqrt(x), x)
#define GPUPLUG_CONVERT(name, I, T, to, mode, whole)                                               \
    GPUPLUG_ROUNDED(__##name##2##T##_##to, mode, T, (I x), x, x)                                   \
    GPUPLUG_SHIM I __##T##2##name##_##to(T x) {                                                    \
        return gpuplug::twin::saturated<I>(whole(x));                                              \
    }
#define GPUPLUG_CONVERSIONS(T, ...)                                                                \
    GPUPLUG_CONVERT(int, int, T, __VA_ARGS__)                                                      \
    GPUPLUG_CONVERT(uint, unsigned, T, __VA_ARGS__)                                                \
    GPUPLUG_CONVERT(ll, long long, T, __VA_ARGS__)                                                 \
    GPUPLUG_CONVERT(ull, unsigned long long, T, __VA_ARGS__)
#define GPUPLUG_DIRECTION(to, mode, whole)                                                         \
    GPUPLUG_ARITHMETIC(float, f, to, mode)                                                         \
    GPUPLUG_ARITHMETIC(double, d, to, mode)                                                        \
    GPUPLUG_CONVERSIONS(float, to, mode, whole)                                                    \
    GPUPLUG_CONVERSIONS(double, to, mode, whole)                                                   \
    GPUPLUG_ROUNDED(__double2float_##to, mode, float, (double x), x, x)                            \
    GPUPLUG_ROUNDED(__fmaf_##to, mode, float, (float x, float y, float z), fma(x, y, z), x, y, z)  \
    GPUPLUG_ROUNDED(__fma_##to, mode, double, (double x, double y, double z), fma(x, y, z), x, y, z)
GPUPLUG_DIRECTION(rn, FE_TONEAREST, rint)
GPUPLUG_DIRECTION(rz, FE_TOWARDZERO, trunc)
GPUPLUG_DIRECTION(ru, FE_UPWARD, ceil)
GPUPLUG_DIRECTION(rd, FE_DOWNWARD, floor)
#undef GPUPLUG_DIRECTION
#undef GPUPLUG_CONVERSIONS
#undef GPUPLUG_CONVERT
#undef GPUPLUG_ARITHMETIC
#undef GPUPLUG_ROUNDED

GPUPLUG_SHIM float __frsqrt_rn(float x) {
    return 1 / sqrt(double(x));
}
GPUPLUG_SHIM float __fdividef(float x, float y) {
    return x / y;
}
GPUPLUG_SHIM float __saturatef(float x) {
    return x > 1 ? 1 : x > 0 ? x : 0;
}

#define GPUPLUG_BITS(name, R, T)                                                                   \
    GPUPLUG_SHIM R name(T x) {                                                                     \
        return __builtin_bit_cast(R, x);                                                           \
    }
GPUPLUG_BITS(__float_as_int, int, float)
GPUPLUG_BITS(__float_as_uint, unsigned, float)
GPUPLUG_BITS(__int_as_float, float, int)
GPUPLUG_BITS(__uint_as_float, float, unsigned)
GPUPLUG_BITS(__double_as_longlong, long long, double)
GPUPLUG_BITS(__longlong_as_double, double, long long)
#undef GPUPLUG_BITS

GPUPLUG_SHIM int __double2hiint(double x) {
    return __double_as_longlong(x) >> 32;
}
GPUPLUG_SHIM int __double2loint(double x) {
    return int(__double_as_longlong(x));
}
GPUPLUG_SHIM double __hiloint2double(int high, int low) {
    return __longlong_as_double(uint64_t(high) << 32 | unsigned(low));
}

GPUPLUG_SHIM int __popc(unsigned x) {
    return __builtin_popcount(x);
}
GPUPLUG_SHIM int __popcll(uint64_t x) {
    return __builtin_popcountll(x);
}
GPUPLUG_SHIM int __clz(int x) {
    return x ? __builtin_clz(x) : 32;
}
GPUPLUG_SHIM int __clzll(int64_t x) {
    return x ? __builtin_clzll(x) : 64;
}
GPUPLUG_SHIM int __ffs(int x) {
    return __builtin_ffs(x);
}
GPUPLUG_SHIM int __ffsll(int64_t x) {
    return __builtin_ffsll(x);
}

GPUPLUG_SHIM uint64_t __brevll(uint64_t x) {
    uint64_t reversed = 0;
    for (int bit = 0; bit < 64; ++bit)
        reversed = reversed << 1 | (x >> bit & 1);
    return reversed;
}

GPUPLUG_SHIM unsigned __brev(unsigned x) {
    return __brevll(x) >> 32;
}

GPUPLUG_SHIM unsigned __byte_perm(unsigned low, unsigned high, unsigned choice) {
    const uint64_t bytes = uint64_t(high) << 32 | low;
    unsigned chosen = 0;
    for (int i = 0; i < 4; ++i)
        chosen |= (bytes >> 8 * (choice >> 4 * i & 7) & 255) << 8 * i;
    return chosen;
}

GPUPLUG_SHIM unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) {
    return (uint64_t(high) << 32 | low) << (by < 32 ? by : 32) >> 32;
}
GPUPLUG_SHIM unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) {
    return (uint64_t(high) << 32 | low) >> (by < 32 ? by : 32);
}
GPUPLUG_SHIM unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return __funnelshift_lc(low, high, by & 31);
}
GPUPLUG_SHIM unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
    return __funnelshift_rc(low, high, by & 31);
}

// `u` is empty for the signed forms.
#define GPUPLUG_INTEGERS(u, sign)                                                                  \
    GPUPLUG_SHIM sign int __##u##mulhi(sign int x, sign int y) {                                   \
        return (sign long)x * y >> 32;                                                             \
    }                                                                                              \
    GPUPLUG_SHIM sign long long __##u##mul64hi(sign long long x, sign long long y) {               \
        return (sign __int128)x * y >> 64;                                                         \
    }                                                                                              \
    GPUPLUG_SHIM sign int __##u##mul24(sign int x, sign int y) {                                   \
        return (sign long)((sign int)(unsigned(x) << 8) >> 8) *                                    \
               ((sign int)(unsigned(y) << 8) >> 8);                                                \
    }                                                                                              \
    GPUPLUG_SHIM sign int __##u##hadd(sign int x, sign int y) {                                    \
        return ((sign long)x + y) >> 1;                                                            \
    }                                                                                              \
    GPUPLUG_SHIM sign int __##u##rhadd(sign int x, sign int y) {                                   \
        return ((sign long)x + y + 1) >> 1;                                                        \
    }                                                                                              \
    GPUPLUG_SHIM unsigned __##u##sad(sign int x, sign int y, unsigned z) {                         \
        return labs(long(x) - long(y)) + z;                                                        \
    }                                                                                              \
    GPUPLUG_SHIM sign int __dp4a(sign int x, sign int y, sign int sum) {                           \
        for (int at = 0; at < 32; at += 8)                                                         \
            sum = unsigned(sum) + (sign char)(x >> at) * (sign char)(y >> at);                     \
        return sum;                                                                                \
    }
GPUPLUG_INTEGERS(, signed)
GPUPLUG_INTEGERS(u, unsigned)
#undef GPUPLUG_INTEGERS

// Both end the process, as a failed assertion does.
[[noreturn]] inline void __trap() {
    __builtin_trap();
}
inline void __brkpt() {
    __builtin_trap();
}

#endif
