#include "check.h"

__device__ float apply(float x) {
    const double d = x;
    CHECK_TYPE(float, rsqrt(x));
    CHECK_TYPE(float, exp10(x));
    CHECK_TYPE(double, max(x, d));
    CHECK_TYPE(unsigned, min(1, 2u));
    CHECK(max(-1, unsigned(x)) == ~0u && min(x, NAN) == 2 && llmax(1, 1ll << 40) == 1ll << 40);
    CHECK(sinpif(x * 1000) == 0 && cospi(d + 0.5) == 0 && cospif(x + 1) == -1);

    float s, c;
    sincospif(-x / 3, &s, &c);
    CHECK_NEAR(s, -0.866025404);
    CHECK_NEAR(c, -0.5);
    __sincosf(x, &s, &c);
    CHECK_NEAR(s / c, -2.18503986);
    CHECK_NEAR(rsqrtf(x) * rsqrt(d) * rcbrtf(4 * x), 0.25);
    CHECK_NEAR(__expf(x) * __logf(x) * __exp10f(x) * __log2f(x), 512.170340);
    CHECK_NEAR(__powf(x, 3) * __fdividef(1, x) * __frsqrt_rn(2 * x), 2);
    CHECK_NEAR(normcdff(x), 0.977249868);
    CHECK_NEAR(normcdfinvf(x / 80), -1.95996398);
    CHECK_NEAR(erfinvf(x / 8), 0.225312055);
    CHECK_NEAR(erfinv(-0.45 * d), -1.16308715);
    CHECK_NEAR(erfc(erfcinv(d * 1e-200)), 2e-200);
    CHECK(erfinv(d / 2) == INFINITY && erfcinv(d) == -INFINITY && isnan(erfinv(d)));
    CHECK_NEAR(erfcxf(x), 0.255395676);
    CHECK_NEAR(erfcx(d * 100), 0.00282091266);
    CHECK_NEAR(cyl_bessel_i0f(x), 2.27958530);
    CHECK_NEAR(cyl_bessel_i1(-d), -1.59063685);
    CHECK_NEAR(j0(x), 0.223890779);

    const float v[] = {x, 3, 6};
    CHECK_NEAR(norm3df(x, 3, 6) * rnorm4d(d, d, d, d) * rhypotf(3, 2 * x), 0.35);
    CHECK_NEAR(normf(3, v), 7);
    return x;
}
