#include "check.h"

struct Record {
    char tag;
    double value;
};
__device__ float limits[] = {-INFINITY, NAN, HUGE_VALF, M_PIf};

__device__ float apply(float x) {
    static_assert(offsetof(Record, value) == 8 && HUGE_VAL > MAXFLOAT);
    CHECK(limits[0] < -MAXFLOAT && limits[1] != limits[1] && limits[2] == INFINITY);
    CHECK_NEAR(limits[3], 4 * atanf(x / 2));
    CHECK_NEAR(M_SQRT2 * M_SQRT1_2 * M_LN2 * M_LOG2E * M_LN10 * M_LOG10E * M_PI_2 * M_2_PI, 1);
    CHECK_NEAR(M_E * M_PI_4 * M_1_PI * M_2_SQRTPI, expf(x / 2) / 2 / sqrt(M_PI));

    // Mixed arguments are computed in double.
    CHECK_TYPE(float, pow(x, x));
    CHECK_TYPE(double, pow(x, 2));
    CHECK_TYPE(double, atan2(x, 1));
    CHECK_TYPE(double, fmax(x, 0.0));
    CHECK_NEAR(pow(x, 200), 0x1p200);
    CHECK_NEAR(pow(3, int(x)), 9);
    CHECK(fmin(x * 1e10f, 16777217) == 16777217.0 && fma(x, 2.0, 1) == 5);
    return x;
}
