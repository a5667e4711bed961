// nvcc only warns of this call, and compiles it to a trap.
#include <vector>
inline float triple(float x) { return 3 * x; }
__host__ __device__ inline float outer(float x) { return triple(x); }
__device__ float apply(float x) { return outer(x); }
