#include "check.h"
#include <assert.h>
#include <float.h>
#include <inttypes.h>
#include <iso646.h>
#include <limits.h>
#include <math.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>

#if UINT64_C(1) << 63 != INT64_MAX + UINT64_C(1) || SIZE_MAX != ULONG_MAX || INT8_MIN != -128
#error "the limits must work in the preprocessor"
#endif

struct Mixed {
    int8_t small;
    int64_t wide;
    uint16_t half;
};

__device__ float apply(float x) {
    static_assert(sizeof(Mixed) == 24 && offsetof(Mixed, wide) == 8 && alignof(max_align_t) == 16);
    static_assert(sizeof(intptr_t) == sizeof(void *) && sizeof(ssize_t) == 8 &&
                  sizeof(clock_t) == 8);
    static_assert(PRIx32[0] == 'x' && PRIu64[0] == 'l' && EOF == -1 && EXIT_FAILURE == 1);
    CHECK_TYPE(long, LONG_MAX);
    CHECK_TYPE(unsigned, UINT32_MAX);
    assert(x == 2);

    CHECK(uint8_t(UINT8_MAX + int(x)) == 1 and INT32_MIN + int64_t(x) == -2147483646);
    CHECK(__int_as_float(0x7f7fffff) == FLT_MAX && __int_as_float(0x00800000) == FLT_MIN);
    CHECK(nextafterf(x / 2, x) == 1 + FLT_EPSILON && nextafter(x / 2.0, 2.0) == 1 + DBL_EPSILON);
    CHECK(__longlong_as_double(0x7fefffffffffffff) == DBL_MAX && DBL_MIN * x == 0x1p-1021);

    float *heap = static_cast<float *>(malloc(2 * sizeof *heap));
    CHECK(heap != NULL);
    memset(heap, 0, 2 * sizeof *heap);
    memcpy(heap + 1, &x, sizeof x);
    const float sum = heap[0] + heap[1];
    free(heap);
    return sum;
}
