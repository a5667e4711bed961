#define COMPILER __GNUC__
#if COMPILER
#define FACTOR 3
#else
#define FACTOR 0
#endif
__device__ float apply(float x) { return FACTOR * x; }
