#include "check.h"
#include <cmath>

__device__ float apply(float x) {
    const int n = x;
    CHECK_TYPE(float, std::exp(x));
    CHECK_TYPE(double, std::exp(n));
    CHECK_TYPE(double, std::pow(x, n));
    CHECK_TYPE(long, std::lround(n));
    CHECK_TYPE(int, std::abs(n));
    CHECK_TYPE(bool, std::isnan(x));
    CHECK_TYPE(bool, std::signbit(x));
    CHECK_TYPE(std::float_t, std::hypot(x, x, x));
    CHECK_TYPE(std::double_t, std::hypot(x, n, x));

    CHECK_NEAR(std::sin(n), 0.909297427);
    CHECK_NEAR(std::tgamma(x + 3), 24);
    CHECK_NEAR(std::log(std::exp(x)), 2);
    CHECK_NEAR(std::hypot(x, 3.0f, 6.0f), 7);
    CHECK(std::floor(n) == 2 && std::lround(x + 0.5f) == 3 && std::copysign(x, -1) == -2);
    CHECK(std::ldexp(n, 3) == 16 && std::scalbn(x, 2) == 8 && std::ilogb(n * 4) == 3);

    int exponent;
    float whole;
    CHECK(std::frexp(n, &exponent) == 0.5 && exponent == 2);
    CHECK(std::modf(x + 0.25f, &whole) == 0.25f && whole == 2);

    CHECK(std::isnan(x * NAN) && std::isinf(x * INFINITY) && std::isfinite(n) && !std::isnan(n));
    CHECK(std::signbit(-x) && std::isnormal(x) && !std::isnormal(x - 2));
    CHECK(std::fpclassify(x * 1e-40f) == FP_SUBNORMAL && std::fpclassify(x * 1e-40) == FP_NORMAL);
    CHECK(std::fpclassify(n - 2) == FP_ZERO && std::fpclassify(x * INFINITY) == FP_INFINITE);
    CHECK(std::isgreater(x, 1) && std::isunordered(x, NAN) && !std::islessgreater(x, NAN));
    return x;
}
