// The headers that libcu++ backs come first: it uses some of these names itself.
#include <algorithm>
#include <complex>

#define A 3
#define B 4
#define N 5
#define T float
#define X 6

#include <cmath>
#include <cstddef>

__device__ T apply(T x) {
    return std::max(x, std::sqrt(T(A * A + B * B))) * N + X;
}
