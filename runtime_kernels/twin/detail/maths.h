// The maths functions that CUDA has and the C library lacks. The float forms are computed in
// double, so they may be nearer the true value than a GPU's.
#ifndef GPUPLUG_TWIN_DETAIL_MATHS_H
#define GPUPLUG_TWIN_DETAIL_MATHS_H

#include <math.h>
#include <twin/detail/qualifiers.h>

#define GPUPLUG_ORDER(R, A, B)                                                                     \
    GPUPLUG_SHIM R min(A a, B b) {                                                                 \
        return (R)b < (R)a ? b : a;                                                                \
    }                                                                                              \
    GPUPLUG_SHIM R max(A a, B b) {                                                                 \
        return (R)b > (R)a ? b : a;                                                                \
    }
#define GPUPLUG_ORDER_INTEGERS(T)                                                                  \
    GPUPLUG_ORDER(T, T, T)                                                                         \
    GPUPLUG_ORDER(unsigned T, unsigned T, unsigned T)                                              \
    GPUPLUG_ORDER(unsigned T, T, unsigned T)                                                       \
    GPUPLUG_ORDER(unsigned T, unsigned T, T)
#define GPUPLUG_ORDER_AS(prefix, T)                                                                \
    GPUPLUG_SHIM T prefix##min(T a, T b) {                                                         \
        return min(a, b);                                                                          \
    }                                                                                              \
    GPUPLUG_SHIM T prefix##max(T a, T b) {                                                         \
        return max(a, b);                                                                          \
    }
#define GPUPLUG_ORDER_REALS(A, B)                                                                  \
    GPUPLUG_SHIM auto min(A a, B b) {                                                              \
        return fmin(a, b);                                                                         \
    }                                                                                              \
    GPUPLUG_SHIM auto max(A a, B b) {                                                              \
        return fmax(a, b);                                                                         \
    }
GPUPLUG_ORDER_INTEGERS(int)
GPUPLUG_ORDER_INTEGERS(long)
GPUPLUG_ORDER_INTEGERS(long long)
GPUPLUG_ORDER_AS(u, unsigned)
GPUPLUG_ORDER_AS(ll, long long)
GPUPLUG_ORDER_AS(ull, unsigned long long)
GPUPLUG_ORDER_REALS(float, float)
GPUPLUG_ORDER_REALS(float, double)
GPUPLUG_ORDER_REALS(double, float)
GPUPLUG_ORDER_REALS(double, double)
#undef GPUPLUG_ORDER_REALS
#undef GPUPLUG_ORDER_AS
#undef GPUPLUG_ORDER_INTEGERS
#undef GPUPLUG_ORDER

GPUPLUG_SHIM double rsqrt(double x) {
    return 1 / sqrt(x);
}
GPUPLUG_SHIM double rcbrt(double x) {
    return 1 / cbrt(x);
}

// The argument is reduced first, which is exact, so that whole and half turns give exact results.
GPUPLUG_SHIM double sinpi(double x) {
    const double turn = remainder(x, 2.0);
    const double size = fabs(turn) > 0.5 ? 1 - fabs(turn) : fabs(turn);
    return size == 0 ? copysign(0.0, x) : copysign(sin(M_PI * size), turn);
}

GPUPLUG_SHIM double cospi(double x) {
    return sin(M_PI * (0.5 - fabs(remainder(x, 2.0))));
}

GPUPLUG_SHIM double erfcx(double x) {
    if (!(x > 100))
        return expl((long double)x * x) * erfcl(x);
    const double t = 0.5 / (x * x);
    return M_2_SQRTPI / 2 / x * (1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t))));
}

// Newton's method on log(erfc(x)), which is concave, so that it converges from above.
GPUPLUG_SHIM double erfcinv(double y) {
    if (y > 1)
        return -erfcinv(2 - y);
    double x = sqrt(fabs(log(y)));
    for (int step = 0; step < 10 && y > 0 && y < 1; ++step)
        x += logl(erfcl(x) / y) * erfcx(x) / M_2_SQRTPI;
    return x;
}

GPUPLUG_SHIM double erfinv(double y) {
    if (fabs(y) > 0.5)
        return copysign(erfcinv(1 - fabs(y)), y);
    double x = y;
    for (int step = 0; step < 6; ++step)
        x -= (erf(x) - y) * exp(x * x) / M_2_SQRTPI;
    return x;
}

GPUPLUG_SHIM double normcdf(double x) {
    return erfcl(-x * M_SQRT1_2l) / 2;
}
GPUPLUG_SHIM double normcdfinv(double p) {
    return 0 - M_SQRT2 * erfcinv(2 * p);
}

namespace gpuplug::twin {

// The power series of I0 or I1. Its terms have one sign, and it overflows before it gets long.
GPUPLUG_SHIM double bessel_i(int order, double x) {
    long double term = order ? x / 2 : 1, sum = term;
    for (int k = 1; fabsl(term) > fabsl(sum) * 1e-19L; ++k)
        sum += term *= (long double)x * x / (4.0 * k * (k + order));
    return order == 0 && isnan(x) ? x : double(sum);
}

template <class T>
double length(int count, const T *values) {
    double sum = 0;
    for (int i = 0; i < count; ++i)
        sum = hypot(sum, double(values[i]));
    return sum;
}

} // namespace gpuplug::twin

GPUPLUG_SHIM double cyl_bessel_i0(double x) {
    return gpuplug::twin::bessel_i(0, x);
}
GPUPLUG_SHIM double cyl_bessel_i1(double x) {
    return gpuplug::twin::bessel_i(1, x);
}

#define GPUPLUG_FLOAT_FORMS(name)                                                                  \
    GPUPLUG_SHIM float name##f(float x) {                                                          \
        return name(double(x));                                                                    \
    }                                                                                              \
    GPUPLUG_SHIM float name(float x) {                                                             \
        return name##f(x);                                                                         \
    }
GPUPLUG_FLOAT_FORMS(rsqrt)
GPUPLUG_FLOAT_FORMS(rcbrt)
GPUPLUG_FLOAT_FORMS(sinpi)
GPUPLUG_FLOAT_FORMS(cospi)
GPUPLUG_FLOAT_FORMS(erfcx)
GPUPLUG_FLOAT_FORMS(erfcinv)
GPUPLUG_FLOAT_FORMS(erfinv)
GPUPLUG_FLOAT_FORMS(normcdf)
GPUPLUG_FLOAT_FORMS(normcdfinv)
GPUPLUG_FLOAT_FORMS(cyl_bessel_i0)
GPUPLUG_FLOAT_FORMS(cyl_bessel_i1)
GPUPLUG_FLOAT_FORMS(exp10)
GPUPLUG_FLOAT_FORMS(j0)
GPUPLUG_FLOAT_FORMS(j1)
GPUPLUG_FLOAT_FORMS(y0)
GPUPLUG_FLOAT_FORMS(y1)
#undef GPUPLUG_FLOAT_FORMS

#define GPUPLUG_BOTH_WIDTHS(T, f)                                                                  \
    GPUPLUG_SHIM void sincospi##f(T x, T *s, T *c) {                                               \
        *s = sinpi(x), *c = cospi(x);                                                              \
    }                                                                                              \
    GPUPLUG_SHIM T rhypot##f(T x, T y) {                                                           \
        return 1 / hypot(double(x), double(y));                                                    \
    }                                                                                              \
    GPUPLUG_SHIM T norm##f(int n, const T *v) {                                                    \
        return gpuplug::twin::length(n, v);                                                        \
    }                                                                                              \
    GPUPLUG_SHIM T rnorm##f(int n, const T *v) {                                                   \
        return 1 / gpuplug::twin::length(n, v);                                                    \
    }                                                                                              \
    GPUPLUG_SHIM T norm4d##f(T x, T y, T z, T w) {                                                 \
        return hypot(hypot(double(x), y), hypot(double(z), w));                                    \
    }                                                                                              \
    GPUPLUG_SHIM T rnorm4d##f(T x, T y, T z, T w) {                                                \
        return 1 / norm4d(x, y, z, w);                                                             \
    }                                                                                              \
    GPUPLUG_SHIM T norm3d##f(T x, T y, T z) {                                                      \
        return norm4d(x, y, z, 0);                                                                 \
    }                                                                                              \
    GPUPLUG_SHIM T rnorm3d##f(T x, T y, T z) {                                                     \
        return rnorm4d(x, y, z, 0);                                                                \
    }
GPUPLUG_BOTH_WIDTHS(double, )
GPUPLUG_BOTH_WIDTHS(float, f)
#undef GPUPLUG_BOTH_WIDTHS

GPUPLUG_SHIM void sincos(float x, float *s, float *c) {
    sincosf(x, s, c);
}
GPUPLUG_SHIM void sincospi(float x, float *s, float *c) {
    sincospif(x, s, c);
}
GPUPLUG_SHIM float jn(int n, float x) {
    return jnf(n, x);
}
GPUPLUG_SHIM float yn(int n, float x) {
    return ynf(n, x);
}
GPUPLUG_SHIM float fdividef(float x, float y) {
    return x / y;
}

// The fast approximations are the accurate functions here. glibc declares these names, and does not
// export them.
#define GPUPLUG_FAST(name)                                                                         \
    extern "C" inline float __##name(float x) noexcept {                                           \
        return name(x);                                                                            \
    }
GPUPLUG_FAST(expf)
GPUPLUG_FAST(exp10f)
GPUPLUG_FAST(logf)
GPUPLUG_FAST(log2f)
GPUPLUG_FAST(log10f)
GPUPLUG_FAST(sinf)
GPUPLUG_FAST(cosf)
GPUPLUG_FAST(tanf)
GPUPLUG_FAST(tanhf)
#undef GPUPLUG_FAST

extern "C" {
inline float __powf(float x, float y) noexcept {
    return exp2f(y * log2f(x));
}
inline void __sincosf(float x, float *s, float *c) noexcept {
    sincosf(x, s, c);
}
}

#endif
