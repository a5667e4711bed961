#include <cub/cub.cuh>
#include <cuda.h>
#include <thrust/binary_search.h>
#include <thrust/complex.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/fill.h>
#include <thrust/find.h>
#include <thrust/for_each.h>
#include <thrust/host_vector.h>
#include <thrust/inner_product.h>
#include <thrust/logical.h>
#include <thrust/pair.h>
#include <thrust/reverse.h>
#include <thrust/sort.h>
#include <thrust/swap.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <thrust/tuple.h>
#include <thrust/unique.h>

#include "check.h"
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <limits>

__device__ float apply(float x) {
    using thrust::seq;
    const auto twice = [](float v) { return 2 * v; };
    float a[] = {7, x, 5, x}, b[4];
    thrust::sort(thrust::device, a, a + 4);
    CHECK(thrust::count(seq, a, a + 4, x) == 2 && thrust::lower_bound(seq, a, a + 4, 3) == a + 2);
    CHECK(thrust::unique(seq, a, a + 4) == a + 3 && thrust::find(seq, a, a + 3, 7) == a + 2);
    thrust::fill(seq, b, b + 4, 1);
    CHECK(thrust::inner_product(seq, a, a + 3, b, 0.0f) == 14);
    thrust::copy(seq, a, a + 3, b);
    CHECK(thrust::equal(seq, a, a + 3, b) && thrust::all_of(seq, b, b + 4, twice));
    thrust::transform(seq, a, a + 3, b, twice);
    thrust::reverse(seq, b, b + 3);
    thrust::swap(b[1], b[2]);
    CHECK(thrust::for_each(seq, b, b + 3, [](float &v) { ++v; }) == b + 3 && b[1] == 5);
    CHECK(thrust::transform_reduce(seq, a, a + 3, twice, 1.0f, cuda::std::plus<>{}) == 29);
    CHECK(*thrust::max_element(seq, a, a + 3) == 7 && thrust::make_pair(x, 1).first == 2);
    CHECK_NEAR(thrust::abs(thrust::complex<float>(3, 2 * x)), 5);
    CHECK(std::numeric_limits<float>::max() == FLT_MAX && std::uint8_t(int(x) + UINT8_MAX) == 1);
    return x;
}
