#define A 3
#define B 4
#define N 5
#define T float
#define X 6

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>

__device__ T apply(T x) {
    return std::max(x, std::sqrt(T(A * A + B * B))) * N + X;
}
