#include "check.h"

__device__ float apply(float x) {
    const uint two = x;
    const int64_t wide = INT_MAX;
    CHECK(std::sqrt(x * 8) == 4 && sqrt(two * 8) == 4 && std::abs(-x) == 2);
    CHECK(wide + two == 2147483649 && CHAR_BIT == 8 && sizeof(ushort) == 2);
    CHECK(fpclassify(x) == FP_NORMAL && std::size_t(x) == 2 && RAND_MAX == INT_MAX);
    CHECK(__builtin_popcount(two + 5) == 3 && __builtin_ctzll(two) == 1 &&
          __builtin_clz(two) == 30);
    CHECK(__builtin_inff() > x && (unsigned __int128)two << 64 >> 65 == 1);
    return x;
}
