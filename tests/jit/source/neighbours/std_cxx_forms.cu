#include "check.h"
#include <cassert>
#include <cfloat>
#include <cinttypes>
#include <ciso646>
#include <climits>
#include <cstdarg>
#include <cstdbool>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <initializer_list>

#define NDEBUG
#include <cassert>

__device__ int sum(std::initializer_list<int> values) {
    int total = 0;
    for (int value : values)
        total += value;
    return total;
}

__device__ float apply(float x) {
    assert(x != 2);
    CHECK_TYPE(std::nullptr_t, nullptr);
    CHECK_TYPE(std::ptrdiff_t, &x - &x);
    static_assert(sizeof(std::clock_t) == 8 && FLT_DIG == 6 && DBL_MANT_DIG == 53);

    std::uint32_t bits;
    std::memcpy(&bits, &x, sizeof bits);
    CHECK(bits == UINT32_C(0x40000000) && std::llabs(-std::int64_t(bits)) == 1 << 30);
    std::byte b{static_cast<unsigned char>(x)};
    b <<= 2;
    CHECK(std::to_integer<int>((b | std::byte{1}) & ~std::byte{2}) == 9);
    CHECK(sum({int(x), SHRT_MAX}) == 32769);
    if (x != 2)
        std::printf("x is %f\n", x);
    return x;
}
