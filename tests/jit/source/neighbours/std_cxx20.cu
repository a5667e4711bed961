#include "check.h"
#include <bit>
#include <cmath>
#include <concepts>
#include <numbers>
#include <span>

template <std::floating_point T>
__device__ T last(std::span<const T> values) {
    return values.back();
}

__device__ float apply(float x) {
    const float values[] = {1, x};
    CHECK(std::bit_cast<unsigned>(x) == 0x40000000 && std::popcount(unsigned(x) + 5) == 3);
    CHECK(std::lerp(x, 4.0f, 0.25f) == 2.5f && std::lerp(x, 0.1f, 1.0f) == 0.1f);
    CHECK(std::numbers::pi == M_PI && std::numbers::e_v<float> == M_Ef);
    return last<float>(values);
}
