#include "check.h"
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include <cooperative_groups.h>
#include <cuComplex.h>
#include <cuda/std/cmath>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <curand_kernel.h>
#include <math_constants.h>
#include <mma.h>

__device__ float apply(float x) {
    CHECK_TYPE(cuda::std::uint64_t, std::uint64_t());
    CHECK(cuda::std::sqrt(x * 8) == std::sqrt(16) && cuda::std::floor(3) == 3);
    CHECK(cuda::std::isinf(INFINITY * x) && cuda::std::isnormal(x) && CUDART_INF_F == INFINITY);
    CHECK_NEAR(cuda::std::pow(x, 3.0f), 8);
    CHECK_NEAR(cuCabsf(make_cuComplex(3, 2 * x)), 5);
    return float(__half(x)) * float(__nv_bfloat16(x)) / 2;
}
