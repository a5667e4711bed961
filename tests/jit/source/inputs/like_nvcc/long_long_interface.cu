// It was written for an int64_t that is a long long.
#include <stdint.h>
__device__ void grow(long long *n) { *n += 3; }
__device__ float apply(float x) { int64_t n = x; grow(&n); return n; }
